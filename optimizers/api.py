"""`minimize`: one run, of a test problem or of a function of your own."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from halfstep.optimizers.arrays import Array
from halfstep.optimizers.catalog import CONSTRAINTS, OPTIMIZERS, Constraint, Optimizer
from halfstep.optimizers.errors import InputError
from halfstep.optimizers.problems.base import Problem
from halfstep.optimizers.problems.functions import OwnFunction
from halfstep.optimizers.problems.settings import FUNCTIONS, Function
from halfstep.optimizers.results import RunResult
from halfstep.optimizers.run import run
from halfstep.optimizers.settings import Choice, Settings
from halfstep.optimizers.training import prepare

Part = str | Mapping[str, Any]


class Request(Settings):
    problem: Annotated[Function, Choice("problem", *FUNCTIONS)] | None
    optimizer: Annotated[Optimizer, OPTIMIZERS]
    constraint: Annotated[Constraint, CONSTRAINTS] | None
    steps: int = Field(ge=1)
    step_size: float | None = Field(gt=0)
    batch_size: int | None = Field(ge=1)
    seed: int = Field(ge=0)


def minimize(
    problem: Part | Function | Problem | Callable[[Array], float],
    x0: ArrayLike | None = None,
    *,
    gradient: Callable[[Array], ArrayLike] | None = None,
    optimizer: Part | Optimizer = "gd",
    step_size: float | None = None,
    constraint: Part | Constraint | None = None,
    steps: int = 1000,
    batch_size: int | None = None,
    seed: int = 0,
) -> RunResult:
    """Make one run of an optimizer, on a test problem or a function of your own.

    Args:
        problem: A test problem's name, or a function of one array shaped like `x0`.
        x0: The start point. A test problem has its own by default.
        gradient: The function's gradient. By default it is taken by central differences.
        optimizer: A name, or a dict with settings, as in `{"name": "adam", "beta1": 0.8}`.
        step_size: The learning rate, for an optimizer that needs one.
        constraint: A set to stay in, by name or as a dict.
        steps: The most steps to take.
        batch_size: Rows to a step, for a problem that has rows.
        seed: The seed of the batches.

    Returns:
        A `RunResult`, with the last point `x`, its `loss` and the `stop_reason`.

    Example:
        >>> minimize("rosenbrock", optimizer="bfgs").stop_reason
        'converged'
        >>> minimize(lambda x: (x[0] - 3) ** 2, [0.0], step_size=0.5, steps=1).loss < 1e-15
        True
    """
    named = not (callable(problem) or isinstance(problem, Problem))
    if gradient is not None and not callable(problem):
        raise InputError("goes with a function of your own; this problem has one", "gradient")
    fields: dict[str, object] = {
        "optimizer": optimizer,
        "constraint": constraint,
        "steps": steps,
        "seed": seed,
    }
    fields |= {"problem": _starting_at(problem, x0) if named else None, "batch_size": batch_size}
    request = Request.parse({**fields, "step_size": step_size})
    if step_size is not None and not request.optimizer.tunable:
        raise InputError(f"{request.optimizer.name} picks its own steps; leave it out", "step_size")
    limit = request.constraint
    if request.problem is not None:
        problem, limit = request.problem.build(), limit or request.problem.own_constraint()
    elif callable(problem):
        problem = OwnFunction(_start(x0), problem, gradient)
    elif x0 is not None:
        raise InputError("a Problem has its own start; leave it out", "x0")
    assert isinstance(problem, Problem)
    training = prepare(problem, request.optimizer.lasting(request.steps), limit, request.batch_size)
    return run(training, training.step_size(request.step_size), request.steps, request.seed)


def _starting_at(problem: object, x0: ArrayLike | None) -> object:
    if x0 is None:
        return problem
    fields = dict(problem) if isinstance(problem, Mapping | Function) else {"name": problem}
    return {**fields, "x0": _start(x0).tolist()}


def _start(x0: ArrayLike | None) -> Array:
    try:
        start = np.array(x0, dtype=np.float64, ndmin=1)
    except (TypeError, ValueError) as error:
        raise InputError(f"must be an array of numbers: {error}", "x0") from None
    if not start.size or not np.isfinite(start).all():
        raise InputError("give a start point of finite numbers", "x0")
    return start
