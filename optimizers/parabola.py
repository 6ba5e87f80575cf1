"""The progress parabola: how much nearer the solution one gradient step comes, by its length.

A step changes ‖x − x*‖² by −p(γ), where p(γ) = 2γ·E⟨g, x − x*⟩ − γ²·E‖g‖². That peaks at γ_opt and
is back at zero at 2γ_opt, which is why half the edge is a good first guess.
"""

import numpy as np
from pydantic import Field

from halfstep.optimizers.arrays import Array
from halfstep.optimizers.problems.base import Problem
from halfstep.optimizers.recipes.self_scaling import Newton
from halfstep.optimizers.run import run
from halfstep.optimizers.settings import Record
from halfstep.optimizers.training import Training, prepare

POINTS = 25
SAMPLED_BATCHES = 64
NEWTON_STEPS = 16
FREE_WORK = 10**8
"""Multiplications that take a few milliseconds."""


class Parabola(Record):
    """p(γ) for the first step."""

    gamma_opt: float = Field(description="The step size that comes nearest the solution.")
    alignment: float = Field(description="E⟨g, x − x*⟩.")
    gradient_square: float = Field(description="E‖g‖², over mini-batches if there are any.")
    step_size: list[float]
    progress: list[float] = Field(description="p at each `step_size`.")


def parabola(training: Training, steps: int, seed: int) -> Parabola | None:
    """The parabola at the start, if the solution is known or costs little beside a study."""
    problem, x = training.problem, training.start[None]
    if training.method.region is not None:
        return None
    with training.computing():
        solution = problem.solution
        if solution is None:
            solution = _solve(problem, work=max(FREE_WORK, 2 * steps * training.step_cost))
        if solution is None:
            return None
        gradient = problem.gradient(x)
        alignment = float(gradient[0] @ (x[0] - solution))
        if training.batch_size:
            batches = training.batches(seed)
            squares = [_square(problem.gradient(x, batches.at(k))) for k in range(SAMPLED_BATCHES)]
        square = float(np.mean(squares)) if training.batch_size else _square(gradient)
    if not (alignment > 0 and square > 0 and 0 < alignment * alignment / square < np.inf):
        return None
    shares = np.linspace(0, 2.4, POINTS)
    return Parabola(
        gamma_opt=alignment / square,
        alignment=alignment,
        gradient_square=square,
        step_size=(shares * (alignment / square)).tolist(),
        progress=(shares * (2 - shares) * (alignment * alignment / square)).tolist(),
    )


def _square(gradient: Array) -> float:
    return float(gradient[0] @ gradient[0])


def _solve(problem: Problem, work: int) -> Array | None:
    """Newton's answer, if it gets there soon. On separable classes there is none to get to."""
    size = problem.start.size
    if not problem.smooth or NEWTON_STEPS * size * (problem.cost + 10 * size * size) > work:
        return None
    result = run(prepare(problem, Newton(), None, None), 1.0, NEWTON_STEPS, 0)
    return np.array(result.x) if result.stop_reason == "converged" else None
