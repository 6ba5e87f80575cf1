"""The constraints that a spec can name."""

import math
from abc import abstractmethod
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from halfstep.optimizers import matrix_regions, regions
from halfstep.optimizers.arrays import Array
from halfstep.optimizers.errors import InputError
from halfstep.optimizers.regions import Region
from halfstep.optimizers.settings import Choice, Named
from halfstep.optimizers.unions import must_be

Shape = tuple[int, ...]
Bound = Annotated[
    float | tuple[float | None, ...] | None, must_be("a finite number, a list of them, or null")
]


class Constraint(Named):
    """A convex set that every iterate stays in."""

    separable: ClassVar[bool] = False
    """Whether it bounds each coordinate on its own, so that any diagonal metric projects alike."""
    takes_l1: ClassVar[bool] = False
    """Whether shrinking and then projecting is the proximal step of an ℓ1 penalty within it."""

    @abstractmethod
    def region(self, shape: Shape) -> Region:
        """The set, for variables of this shape. Raises an `InputError` if it does not fit them."""

    def names_all(self, variables: int) -> bool:
        """Whether it lists a bound for each of so many variables, and so for the intercepts too."""
        return False

    def _need_matrix(self, shape: Shape, square: bool) -> None:
        if len(shape) != 2 or (square and shape[0] != shape[1]):
            found = f"a vector of {shape[0]}" if len(shape) == 1 else " × ".join(map(str, shape))
            raise InputError(
                f"{self.name} is a set of {'square ' * square}matrices, and this problem's x is "
                f"{found}; use l1_ball, simplex or box, or a matrix problem such as nearest_psd",
                "constraint",
            )


class Ball(Constraint):
    radius: float = Field(1.0, gt=0, le=1e100, description="The size of the set.")


class L2Ball(Ball):
    """Points whose length is at most the radius."""

    takes_l1 = True

    name: Literal["l2_ball"] = "l2_ball"

    def region(self, shape: Shape) -> Region:
        return regions.L2Ball(self.radius)


class LinfBall(Ball):
    """Points with no coordinate beyond the radius."""

    separable = takes_l1 = True

    name: Literal["linf_ball"] = "linf_ball"

    def region(self, shape: Shape) -> Region:
        return regions.Box(np.array(-self.radius), np.array(self.radius))


class L1Ball(Ball):
    """Points whose absolute values sum to at most the radius. It favours sparse answers."""

    takes_l1 = True

    name: Literal["l1_ball"] = "l1_ball"

    def region(self, shape: Shape) -> Region:
        return regions.L1Ball(self.radius)


class Simplex(Ball):
    """Non-negative points that sum to the radius: with radius 1, probabilities."""

    name: Literal["simplex"] = "simplex"

    def region(self, shape: Shape) -> Region:
        return regions.Simplex(self.radius)


class NuclearBall(Ball):
    """Matrices whose singular values sum to at most the radius. It favours a low rank."""

    name: Literal["nuclear_ball"] = "nuclear_ball"

    def region(self, shape: Shape) -> Region:
        self._need_matrix(shape, square=False)
        return matrix_regions.NuclearBall(shape, self.radius)


class Box(Constraint):
    """Points whose coordinates lie between bounds."""

    separable = takes_l1 = True

    name: Literal["box"] = "box"
    low: Bound = Field(None, description="One lower bound, or one for each variable; null is none.")
    high: Bound = Field(None, description="One upper bound, or one for each variable.")

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if self.low is None and self.high is None:
            raise InputError("give low, high or both")
        low, high = self._bounds()
        if low.ndim and high.ndim and low.size != high.size:
            raise InputError(f"must have {low.size} values, as low; got {high.size}", "high")
        if (low > high).any():
            raise InputError("must not be above high", "low")
        return self

    def region(self, shape: Shape) -> Region:
        low, high = self._bounds()
        for name, bound in ("low", low), ("high", high):
            if bound.ndim and bound.size != math.prod(shape):
                wanted = f"one number, or one for each of the {math.prod(shape)} variables"
                raise InputError(f"must be {wanted}; got {bound.size}", f"constraint.{name}")
        return regions.Box(low, high)

    def names_all(self, variables: int) -> bool:
        return any(bound.ndim and bound.size == variables for bound in self._bounds())

    def _bounds(self) -> tuple[Array, Array]:
        low, high = np.array(self.low, dtype=np.float64), np.array(self.high, dtype=np.float64)
        return np.where(np.isnan(low), -np.inf, low), np.where(np.isnan(high), np.inf, high)


class PsdCone(Constraint):
    """Symmetric matrices with no negative eigenvalue."""

    name: Literal["psd_cone"] = "psd_cone"

    def region(self, shape: Shape) -> Region:
        self._need_matrix(shape, square=True)
        return matrix_regions.Semidefinite(shape)


class Spectrahedron(Constraint):
    """Symmetric matrices with no negative eigenvalue, and a fixed trace."""

    name: Literal["spectrahedron"] = "spectrahedron"
    trace: float = Field(1.0, gt=0, le=1e100, description="The sum of the eigenvalues.")

    def region(self, shape: Shape) -> Region:
        self._need_matrix(shape, square=True)
        return matrix_regions.Semidefinite(shape, self.trace)


CONSTRAINTS: Choice[Constraint] = Choice(
    "constraint", L2Ball, LinfBall, L1Ball, Simplex, NuclearBall, Box, PsdCone, Spectrahedron
)
