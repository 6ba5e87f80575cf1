"""The runner of users' code, whatever its form and wherever it runs."""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass, replace
from threading import Event
from typing import TYPE_CHECKING, Protocol

from halfstep.optimizers.errors import HalfstepError
from halfstep.studies.context import Context
from halfstep.studies.losses import Losses
from halfstep.studies.trials import Task, Traits

if TYPE_CHECKING:
    from halfstep.studies.spec import Spec

TOO_SMALL_TO_TRAIN = 1e-20


@dataclass(frozen=True)
class Run:
    """What came of one task."""

    losses: Losses
    output: str = ""
    """The last lines printed, or the traceback: what to show if the study cannot go on."""
    silent: bool = False
    """Whether the code ended well and yet gave no loss."""
    notes: tuple[str, ...] = ()


class Training(Protocol):
    """A user's training, which can be pickled and sent to another machine."""

    @property
    def takes_steps(self) -> bool:
        """Whether the code is known to run for as many steps as it is told."""

    def __call__(self, task: Task, cancelled: Callable[[], bool]) -> Run: ...


Runs = Generator[tuple[Task, Run]]
Slots = Callable[[Training, Sequence[Task]], Runs]


def in_turn(training: Training, tasks: Sequence[Task]) -> Runs:
    """Run the tasks one after another, in this thread."""
    for task in tasks:
        yield task, training(task, lambda: False)


def in_threads(width: int, training: Training, tasks: Sequence[Task]) -> Runs:
    """Run `width` tasks at a time."""
    cancelled, pool = Event(), ThreadPoolExecutor(width)
    try:
        futures = {pool.submit(training, task, cancelled.is_set): task for task in tasks}
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)


class CodeRunner:
    """Runs a `Training` in some slots, and ends a study that it cannot serve."""

    traits = Traits(stochastic=True, measures_start=False)

    def __init__(
        self, training: Training, spec: "Spec", context: Context, slots: Slots = in_turn
    ) -> None:
        self.training = training
        self.slots = slots
        self._spec = spec
        self._notes = context.notes
        self._length = spec.steps if "steps" in spec.model_fields_set else None
        self._full_count: int | None = None

    def run(self, tasks: Sequence[Task]) -> Iterator[tuple[Task, Losses]]:
        asked = {self._cut(task): task for task in tasks}
        with closing(self.slots(self.training, list(asked))) as runs:
            for task, run in runs:
                self._notes.extend(note for note in run.notes if note not in self._notes)
                if run.silent and task.step_size <= TOO_SMALL_TO_TRAIN:
                    raise HalfstepError(f"{run.losses.message}\n{run.output}".strip())
                yield asked[task], run.losses

    def _cut(self, task: Task) -> Task:
        """Code that cannot be told its steps is stopped from outside, by counting its losses."""
        if self.training.takes_steps:
            return task
        limit = self._length
        if task.steps < self._spec.steps and not task.max_losses:
            limit = math.ceil(self._count_full_run(task) * task.steps / self._spec.steps)
        return replace(task, max_losses=min(filter(None, [limit, task.max_losses]), default=None))

    def _count_full_run(self, task: Task) -> int:
        if self._full_count is None:
            whole = Task(-1, TOO_SMALL_TO_TRAIN, task.seed, self._spec.steps, None, self._length)
            [(_, run)] = self.slots(self.training, [whole])
            self._full_count = run.losses.count if run.losses.ending == "complete" else 0
        return self._full_count
