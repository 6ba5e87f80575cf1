"""The joint search: the step size alone, then all settings together, then a check of the best."""

import math
from collections.abc import Callable

from optuna.pruners import BasePruner
from optuna.samplers import BaseSampler

from halfstep.studies.search import edge
from halfstep.studies.search.joint import checking
from halfstep.studies.search.joint.explorer import Explorer
from halfstep.studies.search.joint.ledger import JointLedger
from halfstep.studies.search.joint.pruner import BehindPruner
from halfstep.studies.search.joint.standing import Standing
from halfstep.studies.search.plan import Proposal
from halfstep.studies.search.probes import PATIENCE, broken
from halfstep.studies.search.searcher import Searcher
from halfstep.studies.search.space import Space
from halfstep.studies.search.tasks import Setting

SHIFTS = (0.51, 0.76, 0.26)
"""Along each axis, to the settings to begin at instead if the code does not train at the first."""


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
        spare = min(room, plan.search.max_trials - len(runs) - 1) - checking.cost(ledger)
        if not ledger.explored and (opening := self._opening(spare)):
            return opening
        if broken(ledger) or not (first := ledger.opening.evidence.choice):
            return []
        if all(losses.ending == "failed" for _, losses in ledger.ended[-PATIENCE:]):
            return ledger.base.own([Proposal("check", first.step_size, max_losses=1)])
        # Once the check has begun, only a larger budget is worth another winner.
        spare -= 2 * bool(ledger.explored and runs[-1].purpose != "explore")
        most = min(self._most, 2 * PATIENCE) if ledger.others_all_failed else self._most
        count = math.floor(min(spare, most - len(ledger.explored), plan.width))
        drawn = self._explorer.propose(count) if count > 0 else []
        return drawn or checking.next_round(ledger, room)

    def _opening(self, spare: float) -> list[Proposal]:
        """Search the step size alone, short of a narrow bracket: this setting may not win."""
        base = self._joint.base
        others = [each for each in map(self._joint.at, _starts(self._joint)) if not each.ended]
        crashes = len(base.ended) > 1 and all(one.ending == "failed" for _, one in base.ended)
        proposals = [] if crashes and others else self._of_step_size(base)
        if others and not (proposals or base.evidence.choice or broken(base)):
            return others[0].own(self._of_step_size(others[0]))
        if base.evidence.choice and proposals and not proposals[0].probes:
            # Looking for the edge is worth more than its share, as a run that diverges is short.
            share = spare * (2 if proposals[0].purpose == "widen" else 1)
            enough = checking.only_narrows(base, proposals) or self._joint.runs > share
            proposals = edge.confirm(base) if enough else proposals
        # Further seeds wait for the end, when the base's best step size may be another.
        return base.own([each for each in proposals if each.purpose != "confirm"])

    def _pruner(self, proposal: Proposal) -> BasePruner:
        if proposal.purpose != "explore":
            return super()._pruner(proposal)
        return BehindPruner(Standing(self._joint), self._joint.opening.evidence)


def _starts(ledger: JointLedger) -> list[Setting]:
    """Settings that lie far from the first along every axis, since any one may be at fault."""
    space = ledger.plan.space
    assert space is not None
    first = space.point(ledger.plan.setting)
    return [space.at([(place + shift) % 1 for place in first]) for shift in SHIFTS]
