"""Runs a round's tasks side by side, as lanes of the one loop."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from halfstep.optimizers.lanes import Lanes
from halfstep.optimizers.problems.base import Array
from halfstep.optimizers.training import Training
from halfstep.studies.analysis.losses import Ending, Losses, summarise
from halfstep.studies.runners.builtin.meter import LossMeter
from halfstep.studies.search.tasks import Task

MOST_LANES = 128
MOST_CELLS = 2**21
"""The most numbers in the iterates of one batch of lanes."""
MOST_PAUSED_BYTES = 2**28
WORK_BETWEEN_POLLS = 10**8

Told = tuple[Task, Losses]


class Standing(NamedTuple):
    """A trial where it stands, with its readings at the checkpoints behind it."""

    task: Task
    lane: Lanes
    readings: Array


class Lockstep:
    """The part of a built-in runner that computes. It can be pickled, and sent to a worker."""

    def __init__(self, training: Training, steps: int, pauses: bool = True) -> None:
        self._training, self._steps, self._pauses = training, steps, pauses
        self._meter = LossMeter(training, steps)
        self._paused: dict[int, Standing] = {}

    def __call__(self, tasks: Sequence[Task], cancelled: Callable[[], bool]) -> list[Told]:
        """Run a worker's share of a round. If it `pauses` no trials, threads can share it."""
        return list(self.run(tasks, cancelled))

    def run(
        self, tasks: Sequence[Task], cancelled: Callable[[], bool] = lambda: False
    ) -> Generator[Told]:
        """Yield each task with its losses. A trial that stopped short of the full steps goes on."""
        for trials in self._groups(tasks):
            batch = LaneBatch(self._training, self._meter, trials)
            short = trials[0].task.steps < self._steps
            with self._training.computing():
                if not batch.advance(cancelled):
                    return
                told = batch.finish(exactly=not short)
            if short and self._pauses:
                self._pause(batch.standings())
            yield from told

    def _groups(self, tasks: Sequence[Task]) -> Iterator[list[Standing]]:
        """Trials that share their mini-batches and their steps, as many as memory allows."""
        groups: defaultdict[tuple[int, int, int], list[Standing]] = defaultdict(list)
        for task in tasks:
            trial = self._resume(task)
            seed = task.seed if self._training.batch_size else 0
            groups[seed, trial.lane.step, task.steps].append(trial)
        size = min(max(MOST_CELLS // self._training.start.size, 1), MOST_LANES)
        for group in groups.values():
            yield from (group[first : first + size] for first in range(0, len(group), size))

    def _resume(self, task: Task) -> Standing:
        """The trial as it stopped, or else at its start: its losses come out the same."""
        kept = self._paused.pop(task.number, None)
        if kept and kept.task.step_size == task.step_size and kept.lane.step < task.steps:
            return kept._replace(task=task)
        lane = Lanes(self._training.start[None], np.full((1, 1), float(task.step_size)))
        return Standing(task, lane, np.empty(0))

    def _pause(self, trials: list[Standing]) -> None:
        for trial in trials:
            self._paused[trial.task.number] = trial
            while len(self._paused) * trial.lane.nbytes > MOST_PAUSED_BYTES:
                del self._paused[next(iter(self._paused))]


class LaneBatch:
    """One batch of trials on its way. A lane leaves once it overflows or passes its ceiling."""

    def __init__(self, training: Training, meter: LossMeter, trials: list[Standing]) -> None:
        self._training, self._meter = training, meter
        self._tasks = [trial.task for trial in trials]
        self._lanes = Lanes.join([trial.lane for trial in trials])
        self._readings = np.array([trial.readings for trial in trials])
        until = self._tasks[0].steps
        self._steps = [*(step for step in meter.checkpoints if step < until), until]
        self._told: list[Told] = []

    def advance(self, cancelled: Callable[[], bool]) -> bool:
        """Run to the last checkpoint. Returns False if it was cancelled first."""
        training = self._training
        batches = training.batches(self._tasks[0].seed)
        stride = WORK_BETWEEN_POLLS // (len(self._tasks) * (training.step_cost + 10_000)) + 1
        for checkpoint in self._steps[self._readings.shape[1] :]:
            while (step := self._lanes.step) < checkpoint:
                if cancelled():
                    return False
                training.method.advance(self._lanes, min(step + stride, checkpoint), batches)
            self._read()
            if not self._tasks:
                break
        return True

    def finish(self, exactly: bool) -> list[Told]:
        """Every trial's losses. Those that will go on need no last loss on all the data."""
        if self._tasks:
            if exactly:
                self._readings = self._meter.settle(self._readings, self._lanes.point)
            self._tell(range(len(self._tasks)), "complete")
        return self._told

    def standings(self) -> list[Standing]:
        """Where the surviving trials stand, as if they had not stopped off the schedule."""
        kept = len(self._steps) - (self._steps[-1] not in self._meter.checkpoints)
        return [
            Standing(task, self._lanes.take(np.array([lane])), self._readings[lane, :kept])
            for lane, task in enumerate(self._tasks)
        ]

    def _read(self) -> None:
        losses = self._meter.read(self._lanes.point)
        self._readings = np.column_stack([self._readings, losses])
        ceilings = [np.inf if task.ceiling is None else task.ceiling for task in self._tasks]
        sound = np.isfinite(losses) & (losses <= ceilings)
        if not sound.all():
            self._tell(np.flatnonzero(~sound).tolist(), "stopped")
            left = np.flatnonzero(sound)
            self._tasks = [self._tasks[lane] for lane in left]
            self._lanes, self._readings = self._lanes.take(left), self._readings[left]

    def _tell(self, lanes: Iterable[int], ending: Ending) -> None:
        steps, start = self._steps[: self._readings.shape[1]], self._meter.start
        saturated = self._lanes.saturated.tolist()
        for lane in lanes:
            values = self._readings[lane]
            losses = summarise(steps, values, ending=ending, start=start)
            self._told.append((self._tasks[lane], replace(losses, saturated=saturated[lane])))
