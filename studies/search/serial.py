"""Where runs are serial each one counts, so these read what they can from the runs so far."""

import math
import statistics

from halfstep.studies.analysis.evidence import Evidence, tie
from halfstep.studies.analysis.verdict import Run

USUAL_RUNS = 8
"""The runs' worth of steps after which the best step size is refined only for a likely gain."""
WIDEST_GAP, NARROWEST_GAP = 4.0, 2.0
"""Ratios between the best step size and a neighbour: above one always split, below one never."""
CHEAP = 0.25
"""Where runs diverge within this share of the steps, a cut that is too high costs little."""


def stride_up(evidence: Evidence, *, blind: bool) -> int:
    """Octaves to the next larger step size. Two leave a bracket that three runs narrow."""
    top, best = evidence.told[-1], evidence.best
    if best is None or (blind and top is best and _early_share(top) < 0.6):
        return 3
    return 1 if top.progress < 0.75 * best.progress else 2


def high_cut(evidence: Evidence, inside: list[int]) -> int | None:
    """Which of the points `inside` the bracket to run, if a high one beats the middle one."""
    edge = evidence.diverged[0]
    if not edge.primary:
        # The study's own seed held at the edge, so it will most likely hold just below.
        return inside[-1]
    cheap = edge.losses.steps < CHEAP * evidence.stable[0].losses.steps
    return inside[-max((len(inside) + 1) // 4, 1)] if cheap else None


def spiked(run: Run, best: Run) -> bool:
    """Whether its loss rose by more than training lowers it, which no hard batch explains."""
    return run.rise(run.losses.peak) > best.progress


def still_falling(run: Run) -> bool:
    """Whether a smaller step size would do worse: it gets about as far as this one had halfway."""
    early = _losses_around(run, 0.55)
    if not early or spiked(run, run) or run.losses.tail is None:
        return False
    error = math.hypot(run.losses.scatter / math.sqrt(len(early)), run.losses.tail_error)
    return statistics.fmean(early) - run.losses.tail > max(2 * error, 0.05 * run.progress)


def gap_to_split(evidence: Evidence, choice: Run, spare: bool) -> list[tuple[float, float]]:
    """The gaps beside `choice` that may hold a better step size, the likelier first."""
    peak, gain = _peak(evidence, choice)
    gaps = []
    for neighbour in evidence.neighbours(choice):
        low, high = sorted((choice.step_size, neighbour.step_size))
        if abs(choice.progress - neighbour.progress) <= tie(choice):
            continue
        likely = low < peak < high
        needless = neighbour.step_size < choice.step_size and still_falling(choice)
        worthwhile = spare or (likely and gain > 2 * choice.losses.tail_error)
        ratio = NARROWEST_GAP if worthwhile else math.inf if needless else WIDEST_GAP
        if high > low * ratio * 1.01:
            gaps.append((not likely, low, high))
    return [(low, high) for _, low, high in sorted(gaps)]


def _peak(evidence: Evidence, choice: Run) -> tuple[float, float]:
    """The top of the parabola through `choice` and its neighbours, and its gain over `choice`."""
    runs = [run for run in evidence.told if run.finished]
    place = next(k for k, run in enumerate(runs) if run is choice)
    if not 0 < place < len(runs) - 1:
        return choice.step_size, 0.0
    lower, upper = runs[place - 1], runs[place + 1]
    left, right = (math.log2(run.step_size / choice.step_size) for run in (lower, upper))
    rise = (lower.progress - choice.progress) / left
    bend = ((upper.progress - choice.progress) / right - rise) / (right - left)
    if not bend < 0:
        return choice.step_size, 0.0
    slope = rise - bend * left
    octaves = min(max(-slope / (2 * bend), left), right)
    return choice.step_size * 2**octaves, octaves * (slope + bend * octaves)


def _early_share(run: Run) -> float:
    """How much of its progress a run had made by about a third of its steps."""
    early = _losses_around(run, 0.35)
    if not early or not run.clear:
        return 1.0
    return (run.baseline.value - statistics.fmean(early)) / run.progress


def _losses_around(run: Run, share: float) -> list[float]:
    steps = run.losses.steps
    return [loss for step, loss in run.losses.curve if abs(step / steps - share) < 0.2]
