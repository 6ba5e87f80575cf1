"""Least squares, whose rows can be boiled down to one small matrix."""

import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np

from halfstep.optimizers.arrays import Array, dot
from halfstep.optimizers.cores import shared_sum
from halfstep.optimizers.problems.base import Problem, Rows
from halfstep.optimizers.problems.models import Linear
from halfstep.optimizers.problems.row_losses import Squared
from halfstep.optimizers.problems.table import SMALL_CELLS, Table, cuts, dense

MOST_COLUMNS = 2048
MOST_COLUMNS_FOR_LOSSES = 256
"""With mini-batches the Gram matrix serves only a few losses, so it must cost less."""
CANCELLED = 1e-4
"""A loss under this share of the terms that sum to it has fewer than twelve digits left."""


class Moments(NamedTuple):
    """The means over the rows of aaᵀ, ya and y²."""

    gram: Array
    pull: Array
    square: float


class LeastSquares(Linear):
    """(1/2n)‖Ax − y‖². On all the rows that is ½xᵀGx − cᵀx + const, which costs nothing a row."""

    sharp = quadratic = True

    def __init__(self, table: Table) -> None:
        super().__init__(table, Squared())
        self._choose(MOST_COLUMNS)

    def in_batches(self) -> Problem:
        if not self._boiled or self.table.columns <= MOST_COLUMNS_FOR_LOSSES:
            return self
        plain = copy.copy(self)
        plain._choose(MOST_COLUMNS_FOR_LOSSES)
        return plain

    def loss(self, x: Array, rows: Rows = None) -> Array:
        if rows is not None or not self._boiled or self.table.cells <= SMALL_CELLS:
            return super().loss(x, rows)
        gram, pull, square = self._moments
        loss = (dot(x @ gram - 2 * pull, x) + square) / 2
        # Near a close fit the terms cancel, and only the rows themselves give the loss.
        terms = (np.abs(x) @ np.sqrt(gram.diagonal()) + square**0.5) ** 2
        if (doubtful := loss < CANCELLED * terms).any():
            loss[doubtful] = super().loss(x[doubtful])
        return loss

    def gradient(self, x: Array, rows: Rows = None) -> Array:
        if rows is not None or not self._boiled:
            return super().gradient(x, rows)
        gram, pull, _ = self._moments
        gradient: Array = x.dot(gram)
        gradient -= pull
        return gradient

    def curvature(self, x: Array, vectors: Array, rows: Rows = None) -> Array:
        if rows is not None or not self._boiled:
            return super().curvature(x, vectors, rows)
        return vectors @ self._moments.gram

    def _choose(self, most_columns: int) -> None:
        columns, cells = self.table.columns, self.table.cells
        self._boiled = columns <= most_columns and columns**2 <= cells
        self.cost = columns**2 if self._boiled else cells

    @cached_property
    def _moments(self) -> Moments:
        features, target = self.table.features, self.table.target

        def gram_of(cut: slice) -> Array:
            part = features[cut]
            return dense(part.T @ part)  # type: ignore[arg-type]

        quarters = cuts(self.rows, -(-self.rows // 4))
        gram = shared_sum(gram_of, quarters, self.table.cells * self.table.columns // 4)
        pull = np.asarray(features.T @ target)
        return Moments(gram / self.rows, pull / self.rows, float(np.mean(target**2)))
