"""First-order directions. The update rules are those of `torch.optim`."""

import math
from dataclasses import dataclass

import numpy as np

from halfstep.optimizers.arrays import Array, dot
from halfstep.optimizers.lanes import Direction, Lanes
from halfstep.optimizers.problems.base import Problem


class Gradient(Direction):
    """d = g."""

    def __call__(self, lanes: Lanes, gradient: Array, problem: Problem) -> Array:
        return gradient


@dataclass(frozen=True)
class Momentum(Direction):
    """v = βv + g; d = v, or d = g + βv when looking ahead as Nesterov does."""

    beta: float
    look_ahead: bool = False

    def __call__(self, lanes: Lanes, gradient: Array, problem: Problem) -> Array:
        velocity = lanes.accumulator("velocity")
        velocity *= self.beta
        velocity += gradient
        return gradient + self.beta * velocity if self.look_ahead else velocity

    def gain(self, lanes: Lanes) -> Array | float:
        return 1 / (1 - self.beta)


@dataclass(frozen=True)
class Scaled(Direction):
    """s = keep·s + weight·g²; d = g/(√s + ε), per coordinate: Adagrad and RMSprop."""

    keep: float
    weight: float
    epsilon: float

    def __call__(self, lanes: Lanes, gradient: Array, problem: Problem) -> Array:
        return gradient / self._divisor(lanes, gradient, self.weight)

    def gain(self, lanes: Lanes) -> Array | float:
        return 1 / lanes.memory["divisor"]

    def _divisor(self, lanes: Lanes, gradient: Array, weight: float) -> Array:
        """Update and return √s + ε. The weight is applied last, which saves a pass."""
        squares, divisor = lanes.accumulator("squares"), lanes.accumulator("divisor")
        if self.keep != 1.0:
            squares *= self.keep
        squares += np.square(gradient, out=divisor)
        np.sqrt(squares, out=divisor)
        if weight != 1.0:
            divisor *= math.sqrt(weight)
        divisor += self.epsilon
        return divisor


@dataclass(frozen=True)
class ScaledMomentum(Scaled):
    """Adam: a mean of gradients over RMSprop's divisor, both corrected for starting at zero.

    AdamW adds `weight_decay`·x, which the divisor does not scale.
    """

    momentum: Momentum
    weight_decay: float = 0.0

    def __call__(self, lanes: Lanes, gradient: Array, problem: Problem) -> Array:
        divisor = self._divisor(lanes, gradient, self.weight / (1.0 - self.keep**lanes.step))
        beta = self.momentum.beta
        direction = self.momentum(lanes, gradient, problem) / divisor
        direction *= (1.0 - beta) / (1.0 - beta**lanes.step)
        if self.weight_decay:
            direction += self.weight_decay * lanes.x
        return direction


@dataclass(frozen=True)
class Clipped(Direction):
    """Another direction, of a gradient scaled down to `norm` as `clip_grad_norm_` does."""

    inner: Direction
    norm: float

    def __call__(self, lanes: Lanes, gradient: Array, problem: Problem) -> Array:
        share = np.minimum(self.norm / (np.sqrt(dot(gradient, gradient)) + 1e-6), 1.0)[:, None]
        lanes.memory["clipped_to"] = share
        return self.inner(lanes, gradient * share, problem)

    def gain(self, lanes: Lanes) -> Array | float:
        return lanes.memory["clipped_to"] * self.inner.gain(lanes)
