"""Runs a round's tasks side by side, as lanes of the one loop."""

import math
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace

import numpy as np

from halfstep.optimizers.lanes import Lanes
from halfstep.optimizers.problems.base import Problem
from halfstep.optimizers.training import Training
from halfstep.studies.analysis.losses import Ending, Losses, summarise
from halfstep.studies.runners.builtin.meter import LossMeter
from halfstep.studies.runners.interface import Monitor
from halfstep.studies.search.tasks import Task

MOST_LANES = 128
MOST_CELLS = 2**21
"""The most numbers in the iterates of one batch of lanes."""
SCORES = 10
"""How often in a run the held-out loss is measured."""
WORK_BETWEEN_POLLS = 10**8
OFF_ROUND = 1 + 1e-13
"""Round steps from a round start can land exactly on a kink and rest there, which is luck."""

Told = tuple[Task, Losses]


class Lockstep:
    """The part of a built-in runner that computes. It can be pickled, and sent to a worker."""

    def __init__(self, training: Training, steps: int, held_out: Problem | None) -> None:
        self._training, self._held_out = training, held_out
        self.meter = LossMeter(training, steps)

    def __call__(self, tasks: Sequence[Task], monitor: Monitor) -> list[Told]:
        """Run a worker's share of a round."""
        return list(self.run(tasks, monitor))

    def run(self, tasks: Sequence[Task], monitor: Monitor) -> Generator[Told]:
        """Yield each task with its losses."""
        for group in self._groups(tasks):
            with self._training.computing():
                told = LaneBatch(self._training, self.meter, self._held_out, group).run(monitor)
            yield from told

    def _groups(self, tasks: Sequence[Task]) -> Iterator[list[Task]]:
        """Trials that share their mini-batches, as many as memory allows."""
        groups: defaultdict[int, list[Task]] = defaultdict(list)
        for task in tasks:
            groups[task.seed if self._training.batch_size else 0].append(task)
        size = min(max(MOST_CELLS // self._training.start.size, 1), MOST_LANES)
        for group in groups.values():
            yield from (group[first : first + size] for first in range(0, len(group), size))


class LaneBatch:
    """One batch of trials on its way. A lane leaves once it overflows, or is stopped."""

    def __init__(
        self, training: Training, meter: LossMeter, held_out: Problem | None, tasks: list[Task]
    ) -> None:
        self._training, self._meter, self._held_out = training, meter, held_out
        self._tasks = tasks
        off = 1.0 if training.problem.smooth else OFF_ROUND
        self._lanes = Lanes.at(training.start, [task.step_size * off for task in tasks])
        self._steps: list[int] = []
        self._readings, self._scores = np.empty((len(tasks), 0)), np.empty((len(tasks), 0))
        self._told: list[Told] = []

    def run(self, monitor: Monitor) -> list[Told]:
        """Every trial's losses."""
        training, first = self._training, self._tasks[0]
        batches = training.batches(first.seed)
        stride = WORK_BETWEEN_POLLS // (len(self._tasks) * (training.step_cost + 10_000)) + 1
        reports = {step for task in self._tasks for step in task.checkpoints}
        scored = {first.steps * k // SCORES for k in range(1, SCORES + 1)}
        for checkpoint in sorted({*self._meter.checkpoints, *reports}):
            while (step := self._lanes.step) < checkpoint:
                if monitor.cancelled():
                    self._leave(range(len(self._tasks)), "abandoned")
                    return self._told
                training.method.advance(self._lanes, min(step + stride, checkpoint), batches)
            self._read(scored=checkpoint in scored)
            if checkpoint in reports:
                self._report(monitor, checkpoint)
            if not self._tasks:
                return self._told
        self._readings = self._meter.settle(self._readings, self._lanes.point)
        self._leave(range(len(self._tasks)), "complete")
        return self._told

    def _read(self, scored: bool) -> None:
        point = self._lanes.point
        losses = self._meter.read(point)
        self._steps.append(self._lanes.step)
        self._readings = np.column_stack([self._readings, losses])
        if scored and self._held_out:
            self._scores = np.column_stack([self._scores, self._held_out.loss(point)])
        pairs = enumerate(zip(losses.tolist(), self._tasks, strict=True))
        self._leave([k for k, (loss, task) in pairs if not _sound(loss, task)], "stopped")

    def _report(self, monitor: Monitor, step: int) -> None:
        """In the trials' own order, in which they would also report one after another."""
        due = [(lane, task) for lane, task in enumerate(self._tasks) if step in task.checkpoints]
        stopped = [k for k, task in due if not monitor.report(task, self._losses(k, "pruned"))]
        self._leave(stopped, "pruned")

    def _leave(self, lanes: Sequence[int], ending: Ending) -> None:
        if not lanes:
            return
        saturated = self._lanes.saturated.tolist()
        for lane in lanes:
            losses = replace(self._losses(lane, ending), saturated=saturated[lane])
            self._told.append((self._tasks[lane], losses))
        left = np.delete(np.arange(len(self._tasks)), list(lanes))
        self._tasks, self._lanes = [self._tasks[lane] for lane in left], self._lanes.take(left)
        self._readings, self._scores = self._readings[left], self._scores[left]

    def _losses(self, lane: int, ending: Ending) -> Losses:
        losses = summarise(
            self._steps, self._readings[lane], ending=ending, start=self._meter.start
        )
        if not (scores := self._scores[lane]).size:
            return losses
        score = summarise(range(1, scores.size + 1), scores)
        return replace(losses, score=replace(score, name="held-out loss"))


def _sound(loss: float, task: Task) -> bool:
    return math.isfinite(loss) and (task.ceiling is None or loss <= task.ceiling)
