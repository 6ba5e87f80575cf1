"""What every optimizer's settings offer."""

from abc import abstractmethod
from typing import ClassVar, Self

from pydantic import Field

from halfstep.optimizers.arrays import Array
from halfstep.optimizers.constraints import Constraint
from halfstep.optimizers.lanes import Lanes
from halfstep.optimizers.loop import Method
from halfstep.optimizers.problems.base import Problem
from halfstep.optimizers.regions import Region
from halfstep.optimizers.settings import Named


class Optimizer(Named):
    """A method's settings."""

    tunable: ClassVar[bool] = True
    """Whether it has a step size for a study to tune."""
    default_step_size: ClassVar[float | None] = None
    """What a run takes when it is given none."""
    proximal: ClassVar[bool] = False
    """Whether its steps can end with the shrinking by which an ℓ1 penalty sets weights to 0."""

    step_size: float | None = Field(
        None, gt=0, description="The step size γ of a run. A study finds it."
    )

    @abstractmethod
    def method(self, problem: Problem, region: Region | None) -> Method:
        """Put its parts together. Raises an `InputError` for a problem that it cannot take."""

    def check(self, constraint: Constraint | None, mini_batches: bool) -> None:
        """Raise an `InputError` if it makes no sense with this constraint, or on mini-batches."""

    def lasting(self, steps: int) -> Self:
        """These settings for runs of so many steps, which a schedule may need to know."""
        return self

    @property
    def blows_up(self) -> bool:
        """Whether its steps grow with the gradient, so that it has a sharp edge on a quadratic."""
        return False

    @property
    def steady(self) -> bool:
        """Whether every step is by the same γ, and the answer is the last iterate."""
        return False

    def edge(self, length: float, gradient: Array) -> float:
        """Guess where it diverges, given one over the largest curvature."""
        return 2 * length

    def satisfied(self, lanes: Lanes) -> bool:
        """Whether a run may stop, as its last step proved the iterate before good enough."""
        return False

    def advice(self, method: Method, x: Array) -> list[str]:
        """What a run that got to `x` shows to be wrong with these settings."""
        return []

    def hindsight(self, method: Method, best: Array, steps: int) -> list[str]:
        """Advice that is worth a share of the `steps` that a run on all the data has taken."""
        return []
