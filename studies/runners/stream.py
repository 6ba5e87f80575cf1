"""Losses taken one at a time, in bounded memory."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from halfstep.studies.analysis.losses import Ending, Losses, summarise
from halfstep.studies.search.tasks import Task

KEPT = 2**14


class LossStream:
    """Collects the losses of one run, and says when the run should stop.

    Past `KEPT` losses, neighbours are averaged in blocks, which keeps means and their errors.
    With `maximize`, each number is a score, and its negative is the loss.
    """

    def __init__(self, task: Task, *, maximize: bool = False) -> None:
        self.count = 0
        self.ending: Ending | None = None
        self._sign = -1.0 if maximize else 1.0
        self._ceiling = math.inf if task.ceiling is None else task.ceiling
        self._limit = task.max_losses
        self._blocks: list[float] = []
        self._size = 1
        self._partial = 0.0
        self._final = self._peak = -math.inf

    def add(self, value: float) -> bool:
        """Take the next loss. False means that the run should stop; later losses are ignored."""
        if self.ending:
            return False
        loss = self._sign * value
        if not math.isfinite(loss):
            self.ending = "not_finite"
            return False
        self._keep(loss)
        if loss > self._ceiling:
            self.ending = "stopped"
        elif self.count == self._limit:
            self.ending = "complete"
        return not self.ending

    def glimpse(self, value: float) -> None:
        """Take a passing value only if it shows that the run has blown up."""
        if not -math.inf < self._sign * value <= self._ceiling:
            self.add(value)

    def extend(self, values: Iterable[float]) -> bool:
        """Take losses until they run out or the run should stop."""
        return all(map(self.add, values))

    def losses(self, failure: str | None = None) -> Losses:
        """The summary so far. `failure` says why the run crashed, unless its losses ended it."""
        ending = self.ending or ("failed" if failure else "complete")
        steps, values = self._series()
        if ending == "not_finite":
            steps, values = [*steps, self.count + 1], [*values, math.nan]
        summary = summarise(steps, values, ending=ending, message=None if self.ending else failure)
        if self._size == 1:
            return summary
        scatter = summary.scatter * math.sqrt(self._size)
        return replace(
            summary, count=self.count, final=self._final, peak=self._peak, scatter=scatter
        )

    def _keep(self, loss: float) -> None:
        self.count += 1
        self._final = loss
        self._peak = max(self._peak, loss)
        self._partial += loss / self._size
        if self.count % self._size:
            return
        self._blocks.append(self._partial)
        self._partial = 0.0
        if len(self._blocks) == KEPT:
            self._blocks = (np.reshape(self._blocks, (-1, 2)) / 2).sum(axis=1).tolist()
            self._size *= 2

    def _series(self) -> tuple[list[int], list[float]]:
        steps = list(range(self._size, self.count + 1, self._size))
        if rest := self.count % self._size:
            return [*steps, self.count], [*self._blocks, self._partial * (self._size / rest)]
        return steps, self._blocks
