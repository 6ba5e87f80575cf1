"""The joint search: the step size alone, then all settings together, then a check of the best."""

import math
from collections.abc import Callable
from dataclasses import replace

from optuna.pruners import BasePruner
from optuna.samplers import BaseSampler

from halfstep.studies.search import edge
from halfstep.studies.search.joint.explorer import Explorer
from halfstep.studies.search.joint.finalists import beats, finalists
from halfstep.studies.search.joint.ledger import JointLedger, SettingLedger
from halfstep.studies.search.joint.pruner import BehindPruner
from halfstep.studies.search.joint.standing import Standing
from halfstep.studies.search.plan import Proposal
from halfstep.studies.search.probes import PATIENCE, broken, of_crashes
from halfstep.studies.search.searcher import Searcher
from halfstep.studies.search.space import Space
from halfstep.studies.search.tasks import Setting

SHIFTS = (0.51, 0.76, 0.26)
"""Along each axis, to the settings to begin at instead if the code does not train at the first."""
FOR_THE_EDGE = {True: 2.0, False: 4.0}
"""The runs that finding the winner's edge takes, with and without stopping runs early."""


class JointSearcher(Searcher):
    def __init__(
        self, ledger: JointLedger, sampler: Callable[[Space], BaseSampler], most: float
    ) -> None:
        """At most `most` settings are tried."""
        self._joint, self._explorer, self._most = ledger, Explorer(ledger, sampler), most
        super().__init__(ledger)

    def propose(self, room: float) -> list[Proposal]:
        ledger, plan = self._joint, self._joint.plan
        runs = [entry.proposal for entry in ledger.entries if not entry.proposal.probes]
        spare = min(room, plan.search.max_trials - len(runs) - 1) - self._for_the_check()
        if not ledger.explored and (opening := self._opening(spare)):
            return opening
        if broken(ledger) or not (first := ledger.opening.evidence.choice):
            return []
        if all(losses.ending == "failed" for _, losses in ledger.ended[-PATIENCE:]):
            return _of(ledger.base, [Proposal("check", first.step_size, max_losses=1)])
        # Once the check has begun, only a larger budget is worth another winner.
        spare -= 2 * bool(ledger.explored and runs[-1].purpose != "explore")
        most = min(self._most, 2 * PATIENCE) if ledger.others_all_failed else self._most
        count = math.floor(min(spare, most - len(ledger.explored), plan.width))
        return (self._explorer.propose(count) if count > 0 else []) or self._check(room)

    def _opening(self, spare: float) -> list[Proposal]:
        """Search the step size alone, short of a narrow bracket: this setting may not win."""
        base = self._joint.base
        others = [each for each in map(self._joint.at, _starts(self._joint)) if not each.ended]
        crashes = len(base.ended) > 1 and all(one.ending == "failed" for _, one in base.ended)
        proposals = [] if crashes and others else self._of_step_size(base)
        if others and not (proposals or base.evidence.choice or broken(base)):
            return _of(others[0], self._of_step_size(others[0]))
        if base.evidence.choice and proposals and not proposals[0].probes:
            enough = _only_narrows(base, proposals) or self._joint.runs > spare
            proposals = edge.confirm(base) if enough else proposals
        # Further seeds wait for the end, when the base's best step size may be another.
        return _of(base, [each for each in proposals if each.purpose != "confirm"])

    def _check(self, room: float) -> list[Proposal]:
        """Find the finalist's edge, and set it against the base. Room left narrows the bracket."""
        base = self._joint.base
        for ledger in finalists(self._joint):
            wanted = of_crashes(ledger) or self._at_the_edge(ledger) or edge.checking_round(ledger)
            if wanted != edge.confirm(ledger) and wanted and not _only_narrows(ledger, wanted):
                hurried = room < 2 + self._for_seeds() and wanted[0].purpose == "narrow"
                return _of(ledger, (hurried and _at_twice_its_choice(ledger)) or wanted)
            if not ledger.is_base:
                if room >= 1 + self._for_seeds() and (rival := _at_its_step_size(base, ledger)):
                    return _of(base, rival)
                if not beats(ledger, base):
                    continue
            for each in (ledger, base):
                if seeds := edge.confirm(each):
                    return _of(each, seeds)
        return _of(ledger, wanted[: math.floor(room)])

    def _at_the_edge(self, ledger: SettingLedger) -> list[Proposal]:
        """Its edge most likely lies near the base's, and a run that diverges costs little."""
        known, own = self._joint.evidence.gamma_div, ledger.evidence
        if not known or own.edge or own.runs[-1].step_size > ledger.plan.origin or ledger.is_base:
            return []
        (size,) = ledger.plan.bounded(
            [ledger.plan.lattice.shift(max(known, 2 * ledger.plan.origin), 0)]
        )
        return [Proposal("widen", size, prunable=True)] * (size > ledger.plan.origin)

    def _for_the_check(self) -> float:
        return FOR_THE_EDGE[(self._joint.length or 0) >= 8] + self._for_seeds()

    def _for_seeds(self) -> int:
        """The runs of a finalist and the base on further seeds, unless the code ignores those."""
        base = self._joint.base
        wanted = any(proposal.purpose == "confirm" for proposal in edge.confirm(base))
        made = not all(run.primary for run in base.evidence.runs)
        return 2 * len(base.plan.seeds) * (wanted or made)

    def _pruner(self, proposal: Proposal) -> BasePruner:
        if proposal.purpose != "explore":
            return super()._pruner(proposal)
        return BehindPruner(Standing(self._joint), self._joint.opening.evidence)


def _only_narrows(ledger: SettingLedger, proposals: list[Proposal]) -> bool:
    """Whether the choice stands wherever within its bracket the edge lies."""
    evidence, choice = ledger.evidence, ledger.evidence.choice
    if not (choice and proposals and proposals[0].purpose in ("narrow", "half")):
        return False
    return choice is evidence.leader and (evidence.largest_stable or 0) >= 2 * choice.step_size


def _at_twice_its_choice(ledger: SettingLedger) -> list[Proposal]:
    """The one run that can show the choice to lie at most at half of the edge."""
    choice, runs = ledger.evidence.choice, ledger.evidence.runs
    untried = choice and all(run.step_size != 2 * choice.step_size for run in runs)
    return [Proposal("narrow", 2 * choice.step_size, prunable=True)] if choice and untried else []


def _at_its_step_size(base: SettingLedger, finalist: SettingLedger) -> list[Proposal]:
    """The base at the finalist's step size, which may be all that the finalist's lead is from."""
    choice, evidence = finalist.evidence.choice, base.evidence
    if not choice or choice.step_size > (evidence.gamma_div or math.inf) / 2:
        return []
    tried = any(run.step_size == choice.step_size for run in evidence.runs)
    return [] if tried else [Proposal("below", choice.step_size, prunable=True)]


def _of(ledger: SettingLedger, proposals: list[Proposal]) -> list[Proposal]:
    return [replace(proposal, setting=ledger.plan.setting) for proposal in proposals]


def _starts(ledger: JointLedger) -> list[Setting]:
    """Settings that lie far from the first along every axis, since any one may be at fault."""
    space = ledger.plan.space
    assert space is not None
    first = space.point(ledger.plan.setting)
    return [space.at([(place + shift) % 1 for place in first]) for shift in SHIFTS]
