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
