"""Runs a model's trials: in lanes where it can, and otherwise one after another."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any, Self

from torch.nn.parameter import is_lazy

from halfstep.studies.results import StudyResult
from halfstep.studies.runners.code import CodeRunner, Outputs, RunOutput
from halfstep.studies.runners.function import Function
from halfstep.studies.runners.interface import Monitor
from halfstep.studies.runners.pytorch.fitting import Fitting, Unfit, fit
from halfstep.studies.runners.pytorch.lanes import Lanes
from halfstep.studies.runners.pytorch.memory import out_of_memory
from halfstep.studies.runners.pytorch.options import check_options, in_use
from halfstep.studies.runners.pytorch.training import ModelTraining, uncompiled
from halfstep.studies.runners.site import Site
from halfstep.studies.runners.stream import LossStream
from halfstep.studies.search.settings import Edge
from halfstep.studies.search.tasks import Setting, Task, Traits
from halfstep.studies.spec import Spec

WIDTH = 16
"""For the searches that have many trials to propose at once anyway."""
SPAN = 2.0**20
"""The widest ratio to a call's first step size, within which no lane overflows for another."""


class ModelRunner(CodeRunner):
    """Making one takes a step, so that a fault in the caller's code shows before any trial."""

    def __init__(self, training: ModelTraining, spec: Spec, site: Site) -> None:
        super().__init__(Function(training.losses, training.metric, spec.varied), spec, site)
        self._training = training
        self._most = training.loop.lanes or 1024
        self._widest = 1
        self._obstacle: str | None = None
        training.beside_lanes = (spec.search.width or self.traits.width) > 1
        training.rates.check_schedule(spec.steps)
        space = spec.hyperparameters.space if spec.hyperparameters else {}
        site.note(*check_options(training.rates.optimizer, training.rates.scheduler, space))
        site.note(*training.rates.notes(), *training.rehearse(spec.seed))

    @cached_property
    def traits(self) -> Traits:
        if isinstance(self.spec.search, Edge):
            return Traits(takes_seed=True, current=self._training.rates.current)
        # These searches name their own step sizes, and a run before them would have no lanes.
        return Traits(takes_seed=True, width=WIDTH)

    @property
    def source(self) -> str:
        training, rates = self._training, self._training.rates
        shapes = [tuple(p.shape) for p in rates.parameters if not is_lazy(p)]
        settings = {**rates.optimizer.defaults, "lr": rates.bases}
        ranking = training.metric, sorted(training.validation_steps(self.spec.steps))
        return f"{type(rates.optimizer).__name__} {settings} {shapes} {training.loop} {ranking}"

    @property
    def setting_in_use(self) -> Setting:
        groups = self._training.rates.optimizer.param_groups
        return {name: in_use(groups, name) for name in self.spec.varied}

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
        # In the order given: sorted by step size, each would beat all that Hyperband had seen.
        waiting = list(tasks)
        while waiting:
            group = self._next_group(waiting)
            runs = [self.code(group[0], monitor)] if len(group) == 1 else self._try(group, monitor)
            yield from zip(group, runs, strict=False)
            done = {task.number for task in group[: len(runs)]}
            waiting = [task for task in waiting if task.number not in done]

    def _next_group(self, waiting: list[Task]) -> list[Task]:
        first = waiting[0]
        near = (task for task in waiting if 1 / SPAN <= task.step_size / first.step_size <= SPAN)
        alike = (task for task in near if (task.seed, task.setting) == (first.seed, first.setting))
        group = list(islice(alike, self._most))
        if len(group) == 1 or not self._training.beside_lanes or self._fitting is None:
            return [first]
        return group[: max(self._fitting.room(self._training.device), 1)]

    def _try(self, tasks: list[Task], monitor: Monitor) -> list[RunOutput]:
        """The runs of `tasks`; or none, having made sure that the next group is smaller."""
        try:
            runs = self._side_by_side(tasks, monitor)
        except Exception as error:
            if out_of_memory(error):
                self._most = len(tasks) // 2
            else:
                # It may be one lane's fault, and only a serial run can say whose.
                self._give_up_lanes(error)
            return []
        self._widest = max(self._widest, len(tasks))
        return runs

    def _side_by_side(self, tasks: list[Task], monitor: Monitor) -> list[RunOutput]:
        assert self._fitting is not None
        training, due = self._training, self._training.validation_steps(self.spec.steps)
        limits = [min(task.steps, task.max_losses or task.steps) for task in tasks]
        running = streams = [
            LossStream(replace(task, max_losses=limit), training.metric, monitor)
            for task, limit in zip(tasks, limits, strict=True)
        ]
        with uncompiled(), training.trial(tasks[0].seed) as batches:
            step_sizes = [task.step_size for task in tasks]
            lanes = Lanes(training, step_sizes, self._fitting.changing, tasks[0].setting)
            for step, group in enumerate(batches, 1):
                losses = lanes.step(group)
                scores = lanes.scores() if step in due else [None] * len(losses)
                going = [k for k, one in enumerate(running) if one.add(losses[k], scores[k])]
                if not going or monitor.cancelled():
                    break
                if len(going) < len(running):
                    lanes.keep(going)
                    running = [running[k] for k in going]
        return [RunOutput(stream.losses()) for stream in streams]

    def _give_up_lanes(self, error: Exception) -> None:
        kind = "" if isinstance(error, Unfit) else f"under vmap, {type(error).__name__}: "
        self._most, self._obstacle = 1, f"{kind}{error}"[:300]
