"""Signs that code cannot be tuned as it is: it ignores the step size, or its trials share state."""

import math
from collections.abc import Sequence

from halfstep.studies.analysis.baseline import BATCHES, CLEAR, fell, repeatable
from halfstep.studies.analysis.losses import Losses
from halfstep.studies.analysis.run import Run

ALIKE = 0.1
"""The share of their fall by which unseeded runs of one and the same training may differ."""
GENTLE, WIDE = 1e-3, 200


def alike(runs: Sequence[Run]) -> bool:
    """Whether these runs could all be of one step size."""
    if len(runs) < 2 or not all(run.finished for run in runs):
        return False
    losses = [run.losses for run in runs]
    if len({one.curve for one in losses}) == 1:
        return True
    if repeatable(losses) or not all(map(fell, losses)):
        return False
    means, fall = [one.mean for one in losses], min(one.opening - one.tail for one in losses)
    noise = CLEAR * max(one.tail_error for one in losses) / 3
    # Real training, too, does about as well over a modest range.
    wide = runs[-1].step_size >= WIDE * runs[0].step_size
    return max(means) - min(means) <= max(noise, ALIKE * fall * wide)


def ignores_step_size(runs: Sequence[Run], bounds: tuple[float, float], *, flat: bool) -> bool:
    """Whether the runs are alike from a gentle step size to one that would show in any training.

    A loss that stands still may be at its minimum, so it counts only with `flat`.
    """
    if not alike(runs) or not ((falls := fell(runs[0].losses)) or flat):
        return False
    same = runs[0].losses.curve == runs[-1].losses.curve
    harsh = 1e6 if not falls else 0.2 if same else 100
    low, high = runs[0].step_size, runs[-1].step_size
    return low <= max(GENTLE, bounds[0]) and high >= min(harsh, bounds[1])


def starts_trained(later: Losses, first: Losses) -> bool:
    """Whether `later` begins where `first`, a run whose loss fell, ended; or far beyond it."""
    if not later.count:
        return later.ending == "not_finite"
    fall = first.opening - first.tail
    blown_up = later.head[0] > first.peak + 1e3 * fall
    line = min(first.tail + ALIKE * fall + 2 * first.scatter, first.head[0] - fall / 2)
    return blown_up or later.head[0] <= line


def start_together(runs: Sequence[Losses], first: Losses) -> bool:
    """Whether runs begin too close together for random starts, or all far beyond `first`."""
    starts = [run.head[0] if run.count else math.inf for run in runs]
    noise = CLEAR * first.scatter if first.count >= BATCHES else 0.0
    close = max(starts) - min(starts) <= ALIKE * (first.opening - first.tail) + noise
    return close or min(starts) > first.peak


def follow_runs(pairs: Sequence[tuple[Losses, Losses]]) -> bool:
    """Whether probes differ, and yet each began where the run before it had ended."""
    starts = [probe.head[0] for _, probe in pairs]
    moved = max(starts, default=0) - min(starts, default=0)
    return moved > 0 and all(abs(p.head[0] - run.final) <= moved / 100 for run, p in pairs)
