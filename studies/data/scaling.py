"""Standardising features, and telling when it would help."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from halfstep.studies.data.limits import unreadable
from halfstep.studies.data.table import Floats, quote

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Matrix: TypeAlias = "Floats | csr_array[np.float64]"

SAMPLE_CELLS = 400_000
WORTHWHILE_GAIN = 5
SPARSE_NOTE = "The sparse features were scaled to variance 1 but not centred, to keep them sparse."


def standardized(features: Matrix) -> tuple[Matrix, Floats, Floats]:
    """Give each column variance 1, and mean 0 unless sparse: in place, unless it is read-only.

    Also returns what was taken from each column, and what it was then divided by.
    """
    mean, spread = _moments(features)
    if isinstance(features, np.ndarray):
        features = np.subtract(features, mean, out=features if features.flags.writeable else None)
        features /= spread
    else:
        features.data /= spread[features.indices]
        mean[:] = 0.0
    return features, mean, spread


def _moments(features: Matrix) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation. A constant column's is infinite, to zero it."""
    rows, width = features.shape
    if isinstance(features, np.ndarray):
        mean = features.mean(axis=0)
        blocks = np.array_split(features, features.size // SAMPLE_CELLS + 1)
        squares = sum((np.square(block - mean).sum(axis=0) for block in blocks), np.zeros(width))
        constant = (features == features[0]).all(axis=0)
    else:
        columns = features.indices
        mean = np.bincount(columns, features.data, width) / rows
        squares = np.bincount(columns, np.square(features.data - mean[columns]), width)
        squares = squares + (rows - np.bincount(columns, minlength=width)) * mean**2
        constant = squares <= rows * (1e-12 * mean) ** 2
    if not np.isfinite(squares).all():
        raise unreadable("a feature's values are too large to be squared, so to be standardised")
    return mean, np.where(constant | (squares == 0), np.inf, np.sqrt(squares / rows))


def scale_advice(features: Matrix, names: Sequence[str]) -> list[str]:
    """Name the column whose scale sets the edge, if standardising would move that edge far."""
    rows = features.shape[0]
    if isinstance(features, np.ndarray):
        squares = np.einsum("ij,ij->j", features, features) / rows
    else:
        squares = np.bincount(features.indices, features.data**2, features.shape[1]) / rows
    top = int(np.argmax(squares))
    if not WORTHWHILE_GAIN / 2 < squares[top] < 1e100:
        return []
    chosen = min(rows, max(200, SAMPLE_CELLS * rows // features.size))
    sample = features[np.sort(np.random.default_rng(0).choice(rows, chosen, replace=False))]
    before = max(_curvature(sample), squares[top])
    if (gain := before / _curvature(standardized(sample)[0])) < WORTHWHILE_GAIN:
        return []
    name, size = quote(names[top]), _rounded(np.sqrt(squares[top]))
    cause = (
        f"The scale of {name}, with values around {size}, sets the edge"
        if squares[top] > before / 2
        else f"The features' scales set the edge, most of all that of {name} (around {size})"
    )
    return [f"{cause}: `standardize` would allow steps about {_rounded(gain)} times as large."]


def _curvature(features: Matrix) -> float:
    """The largest eigenvalue of least squares' Hessian, intercept included, by power iteration."""
    rows, width = features.shape
    vector, value = 1 + np.random.default_rng(0).standard_normal(width + 1), 0.0
    for step in range(50):
        vector /= np.linalg.norm(vector)
        image = features @ vector[:-1] + vector[-1]
        vector = np.append(image @ features, image.sum()) / rows
        value, previous = float(np.linalg.norm(vector)), value
        if step > 4 and value - previous < 2e-3 * value:
            break
    return value


def _rounded(value: float) -> str:
    return f"{float(f'{value:.2g}'):,.9g}"
