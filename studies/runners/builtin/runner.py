"""Runs the trials of a built-in problem."""

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from halfstep.optimizers.catalog import Optimizer
from halfstep.optimizers.curvature import guess_edge
from halfstep.optimizers.errors import InputError
from halfstep.optimizers.parabola import parabola
from halfstep.optimizers.recipes.self_scaling import Searching
from halfstep.optimizers.training import Training, prepare
from halfstep.optimizers.unbounded import falls_without_end
from halfstep.studies.analysis.losses import Losses
from halfstep.studies.results import StudyResult
from halfstep.studies.runners.builtin.lockstep import Lockstep
from halfstep.studies.runners.builtin.workload import workload_of
from halfstep.studies.runners.interface import UNWATCHED, Cluster, Monitor, Results, Runner
from halfstep.studies.runners.site import Site
from halfstep.studies.search.tasks import Task, Traits
from halfstep.studies.spec import Spec

MOST_WIDTH = 16


class LaneRunner(Runner):
    """A spec's built-in problem, ready to run. Making one reads the data and checks the pairing."""

    def __init__(self, spec: Spec, site: Site) -> None:
        super().__init__(spec, site)
        self.workload = workload_of(spec, site)
        self.training = self._prepare(spec.optimizer)
        if spec.kind == "run":
            self.training.step_size()
        notes = [*self.workload.notes, *self.training.notes]
        if spec.kind == "study" and spec.optimizer.step_size:
            notes.append("A study finds the step size, so the given one went unused: see kind run.")
        if spec.kind == "study":
            with np.errstate(all="ignore"):
                notes += spec.optimizer.advice(self.training.method, self.training.start)
        site.note(*notes)

    def variant(self, spec: Spec, site: Site) -> Self:
        return type(self)(spec, replace(site, kept=self.site.kept))

    def refusal(self, optimizer: Optimizer) -> InputError | None:
        """Why `optimizer` does not apply to this problem, or None if it does."""
        try:
            self._prepare(optimizer)
        except InputError as error:
            return error
        return None

    @cached_property
    def traits(self) -> Traits:
        training, optimizer = self.training, self.spec.optimizer
        stochastic = training.batch_size is not None
        free = training.method.region is None
        problem, plain = training.problem, optimizer.blows_up and free and not stochastic
        return Traits(
            sharp=plain and problem.sharp,
            quadratic=plain and optimizer.steady and problem.quadratic,
            unbounded=falls_without_end(training, training.start),
            convex=plain and optimizer.steady and problem.convex and problem.smooth,
            stochastic=stochastic,
            takes_seed=True,
            measures_start=True,
            cheap=True,
            width=(width := _width(training)),
            cuts=2 if width < MOST_WIDTH else None,
            guess=guess_edge(training, self.spec.seed),
        )

    @cached_property
    def lockstep(self) -> Lockstep:
        """It holds the problem and its data, and nothing of the site."""
        return Lockstep(self.training, self.spec.steps, self.workload.held_out)

    @property
    def source(self) -> str:
        # Other data gives other figures, and other hardware only other last digits.
        return f"{self.lockstep.meter.start:.6g} {self.traits.guess or 0:.3g}"

    def run(self, tasks: Sequence[Task], monitor: Monitor = UNWATCHED) -> Results:
        return self.lockstep.run(tasks, monitor)

    def run_on(self, cluster: Cluster, tasks: Sequence[Task], monitor: Monitor) -> Results:
        # The spec alone cuts a round into groups, so that the cluster's size changes no answer.
        # Trials that may be pruned stay together, or timing would decide which.
        together = any(task.checkpoints for task in tasks)
        count = self.spec.search.width or (
            1 if together else math.ceil(len(tasks) / self.traits.width)
        )
        groups = [tasks[first::count] for first in range(min(count, len(tasks)))]
        with closing(cluster.map(self.lockstep, groups, count, {}, monitor)) as results:
            for group, ended in results:
                lost = isinstance(ended, Losses)
                yield from [(task, ended) for task in group] if lost else ended

    def details(self, result: StudyResult) -> dict[str, Any]:
        plain = self.spec.optimizer.name == "gd"
        curve = parabola(self.training, self.spec.steps, self.spec.seed) if plain else None
        details = self.workload.details | ({"parabola": curve.model_dump()} if curve else {})
        if self.spec.validation and result.score:
            details["held_out_loss"] = result.score.at_recommended
        return details

    def _prepare(self, optimizer: Optimizer) -> Training:
        workload = self.workload
        return prepare(workload.problem, optimizer, workload.constraint, self.spec.batch_size)


def _width(training: Training) -> int:
    """Lanes are nearly free while NumPy's calls outlast their arithmetic."""
    if training.step_cost < 4_000:
        return MOST_WIDTH
    # In a line search the slowest lane sets the pace. Elsewhere a round costs about a lane more.
    return 4 if isinstance(training.optimizer, Searching) else 6
