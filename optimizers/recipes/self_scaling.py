"""Optimizers that pick each step's length from what they see of the loss."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field, model_validator

from halfstep.optimizers import directions, frank_wolfe, line_searches, second_order, step_rules
from halfstep.optimizers.arrays import Array
from halfstep.optimizers.constraints import Constraint
from halfstep.optimizers.descent import descend
from halfstep.optimizers.errors import InputError
from halfstep.optimizers.lanes import Lanes, StepRule
from halfstep.optimizers.loop import Method
from halfstep.optimizers.problems.base import Problem
from halfstep.optimizers.recipes.base import Optimizer
from halfstep.optimizers.regions import OnWeights, Region
from halfstep.optimizers.unions import must_be

MAX_NEWTON_VARIABLES = 1_000
MAX_DENSE_BFGS_VARIABLES = 300


class Polyak(Optimizer):
    """Polyak's step, (f − f*)/(gᵀg + ε), held under a cap. On mini-batches it is SPS_max."""

    default_step_size = float("inf")

    name: Literal["polyak"] = "polyak"
    step_size: float | None = Field(
        None, gt=0, description="The cap, which a study finds. By default a run has none."
    )
    f_star: Annotated[float | Literal["estimate"], must_be("a finite number or 'estimate'")] = (
        Field(
            0.0, description="The least loss f*, or `estimate` to aim below the best loss so far."
        )
    )
    epsilon: float = Field(1e-3, ge=0, description="Added to gᵀg, to tame steps where g is small.")

    def method(self, problem: Problem, region: Region | None) -> Method:
        rule = step_rules.Polyak(None if self.f_star == "estimate" else self.f_star, self.epsilon)
        return Method(problem, directions.Gradient(), rule, region)

    def check(self, constraint: Constraint | None, mini_batches: bool) -> None:
        if mini_batches and self.f_star == "estimate":
            raise InputError(
                "cannot be estimated from mini-batches; give a lower bound, such as 0",
                "optimizer.f_star",
            )

    def advice(self, method: Method, x: Array) -> list[str]:
        # A loss over rows of data is never negative.
        if self.f_star == "estimate" or (method.problem.rows and self.f_star <= 0):
            return []
        # The steps shrink to nothing as the loss nears f*, so look further along the gradient.
        gradient = method.problem.gradient(x[None])
        reach = (1 + np.abs(x).max()) / (np.abs(gradient).max() or 1.0)
        points = x - gradient * reach * np.append(0.0, 0.1 ** np.arange(8.0))[:, None]
        losses = method.problem.loss(method.region.project(points) if method.region else points)
        lowest = np.fmin.reduce(losses)
        if lowest >= self.f_star - 1e-12 * abs(self.f_star):
            return []
        return [
            f"f_star = {self.f_star:g} is too high: the loss goes down to {lowest:.6g} at least, "
            'and Polyak\'s step stops at f_star. Give a lower one, or "estimate".'
        ]

    def hindsight(self, method: Method, best: Array, steps: int) -> list[str]:
        problem = method.problem
        # Within a set, a descent can end at a kink far above the minimum.
        if self.f_star == "estimate" or (method.region and not problem.smooth):
            return []
        bottom = descend(problem, best[None], min(max(steps // 4, 20), 200), method.region)
        least = float(problem.loss(bottom.x)[0])
        height = float(problem.loss(problem.start[None])[0]) - self.f_star
        doubt = (1e-12 if problem.smooth else 1e-4) * max(height, abs(self.f_star))
        if not (bottom.ended and least - self.f_star > doubt):
            return []
        return [
            f"f_star = {self.f_star:g} is too low: near the best point the loss goes no lower "
            f"than {least:.6g}, so Polyak's step grows there until a cap holds it. Give that "
            'value, or "estimate".'
        ]


class Searching(Optimizer):
    """A method that compares losses, or proves a bound, and so needs all the data at each step."""

    default_step_size = 1.0

    def check(self, constraint: Constraint | None, mini_batches: bool) -> None:
        if mini_batches:
            raise InputError(
                f"{self.name} would fit each step to one mini-batch's noise; leave batch_size out, "
                "or use gd or polyak",
                "batch_size",
            )


class Armijo(Searching):
    """Backtracking: shrink the step until the loss falls by a share of what the slope promised."""

    proximal = True

    name: Literal["armijo"] = "armijo"
    step_size: float | None = Field(
        None, gt=0, description="The first α to try, which a study finds. By default 1 in a run."
    )
    c: float = Field(1e-4, gt=0, lt=1, description="The share of the promised fall to insist on.")
    shrink: float = Field(0.5, gt=0, le=0.95, description="What a rejected α is multiplied by.")

    def method(self, problem: Problem, region: Region | None) -> Method:
        rule = line_searches.Backtracking(self.c, self.shrink)
        return Method(problem, directions.Gradient(), rule, region)


class Untuned(Searching):
    """A method that picks every step's length itself."""

    tunable = False

    step_size: None = Field(None, description="It takes none.")

    @model_validator(mode="before")
    @classmethod
    def _no_step_size(cls, value: object) -> object:
        if isinstance(value, dict) and value.get("step_size") is not None:
            raise InputError("this method picks its own steps; leave it out", "step_size")
        return value


class Unconstrained(Untuned):
    """A method that searches along a straight line, which a projection would bend."""

    def check(self, constraint: Constraint | None, mini_batches: bool) -> None:
        super().check(constraint, mini_batches)
        if constraint is not None:
            raise InputError(
                f"{self.name} searches along a straight line, which projecting onto the "
                f"{constraint.name} would bend; use armijo, or frank_wolfe with line_search",
                "constraint",
            )


class LineSearch(Unconstrained):
    """Steepest descent, each step as long as minimises the loss along it."""

    name: Literal["line_search"] = "line_search"

    def method(self, problem: Problem, region: Region | None) -> Method:
        return Method(problem, directions.Gradient(), line_searches.Bracketing(exact=True))


class Newton(Unconstrained):
    """Newton's method with a line search. It descends where the Hessian is indefinite too."""

    name: Literal["newton"] = "newton"

    def method(self, problem: Problem, region: Region | None) -> Method:
        if not problem.smooth:
            raise InputError(
                "newton needs second derivatives, and this loss has kinks; use bfgs, or gd with "
                "a decay",
                "optimizer",
            )
        if problem.start.size > MAX_NEWTON_VARIABLES:
            raise InputError(
                f"newton factors a Hessian at every step, so it takes up to "
                f"{MAX_NEWTON_VARIABLES:,} variables; got {problem.start.size:,}. Use bfgs",
                "optimizer",
            )
        return Method(problem, second_order.Newton(), line_searches.Bracketing(exact=False))


class Bfgs(Unconstrained):
    """BFGS with a line search: it learns the curvature from gradients. L-BFGS when x is long."""

    name: Literal["bfgs"] = "bfgs"
    memory: int | None = Field(
        None,
        ge=1,
        le=100,
        description="Remember only this many steps. By default all up to 300 variables, else 10.",
    )

    def method(self, problem: Problem, region: Region | None) -> Method:
        limited = self.memory or problem.start.size > MAX_DENSE_BFGS_VARIABLES
        direction = second_order.LimitedBfgs(self.memory or 10) if limited else second_order.Bfgs()
        return Method(problem, direction, line_searches.Bracketing(exact=False))


class FrankWolfe(Untuned):
    """Frank-Wolfe: move towards the best corner of a bounded set. Its gap bounds the error."""

    name: Literal["frank_wolfe"] = "frank_wolfe"
    line_search: bool = Field(False, description="Minimise along each step; else go 2/(k + 2).")
    tolerance: float = Field(0.0, ge=0, description="Stop once the duality gap is this small.")

    def method(self, problem: Problem, region: Region | None) -> Method:
        held = region.held if isinstance(region, OnWeights) else region
        if held is None or not held.bounded:
            raise InputError(
                "frank_wolfe moves towards a corner of the set, so it needs a bounded one, such as "
                "l1_ball, a box with both bounds, or spectrahedron; otherwise use gd or armijo",
                "constraint",
            )
        searched = line_searches.Bracketing(exact=True, longest=1.0)
        rule: StepRule = searched if self.line_search else step_rules.OpenLoop()
        if held is region:
            return Method(problem, frank_wolfe.TowardsVertex(held), rule, region)
        return Method(problem, frank_wolfe.TowardsVertexOfWeights(held, problem), rule, region)

    def satisfied(self, lanes: Lanes) -> bool:
        return bool(lanes.memory["gap"][0] <= self.tolerance)
