"""One series of a run's numbers, taken one at a time in bounded memory."""

import math
from array import array
from dataclasses import replace

import numpy as np

from halfstep.studies.analysis.losses import HEAD, Ending, Losses, summarise

KEPT = 2**14
MOST_SKIPPED = 0.25
"""The share of values that may be not finite, as those of bad batches that the code skips."""
ABRUPT = 0.01
"""A drop to exactly 0 from this share of the first value, or more, is no convergence."""


class Series:
    """Past `KEPT` values, neighbours are averaged in blocks, which keeps means and their errors.

    With `maximize`, higher is better, so the negatives are kept. Each value stands for `stride`.
    """

    def __init__(self, name: str = "loss", *, maximize: bool = False, stride: int = 1) -> None:
        self.name, self.maximize, self._stride = name, maximize, stride
        self.source = ""
        """Which of the code's numbers these are, if a reader had to choose."""
        self.count = 0
        """The values taken, finite or not."""
        self.last = self._peak = -math.inf
        """The latest finite value."""
        self._finite = self._skipped = 0
        self._head: list[float] = []
        self._blocks = array("d")
        self._size, self._partial = 1, 0.0
        self._zeros, self._before_zero = 0, 0.0

    @property
    def steps(self) -> int:
        return self.count * self._stride

    @property
    def lost(self) -> bool:
        """Whether it has been not finite for longer than bad batches explain."""
        return self._skipped >= 2 + min(self._finite // 20, 6)

    def add(self, value: float) -> None:
        self.count += 1
        if not math.isfinite(value):
            self._skipped += 1
            return
        loss = -value if self.maximize else value
        self._skipped, self._finite = 0, self._finite + 1
        if self._finite <= HEAD:
            self._head.append(loss)
        if loss:
            self._before_zero = math.nan if self._zeros or math.isnan(self._before_zero) else loss
        self._zeros = 0 if loss else self._zeros + 1
        self.last, self._peak = loss, max(self._peak, loss)
        self._keep(loss)

    def summary(self, ending: Ending = "complete", *, under_way: bool = False) -> Losses:
        """The summary so far. A run that ended on a value that is not finite has that ending."""
        skipped = self.count - self._finite
        if (self._skipped and not under_way) or skipped > max(MOST_SKIPPED * self.count, 2):
            ending = "not_finite"
        at = np.arange(1, len(self._blocks) + 1) * self._size
        values = np.array(self._blocks)
        if rest := self._finite % self._size:
            at, values = (
                np.append(at, self._finite),
                np.append(values, self._partial * (self._size / rest)),
            )
        found = summarise(at * self._stride, values, ending=ending)
        found = replace(found, steps=self.steps, name=self.name, maximized=self.maximize)
        found = replace(found, source=self.source)
        if not self._finite:
            return found
        return replace(
            found,
            count=self._finite,
            head=tuple(self._head),
            final=self.last,
            peak=self._peak,
            scatter=found.scatter * math.sqrt(self._size),
            zero_from=self._zero_from(),
        )

    def _zero_from(self) -> float | None:
        abrupt = abs(self._before_zero) >= ABRUPT * abs(self._head[0])
        lasting = self._zeros >= (1 if self._head[0] else 3)
        return self._before_zero if abrupt and lasting and not self.maximize else None

    def _keep(self, loss: float) -> None:
        self._partial += loss / self._size
        if self._finite % self._size:
            return
        self._blocks.append(self._partial)
        self._partial = 0.0
        if len(self._blocks) == KEPT:
            self._blocks = array("d", (np.reshape(self._blocks, (-1, 2)) / 2).sum(axis=1))
            self._size *= 2
