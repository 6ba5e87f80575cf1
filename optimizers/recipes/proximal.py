"""The optimizer for an ℓ1 penalty."""

from typing import Literal

from pydantic import Field

from halfstep.optimizers import fista
from halfstep.optimizers.arrays import Array
from halfstep.optimizers.constraints import Constraint
from halfstep.optimizers.errors import InputError
from halfstep.optimizers.loop import Method
from halfstep.optimizers.problems.base import Problem
from halfstep.optimizers.problems.metrics import Metric
from halfstep.optimizers.recipes.base import Optimizer
from halfstep.optimizers.regions import Region


class Fista(Optimizer):
    """Accelerated proximal gradient descent: the method for the lasso, whose zeros it finds."""

    default_step_size = float("inf")
    proximal = True

    name: Literal["fista"] = "fista"
    step_size: float | None = Field(
        None, gt=0, description="The step size γ, which a study finds. By default a run backtracks."
    )

    def method(self, problem: Problem, region: Region | None) -> Method:
        if not problem.without_l1().smooth:
            raise InputError(
                "fista needs a loss that is smooth but for its l1 penalty, and this one has kinks; "
                "use gd with a decay",
                "optimizer",
            )
        # A projection is the nearest point by the ordinary length alone.
        plain = problem.l1 is None or region is not None
        metric = Metric() if plain else problem.without_l1().metric()
        return Method(problem, fista.Extrapolated(metric), fista.Majorising(metric), region)

    def check(self, constraint: Constraint | None, mini_batches: bool) -> None:
        if mini_batches:
            raise InputError(
                "fista's momentum would pile up the mini-batches' noise; leave batch_size out, or "
                "use gd",
                "batch_size",
            )

    @property
    def blows_up(self) -> bool:
        return True

    def edge(self, length: float, gradient: Array) -> float:
        # Nesterov's edge, as his β nears 1.
        return 4 / 3 * length
