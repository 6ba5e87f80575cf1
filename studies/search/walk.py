"""The first half of the edge search: find progress, and walk to the best score."""

import math
from itertools import pairwise

from halfstep.studies.analysis import misuse, valley
from halfstep.studies.analysis.baseline import CLEAR
from halfstep.studies.analysis.evidence import NEAR_BEST
from halfstep.studies.analysis.run import ARRIVED, Run
from halfstep.studies.search.lattice import typed
from halfstep.studies.search.moves import DOWN, UP, Moves, in_turn

FLAT_FROM, FLAT_TO = 1e-5, 1e9
"""How far a search follows a loss that stands still."""
NEAREST = 0.25
"""Octaves from a run within which another would tell nothing new."""
LONGEST_DROP = 5
"""The most octaves to go down from a run that overfits at once."""
LEAP = 8
"""Octaves to the next run while the step size seems to have no effect."""


def find_progress(moves: Moves) -> list[float]:
    """With no clear progress yet, look wherever the loss is not known to stand still."""
    runs, origin = moves.evidence.told, moves.plan.origin
    if not runs or runs[0].rose or runs[0] in moves.evidence.diverged:
        return moves.beyond(DOWN, 3)
    lowest, top = runs[0], runs[-1]
    change = next((pair for pair in pairwise(runs) if _differ(*pair)), None)
    within = moves.between(change[0].step_size, change[1].step_size, 4) if change else []
    far = top.step_size >= FLAT_TO * (moves.plan.traits.guess or 1)
    up = moves.beyond(UP, LEAP if misuse.alike(runs) else 4)
    up = [] if far or any(run.rose for run in runs) else up
    # A dead network is flat too, so only a loss that did not move at all rules out less.
    unmoved = abs(lowest.progress) <= lowest.rounding and lowest.step_size <= misuse.GENTLE
    deep = lowest.step_size <= min(FLAT_FROM, origin / 16)
    down = [] if unmoved or deep else moves.beyond(DOWN, 4)
    hints = [run.progress - 2 * run.losses.tail_error for run in runs]
    hinted = hints[-1] == max(hints) > 0 or _score_keeps_improving(top)
    upwards = hinted or top.step_size * lowest.step_size < origin**2
    return in_turn(within, *((up, down) if upwards else (down, up)))


def walk(moves: Moves) -> list[float]:
    """Go towards a better score, until the best run has worse ones close on both sides."""
    evidence, leader = moves.evidence, moves.evidence.leader
    if leader is None:
        return moves.beyond(DOWN, 3)
    if misuse.alike(evidence.told):
        return moves.beyond(UP if evidence.told[0].step_size <= misuse.GENTLE else DOWN, LEAP)
    lower, upper = valley.neighbours(evidence, leader)
    gaps = [
        moves.between(leader.step_size, run.step_size, moves.plan.gap)
        for run in (upper, lower)
        if run and not (evidence.ties(run, leader) and run.arrival == leader.arrival)
    ]
    up, down = _up(moves, leader) if upper is None else [], _down(moves, leader)
    overfits = valley.stretched(evidence, leader) is not None
    outwards = (down, up) if overfits or leader.flat else (up, down)
    return _below_the_plateau(moves) or in_turn(*outwards, *gaps)


def vertex(moves: Moves) -> list[float]:
    """The bottom of the parabola through the best run and its neighbours, if it promises enough."""
    evidence, plan, leader = moves.evidence, moves.plan, moves.evidence.leader
    if leader is None or leader.flat:
        return []
    size, gain = valley.vertex(evidence, leader)
    size = plan.lattice.shift(size, 0) if plan.traits.cheap else typed(size)
    apart = all(abs(math.log2(size / run.step_size)) > NEAREST for run in evidence.told)
    allowed = size <= (evidence.gamma_div or math.inf) / 2
    return [size] if apart and allowed and gain > plan.worth * evidence.scale(leader) else []


def _up(moves: Moves, leader: Run) -> list[float]:
    slow = leader.losses.count > 2 and leader.to_come(1 / 3) > 0.4 * leader.progress
    sizes = [] if leader.losses.saturated else moves.beyond(UP, 3 if slow else 2)
    return [size for size in sizes if size <= moves.evidence.reach]


def _down(moves: Moves, leader: Run) -> list[float]:
    """Step sizes below all those tried, if one could do better or change a verdict."""
    evidence, plan, lowest = moves.evidence, moves.plan, moves.evidence.told[0]
    most = (evidence.best or leader).progress
    if lowest is leader:
        worthwhile = leader.progress > NEAR_BEST * most
    else:
        # Chaos can hide a calm valley below it.
        wild = lowest.rose or lowest.rise(lowest.losses.peak) > most
        worthwhile = lowest.finished and not plan.traits.quadratic
        worthwhile &= wild or _on_plateau(moves, lowest)
    near_edge = lowest.flat or lowest.rose
    onset = valley.stretched(evidence, lowest) if lowest.finished else None
    octaves = min(round(math.log2(lowest.step_size / onset[0])), LONGEST_DROP) if onset else 0
    sizes = moves.beyond(DOWN, max(octaves, 3 if near_edge else 2))[
        : (plan.width + 3) // 4 * worthwhile
    ]
    # Near the edge, an exact half may save a run.
    return sizes if near_edge or plan.traits.cheap else list(map(typed, sizes))


def _below_the_plateau(moves: Moves) -> list[float]:
    """A collapse looks like convergence: training may work just below where runs go flat."""
    evidence = moves.evidence
    if moves.plan.traits.sharp:
        return []
    flat = [run for run in evidence.below_edge if _on_plateau(moves, run)]
    lower = valley.neighbours(evidence, flat[0])[0] if len(flat) > 1 else None
    return moves.between(lower.step_size, flat[0].step_size, 2) if lower else []


def _on_plateau(moves: Moves, run: Run) -> bool:
    """Whether it ends about as well as the leader, and may do so only because both are stuck."""
    evidence, leader = moves.evidence, moves.evidence.leader or run
    # Where losses are noisy, a run that barely moves can seem near the best.
    moved = run.clear and run.progress > (evidence.best or run).progress / 2
    level = valley.behind(evidence, run, leader) <= ARRIVED * evidence.scale(leader)
    return (
        moved and evidence.near_best(run) and (run.flat or (level and not moves.plan.traits.cheap))
    )


def _score_keeps_improving(run: Run) -> bool:
    """Validation has no batch noise, so it shows a slow run that the training loss hides."""
    curve = run.losses.score.curve if run.losses.score else ()
    return len(curve) > 2 and all(later < value for (_, value), (_, later) in pairwise(curve))


def _differ(one: Run, other: Run) -> bool:
    """Whether two runs without clear progress ended at plainly different losses."""
    noise = CLEAR * math.hypot(one.error, other.error) + one.rounding
    return other.rose or abs(one.progress - other.progress) > noise
