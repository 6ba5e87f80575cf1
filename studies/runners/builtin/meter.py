"""When a trial's loss is measured, and on which rows. A loss costs about as much as a step."""

from functools import cached_property

import numpy as np

from halfstep.optimizers.problems.base import Array, Rows
from halfstep.optimizers.training import Training
from halfstep.studies.analysis.losses import TAIL_SHARE

TAIL_POINTS = 10
LEAST_SAMPLE = 8192


def checkpoints(steps: int) -> list[int]:
    """The steps after which to measure: early to see a spike, even to draw, late for a mean."""
    early = (round(1.9**k) for k in range(1, 30))
    even = (steps * k // 10 for k in range(1, 10))
    # An odd stride sees both sides of an oscillation, which near the edge has period 2.
    stride = (max(int(steps * TAIL_SHARE / TAIL_POINTS), 1) - 1) | 1
    late = (steps - stride * k for k in range(TAIL_POINTS))
    return sorted({1, *(k for k in early if k < steps / 10), *(k for k in (*even, *late) if k > 0)})


class LossMeter:
    """Measures losses on all the data.

    Where that would dwarf the training, as with small batches of a million rows, only the first and
    last loss are. Those between are taken on a fixed sample, and made to agree with both ends.
    """

    def __init__(self, training: Training, steps: int) -> None:
        self._problem, self._start = training.problem, training.start[None]
        self.checkpoints = checkpoints(steps)
        self._sample = _sample(training, steps // (2 * len(self.checkpoints)))

    @cached_property
    def start(self) -> float:
        return float(self._problem.loss(self._start)[0])

    def read(self, x: Array) -> Array:
        """Each lane's loss, or NaN if its iterate is not finite."""
        losses = self._problem.loss(x, self._sample) * self._scale
        losses[~np.isfinite(x).all(axis=1)] = np.nan
        return losses

    def settle(self, readings: Array, x: Array) -> Array:
        """Correct whole runs' readings, a row a lane, by the true loss at their last iterates."""
        if self._sample is None:
            return readings
        error = self._problem.loss(x)[:, None] - readings[:, -1:]
        from_start, to_end = np.abs(readings - self.start), np.abs(readings - readings[:, -1:])
        nearness = np.where(to_end > 0, from_start / (from_start + to_end), 1.0)
        return readings + nearness * error

    @cached_property
    def _scale(self) -> float:
        """What makes the sample's loss right at the start. A loss over rows is never negative."""
        if self._sample is None:
            return 1.0
        return self.start / (
            float(self._problem.loss(self._start, self._sample)[0]) or self.start or 1.0
        )


def _sample(training: Training, batches: int) -> Rows:
    """The rows of so many batches, unless a loss on all the data costs little more."""
    problem = training.problem
    size = max(batches * (training.batch_size or problem.rows), LEAST_SAMPLE)
    affordable = problem.rows <= 4 * size or problem.cost <= 4 * size * problem.row_cost
    if training.batch_size is None or affordable:
        return None
    return np.sort(np.random.default_rng(0).choice(problem.rows, size, replace=False))
