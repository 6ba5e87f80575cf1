"""ℓ2 and ℓ1 penalties on a model's weights."""

import numpy as np

from halfstep.optimizers.arrays import Array, dot
from halfstep.optimizers.problems.base import Problem, Rows


class Penalised(Problem):
    """A model's loss plus (l2/2)‖w‖² + l1·‖w‖₁."""

    def __init__(self, model: Problem, l2: Array, l1: Array) -> None:
        """`l2` and `l1` have an entry for each variable."""
        super().__init__(model.start.reshape(model.shape), model.cost)
        self._model, self._l2, self._l1, self._kinked = model, l2, l1, bool(l1.any())
        self.rows, self.row_cost, self.sharp = model.rows, model.row_cost, model.sharp
        self.smooth, self.convex = model.smooth and not self._kinked, model.convex
        self.quadratic = model.quadratic and not self._kinked

    def in_batches(self) -> Problem:
        return Penalised(self._model.in_batches(), self._l2, self._l1)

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
