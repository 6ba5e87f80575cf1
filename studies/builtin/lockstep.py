"""Runs a round's tasks side by side, as lanes of the one loop."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from halfstep.optimizers.lanes import Lanes
from halfstep.optimizers.problems.base import Array, Indices
from halfstep.optimizers.training import Training
from halfstep.studies.builtin.gauge import Gauge
from halfstep.studies.losses import Ending, Losses, summarise
from halfstep.studies.trials import Task

MOST_LANES = 128
MOST_CELLS = 2**21
"""The most numbers in the iterates of one batch of lanes."""
MOST_PAUSED_BYTES = 2**28
WORK_BETWEEN_POLLS = 10**8


class Paused(NamedTuple):
    """A trial that may be asked to go on, with its readings at the checkpoints behind it."""

    task: Task
    lane: Lanes
    readings: Array


class Lockstep:
    """The part of a built-in runner that computes. It can be pickled, and sent to a worker."""

    def __init__(self, training: Training, steps: int, pauses: bool = True) -> None:
        self._training, self._steps, self._pauses = training, steps, pauses
        self._gauge = Gauge(training, steps)
        self._paused: dict[int, Paused] = {}

    def __call__(
        self, tasks: Sequence[Task], cancelled: Callable[[], bool]
    ) -> list[tuple[Task, Losses]]:
        """Run a worker's share of a round. If it `pauses` no trials, threads can share it."""
        return list(self.run(tasks, cancelled))

    def run(
        self, tasks: Sequence[Task], cancelled: Callable[[], bool] = lambda: False
    ) -> Iterator[tuple[Task, Losses]]:
        """Yield each task with its losses. A trial that stopped short of the full steps goes on."""
        groups: defaultdict[tuple[int, int, int], list[Paused]] = defaultdict(list)
        for task in tasks:
            trial = self._resume(task)
            seed = task.seed if self._training.batch_size else 0
            groups[seed, trial.lane.step, task.steps].append(trial)
        size = min(max(MOST_CELLS // self._training.start.size, 1), MOST_LANES)
        for group in groups.values():
            for first in range(0, len(group), size):
                with self._training.computing():
                    ended = self._run_together(group[first : first + size], cancelled)
                yield from ended

    def _resume(self, task: Task) -> Paused:
        """The trial as it stopped, or else at its start: its losses come out the same."""
        kept = self._paused.pop(task.number, None)
        if kept and kept.task.step_size == task.step_size and kept.lane.step < task.steps:
            return kept._replace(task=task)
        lane = Lanes(self._training.start[None], np.array([[task.step_size]]))
        return Paused(task, lane, np.empty(0))

    def _run_together(
        self, trials: list[Paused], cancelled: Callable[[], bool]
    ) -> list[tuple[Task, Losses]]:
        tasks, gauge = [trial.task for trial in trials], self._gauge
        lanes = Lanes.join([trial.lane for trial in trials])
        began, until = lanes.step, tasks[0].steps
        steps = [*(step for step in gauge.checkpoints if step < until), until]
        readings = np.empty((len(tasks), len(steps)))
        done = trials[0].readings.size
        readings[:, :done] = [trial.readings for trial in trials]
        ceilings = np.array([np.inf if task.ceiling is None else task.ceiling for task in tasks])
        batches, alive = self._training.batches(tasks[0].seed), np.arange(len(tasks))
        stride = WORK_BETWEEN_POLLS // (len(tasks) * (self._training.step_cost + 10_000)) + 1
        ended: list[tuple[Task, Losses]] = []

        def end(which: Indices, count: int, ending: Ending, x: Array | None = None) -> None:
            for lane, losses in zip(which, gauge.settle(readings[which, :count], x), strict=True):
                summary = summarise(
                    steps[:count], losses, ending=ending, start=gauge.start, resumed_at=began
                )
                ended.append((tasks[lane], summary))

        for count, step in enumerate(steps[done:], done + 1):
            while lanes.step < step:
                if cancelled():
                    return ended
                self._training.method.advance(lanes, min(lanes.step + stride, step), batches)
            readings[alive, count - 1] = losses = gauge.read(lanes.point)
            sound = np.isfinite(losses) & (gauge.settle(losses, None) <= ceilings[alive])
            if not sound.all():
                end(alive[~sound], count, "stopped")
                alive, lanes = alive[sound], lanes.take(np.flatnonzero(sound))
            if not alive.size:
                return ended
        end(alive, len(steps), "complete", lanes.point if until >= self._steps else None)
        if self._pauses and until < self._steps:
            scheduled = len(steps) - (until not in gauge.checkpoints)
            self._pause([tasks[k] for k in alive], lanes, readings[alive, :scheduled])
        return ended

    def _pause(self, tasks: list[Task], lanes: Lanes, readings: Array) -> None:
        for index, task in enumerate(tasks):
            self._paused[task.number] = Paused(task, lanes.take(np.array([index])), readings[index])
        room = MOST_PAUSED_BYTES * len(tasks) // lanes.nbytes
        for number in list(self._paused)[: max(len(self._paused) - room, 0)]:
            del self._paused[number]
