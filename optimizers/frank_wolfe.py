"""Frank-Wolfe's directions. They have nothing to tune, so they run as a single lane."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from halfstep.optimizers.arrays import Array, dot
from halfstep.optimizers.descent import fit_intercepts
from halfstep.optimizers.lanes import Direction, Lanes
from halfstep.optimizers.problems.base import Problem
from halfstep.optimizers.regions import Region

MOST_INTERCEPT_STEPS = 30


@dataclass(frozen=True)
class TowardsVertex(Direction):
    """A step of 1 lands on the point of the set that minimises ⟨g, ·⟩."""

    region: Region

    def __call__(self, lanes: Lanes, gradient: Array, problem: Problem) -> Array:
        direction = self.region.vertex(gradient)
        np.subtract(lanes.x, direction, out=direction)
        lanes.memory["gap"] = dot(gradient, direction)
        return direction

    def landing(self, lanes: Lanes, region: Region | None) -> Callable[[Array], Array] | None:
        return None


@dataclass(frozen=True)
class TowardsVertexOfWeights(Direction):
    """The same for a model whose intercepts are free, and so have no vertex.

    They are fitted anew at every point, which leaves a loss of the weights alone, and the gap a
    bound on its error. With kinks or hidden layers that is too dear, so they take a step in turn.
    """

    region: Region
    model: Problem

    def __call__(self, lanes: Lanes, gradient: Array, problem: Problem) -> Array:
        direction, weights = np.zeros_like(gradient), problem.weights
        direction[:, weights] = lanes.x[:, weights] - self.region.vertex(gradient[:, weights])
        lanes.memory["gap"] = dot(gradient, direction) + lanes.memory.pop("unfitted", 0.0)
        return direction

    def set_out(self, lanes: Lanes, problem: Problem) -> None:
        if lanes.step > 1 and self._exact:
            return
        before, lanes.x = lanes.x, self._fitted(lanes.x)
        lanes.memory["unfitted"] = problem.loss(before) - problem.loss(lanes.x)
        if lanes.memory["unfitted"][0] > 0:
            lanes.memory.pop("loss", None)
            lanes.memory.pop("gradient", None)

    def landing(self, lanes: Lanes, region: Region | None) -> Callable[[Array], Array] | None:
        return self._fitted if self._exact else None

    @property
    def _exact(self) -> bool:
        return self.model.smooth and self.model.convex

    def _fitted(self, x: Array) -> Array:
        return fit_intercepts(self.model, x, MOST_INTERCEPT_STEPS if self._exact else 1)
