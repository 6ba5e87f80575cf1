"""Ways to measure a move, each with the steepest descent that follows from it."""

from typing import TYPE_CHECKING

import numpy as np

from halfstep.optimizers.arrays import Array, dot

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Metric:
    """The ordinary length."""

    gain: Array | float = 1.0
    """What each weight's gradient is multiplied by."""

    def inner(self, a: Array, b: Array) -> Array:
        return dot(a, b)

    def direction(self, gradient: Array) -> Array:
        return gradient

    def land(self, point: Array, origin: Array) -> Array:
        """Finish a step from `origin` that has led to `point`, which may be overwritten."""
        return point


class Standardised(Metric):
    """The length of a linear model's move, had its features been standardised.

    Features in unlike units then slow nothing down, while the loss stays what it was. Each weight
    still has an axis of its own, so that an ℓ1 penalty's proximal step is still a shrinking.
    """

    def __init__(
        self, features: "Array | csr_array[np.float64]", intercept: bool, outputs: int, l2: float
    ) -> None:
        """With an `intercept`, the last feature is a column of ones."""
        rows, columns = features.shape
        if isinstance(features, np.ndarray):
            squares = np.einsum("ij,ij->j", features, features) / rows
        else:
            squares = np.bincount(features.indices, features.data**2, columns) / rows
        self._means = np.zeros(columns)
        if intercept:
            self._means[:-1] = np.asarray(features.mean(axis=0))[:-1]
        # The floor keeps a constant feature's variance clear of rounding.
        variances = np.maximum(squares - self._means**2, 1e-12 * squares)
        variances[: columns - intercept] += l2
        self._variances = np.tile(np.where(variances > 0, variances, 1.0), outputs)
        self.gain = 1 / self._variances

    def inner(self, a: Array, b: Array) -> Array:
        return dot(self._shifted(a.copy(), a) * self._variances, self._shifted(b.copy(), b))

    def direction(self, gradient: Array) -> Array:
        rows = self._by_output(gradient)
        centred: Array = (rows - rows[..., -1:] * self._means).reshape(gradient.shape)
        return centred * self.gain

    def land(self, point: Array, origin: Array) -> Array:
        return self._shifted(point, origin - point)

    def _shifted(self, x: Array, move: Array) -> Array:
        """Add to the intercepts in `x` what the weights in `move` add to the mean row's outputs."""
        rows = self._by_output(x)
        rows[..., -1] += self._by_output(move) @ self._means
        return rows.reshape(x.shape)

    def _by_output(self, x: Array) -> Array:
        return x.reshape(len(x), -1, self._means.size)
