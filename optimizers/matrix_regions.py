"""Convex sets of matrices: those whose eigenvalues, or singular values, lie in a set of vectors."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from halfstep.optimizers.arrays import Array
from halfstep.optimizers.lanczos import top_eigenpair
from halfstep.optimizers.regions import L1Ball, Region, Simplex

TOLERANCE = 1e-6
MOST_PRODUCTS = 300


@dataclass(frozen=True)
class MatrixRegion(Region):
    """A set of matrices, each flattened row by row into a lane."""

    shape: tuple[int, ...]

    def project(self, x: Array) -> Array:
        return self._each(self._nearest, x)

    def vertex(self, gradient: Array) -> Array:
        return self._each(self._extreme, gradient)

    @abstractmethod
    def _nearest(self, matrix: Array) -> Array: ...

    @abstractmethod
    def _extreme(self, gradient: Array) -> Array: ...

    def _each(self, function: Callable[[Array], Array], lanes: Array) -> Array:
        # LAPACK raises on a lane that blew up, which must not stop the others.
        results = [
            function(lane.reshape(self.shape)).ravel()
            if np.isfinite(lane @ lane)
            else lane * np.nan
            for lane in lanes
        ]
        return results[0][None] if len(results) == 1 else np.array(results)


@dataclass(frozen=True)
class Semidefinite(MatrixRegion):
    """Symmetric matrices with no negative eigenvalue: the whole cone, or those of one trace."""

    trace: float | None = None

    @property
    def bounded(self) -> bool:
        return self.trace is not None

    def _nearest(self, matrix: Array) -> Array:
        values, vectors = np.linalg.eigh((matrix + matrix.T) / 2)
        if self.trace is not None:
            values = Simplex(self.trace).project(values[None])[0]
        root = vectors[:, values > 0] * np.sqrt(values[values > 0])
        nearest: Array = root @ root.T
        return nearest

    def _extreme(self, gradient: Array) -> Array:
        assert self.trace is not None
        negated = (gradient + gradient.T) / -2
        vector = _top_vector(negated.dot, len(gradient))
        return np.outer(vector * self.trace, vector)


@dataclass(frozen=True)
class NuclearBall(MatrixRegion):
    """Matrices whose singular values sum to at most `radius`."""

    radius: float

    def _nearest(self, matrix: Array) -> Array:
        left, values, right = np.linalg.svd(matrix, full_matrices=False)
        if values.sum() <= self.radius:
            return matrix.copy()
        values = L1Ball(self.radius).project(values[None])[0]
        rank = np.count_nonzero(values)
        nearest: Array = (left[:, :rank] * values[:rank]) @ right[:rank]
        return nearest

    def _extreme(self, gradient: Array) -> Array:
        right = _top_vector(lambda vector: gradient @ vector @ gradient, gradient.shape[1])
        left = gradient @ right
        return np.outer(left * (-self.radius / (np.linalg.norm(left) or 1.0)), right)


def _top_vector(times: Callable[[Array], Array], size: int) -> Array:
    start = np.random.default_rng(0).standard_normal(size)
    return top_eigenpair(times, start, TOLERANCE, MOST_PRODUCTS)[1]
