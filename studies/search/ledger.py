"""A study's trials as they come in, and the evidence that they give."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import pairwise
from typing import Literal

from halfstep.studies.analysis.baseline import Baseline, estimate, fell
from halfstep.studies.analysis.evidence import Evidence
from halfstep.studies.analysis.losses import Losses
from halfstep.studies.analysis.run import Run
from halfstep.studies.analysis.verdict import Judgement
from halfstep.studies.results import Trial, Verdict
from halfstep.studies.search.plan import Plan, Proposal
from halfstep.studies.search.tasks import Setting, Task

OF_PROBES: dict[str, Verdict] = {"failed": "failed", "not_finite": "diverged", "complete": "stable"}


@dataclass
class Entry:
    """One trial."""

    proposal: Proposal
    task: Task
    losses: Losses | None = None
    """None until it has ended."""
    reports: list[float] = field(default_factory=list)
    """What its pruner was told at each checkpoint so far."""
    told_to_stop: bool = False
    """Whether the last of those reports ended it."""
    first_verdict: Verdict | None = None
    asked: datetime = field(default_factory=datetime.now)
    told: datetime | None = None


class Ledger:
    """The trials of one study, by number. A search is a function of these alone."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.entries: list[Entry] = []
        self.judged_by: Literal["loss", "score"] | None = None
        self.sources = ("", "")

    def record(self, number: int, losses: Losses) -> None:
        """Enter the losses of a trial that has ended."""
        entry = self.entries[number]
        entry.losses, entry.told = losses, datetime.now()
        if own := losses.own_step_size:
            entry.task = replace(entry.task, step_size=own)
            self.plan = replace(self.plan, traits=replace(self.plan.traits, current=own))
        if losses.ending == "complete" and losses.count and not entry.proposal.probes:
            self._choose_series(losses)
        if self.judged_by == "score":
            for other in self.entries:
                other.losses = other.losses and other.losses.score_alone()
        self.forget()

    def forget(self) -> None:
        """Drop what was derived from the trials."""
        for derived in ("ended", "evidence", "numbered", "length"):
            self.__dict__.pop(derived, None)

    def at(self, setting: Setting | None) -> "Ledger":
        """The trials of one setting, among which verdicts are made. Here there is only one."""
        return self

    def _choose_series(self, losses: Losses) -> None:
        """The score stands in for a training loss that is missing or, as in RL, never falls."""
        if self.judged_by is None:
            score = losses.score.source if losses.score else ""
            self.sources = ("", losses.source) if losses.held_out else (losses.source, score)
        idle = losses.tail >= losses.opening and losses.score is not None and fell(losses.score)
        if losses.held_out or (idle and not self.plan.traits.cheap and self.evidence.best is None):
            self.judged_by = "score"
        self.judged_by = self.judged_by or "loss"

    @cached_property
    def ended(self) -> list[tuple[Entry, Losses]]:
        return [(entry, entry.losses) for entry in self.entries if entry.losses]

    @property
    def whole(self) -> list[tuple[Entry, Losses]]:
        """The trials that trained to their end."""
        return [
            (entry, losses)
            for entry, losses in self.ended
            if losses.ending == "complete" and not entry.proposal.probes
        ]

    def probes(self, seed: int) -> list[Losses]:
        """The runs made to measure this seed's baseline."""
        return [
            losses
            for entry, losses in self.ended
            if entry.proposal.purpose == "baseline" and entry.task.seed == seed
        ]

    @cached_property
    def evidence(self) -> Evidence:
        """What the trials that have ended say."""
        sound = [
            entry.task.number
            for entry, losses in self.ended
            if entry.proposal.purpose == "check" and losses.ending not in ("failed", "abandoned")
        ]
        return Evidence(list(self.numbered.values()), max(sound, default=-1))

    @property
    def baseline(self) -> Baseline | None:
        """The loss at the start, if any trial has given a finite one."""
        seed = self.plan.seed
        runs = [
            (entry.task.step_size, losses)
            for entry, losses in self.ended
            if entry.task.seed == seed and not entry.proposal.probes
        ]
        ascending = [losses for _, losses in sorted(runs, key=lambda pair: pair[0])]
        return estimate(ascending, self.probes(seed))

    @cached_property
    def length(self) -> int | None:
        """The steps of a full run, once they are known."""
        if self.plan.traits.measures_start:
            return self.plan.steps
        return max((losses.steps for _, losses in self.whole), default=None)

    @property
    def total_steps(self) -> int:
        return sum(losses.steps for _, losses in self.ended)

    @property
    def runs(self) -> float:
        """The cost so far, in full runs."""
        length = self.length or max((losses.steps for _, losses in self.ended), default=0)
        return self.total_steps / max(length, 1)

    def judgement(self, entry: Entry) -> Judgement | None:
        """The verdict on a trial as of now, or None while it runs."""
        if entry.losses is None:
            return None
        if entry.proposal.probes:
            return Judgement(OF_PROBES.get(entry.losses.ending, "pruned"))
        return self.evidence.judged[self.numbered[entry.task.number]]

    def verdict(self, entry: Entry) -> Verdict | None:
        return judgement.verdict if (judgement := self.judgement(entry)) else None

    def trial(self, entry: Entry, study: str, so_far: Losses | None = None) -> Trial:
        """A trial as users see it."""
        losses, task = entry.losses or so_far or Losses("complete"), entry.task
        verdict, cause = self.judgement(entry) or (None, None)
        score = losses.score if losses.score and losses.score.count else None
        message, rung = losses.message, len(entry.reports) - (losses.ending == "pruned")
        if losses.ending == "complete" and (verdict == "failed" or cause == "crashed"):
            message = f"it ended after {losses.steps:,} of {self.length:,} losses"
        return Trial(
            study=study,
            number=task.number,
            step_size=task.step_size,
            seed=task.seed,
            purpose=entry.proposal.purpose,
            verdict=verdict,
            cause=cause,
            loss=losses.final if losses.count and losses.ending != "not_finite" else None,
            steps=losses.steps,
            curve=list(losses.curve),
            score=score.shown(score.tail) if score and score.ending != "not_finite" else None,
            score_curve=_score_curve(losses),
            bracket=entry.proposal.bracket,
            rung=None if entry.proposal.bracket is None else rung,
            message=message,
            setting=task.setting,
        )

    @cached_property
    def numbered(self) -> dict[int, Run]:
        """The trials that have ended, but for probes."""
        shared = self.baseline or Baseline(0.0)
        own = {seed: estimate([], self.probes(seed)) for seed in self.plan.seeds}
        runs = {
            entry.task.number: Run(
                entry.task.step_size,
                losses,
                own.get(entry.task.seed) or shared,
                entry.task.number,
                primary=entry.task.seed == self.plan.seed,
                outranked=not entry.proposal.prunable,
            )
            for entry, losses in self.ended
            if not entry.proposal.probes
        }
        return _beside_neighbours(runs) if shared.spread else runs


def _score_curve(losses: Losses) -> list[tuple[int, float]]:
    """The score as the code gave it, spread evenly over the run's steps."""
    if (score := losses.score) is None:
        return []
    return [(round(k * losses.steps / score.steps), score.shown(value)) for k, value in score.curve]


def _beside_neighbours(runs: dict[int, Run]) -> dict[int, Run]:
    """Tell each finished run how close to it the nearer of its neighbours ended."""
    ordered = sorted((n for n in runs if runs[n].finished), key=lambda n: runs[n].step_size)
    runs = dict(runs)
    for pair in pairwise(ordered):
        gap = abs(runs[pair[0]].progress - runs[pair[1]].progress)
        runs |= {n: replace(runs[n], apart=min(runs[n].apart, gap)) for n in pair}
    return runs
