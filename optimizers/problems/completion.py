"""Matrix completion: fit the entries that are known."""

import numpy as np

from halfstep.optimizers.problems.base import Array, Indices, Problem, Rows, dot


class Completion(Problem):
    """Half the mean squared error over the known entries, each of which is one row of data."""

    sharp = quadratic = True

    def __init__(self, shape: tuple[int, int], cells: Indices, values: Array) -> None:
        """`cells` are positions in the flattened matrix, and may repeat."""
        super().__init__(np.zeros(shape), cost=shape[0] * shape[1] + values.size)
        self._cells, self._values, self.rows = cells, values, values.size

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
