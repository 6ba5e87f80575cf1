"""Runs a model's trials: in lanes where it can, and otherwise one after another."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from itertools import islice, takewhile
from typing import Any, Self

import torch
from torch.nn.parameter import is_lazy

from halfstep.studies.results import StudyResult
from halfstep.studies.runners.code import CodeRunner, Outputs, RunOutput
from halfstep.studies.runners.function import Function
from halfstep.studies.runners.interface import Monitor
from halfstep.studies.runners.pytorch.fitting import Fitting, Unfit, fit
from halfstep.studies.runners.pytorch.lanes import Lanes
from halfstep.studies.runners.pytorch.training import ModelTraining
from halfstep.studies.runners.site import Site
from halfstep.studies.runners.stream import LossStream
from halfstep.studies.search.probes import TINY_STEP_SIZES
from halfstep.studies.search.settings import Edge
from halfstep.studies.search.tasks import Task, Traits
from halfstep.studies.settings.code import Metric
from halfstep.studies.spec import Spec

WIDTH = 16
"""For the searches that have many trials to propose at once anyway."""
SPAN = 2.0**40
"""The widest ratio of step sizes in one call, within which no lane overflows for another's sake."""


class ModelRunner(CodeRunner):
    """Making one takes a step, so that a fault in the caller's code is raised as it is."""

    def __init__(self, training: ModelTraining, spec: Spec, site: Site) -> None:
        super().__init__(Function(training.losses, Metric()), spec, site)
        self._training = training
        self._most = training.loop.lanes or 1024
        self._widest = 1
        self._obstacle: str | None = None
        training.rates.check_schedule(spec.steps)
        with closing(training.losses(TINY_STEP_SIZES[0], spec.seed, 1)) as losses:
            next(losses)
        site.note(*filter(None, [*training.rates.notes(), training.objective.reading]))

    @cached_property
    def traits(self) -> Traits:
        width = 1 if isinstance(self.spec.search, Edge) else WIDTH
        return Traits(width=width, takes_seed=True, guess=self._training.rates.guess_edge())

    @property
    def source(self) -> str:
        optimizer = self._training.rates.optimizer
        shapes = [tuple(p.shape) for p in self._training.rates.parameters if not is_lazy(p)]
        settings = {key: value for key, value in optimizer.defaults.items() if key != "lr"}
        return f"{type(optimizer).__name__} {settings} {shapes} {self._training.loop}"

    def variant(self, spec: Spec, site: Site) -> Self:
        return type(self)(self._training, spec, site)

    def details(self, result: StudyResult) -> dict[str, Any]:
        recommended = result.recommended
        rates = self._training.rates.of_groups(recommended) if recommended else None
        return {"learning_rates": rates, "lanes": self._widest, "why_serial": self._obstacle}

    @cached_property
    def _fitting(self) -> Fitting | None:
        try:
            return fit(self._training, self.spec.seed)
        except Exception as error:
            self._give_up_lanes(error)
            return None

    def outputs(self, tasks: Sequence[Task], monitor: Monitor) -> Outputs:
        waiting = sorted(tasks, key=lambda task: (task.seed, task.step_size))
        while waiting:
            group = self._next_group(waiting)
            runs = [self.code(group[0], monitor)] if len(group) == 1 else self._try(group, monitor)
            yield from zip(group, runs, strict=False)
            del waiting[: len(runs)]

    def _next_group(self, waiting: list[Task]) -> list[Task]:
        first = waiting[0]
        seed, top = first.seed, first.step_size * SPAN
        alike = takewhile(lambda task: task.seed == seed and task.step_size <= top, waiting)
        group = list(islice(alike, self._most))
        if len(group) == 1 or self._fitting is None:
            return [first]
        return group[: max(self._fitting.room(self._training.device), 1)]

    def _try(self, tasks: list[Task], monitor: Monitor) -> list[RunOutput]:
        """The runs of `tasks`; or none, having made sure that the next group is smaller."""
        try:
            runs = self._side_by_side(tasks, monitor)
        except (torch.OutOfMemoryError, MemoryError):
            self._most = len(tasks) // 2
            return []
        except Exception as error:
            # It may be one lane's fault, and only a serial run can say whose.
            self._give_up_lanes(error)
            return []
        self._widest = max(self._widest, len(tasks))
        return runs

    def _side_by_side(self, tasks: list[Task], monitor: Monitor) -> list[RunOutput]:
        assert self._fitting is not None
        limits = [min(task.steps, task.max_losses or task.steps) for task in tasks]
        streams = [
            LossStream(replace(t, max_losses=n), monitor=monitor)
            for t, n in zip(tasks, limits, strict=True)
        ]
        with self._training.trial(tasks[0].seed) as batches:
            lanes = Lanes(self._training, [t.step_size for t in tasks], self._fitting.changing)
            while not all(stream.ending for stream in streams) and not monitor.cancelled():
                for stream, loss in zip(streams, lanes.step(next(batches)), strict=True):
                    stream.add(loss)
        return [RunOutput(stream.losses()) for stream in streams]

    def _give_up_lanes(self, error: Exception) -> None:
        kind = "" if isinstance(error, Unfit) else f"under vmap, {type(error).__name__}: "
        self._most, self._obstacle = 1, f"{kind}{error}"[:300]
