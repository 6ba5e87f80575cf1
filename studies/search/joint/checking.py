"""The end of a joint search: the finalist's own edge, and its contest with the base."""

import math

from halfstep.studies.search import edge
from halfstep.studies.search.joint.finalists import beats, finalists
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
        if wanted and wanted != edge.confirm(ledger) and not only_narrows(ledger, wanted):
            hurried = spare < 2 and wanted[0].purpose == "narrow"
            return ledger.own((hurried and _at_twice_its_choice(ledger)) or wanted)
        if not ledger.is_base:
            if spare >= 1 and (rival := _at_its_step_size(base, ledger)):
                return base.own(rival)
            if not beats(ledger, base):
                continue
        for each in (ledger, base):
            if seeds := edge.confirm(each):
                return each.own(seeds)
    return ledger.own(wanted[: math.floor(room)])


def only_narrows(ledger: SettingLedger, proposals: list[Proposal]) -> bool:
    """Whether the choice stands wherever within its bracket the edge lies."""
    evidence, choice = ledger.evidence, ledger.evidence.choice
    if not (choice and proposals and proposals[0].purpose in ("narrow", "half")):
        return False
    return choice is evidence.leader and (evidence.largest_stable or 0) >= 2 * choice.step_size


def _for_seeds(base: SettingLedger) -> int:
    """The runs of a finalist and the base on further seeds, unless the code ignores those."""
    wanted = any(proposal.purpose == "confirm" for proposal in edge.confirm(base))
    made = not all(run.primary for run in base.evidence.runs)
    return 2 * len(base.plan.seeds) * (wanted or made)


def _at_the_edge(ledger: SettingLedger, base: SettingLedger) -> list[Proposal]:
    """Its edge most likely lies near the base's, and a run that diverges costs little."""
    known, own, plan = base.evidence.gamma_div, ledger.evidence, ledger.plan
    if not known or own.edge or own.runs[-1].step_size > plan.origin or ledger.is_base:
        return []
    (size,) = plan.bounded([plan.lattice.shift(max(known, 2 * plan.origin), 0)])
    return [Proposal("widen", size, prunable=True)] * (size > plan.origin)


def _at_twice_its_choice(ledger: SettingLedger) -> list[Proposal]:
    """The one run that can show the choice to lie at most at half of the edge."""
    choice = ledger.evidence.choice
    return (
        _untried(ledger, Proposal("narrow", 2 * choice.step_size, prunable=True)) if choice else []
    )


def _at_its_step_size(base: SettingLedger, finalist: SettingLedger) -> list[Proposal]:
    """The base at the finalist's step size, which may be all that the finalist's lead is from."""
    choice = finalist.evidence.choice
    if not choice or choice.step_size > (base.evidence.gamma_div or math.inf) / 2:
        return []
    return _untried(base, Proposal("below", choice.step_size, prunable=True))


def _untried(ledger: SettingLedger, proposal: Proposal) -> list[Proposal]:
    return [proposal] * all(run.step_size != proposal.step_size for run in ledger.evidence.runs)
