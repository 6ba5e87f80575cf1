"""The parts of FISTA (Beck and Teboulle, 2009).

A finite γ gives the textbook's steps. An infinite one, for a single lane, leaves both the length
and the metric in which it is measured to the method.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from halfstep.optimizers.arrays import Array, dot
from halfstep.optimizers.lanes import Direction, Lanes, Path, StepRule
from halfstep.optimizers.line_searches import ROUNDING
from halfstep.optimizers.problems.base import Problem
from halfstep.optimizers.problems.metrics import Metric
from halfstep.optimizers.regions import Region

GROWTH = 1.1
EUCLIDEAN = Metric()


@dataclass(frozen=True)
class Extrapolated(Direction):
    """The gradient at y = x + (t − 1)/u·(x − the x before). The next t is u = (1 + √(1 + 4t²))/2.

    A step that turns against the last move sets t back to 1 (O'Donoghue and Candès, 2015).
    """

    metric: Metric

    def __call__(self, lanes: Lanes, gradient: Array, problem: Problem) -> Array:
        return self._metric(lanes).direction(gradient)

    def set_out(self, lanes: Lanes, problem: Problem) -> None:
        memory, x = lanes.memory, lanes.x
        move = x - memory.get("previous", x)
        turned = self._metric(lanes).inner(memory.get("ahead", x) - x, move)[:, None] > 0
        t = np.where(turned, 1.0, memory.get("t", 0.0))
        following = (1 + np.sqrt(1 + 4 * t * t)) / 2
        lanes.x = x + (t - 1) / following * move
        memory.update(previous=x, ahead=lanes.x, t=following)

    def landing(self, lanes: Lanes, region: Region | None) -> Callable[[Array], Array] | None:
        if region is not None:
            return region.project
        return lambda point: self._metric(lanes).land(point, lanes.x)

    def gain(self, lanes: Lanes) -> Array | float:
        return self._metric(lanes).gain

    def _metric(self, lanes: Lanes) -> Metric:
        return self.metric if _backtracks(lanes) else EUCLIDEAN


@dataclass(frozen=True)
class Majorising(StepRule):
    """γ, or else α halved until f(y + d) ≤ f(y) + gᵀd + ‖d‖²/2α, for f the loss less its ℓ1 part.

    Each search starts a little above the last length, to follow a loss that flattens.
    """

    metric: Metric

    def __call__(self, lanes: Lanes, path: Path) -> Array:
        if not _backtracks(lanes):
            return lanes.step_size
        smooth, memory = path.problem.without_l1(), lanes.memory
        loss = float(smooth.loss(path.x)[0])
        noise = ROUNDING * abs(loss)
        length = GROWTH * memory["length"].item() if "length" in memory else _first(loss, path)
        while length:
            point = path.at(length)
            move = point - path.x
            bound = self._bound(move, length)
            # Negated, so that a NaN gradient ends the search.
            if not bound > noise:
                coasting = self._bound(path.x - memory["previous"], length) > noise
                length = length if coasting else 0.0
                break
            if smooth.loss(point)[0] <= loss + dot(path.gradient, move)[0] + bound < np.inf:
                break
            length /= 2
        memory["length"] = np.full((1, 1), length)
        return memory["length"]

    def _bound(self, move: Array, length: float) -> float:
        return float(self.metric.inner(move, move)[0]) / (2 * length)


def _backtracks(lanes: Lanes) -> bool:
    return bool(lanes.step_size[0, 0] == np.inf)


def _first(loss: float, path: Path) -> float:
    """Too long rather than too short: 2f/‖g‖² is at least one over the curvature, if f ≥ 0."""
    square = float(dot(path.gradient, path.direction)[0])
    return min(max(1.0, 2 * abs(loss) / (square or 1.0)), 1e100)
