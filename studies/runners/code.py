"""The runner of users' code, whatever its form and wherever it runs."""

import math
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Event
from typing import TYPE_CHECKING, Protocol

from halfstep.optimizers.errors import InputError
from halfstep.studies.analysis.baseline import PROBE_STEP_SIZES
from halfstep.studies.analysis.losses import Losses
from halfstep.studies.driver.context import Context
from halfstep.studies.search.tasks import Task, Traits

if TYPE_CHECKING:
    from halfstep.studies.spec import Spec

Cancelled = Callable[[], bool]


@dataclass(frozen=True)
class RunOutput:
    """What came of one task."""

    losses: Losses
    output: str = ""
    """The last lines printed, or the traceback: what to show if the study cannot go on."""
    silent: bool = False
    """Whether the code ended well and yet gave no loss."""
    notes: tuple[str, ...] = ()


class UserCode(Protocol):
    """A user's training, which can be pickled and sent to another machine."""

    @property
    def takes_steps(self) -> bool:
        """Whether the code is known to run for as many steps as it is told."""

    def __call__(self, task: Task, cancelled: Cancelled) -> RunOutput: ...


Runs = Generator[tuple[Task, RunOutput]]
Slots = Callable[[UserCode, Sequence[Task], Cancelled], Runs]


def in_turn(training: UserCode, tasks: Sequence[Task], cancelled: Cancelled) -> Runs:
    """Run the tasks one after another, in this thread."""
    for task in tasks:
        yield task, training(task, cancelled)


def in_threads(width: int, training: UserCode, tasks: Sequence[Task], cancelled: Cancelled) -> Runs:
    """Run `width` tasks at a time."""
    closed, pool = Event(), ThreadPoolExecutor(width)
    try:
        futures = {
            pool.submit(training, task, lambda: closed.is_set() or cancelled()): task
            for task in tasks
        }
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        closed.set()
        pool.shutdown(cancel_futures=True)


class CodeRunner:
    """Runs a `UserCode` in some slots, within the study's budget of time."""

    traits = Traits(stochastic=True, measures_start=False)

    def __init__(
        self, training: UserCode, spec: "Spec", context: Context, slots: Slots = in_turn
    ) -> None:
        self.training = training
        self.slots = slots
        self.last_output = ""
        """What the latest trial printed, to show beside an error that ends the study."""
        self._spec = spec
        self._notes = context.notes
        self._length = spec.steps if spec.fixes_steps else None
        self._full_count: int | None = None

    def run(self, tasks: Sequence[Task]) -> Generator[tuple[Task, Losses]]:
        asked = {self._cut(task): task for task in tasks}
        with closing(self.slots(self.training, list(asked), self._out_of_time)) as runs:
            for task, run in runs:
                if self._out_of_time():
                    return
                self.last_output = run.output
                self._notes.extend(note for note in run.notes if note not in self._notes)
                # Only a probe of the baseline is sure to be too gentle to cause the silence.
                if run.silent and asked[task].max_losses:
                    raise InputError(f"{run.losses.message}\n{run.output}".strip())
                yield asked[task], run.losses

    @cached_property
    def _deadline(self) -> float:
        return time.time() + (self._spec.search.budget or math.inf)

    def _out_of_time(self) -> bool:
        return self._deadline < time.time()

    def _cut(self, task: Task) -> Task:
        """Code that cannot be told its steps is stopped from outside, by counting its losses."""
        if self.training.takes_steps:
            return task
        limit = self._length
        if task.steps < self._spec.steps:
            limit = math.ceil(self._count_full_run(task) * task.steps / self._spec.steps)
        return replace(task, max_losses=min(filter(None, [limit, task.max_losses]), default=None))

    def _count_full_run(self, task: Task) -> int:
        """How many losses a whole run gives, or 0 if that cannot be learnt."""
        if self._full_count is None:
            gentlest = max(PROBE_STEP_SIZES[0], self._spec.search.bounds[0])
            whole = replace(task, step_size=gentlest, steps=self._spec.steps, ceiling=None)
            whole = replace(whole, max_losses=self._length)
            ran = [run.losses for _, run in self.slots(self.training, [whole], self._out_of_time)]
            self._full_count = sum(losses.count for losses in ran if losses.ending == "complete")
        return self._full_count
