"""Runs the trials, or the single run, of a built-in problem."""

import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from halfstep.optimizers.catalog import Optimizer
from halfstep.optimizers.curvature import guess_edge
from halfstep.optimizers.errors import InputError
from halfstep.optimizers.landscape import landscape
from halfstep.optimizers.lanes import Lanes
from halfstep.optimizers.parabola import parabola
from halfstep.optimizers.recipes.self_scaling import Searching
from halfstep.optimizers.results import Landscape, RunResult
from halfstep.optimizers.run import run
from halfstep.optimizers.training import Training, prepare
from halfstep.studies.analysis.losses import Losses
from halfstep.studies.driver.context import Context
from halfstep.studies.results import Progress
from halfstep.studies.runners.builtin.lockstep import Lockstep
from halfstep.studies.runners.builtin.workload import workload_of
from halfstep.studies.search.tasks import Task, Traits

if TYPE_CHECKING:
    from halfstep.studies.spec import Spec

PROGRESS_SECONDS = 0.2


class LaneRunner:
    """A spec's built-in problem, ready to run. Making one reads the data and checks the pairing."""

    def __init__(self, spec: "Spec", context: Context) -> None:
        self.spec, self.context = spec, context
        self._workload = workload_of(spec, context)
        self.training = self._prepare(spec.optimizer)
        if spec.kind == "run":
            self.training.step_size()
        notes = [*self._workload.notes, *self.training.notes]
        if spec.kind == "study" and spec.optimizer.step_size:
            notes.append("A study finds the step size, so the given one went unused: see kind run.")
        if spec.kind == "study":
            with np.errstate(all="ignore"):
                notes += spec.optimizer.advice(self.training.method, self.training.start)
        context.notes.extend(note for note in notes if note not in context.notes)

    def variant(self, spec: "Spec", context: Context | None = None) -> "LaneRunner":
        """A runner for a spec that differs in optimizer, batch size, penalty or the like.

        The data is not read again.
        """
        return LaneRunner(spec, replace(context or self.context, kept=self.context.kept))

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
            width=_width(training),
            guess=guess_edge(training, self.spec.seed),
        )

    @cached_property
    def portable(self) -> Lockstep:
        """What a cluster's workers call: it holds the problem and its data, and no context."""
        return Lockstep(self.training, self.spec.steps, pauses=False)

    @cached_property
    def _lockstep(self) -> Lockstep:
        return Lockstep(self.training, self.spec.steps)

    def run(self, tasks: Sequence[Task]) -> Generator[tuple[Task, Losses]]:
        return self._lockstep.run(tasks)

    def run_once(self, step_size: float | None = None, *, mapped: bool = True) -> RunResult:
        """One run with a trace, at `step_size` or else at the spec's own."""
        training, spec = self.training, self.spec
        result = run(training, training.step_size(step_size), spec.steps, spec.seed, self._ticker())
        notes = [*self._workload.notes, *result.notes]
        drawn = self.landscape([result]) if mapped else None
        return result.model_copy(
            update={"notes": notes, "details": self._data(), "landscape": drawn}
        )

    def landscape(self, runs: Sequence[RunResult]) -> Landscape | None:
        """One contour map that holds these runs' paths, if the problem has two variables."""
        return landscape(self.training, runs)

    def held_out_loss(self, step_size: float | None = None) -> float | None:
        """Train, and give the loss on the held-out rows without penalties; None if not finite."""
        training, held_out = self.training, self._workload.held_out
        assert held_out is not None, "the spec sets no validation"
        lanes = Lanes.at(training.start, training.step_size(step_size))
        with training.computing():
            training.method.advance(lanes, self.spec.steps, training.batches(self.spec.seed))
            loss = float(held_out.loss(lanes.point)[0])
        return loss if np.isfinite(loss) else None

    def details(self) -> dict[str, Any]:
        """What a study of this problem adds to its result."""
        plain = self.spec.optimizer.name == "gd"
        curve = parabola(self.training, self.spec.steps, self.spec.seed) if plain else None
        return self._data() | ({"parabola": curve.model_dump()} if curve else {})

    def _data(self) -> dict[str, Any]:
        return {} if self._workload.report is None else {"data": self._workload.report}

    def _prepare(self, optimizer: Optimizer) -> Training:
        workload = self._workload
        return prepare(workload.problem, optimizer, workload.constraint, self.spec.batch_size)

    def _ticker(self) -> Callable[[int], None]:
        due = 0.0

        def tick(step: int) -> None:
            nonlocal due
            if (now := time.monotonic()) >= due:
                due, fraction = now + PROGRESS_SECONDS, step / self.spec.steps
                self.context.on_progress(
                    Progress(message="running", fraction=fraction, total_steps=step)
                )

        return tick


def _width(training: Training) -> int:
    """Lanes are nearly free while NumPy's calls outlast their arithmetic."""
    if training.step_cost < 4_000:
        return 16
    # In a line search the slowest lane sets the pace. Elsewhere eight lanes cost as much as five.
    return 4 if isinstance(training.optimizer, Searching) else 8
