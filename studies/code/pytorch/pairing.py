"""Sees progress that the scatter between batches would hide, as when fine-tuning.

A run's last losses are set against those of the untrained model on the very same batches.
"""

import math
from collections import deque
from dataclasses import replace
from itertools import islice

import numpy as np

from halfstep.studies.baseline import from_probes
from halfstep.studies.code.pytorch.training import Training
from halfstep.studies.losses import TAIL_SHARE, Losses, summarise
from halfstep.studies.trials import Task
from halfstep.studies.verdict import Run


class Pairing:
    """It costs a forward pass over a run's batches, so the first whole run decides on it."""

    def __init__(self, training: Training, steps: int) -> None:
        self._training, self._steps = training, steps
        self._probes: list[Losses] = []
        self._needed: bool | None = None
        self._untrained: dict[int, deque[float]] = {}

    def tail(self) -> deque[float]:
        """Holds as many of a run's last losses as `sharpen` needs."""
        return deque(maxlen=math.ceil(self._steps * TAIL_SHARE) + 5)

    def sharpen(self, task: Task, losses: Losses, tail: deque[float]) -> Losses:
        """The summary of a run, with a start and an error from pairs if the study needs them."""
        if task.max_losses:
            self._probes.append(losses)
        if task.max_losses or losses.ending != "complete" or losses.count < self._steps:
            return losses
        if self._needed is None:
            baseline = from_probes(self._probes)
            noisy = baseline is None or baseline.scatter > 0
            plain = baseline is not None and Run(task.step_size, losses, baseline).clear
            self._needed = noisy and not plain
        if not self._needed:
            return losses
        steps = range(self._steps - len(tail) + 1, self._steps + 1)
        untrained = np.array(self._untrained_tail(task.seed))
        gains = summarise(steps, untrained - np.array(tail))
        if gains.ending != "complete":
            return losses
        error = min(losses.tail_error, gains.tail_error)
        return replace(losses, start=summarise(steps, untrained).tail, tail_error=error)

    def _untrained_tail(self, seed: int) -> deque[float]:
        if seed not in self._untrained:
            objective, tail = self._training.objective, self.tail()
            with self._training.trial(seed) as batches:
                for group in islice(batches, self._steps):
                    tail.append(sum(objective(batch).item() for batch in group) / len(group))
            self._untrained[seed] = tail
        return self._untrained[seed]
