"""Some rows of a table, and the two products that a model takes with them."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from halfstep.optimizers.arrays import Array, Indices

if TYPE_CHECKING:
    from scipy.sparse import csr_array

FEW = 4
"""With fewer vectors than this, BLAS's repacking of a block costs more than it saves."""
WIDE = 256


class Block(ABC):
    target: Array

    @abstractmethod
    def forward(self, weights: Array) -> Array:
        """(vectors, columns) to (vectors, rows): each vector against each row."""

    @abstractmethod
    def backward(self, slopes: Array) -> Array:
        """(vectors, rows) to (vectors, columns): the rows, weighted by each vector and summed."""


class DenseBlock(Block):
    def __init__(self, features: Array, target: Array) -> None:
        self._features, self.target = features, target

    def forward(self, weights: Array) -> Array:
        features = self._features
        outputs: Array = (
            np.matvec(features, weights) if len(weights) < FEW else weights @ features.T
        )
        return outputs

    def backward(self, slopes: Array) -> Array:
        features = self._features
        if len(slopes) < FEW:
            sums: Array = np.vecmat(slopes, features)
            return sums
        return slopes @ features if features.shape[1] < WIDE else (features.T @ slopes.T).T


class SparseBlock(Block):
    def __init__(self, features: "csr_array[np.float64]", target: Array) -> None:
        self._features, self._transpose, self.target = features, features.T, target

    def forward(self, weights: Array) -> Array:
        return np.ascontiguousarray((self._features @ weights.T).T)

    def backward(self, slopes: Array) -> Array:
        return np.asarray(self._transpose @ slopes.T).T


class ThinBlock(Block):
    """A sparse mini-batch with so few entries that SciPy's set-up would be most of the time."""

    def __init__(self, features: "csr_array[np.float64]", rows: Indices, target: Array) -> None:
        begins = features.indptr.take(rows)
        counts = features.indptr.take(rows + 1) - begins
        self._rows = np.arange(len(rows)).repeat(counts)
        entries = np.arange(len(self._rows)) + (begins + counts - counts.cumsum()).repeat(counts)
        self._columns = features.indices.take(entries).astype(np.intp)
        self._values, self._width = features.data.take(entries), features.shape[1]
        self.target = target

    def forward(self, weights: Array) -> Array:
        return self._carry(weights, self._columns, self._rows, len(self.target))

    def backward(self, slopes: Array) -> Array:
        return self._carry(slopes, self._rows, self._columns, self._width)

    def _carry(self, vectors: Array, source: Indices, goal: Indices, size: int) -> Array:
        terms = vectors.take(source, axis=1)
        terms *= self._values
        places = goal + size * np.arange(len(vectors))[:, None]
        sums = np.bincount(places.ravel(), terms.ravel(), size * len(vectors))
        return sums.astype(np.float64, copy=False).reshape(-1, size)
