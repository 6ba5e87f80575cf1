"""The second half of the edge search: find the edge, and close the bracket around it."""

import math

from halfstep.studies.search.moves import DOWN, UP, Moves
from halfstep.studies.search.pruners import SHARES

FAR = 8
"""Octaves past the reach, where one run tells a method that never diverges from a distant edge."""
CHEAP = 0.4
"""Where runs diverge within this share of the steps, a cut that is too high costs little."""


def find_edge(moves: Moves) -> list[float]:
    """Go up until a run diverges, or it is plain that none will."""
    evidence, lattice = moves.evidence, moves.plan.lattice
    if evidence.edge or any(run.losses.saturated for run in evidence.stable):
        return []
    top, reach = evidence.stable[-1], math.inf if moves.plan.traits.sharp else evidence.reach
    if top.step_size >= reach / 2:
        tried = max(moves.settled) > reach * 2 ** (FAR / 2)
        return [] if tried else [lattice.shift(reach, FAR)]
    octaves = 4 if _stops_early(moves) and evidence.near_best(top) else 2
    if moves.plan.width > 4 and not moves.plan.traits.cheap:
        octaves = 1  # Doublings close the bracket in the round that finds it.
    return [min(size, reach) for size in moves.beyond(UP, octaves)]


def narrow(moves: Moves) -> list[float]:
    """Cut the bracket down to the tolerance: from above, where runs that diverge cost little."""
    edge, stable, plan = moves.evidence.edge, moves.evidence.largest_stable, moves.plan
    if edge is None or stable is None:
        return []
    even = moves.between(stable, edge.step_size, 1 + plan.tolerance)
    if plan.width > 1 or not even:
        return even
    inside = moves.fresh(plan.lattice.inside(stable, edge.step_size))
    if not edge.primary:
        # The study's own seed held at the edge, so it will most likely hold just below.
        return inside[-1:]
    cheap = _stops_early(moves) or edge.losses.steps < CHEAP * (moves.length or 0)
    return [inside[-max((len(inside) + 1) // 4, 1)]] if cheap else even


def halve(moves: Moves) -> list[float]:
    """Run half the edge and, until some run there can be recommended, less."""
    edge = moves.evidence.gamma_div
    if edge is None or edge / 2 < moves.plan.search.bounds[0]:
        return []
    return moves.fresh([edge / 2]) or ([] if moves.evidence.choice else moves.beyond(DOWN, 2))


def _stops_early(moves: Moves) -> bool:
    """Whether a run that collapses will be pruned at a small share of its cost."""
    return not moves.plan.traits.cheap and (moves.length or 0) * SHARES[0] >= 1
