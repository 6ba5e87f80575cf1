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
from halfstep.optimizers.lanes import Lanes
from halfstep.optimizers.parabola import parabola
from halfstep.optimizers.recipes.self_scaling import Searching
from halfstep.optimizers.training import Training, prepare
from halfstep.studies.analysis.losses import Losses
from halfstep.studies.runners.builtin.lockstep import Lockstep
from halfstep.studies.runners.builtin.workload import workload_of
from halfstep.studies.runners.interface import Cancelled, Cluster, Results, Runner
from halfstep.studies.runners.site import Site
from halfstep.studies.search.tasks import Task, Traits
from halfstep.studies.spec import Spec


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
            steady_edge=plain and optimizer.steady and problem.convex and problem.smooth,
            stochastic=stochastic,
            measures_start=True,
            cheap=True,
            width=_width(training),
            guess=guess_edge(training, self.spec.seed),
        )

    @cached_property
    def portable(self) -> Lockstep:
        """What a cluster's workers call: it holds the problem and its data, and no site."""
        return Lockstep(self.training, self.spec.steps, pauses=False)

    @cached_property
    def _lockstep(self) -> Lockstep:
        return Lockstep(self.training, self.spec.steps)

    def run(self, tasks: Sequence[Task], cancelled: Cancelled = lambda: False) -> Results:
        return self._lockstep.run(tasks)

    def run_on(self, cluster: Cluster, tasks: Sequence[Task], cancelled: Cancelled) -> Results:
        # The spec alone cuts a round into groups, so that the cluster's size changes no answer.
        count = self.spec.search.width or math.ceil(len(tasks) / self.traits.width)
        groups = [tasks[first::count] for first in range(min(count, len(tasks)))]
        with closing(cluster.map(self.portable, groups, count, {}, cancelled)) as results:
            for group, ended in results:
                lost = isinstance(ended, Losses)
                yield from [(task, ended) for task in group] if lost else ended

    def held_out_loss(self, step_size: float | None = None) -> float | None:
        """Train, and give the loss on the held-out rows without penalties; None if not finite."""
        training, held_out = self.training, self.workload.held_out
        assert held_out is not None, "the spec sets no validation"
        lanes = Lanes.at(training.start, training.step_size(step_size))
        with training.computing():
            training.method.advance(lanes, self.spec.steps, training.batches(self.spec.seed))
            loss = float(held_out.loss(lanes.point)[0])
        return loss if np.isfinite(loss) else None

    def details(self, recommended: float | None = None) -> dict[str, Any]:
        plain = self.spec.optimizer.name == "gd"
        curve = parabola(self.training, self.spec.steps, self.spec.seed) if plain else None
        details = self.workload.details | ({"parabola": curve.model_dump()} if curve else {})
        if self.spec.validation and recommended:
            details["held_out_loss"] = self.held_out_loss(recommended)
        return details

    def _prepare(self, optimizer: Optimizer) -> Training:
        workload = self.workload
        return prepare(workload.problem, optimizer, workload.constraint, self.spec.batch_size)


def _width(training: Training) -> int:
    """Lanes are nearly free while NumPy's calls outlast their arithmetic."""
    if training.step_cost < 4_000:
        return 16
    # In a line search the slowest lane sets the pace. Elsewhere eight lanes cost as much as five.
    return 4 if isinstance(training.optimizer, Searching) else 8
