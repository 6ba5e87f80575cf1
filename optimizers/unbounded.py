"""Whether a loss has no minimum."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from halfstep.optimizers.arrays import Array
from halfstep.optimizers.training import Training

STRIDES = 2.0 ** np.arange(-10, 200)
FEW_VARIABLES = 4


def falls_without_end(training: Training, x: Array) -> bool:
    """Whether the loss goes down for ever along some ray from `x`. False proves nothing.

    A ray that rises first leads out of a local minimum, which is an answer, and does not count.
    """
    region = training.method.region
    # A loss over rows of data is never negative.
    if training.problem.rows or (region is not None and region.bounded):
        return False
    with training.computing():
        return any(_keeps_falling(_along(training, x, way)) for way in _ways(training, x))


def _ways(training: Training, x: Array) -> Iterator[Array]:
    """On from the start, and downhill; then the axes and diagonals, where terms cancel exactly."""
    for way in (x - training.start, -training.problem.gradient(x[None])[0]):
        if 0 < (size := np.abs(way).max()) < np.inf:
            yield from (way / size, np.round(way / size))
    if x.size <= FEW_VARIABLES:
        yield from (np.array(way) for way in product((-1.0, 0.0, 1.0), repeat=x.size) if any(way))


def _along(training: Training, x: Array, way: Array) -> Iterator[float]:
    region = training.method.region
    for stride in STRIDES * (1 + np.abs(x).max()):
        point = (x + stride * way)[None]
        yield float(training.problem.loss(region.project(point) if region else point)[0])


def _keeps_falling(losses: Iterator[float]) -> bool:
    """A loss that nears a floor gains less and less from each doubling of the stride."""
    last, gains = next(losses), []
    for loss in losses:
        if loss == -np.inf:
            return True
        # Negated, so that a NaN ends the search.
        if not loss <= last:
            return False
        gains.append(last - loss)
        last = loss
    return gains[-1] > gains[len(gains) // 2] / 2
