"""How each search begins: the part that differs between them."""

import math
from collections.abc import Iterator

from halfstep.studies.search.hyperband import hyperband
from halfstep.studies.search.ledger import Ledger
from halfstep.studies.search.plan import Plan, Proposal
from halfstep.studies.search.settings import Grid, Hyperband, Random

BLIND_START = 1e-3
"""The first step size when nothing hints at a better one."""
ROUNDS_AHEAD = 4
"""Parallel slots get this many trials each at once, so that few stand idle between rounds."""


def opening(ledger: Ledger) -> Iterator[list[Proposal]]:
    """Propose the rounds that come before the shared ending."""
    plan = ledger.plan
    search = plan.search
    if isinstance(search, Hyperband):
        yield from hyperband(search, ledger)
        return
    step_sizes: list[float | None]
    if isinstance(search, Grid):
        step_sizes = [*sorted(set(search.values or _decades(*search.span)))]
    elif isinstance(search, Random):
        step_sizes = [None] * search.trials
    else:
        step_sizes = [*plan.bounded(_near_the_edge(plan))]
    size = plan.width * ROUNDS_AHEAD if plan.width > 1 else 1
    for first in range(0, len(step_sizes), size):
        yield [Proposal("search", step_size) for step_size in step_sizes[first : first + size]]


def _decades(low: float, high: float) -> list[float]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    return [low, *(value for k in powers if low < (value := float(f"1e{k}")) < high), high]


def _near_the_edge(plan: Plan) -> list[float]:
    """First guesses for `edge`."""
    lattice, traits = plan.lattice, plan.traits
    if traits.quadratic and traits.guess:
        # A finite run must grow a little before it shows divergence: aim just above the theory.
        aim = traits.guess * (1 + min(plan.tolerance / 2, 3 / plan.steps))
        above = math.ceil(math.log2(aim) * lattice.per_octave)
        edge = [lattice.point(above - k) for k in range(3)]
        if edge[1] < traits.guess * (1 - 1 / plan.steps):
            edge.pop()
        halves = [point / 2 for point in edge[:-1]]
        return [*halves, *edge, halves[0] / 2]
    centre = plan.search.start or (traits.guess / 2 if traits.guess else BLIND_START)
    if plan.width == 1 and traits.guess and not (traits.sharp or plan.search.start):
        # A run shows that it diverged only beside a smaller step size, so come from below.
        centre = traits.guess / 16
    stride = _stride(plan)
    below = plan.width // (4 if traits.guess else 2)
    return [lattice.shift(centre, stride * k) for k in range(-below, plan.width - below)]


def _stride(plan: Plan) -> float:
    """Octaves between the first guesses."""
    if plan.traits.sharp or plan.search.start:
        return 1 if plan.width > 4 else 2
    return 2 if plan.width > 4 else 3
