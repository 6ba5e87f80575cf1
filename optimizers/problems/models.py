"""Models of a table: linear ones, and networks that put more layers on top of one."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Literal

import numpy as np

from halfstep.optimizers.arrays import Array
from halfstep.optimizers.problems.base import Problem, Rows
from halfstep.optimizers.problems.blocks import Block
from halfstep.optimizers.problems.metrics import Metric, Standardised
from halfstep.optimizers.problems.row_losses import RowLoss
from halfstep.optimizers.problems.table import Table

Activation = Literal["relu", "tanh"]


class Linear(Problem):
    """The mean loss of `outputs` linear functions of each row. `x` has a row for each."""

    convex = True

    def __init__(self, table: Table, row_loss: RowLoss, outputs: int = 1) -> None:
        shape = (table.columns,) if outputs == 1 else (outputs, table.columns)
        super().__init__(np.zeros(shape), cost=table.cells * outputs)
        self.table, self.rows, self.smooth = table, table.rows, row_loss.smooth
        self.row_cost = self.cost // table.rows + 1
        self._row_loss, self._widest = row_loss, outputs
        self.weights.reshape(shape)[..., -1] = not table.intercept
        self.weights_shape = (*shape[:-1], table.columns - table.intercept)

    def layers(self, x: Array) -> list[Array]:
        """The one point `x` as a matrix for each layer, with a row for each of its units."""
        return [x.reshape(-1, self.table.columns)]

    def predict(self, x: Array) -> Array:
        """The outputs of the one point `x`, as (outputs, rows)."""
        blocks = self.table.blocks(self._widest)
        return np.hstack([self._predict(x[None], block)[0] for block in blocks])

    def loss(self, x: Array, rows: Rows = None) -> Array:
        return self._mean(self._block_loss, x, rows)

    def gradient(self, x: Array, rows: Rows = None) -> Array:
        return self._mean(self._block_gradient, x, rows)

    def descend(self, x: Array, length: Array, rows: Rows = None) -> None:
        if rows is None or not (block := self.table.thin_block(rows)):
            return super().descend(x, length, rows)
        # A whole gradient would be nearly all zeros.
        slopes = self._row_loss.slope(self._outputs(x, block), block.target)
        slopes *= length[:, None] / -len(rows)
        return block.add_backward(slopes.reshape(-1, len(rows)), x)

    def metric(self, l2: float = 0.0) -> Metric:
        return Standardised(self.table.features, self.table.intercept, self._widest, l2)

    def curvature(self, x: Array, vectors: Array, rows: Rows = None) -> Array:
        def product(vectors: Array, block: Block) -> Array:
            outputs, change = self._outputs(x[None], block), self._outputs(vectors, block)
            return self._pull_back(self._row_loss.bend(outputs, change), block)

        return self._mean(product, vectors, rows)

    def _mean(self, term: Callable[[Array, Block], Array], x: Array, rows: Rows) -> Array:
        mean = np.ascontiguousarray(self.table.total(term, x, rows, self._widest))
        mean *= 1.0 / (self.rows if rows is None else len(rows))
        return mean

    def _block_loss(self, x: Array, block: Block) -> Array:
        return self._row_loss.total(self._predict(x, block), block.target)

    def _predict(self, x: Array, block: Block) -> Array:
        return self._outputs(x, block)

    def _block_gradient(self, x: Array, block: Block) -> Array:
        return self._pull_back(self._row_loss.slope(self._outputs(x, block), block.target), block)

    def _outputs(self, x: Array, block: Block) -> Array:
        outputs = block.forward(x.reshape(-1, self.table.columns))
        return outputs.reshape(len(x), -1, len(block.target))

    def _pull_back(self, slopes: Array, block: Block) -> Array:
        return block.backward(slopes.reshape(-1, len(block.target))).reshape(len(slopes), -1)


class Network(Linear):
    """A multilayer perceptron. `x` holds layer after layer: a unit's weights, then its bias."""

    convex = False

    def __init__(
        self,
        table: Table,
        row_loss: RowLoss,
        units: Sequence[int],
        activation: Activation,
        seed: int,
    ) -> None:
        super().__init__(table, row_loss, units[0])
        self._shapes = [self.shape if units[0] > 1 else (1, table.columns)]
        self._shapes += [(after, before + 1) for before, after in pairwise(units)]
        self._ends = np.cumsum([rows * columns for rows, columns in self._shapes]).tolist()
        self._relu, self._widest = activation == "relu", max(units)
        self.smooth = not self._relu
        self.row_cost += self._ends[-1] - self._ends[0]
        self.cost = table.rows * self.row_cost
        self.start = self._random_start(np.random.default_rng(seed))
        self.shape = self.start.shape
        masks = [np.ones(shape, dtype=np.bool_) for shape in self._shapes]
        for mask in masks[not table.intercept :]:
            mask[:, -1] = False
        self.weights = np.concatenate(masks, axis=None)
        self.weights_shape = (int(self.weights.sum()),)

    def layers(self, x: Array) -> list[Array]:
        parts = np.split(x, self._ends[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, self._shapes, strict=True)]

    def descend(self, x: Array, length: Array, rows: Rows = None) -> None:
        Problem.descend(self, x, length, rows)

    def metric(self, l2: float = 0.0) -> Metric:
        return Metric()

    def curvature(self, x: Array, vectors: Array, rows: Rows = None) -> Array:
        return Problem.curvature(self, x, vectors, rows)

    def _random_start(self, random: np.random.Generator) -> Array:
        """Uniform within 1/√inputs, as `torch.nn.Linear` starts."""
        layers = [random.uniform(-1, 1, (n, m)) / max(m - 1, 1) ** 0.5 for n, m in self._shapes]
        return np.concatenate(layers, axis=None)

    def _predict(self, x: Array, block: Block) -> Array:
        return self._forward(x, block)[0]

    def _block_gradient(self, x: Array, block: Block) -> Array:
        outputs, passed = self._forward(x, block)
        slopes = self._row_loss.slope(outputs, block.target)
        parts = []
        for hidden, layer in reversed(passed):
            part = np.concatenate([slopes @ hidden.mT, slopes.sum(axis=2, keepdims=True)], axis=2)
            parts.append(part.reshape(len(x), -1))
            slopes = _spread(layer[:, :, :-1].mT, slopes)
            slopes *= hidden > 0.0 if self._relu else 1.0 - hidden * hidden
        return np.concatenate([self._pull_back(slopes, block), *reversed(parts)], axis=1)

    def _forward(self, x: Array, block: Block) -> tuple[Array, list[tuple[Array, Array]]]:
        """The outputs, and each later layer's inputs and weights."""
        values = self._outputs(x[:, : self._ends[0]], block)
        passed = []
        for shape, (begin, end) in zip(self._shapes[1:], pairwise(self._ends), strict=True):
            hidden = np.maximum(values, 0.0, out=values) if self._relu else np.tanh(values, values)
            layer = x[:, begin:end].reshape(len(x), *shape)
            passed.append((hidden, layer))
            values = layer[:, :, :-1] @ hidden
            values += layer[:, :, -1:]
        return values, passed


def _spread(weights: Array, slopes: Array) -> Array:
    # NumPy's matrix product is slow for an outer product, which a single output makes it.
    return weights * slopes if slopes.shape[1] == 1 else weights @ slopes
