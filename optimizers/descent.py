"""Short descents that other parts take on the side, with no step size to choose."""

from typing import NamedTuple

import numpy as np

from halfstep.optimizers import fista, line_searches, second_order
from halfstep.optimizers.arrays import Array
from halfstep.optimizers.batches import Batches
from halfstep.optimizers.lanes import Lanes
from halfstep.optimizers.loop import Method
from halfstep.optimizers.problems.base import Problem, Rows
from halfstep.optimizers.regions import Region


class Descent(NamedTuple):
    x: Array
    ended: bool
    """Whether it came to a point from which no step leads down."""


def descend(problem: Problem, x: Array, steps: int, region: Region | None = None) -> Descent:
    """Go down from the single lane `x` by L-BFGS, or within a set by FISTA."""
    if region is None:
        method = Method(problem, second_order.LimitedBfgs(20), line_searches.Bracketing(False))
    else:
        direction, rule = fista.Extrapolated(fista.EUCLIDEAN), fista.Majorising(fista.EUCLIDEAN)
        method = Method(problem, direction, rule, region)
    lanes, ended = Lanes.at(x[0], np.inf), False
    while lanes.step < steps and not ended:
        length = method.advance(lanes, lanes.step + 1, Batches())
        ended = not length.item() and "retries" not in lanes.memory
    return Descent(lanes.x, ended)


def fit_intercepts(model: Problem, x: Array, steps: int) -> Array:
    """The single lane `x`, with its intercepts moved towards the best for its weights."""
    intercepts = Intercepts(model, x)
    return intercepts.whole(descend(intercepts, intercepts.start[None], steps).x)


class Intercepts(Problem):
    """A model's loss by its intercepts alone, with the weights of the single lane `x`."""

    def __init__(self, model: Problem, x: Array) -> None:
        self._model, self._x, self._free = model, x, ~model.weights
        super().__init__(x[0, self._free], model.cost)
        self.smooth = model.smooth

    def whole(self, intercepts: Array) -> Array:
        x = np.repeat(self._x, len(intercepts), axis=0)
        x[:, self._free] = intercepts
        return x

    def loss(self, x: Array, rows: Rows = None) -> Array:
        return self._model.loss(self.whole(x), rows)

    def gradient(self, x: Array, rows: Rows = None) -> Array:
        return self._model.gradient(self.whole(x), rows)[:, self._free]
