"""ℓ2 and ℓ1 penalties on a model's weights."""

import numpy as np

from halfstep.optimizers.problems.base import Array, Problem, Rows, dot
from halfstep.optimizers.problems.models import Linear


class Penalised(Problem):
    """A model's loss plus (l2/2)‖w‖² + l1·‖w‖₁, where w leaves out the intercepts."""

    def __init__(self, model: Linear, l2: float, l1: float) -> None:
        super().__init__(model.start.reshape(model.shape), model.cost)
        self._model, self._kinked = model, l1 > 0
        weights = model.weights.astype(np.float64)
        self._l2, self._l1 = l2 * weights, l1 * weights
        self.rows, self.row_cost, self.sharp = model.rows, model.row_cost, model.sharp
        self.smooth = model.smooth and not self._kinked
        self.quadratic = model.quadratic and not self._kinked

    def loss(self, x: Array, rows: Rows = None) -> Array:
        return self._model.loss(x, rows) + dot(x * self._l2, x) / 2 + dot(np.abs(x), self._l1)

    def gradient(self, x: Array, rows: Rows = None) -> Array:
        gradient = self._model.gradient(x, rows)
        gradient += x * self._l2
        if self._kinked:
            gradient += np.sign(x) * self._l1
        return gradient

    def curvature(self, x: Array, vectors: Array, rows: Rows = None) -> Array:
        return self._model.curvature(x, vectors, rows) + vectors * self._l2
