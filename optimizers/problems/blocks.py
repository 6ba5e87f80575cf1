"""Some rows of a table, and the two products that a model takes with them."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from halfstep.optimizers.arrays import Array, Indices

if TYPE_CHECKING:
    from scipy.sparse import csr_array

FEW = 4
"""With fewer vectors than this, a product with all of them is slower than one with each."""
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
        if len(weights) < FEW:
            return np.array([self._features @ vector for vector in weights])
        return np.ascontiguousarray((self._features @ weights.T).T)

    def backward(self, slopes: Array) -> Array:
        return np.asarray(self._transpose @ slopes.T).T


class ThinBlock(Block):
    """A sparse mini-batch with so few entries that SciPy's set-up would be most of the time."""

    def __init__(self, features: "csr_array[np.float64]", rows: Indices, target: Array) -> None:
        begins = features.indptr.take(rows).astype(np.intp)
        self._counts = counts = features.indptr.take(rows + 1) - begins
        self._firsts = counts.cumsum() - counts
        entries = (begins - self._firsts).repeat(counts)
        entries += np.arange(len(entries))
        self._columns = features.indices.take(entries).astype(np.intp)
        self._values, self._width = features.data.take(entries), features.shape[1]
        self.target = target

    def forward(self, weights: Array) -> Array:
        terms = weights.take(self._columns, axis=1)
        terms *= self._values
        outputs, filled = np.zeros((len(weights), len(self.target))), self._counts.nonzero()[0]
        outputs[:, filled] = np.add.reduceat(terms, self._firsts[filled], axis=1)
        return outputs

    def backward(self, slopes: Array) -> Array:
        sums = np.zeros((len(slopes), self._width))
        self.add_backward(slopes, sums)
        return sums

    def add_backward(self, slopes: Array, sums: Array) -> None:
        """Add what `backward` gives to `sums`, touching only the columns that these rows have."""
        terms = slopes.repeat(self._counts, axis=1)
        terms *= self._values
        places = self._columns + np.arange(0, sums.size, self._width)[:, None]
        np.add.at(sums.reshape(-1, copy=False), places.ravel(), terms.ravel())
