"""A study's trials of many settings. A step size is judged beside others of its own setting."""

from dataclasses import replace
from functools import cached_property

from halfstep.studies.analysis.baseline import Baseline, shows_start
from halfstep.studies.analysis.evidence import Evidence
from halfstep.studies.analysis.losses import Losses
from halfstep.studies.analysis.verdict import Judgement, lost
from halfstep.studies.search.ledger import Entry, Ledger
from halfstep.studies.search.plan import Plan, Proposal
from halfstep.studies.search.space import key
from halfstep.studies.search.tasks import Setting


class JointLedger(Ledger):
    """Its own evidence and length are those of `base`."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._settings: dict[str, SettingLedger] = {}

    def forget(self) -> None:
        super().forget()
        self._settings.clear()

    def at(self, setting: Setting | None) -> "SettingLedger":
        setting = setting or self.plan.setting
        if (found := self._settings.get(name := key(setting))) is None:
            found = self._settings[name] = SettingLedger(self, replace(self.plan, setting=setting))
        return found

    @property
    def base(self) -> "SettingLedger":
        """The setting at which the step size alone was searched, before any other was tried."""
        opening = self.entries[: min(self.explored, default=None)]
        return self.at(opening[-1].task.setting if opening else None)

    @property
    def explored(self) -> list[int]:
        """The numbers of the trials that a sampler drew."""
        return [entry.task.number for entry in self.entries if entry.proposal.purpose == "explore"]

    @property
    def settings(self) -> set[str]:
        return {key(entry.task.setting) for entry in self.entries}

    @property
    def others_all_failed(self) -> bool:
        """Whether the code has crashed at each of the other settings that were tried."""
        base = key(self.base.plan.setting)
        endings = {one.ending for entry, one in self.ended if key(entry.task.setting) != base}
        return endings == {"failed"}

    @property
    def opening(self) -> "SettingLedger":
        """The base as the search of the step size alone left it."""
        return self.before(min(self.explored, default=None)).base

    def before(self, number: int | None) -> "JointLedger":
        """The study as it stood before that trial."""
        earlier = JointLedger(self.plan)
        earlier.entries = self.entries[:number]
        return earlier

    @cached_property
    def evidence(self) -> Evidence:
        return self.base.evidence

    @cached_property
    def length(self) -> int | None:
        return self.base.length

    @property
    def runs(self) -> float:
        """A setting may change how many steps a run has."""
        shares = ((losses.steps, self.at(e.task.setting).length) for e, losses in self.ended)
        return sum(steps / max(steps, length or 1) for steps, length in shares)

    def judgement(self, entry: Entry) -> Judgement | None:
        """A setting's smallest step size has only the base to show that its network is dead."""
        own = self.at(entry.task.setting)
        judged, run = Ledger.judgement(own, entry), own.numbered.get(entry.task.number)
        if run is None or judged != Judgement("stable") or own.evidence.smaller(run.step_size):
            return judged
        smaller, score = self.evidence.smaller(run.step_size), self.evidence.score
        dead = smaller and score(run) > score(smaller) and lost(run, smaller)
        return Judgement("diverged", "collapsed") if dead else judged


class SettingLedger(Ledger):
    """The trials of one setting as they stand now, under their numbers in the whole study."""

    def __init__(self, joint: JointLedger, plan: Plan) -> None:
        super().__init__(plan)
        self._joint, self.entries = joint, joint.entries
        self.judged_by, self.sources = joint.judged_by, joint.sources

    def around(self, step_size: float) -> "SettingLedger":
        """The same trials, for a search whose step sizes double this one."""
        search = self.plan.search.model_copy(update={"start": step_size})
        return SettingLedger(self._joint, replace(self.plan, search=search))

    def own(self, proposals: list[Proposal]) -> list[Proposal]:
        """The same proposals, for this setting."""
        return [replace(proposal, setting=self.plan.setting) for proposal in proposals]

    @property
    def is_base(self) -> bool:
        return key(self.plan.setting) == key(self._joint.base.plan.setting)

    @cached_property
    def ended(self) -> list[tuple[Entry, Losses]]:
        own = key(self.plan.setting)
        return [pair for pair in self._joint.ended if key(pair[0].task.setting) == own]

    @property
    def baseline(self) -> Baseline | None:
        """The base's stands in, unless these runs show their own start."""
        shown = any(losses.start is not None or shows_start(losses) for _, losses in self.ended)
        return super().baseline if shown or self.is_base else self._joint.base.baseline

    @cached_property
    def length(self) -> int | None:
        return super().length or (None if self.is_base else self._joint.length)

    def judgement(self, entry: Entry) -> Judgement | None:
        return self._joint.judgement(entry)
