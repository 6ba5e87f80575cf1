"""The end of a joint search: the finalist's own edge, and its contest with the base."""

import math

from halfstep.studies.search import edge
from halfstep.studies.search.joint.finalists import (
    beats,
    finalists,
    has_its_edge,
    has_room,
    heeds_seeds,
)
from halfstep.studies.search.joint.ledger import JointLedger, SettingLedger
from halfstep.studies.search.plan import Proposal
from halfstep.studies.search.probes import of_crashes

FOR_THE_EDGE = {True: 2.0, False: 4.0}
"""The runs that finding the winner's edge takes, with and without stopping runs early."""


def cost(joint: JointLedger) -> float:
    """The runs to keep back for it."""
    return FOR_THE_EDGE[(joint.length or 0) >= 8] + _for_seeds(joint.base)


def next_round(joint: JointLedger, room: float) -> list[Proposal]:
    """What the check needs next. Room that is left at its end narrows the winner's bracket."""
    base = joint.base
    spare = room - _for_seeds(base)
    for ledger in finalists(joint):
        wanted = of_crashes(ledger) or _at_the_edge(ledger, base) or edge.checking_round(ledger)
        needed = wanted != edge.confirm(ledger) and not only_narrows(ledger, wanted)
        affordable = wanted if ledger.is_base else _within(ledger, base, wanted, spare)
        if needed and affordable:
            return ledger.own(affordable)
        if not ledger.is_base and spare >= 1 and (rival := _at_its_step_size(base, ledger)):
            return base.own(rival)
        if ledger.is_base or (beats(ledger, base) and has_its_edge(ledger)):
            for each in (ledger, base):
                if seeds := heeds_seeds(base) and edge.confirm(each):
                    return each.own(seeds)
    return ledger.own(wanted[: math.floor(room)])


def _within(
    ledger: SettingLedger, base: SettingLedger, wanted: list[Proposal], spare: float
) -> list[Proposal]:
    """The runs for its edge that fit in `spare`."""
    if not wanted or wanted[0].probes:
        return wanted
    if spare < 1.5 and (choice := ledger.evidence.choice) and not has_room(ledger):
        # The last run must hold, to show that the choice lies at most at half of the edge.
        held = min(base.evidence.largest_stable or 0, ledger.evidence.gamma_div or math.inf)
        last = Proposal("narrow", max(2 * choice.step_size, held / 2), prunable=True)
        wanted = _untried(ledger, last) or wanted
    return wanted[: max(math.floor(spare), 0)]


def only_narrows(ledger: SettingLedger, proposals: list[Proposal]) -> bool:
    """Whether the choice stands wherever within its bracket the edge lies."""
    narrows = bool(proposals) and proposals[0].purpose in ("narrow", "half")
    return narrows and ledger.evidence.choice is ledger.evidence.leader and has_room(ledger)


def _for_seeds(base: SettingLedger) -> int:
    """The runs of a finalist and the base on further seeds, unless the code ignores those."""
    return 2 * len(base.plan.seeds) * heeds_seeds(base)


def _at_the_edge(ledger: SettingLedger, base: SettingLedger) -> list[Proposal]:
    """Its edge most likely lies near the base's, and a run that diverges costs little."""
    known, own, plan = base.evidence.gamma_div, ledger.evidence, ledger.plan
    if not known or own.edge or own.runs[-1].step_size > plan.origin or ledger.is_base:
        return []
    (size,) = plan.bounded([plan.lattice.shift(max(known, 2 * plan.origin), 0)])
    return [Proposal("widen", size, prunable=True)] * (size > plan.origin)


def _at_its_step_size(base: SettingLedger, finalist: SettingLedger) -> list[Proposal]:
    """The base at the finalist's step size, which may be all that the finalist's lead is from."""
    choice = finalist.evidence.choice
    if not choice or choice.step_size > (base.evidence.gamma_div or math.inf) / 2:
        return []
    return _untried(base, Proposal("below", choice.step_size, prunable=True))


def _untried(ledger: SettingLedger, proposal: Proposal) -> list[Proposal]:
    return [proposal] * all(run.step_size != proposal.step_size for run in ledger.evidence.runs)
