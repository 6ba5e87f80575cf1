"""A method applied to a problem, once the pairing has been found to make sense."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from halfstep.optimizers.arrays import Array
from halfstep.optimizers.batches import Batches
from halfstep.optimizers.catalog import Constraint, Optimizer
from halfstep.optimizers.cores import own_threads
from halfstep.optimizers.errors import InputError
from halfstep.optimizers.loop import Method
from halfstep.optimizers.problems.base import Problem
from halfstep.optimizers.regions import OnWeights, Region


@dataclass(frozen=True)
class Training:
    """All that a run needs but its step size, its length and its seed."""

    optimizer: Optimizer
    method: Method
    start: Array
    batch_size: int | None
    """None if every step takes all the rows."""
    notes: tuple[str, ...]

    @property
    def problem(self) -> Problem:
        return self.method.problem

    @property
    def step_cost(self) -> int:
        """About how many multiplications one lane's loss takes on the rows of one step."""
        problem = self.problem
        if self.batch_size is None:
            return problem.cost
        return self.batch_size * problem.row_cost + problem.start.size

    @contextmanager
    def computing(self) -> Iterator[None]:
        """Surrounds any long computation. Overflow is a result in it, and no warning."""
        problem = self.problem
        with np.errstate(all="ignore"), own_threads(problem.rows * problem.row_cost):
            yield

    def batches(self, seed: int) -> Batches:
        return Batches(self.problem.rows, self.batch_size, seed)

    def step_size(self, given: float | None = None) -> float:
        """The step size of a single run."""
        step_size = given or self.optimizer.step_size or self.optimizer.default_step_size
        if step_size is None:
            raise InputError(
                f"a run of {self.optimizer.name} needs one; a study finds it, and armijo, "
                "polyak and bfgs need none",
                "optimizer.step_size",
            )
        return step_size


def prepare(
    problem: Problem, optimizer: Optimizer, constraint: Constraint | None, batch_size: int | None
) -> Training:
    """Put the parts together, or raise an `InputError` that gives the reason and an alternative."""
    if batch_size and not problem.rows:
        raise InputError("this problem has no rows of data to draw; leave it out", "batch_size")
    if batch_size and batch_size >= problem.rows:
        batch_size = None
    if batch_size:
        problem = problem.in_batches()
    region = _region(problem, constraint) if constraint else None
    if problem.l1 is not None:
        _check_l1(problem, optimizer, constraint)
    optimizer.check(constraint, mini_batches=batch_size is not None)
    method = optimizer.method(problem, region)
    start, notes = problem.start, []
    if constraint and region:
        nearest = region.project(start[None])[0]
        if np.abs(nearest - start).max() > 1e-12 * np.abs(nearest).max():
            start = nearest
            notes.append(f"The start lay outside the {constraint.name}, and was projected onto it.")
    _check_start(problem, start)
    return Training(optimizer, method, start, batch_size, tuple(notes))


def _region(problem: Problem, constraint: Constraint) -> Region:
    if problem.weights.all() or constraint.names_all(problem.start.size):
        return constraint.region(problem.shape)
    return OnWeights(constraint.region(problem.weights_shape), problem.weights)


def _check_l1(problem: Problem, optimizer: Optimizer, constraint: Constraint | None) -> None:
    if not optimizer.proximal:
        better = "fista" if problem.without_l1().smooth else "gd with a decay"
        raise InputError(
            f"{optimizer.name} cannot set a weight to exactly 0, as l1 asks; use {better}",
            "optimizer",
        )
    if constraint is not None and not constraint.takes_l1:
        raise InputError(
            f"l1 has no exact step within the {constraint.name}; leave one of them out, or use a "
            "box, l1_ball or l2_ball",
            "constraint",
        )


def _check_start(problem: Problem, start: Array) -> None:
    some_rows = np.arange(min(problem.rows, 256)) if problem.rows else None
    with np.errstate(all="ignore"):
        values = {"loss": problem.loss(start[None], some_rows)}
        values["gradient"] = problem.gradient(start[None], some_rows)
    for name, value in values.items():
        if not np.isfinite(value).all():
            remedy = "scale the data down" if problem.rows else "choose another x0"
            raise InputError(f"the {name} at the start is not finite; {remedy}", "problem")
