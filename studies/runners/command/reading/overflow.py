"""Trainers that hide a loss of NaN, and give it away only by their gradient's norm."""

import math
import re

from halfstep.studies.runners.command.reading.labels import Reading

MOST_DOUBTS = 20
"""More lines than mixed precision skips while it finds its scale."""

_LOST_GRADIENT = re.compile(r"grad[_ ]norm\W{1,5}(?:nan|inf)")
_TRAINERS = re.compile(r"'grad_norm': '?nan")


class Overflow:
    """Puts NaN in place of the training losses that stand for one."""

    def __init__(self) -> None:
        self._doubted: list[Reading] = []
        self._skipped = 0

    @property
    def skips_every_step(self) -> bool:
        """Whether the output ends in steps that were skipped, and printed with no loss."""
        return self._skipped > 1

    def true(self, readings: list[Reading], line: str) -> list[Reading]:
        """The readings of the next line, and any that it settles."""
        training = [reading for reading in readings if reading[0].split == "training"]
        if "norm" not in line or not _LOST_GRADIENT.search(line):
            self._skipped = 0 if training else self._skipped
            # Trainer's closing summary is finite whatever became of the weights.
            if self._doubted and readings and "train_runtime" not in line:
                return self.settled(all(math.isfinite(value) for _, value in readings)) + readings
            return readings
        self._skipped = 0 if training else self._skipped + 1
        if any(value == 0 for _, value in training) or len(self._doubted) > MOST_DOUBTS:
            self._doubted += training
            return self.settled(False) + [one for one in readings if one not in training]
        if _TRAINERS.search(line):
            # Hugging Face's Trainer prints the mean of a window's losses from before the NaN.
            self._doubted += readings
            return []
        return readings

    def settled(self, recovered: bool) -> list[Reading]:
        """The losses that were in doubt, which count if the run went on to finite ones."""
        doubted, self._doubted = self._doubted, []
        return [(label, value if recovered else math.nan) for label, value in doubted]
