"""The largest eigenvalue of a symmetric matrix, from products with it alone."""

from collections.abc import Callable

import numpy as np

from halfstep.optimizers.arrays import Array

CHECK_EVERY = 4


def top_eigenpair(
    times: Callable[[Array], Array], start: Array, tolerance: float, most_products: int
) -> tuple[float, Array]:
    """Lanczos' method: the value and its unit vector, or NaN if a product is not finite.

    It stops once the residual is within `tolerance` of the spectrum's size. The value's error is
    then about the square of that, unless the next eigenvalue is as close.
    """
    size = min(most_products, start.size)
    basis, reduced = np.empty((size, start.size)), np.zeros((size, size))
    vector = start / np.linalg.norm(start)
    for count in range(1, size + 1):
        basis[count - 1], known = vector, basis[:count]
        product = times(vector)
        reduced[count - 1, :count] = shares = known @ product
        product = product - shares @ known
        # Twice, since once leaves rounding errors that grow into copies of the top vector.
        product -= (known @ product) @ known
        rest = float(np.linalg.norm(product))
        if not np.isfinite(rest):
            return np.nan, vector
        exhausted = count == size or rest <= 1e-12 * np.abs(shares).max()
        if exhausted or count % CHECK_EVERY == 0:
            values, vectors = np.linalg.eigh(reduced[:count, :count])
            if exhausted or rest * abs(vectors[-1, -1]) <= tolerance * np.abs(values).max():
                break
        vector = product / rest
    return float(values[-1]), vectors[:, -1] @ known
