"""Which rows each step trains on."""

import numpy as np

from halfstep.optimizers.problems.base import Rows


class Batches:
    """Mini-batches that depend on the seed and the step alone, so a run can go on from any step.

    Each epoch shuffles the rows anew and leaves out those that do not fill a last batch.
    """

    def __init__(self, rows: int = 0, size: int | None = None, seed: int = 0) -> None:
        self.size = size if size and size < rows else 0
        """The rows in a batch, or 0 if every step takes them all."""
        self._rows, self._seed = rows, seed
        self._epoch, self._order = -1, np.arange(0)

    def at(self, step: int) -> Rows:
        """The rows of a step, counted from 0."""
        if not self.size:
            return None
        epoch, batch = divmod(step, self._rows // self.size)
        if epoch != self._epoch:
            self._order = np.random.default_rng([self._seed, epoch]).permutation(self._rows)
            self._epoch = epoch
        return self._order[batch * self.size : (batch + 1) * self.size]
