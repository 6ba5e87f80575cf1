"""The kinds of array that every part passes around. A batch of points has a row for each lane."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


def dot(a: Array, b: Array) -> Array:
    """The inner product of each lane."""
    product: Array = np.vecdot(a, b)
    return product


def shrunk(x: Array, amount: Array) -> Array:
    """Each entry, moved towards 0 by `amount` but not past it: the proximal step of ℓ1."""
    return x - np.minimum(np.maximum(x, -amount), amount)
