"""Short runs that show where the edge is, so that one round of full runs can often settle it.

They only aim the full runs. Verdicts at equal steps still decide the answer.
"""

from collections.abc import Iterator
from dataclasses import replace

from halfstep.studies.ledger import Ledger
from halfstep.studies.search.ending import Ending
from halfstep.studies.search.opening import opening
from halfstep.studies.search.plan import Plan, Proposal
from halfstep.studies.search.settings import Edge

SHORTER = 12
LEAST_STEPS = 20
MOST_ROUNDS = 4
ABOVE = 2
"""Lattice points to run above the pilot's edge: a longer run has more time to recover."""


def worthwhile(plan: Plan) -> bool:
    """Whether pilots save work: for lanes that are long enough, and a coarse edge."""
    search, traits = plan.search, plan.traits
    roomy = search.refine and search.max_trials >= 100 and plan.steps >= SHORTER * LEAST_STEPS
    coarse = not traits.sharp and plan.lattice.per_octave <= plan.width / 2
    return isinstance(search, Edge) and traits.measures_start and roomy and coarse


def piloted(ledger: Ledger) -> Iterator[list[Proposal]]:
    """Bracket the edge with short runs, then open with full runs from above it to below half."""
    plan = ledger.plan
    short = replace(plan, steps=plan.steps // SHORTER)
    proposals = next(opening(Ledger(short)))
    for _ in range(MOST_ROUNDS):
        yield [replace(proposal, steps=short.steps) for proposal in proposals]
        scout = Ledger(short, ledger.entries)
        proposals = Ending(scout).next_round()
        if not proposals or proposals[0].purpose not in ("widen", "narrow"):
            break
    edge, choice = scout.evidence.gamma_div, scout.evidence.choice
    if edge is None:
        yield from opening(ledger)
        return
    top = plan.lattice.index(edge) + ABOVE
    window = _points(plan, top - 2 * plan.lattice.per_octave, top)
    # The best step size of a long run is seldom larger than that of a short one.
    far_below = choice is not None and choice.step_size < window[0]
    below = [choice.step_size / 2**k for k in range(4)] if choice and far_below else []
    yield [Proposal("search", size) for size in plan.bounded(below + window)]
    if not ledger.evidence.diverged:
        above = plan.bounded(window[-1:] + _points(plan, top, top + 2 * plan.lattice.per_octave))
        yield [Proposal("search", size) for size in above[1:]]


def _points(plan: Plan, after: int, last: int) -> list[float]:
    return [plan.lattice.point(index) for index in range(after + 1, last + 1)]
