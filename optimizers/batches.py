"""Which rows each step trains on."""

from functools import lru_cache

import numpy as np

from halfstep.optimizers.arrays import Indices
from halfstep.optimizers.problems.base import Rows


class Batches:
    """Mini-batches that depend on the seed and the step alone, so a run can go on from any step.

    Each epoch shuffles the rows anew and leaves out those that do not fill a last batch.
    """

    def __init__(self, rows: int = 0, size: int | None = None, seed: int = 0) -> None:
        self.size = size if size and size < rows else 0
        """The rows in a batch, or 0 if every step takes them all."""
        self._rows, self._seed = rows, seed

    def at(self, step: int) -> Rows:
        """The rows of a step, counted from 0."""
        if not self.size:
            return None
        epoch, batch = divmod(step, self._rows // self.size)
        return _order(self._rows, self._seed, epoch)[batch * self.size : (batch + 1) * self.size]


@lru_cache(maxsize=2)
def _order(rows: int, seed: int, epoch: int) -> Indices:
    return np.random.default_rng([seed, epoch]).permutation(rows)
