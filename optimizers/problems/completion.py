"""Matrix completion: fit the entries that are known."""

import numpy as np

from halfstep.optimizers.arrays import Array, Indices, dot
from halfstep.optimizers.problems.base import Problem, Rows
from halfstep.optimizers.problems.table import Table, dense


class Completion(Problem):
    """Half the mean squared error over the known entries, each of which is one row of data."""

    sharp = quadratic = True

    def __init__(self, table: Table, shape: tuple[int, ...]) -> None:
        """The table's two features are each entry's row and column. An entry may repeat."""
        super().__init__(np.zeros(shape), cost=shape[0] * shape[1] + table.rows)
        self._cells = (dense(table.features) @ [shape[1], 1]).astype(np.intp)
        self._values, self.rows = table.target, table.rows

    def loss(self, x: Array, rows: Rows = None) -> Array:
        cells, values = self._entries(rows)
        error = x.take(cells, axis=1) - values
        return dot(error, error) / (2 * cells.size)

    def gradient(self, x: Array, rows: Rows = None) -> Array:
        cells, values = self._entries(rows)
        return self._scatter(x.take(cells, axis=1) - values, cells)

    def curvature(self, x: Array, vectors: Array, rows: Rows = None) -> Array:
        cells, _ = self._entries(rows)
        return self._scatter(vectors.take(cells, axis=1), cells)

    def _entries(self, rows: Rows) -> tuple[Indices, Array]:
        chosen = slice(None) if rows is None else rows
        return self._cells[chosen], self._values[chosen]

    def _scatter(self, errors: Array, cells: Indices) -> Array:
        matrices = np.zeros((len(errors), self.start.size))
        for matrix, error in zip(matrices, errors, strict=True):
            np.add.at(matrix, cells, error / cells.size)
        return matrices
