"""A table of features and targets, held so that products with it are fast."""

from collections.abc import Callable
from itertools import pairwise
from typing import TYPE_CHECKING, Self, TypeAlias

import numpy as np

from halfstep.optimizers.arrays import Array, Indices
from halfstep.optimizers.cores import shared_sum
from halfstep.optimizers.problems.base import Rows
from halfstep.optimizers.problems.blocks import Block, DenseBlock, SparseBlock, ThinBlock

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Features: TypeAlias = "Array | csr_array[np.float64]"

CACHE_CELLS = 80_000
"""The numbers in a dense block: few enough that it is still in the cache for its next product,
and that OpenBLAS takes twelve lanes of it through its kernel for small matrices."""
SMALL_CELLS = 2**14
"""A table this small costs more in calls than in arithmetic."""
SPARSE_BLOCK_CELLS, THIN_CELLS = 2**17, 2**11
DENSE_FROM = 0.15
"""The share of non-zero cells from which dense products are the faster."""
MOST_DENSE_CELLS = 2**25
MOST_COPIED_CELLS = 2**23


class Table:
    """Features and targets. With an `intercept`, the last feature is a column of ones."""

    def __init__(self, features: Features, target: Array, intercept: bool) -> None:
        self.features, self.target, self.intercept = features, target, intercept
        self.rows, self.columns = features.shape
        self.cells = int(features.size)
        """How many numbers the features store."""
        self._blocks: dict[int, list[Block]] = {}

    @classmethod
    def of(cls, features: Features, target: Array, intercept: bool = True) -> Self:
        """Take a user's features, which have no column of ones, in their faster form."""
        rows, columns = features.shape
        if rows * columns <= min(features.size / DENSE_FROM, MOST_DENSE_CELLS):
            features = dense(features)
        if intercept:
            features = _with_ones(features)
        return cls(features, np.asarray(target, dtype=np.float64), intercept)

    def part(self, rows: Indices) -> Self:
        """A table of some of the rows."""
        return type(self)(self.features[rows], self.target[rows], self.intercept)

    def total(
        self, term: Callable[[Array, Block], Array], x: Array, rows: Rows, units: int = 1
    ) -> Array:
        """Sum `term(x, block)` over the rows, for a model with `units` in its widest layer."""
        size = self._block_rows(units)
        if rows is not None and len(rows) <= size:
            return term(x, self._gather(rows))
        work = max(len(x), 4) * units * self.cells
        if rows is not None:
            parts = [rows[cut] for cut in cuts(len(rows), size)]
            work = work * len(rows) // self.rows
            return shared_sum(lambda part: term(x, self._gather(part)), parts, work)
        lanes = len(x)
        if not isinstance(self.features, np.ndarray):
            x, work = np.asfortranarray(x), 4 * work  # As SciPy wants it, once for all blocks.
        elif units == 1 and lanes > 4 and lanes % 4 > 1 and self.cells > SMALL_CELLS:
            # BLAS works on four vectors at a time, and takes longer over seven than over eight.
            x = np.concatenate([x, x[: -lanes % 4]])
        return shared_sum(lambda block: term(x, block), self.blocks(units), work)[:lanes]

    def blocks(self, units: int) -> list[Block]:
        """All the rows in order, cut to suit a model with `units` in its widest layer."""
        size = self._block_rows(units)
        if size not in self._blocks:
            self._blocks[size] = [self._block(cut) for cut in cuts(self.rows, size)]
        return self._blocks[size]

    def thin_block(self, rows: Indices) -> ThinBlock | None:
        """These rows, if they are sparse and have few entries among them."""
        features, entries = self.features, len(rows) * self.cells / self.rows
        if isinstance(features, np.ndarray) or entries > max(self.columns, THIN_CELLS):
            return None
        return ThinBlock(features, rows, self.target.take(rows))

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_blocks": {}}

    def _block_rows(self, units: int) -> int:
        if isinstance(self.features, np.ndarray):
            return max(CACHE_CELLS // max(self.columns, 16 * units), 64)
        # Each block yields a whole gradient, so it must have many more cells than columns.
        cells = max(SPARSE_BLOCK_CELLS, 16 * self.columns)
        return max(min(cells * self.rows // (self.cells + 1), 2**18 // units), 64)

    def _block(self, cut: slice) -> Block:
        features, target = self.features[cut], self.target[cut]
        if not isinstance(features, np.ndarray):
            return SparseBlock(features, target)
        # Stored by columns, a block needs no repacking in BLAS's kernels for small matrices.
        copied = self.cells <= MOST_COPIED_CELLS
        return DenseBlock(np.asfortranarray(features) if copied else features, target)

    def _gather(self, rows: Indices) -> Block:
        features = self.features
        if isinstance(features, np.ndarray):
            return DenseBlock(features.take(rows, axis=0), self.target.take(rows))
        return self.thin_block(rows) or SparseBlock(features[rows], self.target.take(rows))


def dense(features: Features) -> Array:
    """The features as an ordinary array."""
    return features if isinstance(features, np.ndarray) else features.toarray()


def cuts(rows: int, most: int) -> list[slice]:
    """Equal runs of at most `most` rows: one, or an even number, so that two cores end together."""
    count = 1 if rows <= most else 2 * -(-rows // (2 * most))
    return [slice(*ends) for ends in pairwise(rows * k // count for k in range(count + 1))]


def _with_ones(features: Features) -> Features:
    ones = np.ones((features.shape[0], 1))
    if isinstance(features, np.ndarray):
        return np.hstack([features, ones])
    from scipy import sparse

    return sparse.hstack([sparse.csr_array(features), sparse.csr_array(ones)], format="csr")
