"""Step rules that try points along the path. A length of 0 means that none was lower."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from halfstep.optimizers.arrays import Array, Indices, Mask, dot, shrunk
from halfstep.optimizers.lanes import Lanes, Path, StepRule

ROUNDING = float(np.finfo(np.float64).eps)
CHEAP = 2_000
"""The cost of a loss below which several take no longer than one."""
MOST_PROBES = 100
MOST_RETRIES = 20


def _loss_here(lanes: Lanes, path: Path) -> Array:
    if "loss" not in lanes.memory:
        lanes.memory["loss"] = path.problem.loss(path.x)
    return lanes.memory["loss"]


@dataclass(frozen=True)
class Backtracking(StepRule):
    """Armijo's rule: shrink the length until f(new) ≤ f + c·gᵀ(new − x).

    The change of an ℓ1 penalty, which g leaves out, is added to gᵀ(new − x) (Tseng and Yun, 2009).
    """

    c: float
    shrink: float

    def __call__(self, lanes: Lanes, path: Path) -> Array:
        loss = _loss_here(lanes, path)
        cheap = path.problem.cost < CHEAP and path.project is None
        shares = self.shrink ** np.arange(12 if cheap else 1)
        lengths = lanes.step_size * shares
        found = np.zeros_like(lanes.step_size)
        searching = np.arange(len(loss))
        while searching.size:
            new, accepted, hopeless = self._try(path, searching, lengths, loss[searching, None])
            first = np.arange(searching.size), accepted.argmax(axis=1)
            done = accepted[first]
            found[searching[done], 0] = lengths[first][done]
            loss[searching[done]] = new[first][done]
            going = ~(done | hopeless)
            searching, lengths = searching[going], lengths[going, -1:] * (self.shrink * shares)
        return lanes.count_binding(found)

    def _try(
        self, path: Path, lanes: Indices, lengths: Array, loss: Array
    ) -> tuple[Array, Mask, Mask]:
        """The loss at each length, whether it will do, and whether shorter ones are pointless."""
        x, gradient = path.x[lanes, None], path.gradient[lanes, None]
        points = (x - lengths[:, :, None] * path.direction[lanes, None]).reshape(lengths.size, -1)
        if path.shrinkage is not None:
            points = shrunk(points, lengths.reshape(-1, 1) * path.shrinkage)
        if path.project is not None:
            points = path.project(points)
        new = path.problem.loss(points).reshape(lengths.shape)
        points = points.reshape(*lengths.shape, -1)
        promised = dot(gradient, x - points)
        if path.problem.l1 is not None:
            promised += dot(np.abs(x) - np.abs(points), path.problem.l1)
        accepted = (new <= loss - self.c * promised) & (new < loss)
        # Negated, so that a NaN gradient ends the search.
        hopeless = ~(promised[:, -1] > ROUNDING * np.abs(loss[:, 0])) | (lengths[:, -1] == 0.0)
        return new, accepted, hopeless


class Probe(NamedTuple):
    length: float
    loss: float
    slope: float = math.nan
    gradient: Array | None = None


@dataclass(frozen=True)
class Bracketing(StepRule):
    """Closes in on a minimum along a straight path, for a single lane.

    It stops where the slope has flattened to the share `flat` of its first value, and takes any
    upward slope too unless it is `exact`. So it gives the weak Wolfe conditions, which also suit
    kinks (Lewis and Overton, 2013), or the minimum itself. Blocked at a kink, it stays where it is
    and leaves a better subgradient for the next step, which counts as one of its `retries`.
    """

    exact: bool
    longest: float = math.inf

    def __call__(self, lanes: Lanes, path: Path) -> Array:
        loss = float(_loss_here(lanes, path)[0])
        here = Probe(0.0, loss, -float(dot(path.gradient, path.direction)[0]), path.gradient)
        found = self._search(lanes, path, here) if here.slope < 0 else here
        retries = lanes.memory.pop("retries", np.zeros(1))
        if not found.loss < here.loss:
            found = here
            if here.slope < 0 and not path.problem.smooth and retries[0] < MOST_RETRIES:
                lanes.memory["retries"] = retries + 1
                found = here._replace(gradient=_across_kink(lanes, path))
        assert found.gradient is not None
        length = np.array([[found.length]])
        lanes.memory.update(loss=np.array([found.loss]), gradient=found.gradient, length=length)
        return length

    def _search(self, lanes: Lanes, path: Path, here: Probe) -> Probe:
        flat, share = (1e-6, 0.0) if self.exact else (0.9, 1e-4)
        noise = 4 * ROUNDING * abs(here.loss)
        length, low, high = self._first(lanes, path), here, None
        for count in range(MOST_PROBES):
            enough = min(here.loss + share * length * here.slope, low.loss) + noise
            probe = _probe(lanes, path, length, enough)
            if flat * here.slope <= probe.slope <= (-flat * here.slope if self.exact else math.inf):
                return probe
            low, high = (probe, high) if probe.slope < 0 else (low, probe)
            if high is None and length == self.longest:
                break
            if high is not None and (high.length - low.length) * -here.slope <= noise:
                break
            further = min(length * 4.0 ** (1 + count // 8), self.longest)
            length = further if high is None else _between(low, high)
        return high if high and high.gradient is not None and high.loss < low.loss else low

    def _first(self, lanes: Lanes, path: Path) -> float:
        if not self.exact:
            return 1.0
        last = float(lanes.memory["length"][0, 0]) if "length" in lanes.memory else 0.0
        return min(2 * last or float(1 / np.abs(path.direction).max()), self.longest)


def _probe(lanes: Lanes, path: Path, length: float, enough: float) -> Probe:
    """Look at one point. Its slope is worth a gradient only if its loss is low `enough`."""
    point = path.at(length)
    loss = float(path.problem.loss(point)[0])
    # Negated, so that a NaN loss rejects the step.
    if not loss <= enough:
        return Probe(length, loss)
    gradient = path.problem.gradient(point)
    lanes.gradients += 1
    return Probe(length, loss, -float(dot(gradient, path.direction)[0]), gradient)


def _across_kink(lanes: Lanes, path: Path) -> Array:
    """The shortest mix of the gradients on both sides of a kink, which points along it."""
    nudge = 1e-9 * (1 + np.abs(path.x).max()) / np.abs(path.direction).max()
    change = path.problem.gradient(path.at(nudge)) - path.gradient
    lanes.gradients += 1
    share = np.fmin(np.fmax(-dot(path.gradient, change) / dot(change, change), 0.0), 1.0)
    mix: Array = path.gradient + share * change if share[0] else path.gradient
    return mix


def _between(low: Probe, high: Probe) -> float:
    """The lowest point of a parabola through both ends, kept clear of them."""
    width = high.length - low.length
    rise = high.slope - low.slope
    if math.isnan(rise) and width:
        rise = 2 * ((high.loss - low.loss) / width - low.slope)
    share = -low.slope / rise if rise > 0 else 0.1
    return low.length + width * min(max(share, 0.1), 0.9)
