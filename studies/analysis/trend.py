"""How a place, such as the best step size, moves with the size. Both are in octaves.

It is a Bayesian fit of a line that may bend, in which no change at all is the likeliest slope.
"""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from halfstep.studies.analysis.bottoms import Estimate, Values

SLOPES = ((0.05, 0.25), (1.0, 0.75))
"""The spread and the prior chance of the slope: of next to no change, and of a trend."""
NOISES = ((0.3, 0.3), (1.0, 0.5), (2.5, 0.2))
"""A factor on the errors, and its prior chance. Sizes on one line show that it is small."""
SCATTER = 0.15
"""How far a size's true place lies off the trend."""
BEND = 0.15
"""How far the slope drifts over one octave of size."""
LEAN = 0.3
"""Standard errors by which a cautious place lies below the fit."""
LEVELS_OFF = 0.4
"""The share of a further rise that it leaves out."""


class Trend:
    """The fit to an estimate at each of these ascending sizes."""

    def __init__(self, sizes: Sequence[float], estimates: Sequence[Estimate]) -> None:
        self._smallest, self._largest = sizes[0], sizes[-1]
        self._at = np.log2(np.divide(sizes, self._largest))
        places, errors = np.array(estimates).T
        self._level, self._places = places[-1], places - places[-1]
        self._models, odds = [], []
        for (spread, chance), (factor, share) in product(SLOPES, NOISES):
            noise = np.diag((errors**2 + SCATTER**2) * factor**2)
            covariance = _kernel(self._at[:, None], self._at, spread) + noise
            inverse = np.linalg.inv(covariance)
            misfit = self._places @ inverse @ self._places + np.linalg.slogdet(covariance)[1]
            self._models.append((spread, inverse))
            odds.append(math.log(chance * share) - misfit / 2)
        self._weights = np.exp(np.subtract(odds, max(odds)))
        self._weights /= self._weights.sum()

    @property
    def slope(self) -> float:
        """The mean slope across the sizes."""
        return (self.at(self._largest).place - self.at(self._smallest).place) / -float(self._at[0])

    def at(self, size: float) -> Estimate:
        """The place at any size."""
        octaves = math.log2(size / self._largest)
        means, variances = [], []
        for spread, inverse in self._models:
            across = _kernel(octaves, self._at, spread)
            means.append(across @ inverse @ self._places)
            variances.append(_kernel(octaves, octaves, spread) - across @ inverse @ across)
        mean = self._weights @ means
        variance = self._weights @ (np.maximum(variances, 0) + (np.array(means) - mean) ** 2)
        return Estimate(float(self._level + mean), math.sqrt(variance))

    def cautious(self, size: float) -> float:
        """A place that leans low past the largest size, since too high costs more than too low."""
        (place, error), beyond = self.at(size), math.log2(size / self._largest)
        if beyond <= 0:
            return place
        rise = place - self.at(self._largest).place
        return place - max(LEAN * error * min(beyond, 1), LEVELS_OFF * rise)


def _kernel(one: Values | float, other: Values | float, spread: float) -> Values:
    """The prior covariance of two sizes: any level, a slope, and a slope that walks at random."""
    near, far = np.minimum(np.abs(one), np.abs(other)), np.maximum(np.abs(one), np.abs(other))
    bend = BEND**2 * near**2 * (3 * far - near) / 6 * (one * other > 0)
    covariance: Values = 100.0 + spread**2 * one * other + bend
    return covariance
