"""Least squares, whose rows can be boiled down to one small triangle."""

from functools import cached_property

import numpy as np

from halfstep.optimizers.problems.base import Array, Rows, dot
from halfstep.optimizers.problems.models import Linear
from halfstep.optimizers.problems.row_losses import Squared
from halfstep.optimizers.problems.table import Table, dense

MOST_GRAM_COLUMNS = 2048
LEAST_PIVOT = 1e-3
"""Below this share of a column's length, a Cholesky factor keeps under ten digits of the loss."""
QR_BLOCK_ROWS = 2048


class LeastSquares(Linear):
    """(1/2n)‖Ax − y‖².

    With R the triangle of [A y]/√n = QR, the loss on all rows is ½‖R[x; −1]‖². That costs nothing
    a row and, being a sum of squares, keeps its digits near the minimum, where the Gram matrix's
    ½xᵀGx − cᵀx + const cancels them.
    """

    sharp = quadratic = True

    def __init__(self, table: Table) -> None:
        super().__init__(table, Squared())
        self._boiled = table.columns <= MOST_GRAM_COLUMNS and table.columns**2 <= table.cells
        if self._boiled:
            self.cost = table.columns**2

    def loss(self, x: Array, rows: Rows = None) -> Array:
        if rows is not None or not self._boiled:
            return super().loss(x, rows)
        error = x @ self._triangle[:, :-1].T - self._triangle[:, -1]
        return dot(error, error) / 2

    def gradient(self, x: Array, rows: Rows = None) -> Array:
        if rows is not None or not self._boiled:
            return super().gradient(x, rows)
        gram, pull = self._normal_equations
        gradient: Array = x.dot(gram)
        gradient -= pull
        return gradient

    def curvature(self, x: Array, vectors: Array, rows: Rows = None) -> Array:
        if rows is not None or not self._boiled:
            return super().curvature(x, vectors, rows)
        return vectors @ self._normal_equations[0]

    @cached_property
    def _normal_equations(self) -> tuple[Array, Array]:
        features, target = self.table.features, self.table.target
        gram = dense(features.T @ features)  # type: ignore[arg-type]
        return gram / self.rows, (features.T @ target)[None] / self.rows

    @cached_property
    def _triangle(self) -> Array:
        gram, pull = self._normal_equations
        square = np.mean(self.table.target**2, keepdims=True)[None]
        whole = np.block([[gram, pull.T], [pull, square]])
        try:
            triangle: Array = np.linalg.cholesky(whole, upper=True).astype(np.float64)
        except np.linalg.LinAlgError:
            return self._reflected()
        accurate = np.diag(triangle) > LEAST_PIVOT * np.sqrt(np.diag(whole))
        return triangle if accurate.all() else self._reflected()

    def _reflected(self) -> Array:
        """The triangle by Householder reflections: slower, and right however the columns depend."""
        table = self.table
        size = max(QR_BLOCK_ROWS, 4 * table.columns)
        triangle = np.empty((0, table.columns + 1))
        for cut in (slice(at, at + size) for at in range(0, self.rows, size)):
            block = np.column_stack([dense(table.features[cut]), table.target[cut]])
            triangle = np.asarray(np.linalg.qr(np.vstack([triangle, block]), mode="r"))
        scaled: Array = triangle / np.sqrt(self.rows)
        return scaled
