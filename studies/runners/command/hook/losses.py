"""Puts the losses that the hook sees in the place of those that a script logs."""

import math
import time
from collections.abc import Callable

from halfstep.optimizers.errors import InputError
from halfstep.studies.runners.command.hook.watch import Watch
from halfstep.studies.runners.command.output import LossReader
from halfstep.studies.runners.series import Series

POLL_SECONDS = 0.02
MOST_HELD = 2**20


class WatchedLosses:
    """Feeds `reader` a program's output and, if they are `wanted`, the losses of its steps.

    Those are the largest optimizer's so far: a smaller one trains a probe, or a second network.
    """

    def __init__(self, watch: Watch, reader: LossReader, wanted: Callable[[], bool]) -> None:
        self._watch, self._reader, self._wanted = watch, reader, wanted
        self._series, self._size = Series(), 0
        self._held = b""
        self._due = 0.0

    @property
    def in_use(self) -> bool:
        return self._size > 0

    def feed(self, chunk: bytes, *, last: bool = False) -> bool:
        """Take more output, and the steps made since. False means that the run should stop."""
        sight, steps = self._watch.sight, []
        if last or not self.in_use or time.monotonic() >= self._due:
            steps = [step for step in self._watch.losses(last=last) if self._wanted()]
            self._due = time.monotonic() + POLL_SECONDS
        if steps and not self.in_use:
            self._reader.use_training(self._series)
        if sight.blind and (steps or self.in_use):
            raise InputError(
                f"cannot watch this script: {sight.blind}. Pass --no-hook, and give it the rate "
                "with {step_size} or --edit"
            )
        # Only an optimizer's first step shows whether printed losses will be needed.
        self._held += chunk
        awaited = sight.trains and sight.has_loss is not False and not (steps or self.in_use)
        if self._wanted() and awaited and not last and len(self._held) < MOST_HELD:
            return True
        held, self._held = self._held, b""
        return self._reader.feed(held) and all(self._add(*step) for step in steps)

    def close(self, ended_on_nan: bool) -> None:
        """Take the rest. A script may see a NaN, say so and stop, all before `backward`."""
        if self.feed(b"", last=True) and ended_on_nan and self.in_use:
            self._series.add(math.nan)
        self._reader.close()

    def _add(self, optimizer: str, loss: float) -> bool:
        if (size := self._watch.sight.optimizers[optimizer].size or 1) >= self._size:
            self._size = size
            self._series.add(loss)
        return self._reader.stream.check()
