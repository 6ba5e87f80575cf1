"""A Gaussian process of the score over the unit cube, for the few runs that a user can afford.

So few cannot settle its length scales or its noise, so it averages over those that fit.
"""

import math

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

DRAWN, KEPT = 128, 8
"""Kernels that are drawn from the prior, and the likeliest ones that are kept."""
FIRST_LENGTH, LENGTH, LENGTH_SPREAD = 0.35, 0.8, 0.6
"""The usual length scales: the score turns faster along the first axis, the step size."""
NOISE, GUESSED_NOISE = (0.03, 0.5), 0.3
SIGNAL = 1.5
"""The prior variance of the score."""
GLOOM = 0.3
"""Standard deviations by which settings far from all runs are expected to be worse than they."""


class Surface:
    """Fitted to `scores` at `points`. `guessed` marks those that were not run to their end."""

    def __init__(
        self,
        points: Array,
        scores: Array,
        guessed: NDArray[np.bool_],
        ordered: NDArray[np.bool_],
        random: np.random.Generator,
    ) -> None:
        self._points, self._ordered = points, ordered
        usual = [FIRST_LENGTH, *[LENGTH] * (len(ordered) - 1)]
        self._lengths = random.lognormal(np.log(usual), LENGTH_SPREAD, (DRAWN, len(ordered)))
        self._additive = random.uniform(0, 0.9, (DRAWN, 1, 1))
        noise = random.choice(np.geomspace(*NOISE, 8), (DRAWN, 1)) ** 2 + GUESSED_NOISE**2 * guessed
        own = self._kernels(points) + noise[:, :, None] * np.eye(len(points))
        values = _evened(scores) - GLOOM
        inverses = np.linalg.inv(own)
        weights = inverses @ values
        misfit = (weights @ values + np.linalg.slogdet(own)[1]) / 2
        kept = np.argsort(misfit)[:KEPT]
        likelihood = np.exp(misfit.min() - misfit[kept])
        self._shares = likelihood / likelihood.sum()
        self._lengths, self._additive = self._lengths[kept], self._additive[kept]
        self._inverses, self._weights = inverses[kept], weights[kept]

    def mean(self, points: Array) -> Array:
        """The score to expect, less the luck of single runs, in units of its own."""
        return np.asarray(self._shares @ self._beliefs(points)[0])

    def promise(self, points: Array) -> Array:
        """The expected improvement on the best of the runs."""
        means, spreads = self._beliefs(points)
        gain = (self._beliefs(self._points)[0].min(axis=1, keepdims=True) - means) / spreads
        chance = np.vectorize(math.erfc)(-gain / math.sqrt(2)) / 2
        density = np.exp(-(gain**2) / 2) / np.sqrt(2 * np.pi)
        return np.asarray(self._shares @ (spreads * (gain * chance + density)))

    def importances(self, points: Array) -> Array:
        """Each axis's share in how the score varies among `points`: Sobol's total effects."""
        whole, effects = self.mean(points), []
        for axis in range(points.shape[1]):
            moved = points.copy()
            moved[:, axis] = np.roll(points[:, axis], 1)
            effects.append(np.mean((self.mean(moved) - whole) ** 2))
        return np.array(effects) / (sum(effects) or 1.0)

    def _beliefs(self, points: Array) -> tuple[Array, Array]:
        """Means and standard deviations, by kernel and point."""
        across = self._kernels(points)
        explained = np.einsum("kpn,kpn->kp", across @ self._inverses, across)
        means = np.einsum("kpn,kn->kp", across, self._weights)
        return means, np.sqrt(np.maximum(SIGNAL - explained, 1e-12))

    def _kernels(self, points: Array) -> Array:
        """Matérn's 5/2 along each axis: their sum, as settings mostly act alone, and product."""
        total = np.zeros((len(self._lengths), len(points), len(self._points)))
        product = total + 1
        for axis, ordered in enumerate(self._ordered):
            apart = np.abs(points[:, None, axis] - self._points[None, :, axis])
            scaled = np.sqrt(5) * (apart if ordered else apart > 0)
            scaled = scaled / self._lengths[:, axis, None, None]
            along = (1 + scaled + scaled**2 / 3) * np.exp(-scaled)
            total += along / len(self._ordered)
            product *= along
        return SIGNAL * (self._additive * total + (1 - self._additive) * product)


def _evened(scores: Array) -> Array:
    """Scores on a scale where a few very bad ones do not hide the differences among the good."""
    behind = scores - scores.min()
    if not behind.any():
        return np.zeros_like(scores)
    logs = np.log1p(behind / np.median(behind[behind > 0]))
    return np.asarray((logs - logs.mean()) / logs.std())
