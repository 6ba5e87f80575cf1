"""Where the valley of score against log step size has its bottom, at each of several sizes.

One shape is fitted to all sizes, each with its own place, depth and floor. So the flanks place a
valley, where its best run alone would be noise. Places are in octaves: log2 of the step size.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

SHAPES = np.array(list(product((0.05, 0.3, 0.7), (0.05, 0.3, 0.7, 1.2, 2.0))))
"""How fast the lower and the upper flank steepen, per octave. Near 0, both make a parabola."""
WINDOW = 3.3
"""Octaves from the best run past which scores level off, and tell nothing of the bottom."""
OFFSETS = np.linspace(-3, 3, 121)
MISFIT, ROUGHNESS = 0.2, 0.12
"""A score's error: these shares of its own height above the best, and of the valley's height."""


class Estimate(NamedTuple):
    """A place in octaves, and its standard error."""

    place: float
    error: float


@dataclass(frozen=True)
class Valley:
    """The runs at one size that were stable to their end."""

    places: Sequence[float]
    scores: Sequence[float]
    """Lower is better."""
    noise: float = 0.0
    """How far a score may be off by chance."""
    ceiling: float = math.inf
    """The highest place that may be the bottom, as above it training diverged."""
    floor: float = -math.inf
    """The lowest, as below it runs fell behind."""


def bottoms(valleys: Sequence[Valley]) -> list[Estimate]:
    """The bottom of each valley. Neither a constant added to scores nor their unit moves one."""
    fits = [_likelihood(valley) for valley in valleys]
    evidence = sum(np.log(likelihood.sum(axis=1)) for _, likelihood in fits)
    weights = np.exp(evidence - np.max(evidence))
    weights /= weights.sum()
    estimates = []
    for places, likelihood in fits:
        chances = likelihood / likelihood.sum(axis=1, keepdims=True)
        means = chances @ places
        # Doubt about the shape moves all bottoms alike, so it is no error in their differences.
        variances = (chances * (places - means[:, None]) ** 2).sum(axis=1)
        estimates.append(Estimate(float(weights @ means), math.sqrt(weights @ variances)))
    return estimates


def _likelihood(valley: Valley) -> tuple[Values, Values]:
    """Places for the bottom, and how well each explains the scores, by shape and place."""
    at, scores = np.array(valley.places), np.array(valley.scores)
    best = at[scores.argmin()]
    near = np.abs(at - best) <= WINDOW
    at, heights = at[near], scores[near] / 2 - scores.min() / 2
    places = best + OFFSETS
    misfit = np.zeros((len(SHAPES), len(places)))
    if len(at) > 1 and (unit := heights.max()) > 0:
        heights, noise = heights / unit, min(valley.noise / 2 / unit, 1e3)
        typical = np.median(heights[heights > 0])
        weights = 1 / (noise**2 + (ROUGHNESS * typical) ** 2 + (MISFIT * heights) ** 2 + 1e-12)
        misfit = _misfit(_shapes(at - places[:, None]), heights, weights)
    outside = np.maximum(places - valley.ceiling, 0) + np.maximum(valley.floor - places, 0)
    # Student's tails, since a single run can be far off.
    likelihood = (1 + misfit / 8) ** -4.5
    return places, likelihood * np.exp(-((outside / 0.2) ** 2 + (OFFSETS / 1.5) ** 2) / 2)


def _shapes(offsets: Values) -> Values:
    """Each shape's height at these offsets from its bottom."""
    lower, upper = SHAPES.T[:, :, None, None]
    heights: Values = np.expm1(-lower * offsets) / lower + np.expm1(upper * offsets) / upper
    return heights


def _misfit(shapes: Values, heights: Values, weights: Values) -> Values:
    """The weighted squares that are left by the best floor and depth."""
    shares = weights / weights.sum()
    shapes, heights = shapes - (shapes @ shares)[..., None], heights - heights @ shares
    along = np.maximum(shapes @ (weights * heights), 0)
    left: Values = weights @ heights**2 - along**2 / (shapes**2 @ weights + 1e-300)
    return np.maximum(left, 0)
