"""How far a model's outputs are from each row's target.

Outputs have the shape (lanes, outputs, rows). Every method may overwrite them.
"""

from abc import ABC, abstractmethod

import numpy as np

from halfstep.optimizers.arrays import Array, dot

# Below this the exponential underflows, which NumPy computes eight times as slowly.
LOWEST_EXPONENT = -700.0
# Beyond this a slope is nothing, and its square would be subnormal, which is slow too.
WIDEST_MARGIN = 300.0


class RowLoss(ABC):
    smooth = True

    @abstractmethod
    def total(self, outputs: Array, target: Array) -> Array:
        """Each lane's loss, summed over the rows."""

    @abstractmethod
    def slope(self, outputs: Array, target: Array) -> Array:
        """The loss's derivative by each output."""

    def bend(self, outputs: Array, change: Array) -> Array:
        """How the slope moves with a `change` of the outputs: not at all, between kinks."""
        return np.zeros_like(change)


class Squared(RowLoss):
    """½(z − y)²."""

    def total(self, outputs: Array, target: Array) -> Array:
        error = self.slope(outputs, target)[:, 0]
        return dot(error, error) / 2

    def slope(self, outputs: Array, target: Array) -> Array:
        outputs -= target
        return outputs

    def bend(self, outputs: Array, change: Array) -> Array:
        return change


class Absolute(RowLoss):
    """|z − y|."""

    smooth = False

    def total(self, outputs: Array, target: Array) -> Array:
        outputs -= target
        return _summed(np.abs(outputs, out=outputs))

    def slope(self, outputs: Array, target: Array) -> Array:
        return np.subtract(outputs > target, outputs < target, out=outputs, dtype=np.float64)


class Hinge(RowLoss):
    """max(0, 1 − yz), for y = ±1."""

    smooth = False

    def total(self, outputs: Array, target: Array) -> Array:
        return _summed(np.maximum(1.0 - outputs * target, 0.0))

    def slope(self, outputs: Array, target: Array) -> Array:
        outputs *= target
        return np.multiply(outputs < 1.0, -target, out=outputs)


class Logistic(RowLoss):
    """log(1 + exp(−yz)), for y = ±1."""

    def total(self, outputs: Array, target: Array) -> Array:
        outputs *= target
        wrong = _summed(np.minimum(outputs, 0.0))
        np.copysign(outputs, -1.0, out=outputs)
        return _summed(np.log1p(_exp(outputs), out=outputs)) - wrong

    def slope(self, outputs: Array, target: Array) -> Array:
        # Without AVX-512, NumPy takes nearly three times as long over a tanh as over an exp.
        outputs *= target
        _exp(np.minimum(outputs, WIDEST_MARGIN, out=outputs))
        return np.divide(target, np.subtract(-1.0, outputs, out=outputs), out=outputs)

    def bend(self, outputs: Array, change: Array) -> Array:
        odds = _exp(-np.abs(outputs))
        change *= odds / (1.0 + odds) ** 2
        return change


class CrossEntropy(RowLoss):
    """−log softmax(z)[y], for y = 0, 1, …"""

    def total(self, outputs: Array, target: Array) -> Array:
        outputs -= outputs.max(axis=1, keepdims=True)
        chosen = outputs[:, target.astype(np.intp), np.arange(target.size)]
        return _summed(np.log(_exp(outputs).sum(axis=1)) - chosen)

    def slope(self, outputs: Array, target: Array) -> Array:
        shares = _softmax(outputs)
        shares -= target == np.arange(outputs.shape[1])[:, None]
        return shares

    def bend(self, outputs: Array, change: Array) -> Array:
        shares = _softmax(outputs)
        change -= (shares * change).sum(axis=1, keepdims=True)
        change *= shares
        return change


def _softmax(outputs: Array) -> Array:
    outputs -= outputs.max(axis=1, keepdims=True)
    _exp(outputs)
    outputs *= 1.0 / outputs.sum(axis=1, keepdims=True)
    return outputs


def _exp(values: Array) -> Array:
    return np.exp(np.maximum(values, LOWEST_EXPONENT, out=values), out=values)


def _summed(values: Array) -> Array:
    total: Array = values.reshape(len(values), -1).sum(axis=1)
    return total
