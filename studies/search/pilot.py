"""Short runs that show where the edge is, so that one round of full runs can surround it.

They only aim the full runs. Verdicts at equal steps still decide the answer.
"""

from collections.abc import Iterator
from dataclasses import replace

from halfstep.studies.search.ledger import Ledger
from halfstep.studies.search.opening import opening
from halfstep.studies.search.plan import Plan, Proposal
from halfstep.studies.search.refinement import Refinement
from halfstep.studies.search.settings import Edge

SHORTER = 16
LEAST_STEPS = 12
MOST_ROUNDS = 4
LEAST_WIDTH = 8
WINDOW = (-2, -1.5, -1.25, -1, -0.75, -0.5, -0.25, 0, 0.25, 0.5, 1, 1.5)
"""Octaves about the pilot's edge: from below its half, to where a longer run may still recover."""


def worthwhile(plan: Plan) -> bool:
    """Whether pilots save work: for lanes that are long enough, and a coarse, steady edge."""
    search, traits = plan.search, plan.traits
    roomy = search.refine and search.max_trials >= 100 and plan.steps >= SHORTER * LEAST_STEPS
    coarse = traits.steady_edge and not traits.sharp and plan.width >= LEAST_WIDTH
    return isinstance(search, Edge) and roomy and coarse


def piloted(ledger: Ledger) -> Iterator[list[Proposal]]:
    """Bracket the edge with short runs, then open with full runs around it."""
    plan = ledger.plan
    short = replace(plan, steps=plan.steps // SHORTER)
    proposals = next(opening(Ledger(short)))
    for _ in range(MOST_ROUNDS):
        yield [replace(proposal, steps=short.steps) for proposal in proposals]
        scout = Ledger(short, ledger.entries)
        proposals = Refinement(scout).next_round()
        if not proposals or proposals[0].purpose not in ("widen", "narrow"):
            break
    if (edge := scout.evidence.gamma_div) is None:
        yield from opening(ledger)
        return
    window = plan.bounded(plan.lattice.shift(edge, octaves) for octaves in WINDOW)
    yield [Proposal("search", step_size) for step_size in window]
