"""What the run loop asks of a problem."""

from abc import ABC, abstractmethod

import numpy as np

from halfstep.optimizers.arrays import Array, Indices, Mask
from halfstep.optimizers.problems.metrics import Metric

__all__ = ["Array", "Problem", "Rows"]

Rows = Indices | None
"""The rows of a mini-batch, or None for all the data."""

DIFFERENCE = 6e-6
"""The relative step at which a central difference is most accurate: the cube root of rounding."""


class Problem(ABC):
    """A loss and its (sub)gradient, for many points at once: `x` is (lanes, variables)."""

    rows = 0
    """How many rows of data there are to draw mini-batches from."""
    row_cost = 0
    """About how many multiplications the loss of one row of a table takes."""
    smooth = True
    """Whether the gradient is continuous."""
    sharp = False
    """Whether the gradient grows without bound, so that too long a step blows up."""
    quadratic = False
    convex = False
    """Whether it is known to have no local minimum or plateau above the least loss."""
    solution: Array | None = None
    """A minimiser, where one is known without solving."""
    l1: Array | None = None
    """Each variable's strength, if the loss holds an ℓ1 penalty."""

    def __init__(self, start: Array, cost: int = 0) -> None:
        self.shape = start.shape
        self.start = np.array(start, dtype=np.float64).ravel()
        self.cost = cost or start.size
        """About how many multiplications one loss takes, on all the data."""
        self.weights: Mask = np.ones(start.size, dtype=np.bool_)
        """Which variables are no intercepts. Penalties and constraints apply to these alone."""
        self.weights_shape = self.shape

    @abstractmethod
    def loss(self, x: Array, rows: Rows = None) -> Array:
        """The loss of each lane."""

    @abstractmethod
    def gradient(self, x: Array, rows: Rows = None) -> Array:
        """The gradient of each lane, as a new array that the caller may overwrite."""

    def descend(self, x: Array, length: Array, rows: Rows = None) -> None:
        """Move each lane, in place, against its gradient times its `length`."""
        move = self.gradient(x, rows)
        move *= length
        x -= move

    def in_batches(self) -> "Problem":
        """The same problem, in the form that is fastest when the steps take mini-batches."""
        return self

    def without_l1(self) -> "Problem":
        """The part of the loss whose gradient a proximal step follows."""
        return self

    def metric(self, l2: float = 0.0) -> Metric:
        """A measure of moves in which the loss, with a penalty `l2` more, curves more evenly."""
        return Metric()

    def curvature(self, x: Array, vectors: Array, rows: Rows = None) -> Array:
        """The Hessian at the one point `x`, times each of the unit `vectors`."""
        reach = DIFFERENCE * np.maximum(np.abs(vectors) @ np.abs(x), 0.1)[:, None]
        ahead = self.gradient(x + reach * vectors, rows)
        ahead -= self.gradient(x - reach * vectors, rows)
        ahead /= 2 * reach
        return ahead
