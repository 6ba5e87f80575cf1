"""Functions given by a rule rather than by data: the test problems, and a user's own."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from halfstep.optimizers.arrays import Array, dot
from halfstep.optimizers.errors import InputError
from halfstep.optimizers.problems.base import DIFFERENCE, Problem, Rows


class Quadratic(Problem):
    """½ Σ λᵢ(xᵢ − cᵢ)² + offset."""

    sharp = quadratic = True

    def __init__(
        self, start: Array, eigenvalues: Array, offset: float = 0.0, centre: Array | None = None
    ) -> None:
        super().__init__(start)
        self._eigenvalues, self._offset, self._centre = eigenvalues, offset, centre
        self.solution = np.zeros(start.size) if centre is None else centre

    def loss(self, x: Array, rows: Rows = None) -> Array:
        away = self._away(x)
        return dot(away * self._eigenvalues, away) / 2 + self._offset

    def gradient(self, x: Array, rows: Rows = None) -> Array:
        return self._away(x) * self._eigenvalues

    def curvature(self, x: Array, vectors: Array, rows: Rows = None) -> Array:
        return vectors * self._eigenvalues

    def _away(self, x: Array) -> Array:
        return x if self._centre is None else x - self._centre


class Rosenbrock(Problem):
    """Σ (1 − xᵢ)² + 100(xᵢ₊₁ − xᵢ²)²."""

    sharp = True

    def __init__(self, start: Array) -> None:
        super().__init__(start)
        self.solution = np.ones(start.size)

    def loss(self, x: Array, rows: Rows = None) -> Array:
        head = x[:, :-1]
        short, valley = 1.0 - head, x[:, 1:] - head * head
        return dot(short, short) + 100.0 * dot(valley, valley)

    def gradient(self, x: Array, rows: Rows = None) -> Array:
        head = x[:, :-1]
        gradient = np.zeros(x.shape)
        valley = np.multiply(x[:, 1:] - head * head, 200.0, out=gradient[:, 1:])
        gradient[:, :-1] += 2.0 * (head - 1.0 - head * valley)
        return gradient


class Kink(Problem):
    """|x₁| + x₂²."""

    smooth = False
    solution = np.zeros(2)

    def loss(self, x: Array, rows: Rows = None) -> Array:
        loss: Array = np.abs(x[:, 0]) + x[:, 1] ** 2
        return loss

    def gradient(self, x: Array, rows: Rows = None) -> Array:
        gradient: Array = x + x
        gradient[:, 0] = np.sign(x[:, 0])
        return gradient

    def curvature(self, x: Array, vectors: Array, rows: Rows = None) -> Array:
        bends: Array = np.array([0.0, 2.0])
        return vectors * bends


class ToyNet(Problem):
    """Half the mean squared error of x₂·tanh(x₁t) against 1.5·tanh(t), at t = ¼, ½, …, 2."""

    sharp = True
    _INPUTS = np.linspace(0.25, 2.0, 8)
    _TARGETS = 1.5 * np.tanh(_INPUTS)

    def __init__(self, start: Array) -> None:
        super().__init__(start, cost=self._INPUTS.size)
        self.solution = np.copysign([1.0, 1.5], start[0])

    def loss(self, x: Array, rows: Rows = None) -> Array:
        error = x[:, 1:] * np.tanh(x[:, :1] * self._INPUTS) - self._TARGETS
        return dot(error, error) / (2 * self._INPUTS.size)

    def gradient(self, x: Array, rows: Rows = None) -> Array:
        hidden = np.tanh(x[:, :1] * self._INPUTS)
        error = x[:, 1:] * hidden - self._TARGETS
        gradient = np.empty(x.shape)
        gradient[:, 0] = x[:, 1] * ((error * (1.0 - hidden * hidden)) @ self._INPUTS)
        gradient[:, 1] = dot(error, hidden)
        gradient /= self._INPUTS.size
        return gradient


class OwnFunction(Problem):
    """A user's function of one point. With no gradient given, it takes central differences."""

    def __init__(
        self,
        start: Array,
        function: Callable[[Array], float],
        gradient: Callable[[Array], ArrayLike] | None,
    ) -> None:
        # Its true cost is unknown, so nothing may count on extra calls being cheap.
        super().__init__(start, cost=10**9)
        self._function, self._gradient = function, gradient

    def loss(self, x: Array, rows: Rows = None) -> Array:
        return np.concatenate([self._call(self._function, point, 1, "problem") for point in x])

    def gradient(self, x: Array, rows: Rows = None) -> Array:
        if self._gradient is None:
            return np.array([self._differences(point) for point in x])
        return np.array([self._call(self._gradient, point, point.size, "gradient") for point in x])

    def _differences(self, point: Array) -> Array:
        slopes = DIFFERENCE * np.maximum(np.abs(point), 1.0)
        for index, reach in enumerate(slopes):
            pair = np.array([point, point])
            pair[:, index] += reach, -reach
            ahead, behind = self.loss(pair)
            slopes[index] = (ahead - behind) / (pair[0, index] - pair[1, index])
        return slopes

    def _call(
        self, function: Callable[[Array], ArrayLike], point: Array, size: int, field: str
    ) -> Array:
        try:
            returned = function(point.reshape(self.shape).copy())
        except OverflowError:  # How Python's own floats say infinity.
            return np.full(size, np.inf)
        values = np.asarray(returned, dtype=np.float64).ravel()
        if returned is None or values.size != size:
            got = "None" if returned is None else f"shape {np.shape(returned)}"
            raise InputError(f"must return {size} number{'s' * (size > 1)}; got {got}", field)
        return values
