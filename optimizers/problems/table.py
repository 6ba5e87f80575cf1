"""A table of features and targets, held so that products with it are fast."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Self, TypeAlias

import numpy as np

from halfstep.optimizers.problems.base import Array, Indices, Rows

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Features: TypeAlias = "Array | csr_array[np.float64]"
Block: TypeAlias = "tuple[Features, Array]"

CACHE_CELLS = 2**16
"""The numbers in a block: few enough that it is still in the cache for its second product."""
SPARSE_BLOCK_ROWS = 2**15
DENSE_FROM = 0.08
"""The share of non-zero cells from which dense products are the faster."""
MOST_DENSE_CELLS = 2**25


class Table:
    """Features and targets. With an `intercept`, the last feature is a column of ones."""

    def __init__(self, features: Features, target: Array, intercept: bool) -> None:
        self.features, self.target, self.intercept = features, target, intercept
        self.rows, self.columns = features.shape
        self.sparse = not isinstance(features, np.ndarray)
        self.cells = int(features.size)
        """How many numbers the features store."""

    @classmethod
    def of(cls, features: Features, target: Array, intercept: bool = True) -> Self:
        """Take a user's features, which have no column of ones, in their faster form."""
        rows, columns = features.shape
        if rows * columns <= min(features.size / DENSE_FROM, MOST_DENSE_CELLS):
            features = dense(features)
        if intercept:
            features = _with_ones(features)
        return cls(features, np.asarray(target, dtype=np.float64), intercept)

    def part(self, rows: Rows) -> Self:
        """A table of some of the rows."""
        return self if rows is None else type(self)(*self._gather(rows), self.intercept)

    def blocks(self, rows: Rows, units: int = 1) -> Iterable[Block]:
        """The rows, in blocks that suit a model with so many `units` in its widest layer."""
        if self.sparse:
            size = max(SPARSE_BLOCK_ROWS // units, 1024)
        else:
            size = max(CACHE_CELLS // max(self.columns, 8 * units), 128)
        if rows is not None:
            return (self._gather(rows[at : at + size]) for at in range(0, len(rows), size))
        if size not in self._blocks:
            cuts = [slice(at, at + size) for at in range(0, self.rows, size)]
            self._blocks[size] = [(self.features[cut], self.target[cut]) for cut in cuts]
        return self._blocks[size]

    @cached_property
    def _blocks(self) -> dict[int, list[Block]]:
        return {}

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_blocks"}

    def _gather(self, rows: Indices) -> Block:
        if isinstance(self.features, np.ndarray):
            return self.features.take(rows, axis=0), self.target.take(rows)
        return self.features[rows], self.target.take(rows)


def dense(features: Features) -> Array:
    """The features as an ordinary array."""
    return features if isinstance(features, np.ndarray) else features.toarray()


def forward(weights: Array, features: Features) -> Array:
    """Each row of `weights` against each row of `features`."""
    if isinstance(features, np.ndarray):
        return weights.dot(features.T)  # type: ignore[no-any-return]
    return np.ascontiguousarray((features @ weights.T).T)


def backward(slopes: Array, features: Features) -> Array:
    """The rows of `features`, weighted by each row of `slopes` and summed."""
    if isinstance(features, np.ndarray):
        return slopes.dot(features)  # type: ignore[no-any-return]
    return np.ascontiguousarray((features.T @ slopes.T).T)


def _with_ones(features: Features) -> Features:
    ones = np.ones((features.shape[0], 1))
    if isinstance(features, np.ndarray):
        return np.hstack([features, ones])
    from scipy import sparse

    return sparse.hstack([sparse.csr_array(features), sparse.csr_array(ones)], format="csr")
