"""When a trial's loss is measured, and on which rows. A loss costs about as much as a step."""

from functools import cached_property

import numpy as np

from halfstep.optimizers.problems.base import Array, Rows
from halfstep.optimizers.training import Training
from halfstep.studies.losses import TAIL_SHARE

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


class Gauge:
    """Measures losses on all the data.

    Where that would dwarf the training, as with small batches of a million rows, only the first and
    last loss are. Those between are taken on a fixed sample, and shifted to agree with both ends.
    """

    def __init__(self, training: Training, steps: int) -> None:
        self._problem, self._start = training.problem, training.start[None]
        self.checkpoints = checkpoints(steps)
        self._sample: Rows = None
        if training.batch_size:
            size = max(steps * training.batch_size // (2 * len(self.checkpoints)), LEAST_SAMPLE)
            if 4 * size < min(
                self._problem.rows, self._problem.cost / (self._problem.row_cost or 1)
            ):
                self._sample = np.sort(
                    np.random.default_rng(0).choice(self._problem.rows, size, False)
                )

    @cached_property
    def start(self) -> float:
        return float(self._problem.loss(self._start)[0])

    @cached_property
    def _start_error(self) -> float:
        return 0.0 if self._sample is None else self.start - self._sampled(self._start)[0]

    def read(self, x: Array) -> Array:
        """Each lane's loss, or NaN if its iterate is not finite."""
        losses = self._sampled(x)
        losses[~np.isfinite(x).all(axis=1)] = np.nan
        return losses

    def settle(self, readings: Array, x: Array | None) -> Array:
        """Correct the readings, a row a lane, by the start and by the last iterates if given."""
        if self._sample is None or x is None:
            return readings + self._start_error
        end_error = self._problem.loss(x)[:, None] - readings[:, -1:]
        from_start = np.abs(readings + self._start_error - self.start)
        to_end = np.abs(readings - readings[:, -1:])
        nearness = np.where(to_end > 0, from_start / (from_start + to_end), 1.0)
        return readings + self._start_error + nearness * (end_error - self._start_error)

    def _sampled(self, x: Array) -> Array:
        return self._problem.loss(x, self._sample)
