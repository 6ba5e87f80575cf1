"""The first round of a search, before anything is known."""

import math

from halfstep.studies.search.plan import Plan, Proposal
from halfstep.studies.search.settings import Edge, Hyperband

SPAN, WIDEST_STRIDE = 21, 3
"""The octaves that parallel runs open with, in gaps that one more round can fill."""


def first_round(plan: Plan) -> list[Proposal]:
    """The current step size, and whatever else does not come from Optuna's own samplers."""
    traits = plan.traits
    if traits.sees_current and not plan.current:
        return [Proposal("search", plan.origin)]
    sizes = [plan.current] if plan.current else []
    if isinstance(plan.search, Edge):
        sizes += _around_the_edge(plan) if traits.quadratic else _around_the_origin(plan)
        sizes = sizes if traits.cheap else plan.bounded(sizes)[: plan.width]
    elif isinstance(plan.search, Hyperband) and not traits.measures_start:
        sizes = sizes or [plan.origin]
    return [Proposal("search", size) for size in plan.bounded(sizes)]


def _around_the_edge(plan: Plan) -> list[float]:
    """Where theory gives the edge, one round can close the bracket."""
    if not (guess := plan.traits.guess):
        return _around_the_origin(plan)
    # A finite run must grow a little before it shows divergence: aim just above the theory.
    above = math.ceil(plan.lattice.place(guess * (1 + min(plan.tolerance / 2, 1 / plan.steps))))
    edge = [plan.lattice.point(above - k) for k in range(3)]
    halves = [point / 2 for point in edge[:-1]]
    return [*halves, *edge, halves[0] / 2]


def _around_the_origin(plan: Plan) -> list[float]:
    if plan.traits.convex and plan.width > 4 and not (plan.search.start or plan.current):
        return [plan.lattice.shift(plan.origin, octaves) for octaves in range(plan.width)]
    aimed = plan.traits.sharp or plan.search.start or plan.current
    stride = (1 if aimed else 2) + (plan.width <= 4)
    below = (plan.width + 2) // 4 if plan.traits.guess and not plan.current else plan.width // 3
    if plan.width > 2 and not (plan.traits.cheap or plan.search.start):
        stride = min(max(round(SPAN / (plan.width - 1)), 1), WIDEST_STRIDE)
        below = plan.width * 3 // 8
    offsets = sorted(range(-below, plan.width - below), key=abs)
    return [plan.lattice.shift(plan.origin, stride * k) if k else plan.origin for k in offsets]
