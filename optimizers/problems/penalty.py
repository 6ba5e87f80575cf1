"""ℓ2 and ℓ1 penalties on a model's weights."""

import numpy as np

from halfstep.optimizers.arrays import Array, dot
from halfstep.optimizers.problems.base import Problem, Rows
from halfstep.optimizers.problems.metrics import Metric


def penalised(model: Problem, l2: float, l1: float) -> Problem:
    """A model's loss plus (l2/2)‖w‖² + l1·‖w‖₁."""
    model = L2Penalised(model, l2) if l2 else model
    return L1Penalised(model, l1) if l1 else model


class Penalised(Problem):
    """A model's loss, plus a term in its weights."""

    def __init__(self, model: Problem, strength: float) -> None:
        super().__init__(model.start.reshape(model.shape), model.cost)
        self._model, self._strength = model, strength
        self._strengths: Array = np.where(model.weights, strength, 0.0)
        self.weights, self.weights_shape = model.weights, model.weights_shape
        self.rows, self.row_cost = model.rows, model.row_cost
        self.sharp, self.convex = model.sharp, model.convex

    def in_batches(self) -> Problem:
        return type(self)(self._model.in_batches(), self._strength)


class L2Penalised(Penalised):
    def __init__(self, model: Problem, strength: float) -> None:
        super().__init__(model, strength)
        self.smooth, self.quadratic = model.smooth, model.quadratic

    def metric(self, l2: float = 0.0) -> Metric:
        return self._model.metric(l2 + self._strength)

    def loss(self, x: Array, rows: Rows = None) -> Array:
        return self._model.loss(x, rows) + dot(x * self._strengths, x) / 2

    def gradient(self, x: Array, rows: Rows = None) -> Array:
        gradient = self._model.gradient(x, rows)
        gradient += x * self._strengths
        return gradient

    def descend(self, x: Array, length: Array, rows: Rows = None) -> None:
        decay = x * self._strengths
        decay *= length
        self._model.descend(x, length, rows)
        x -= decay

    def curvature(self, x: Array, vectors: Array, rows: Rows = None) -> Array:
        return self._model.curvature(x, vectors, rows) + vectors * self._strengths


class L1Penalised(Penalised):
    smooth = False

    def __init__(self, model: Problem, strength: float) -> None:
        super().__init__(model, strength)
        self.l1 = self._strengths

    def without_l1(self) -> Problem:
        return self._model

    def loss(self, x: Array, rows: Rows = None) -> Array:
        return self._model.loss(x, rows) + dot(np.abs(x), self._strengths)

    def gradient(self, x: Array, rows: Rows = None) -> Array:
        gradient = self._model.gradient(x, rows)
        gradient += np.sign(x) * self._strengths
        return gradient

    def curvature(self, x: Array, vectors: Array, rows: Rows = None) -> Array:
        return self._model.curvature(x, vectors, rows)
