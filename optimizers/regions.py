"""Convex sets of vectors, each with its projection and its linear minimiser."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from halfstep.optimizers.arrays import Array, Mask, dot


class Region(ABC):
    """A convex set. Its methods take a row for each lane, and return a new array."""

    @property
    def bounded(self) -> bool:
        return True

    @abstractmethod
    def project(self, x: Array) -> Array:
        """The nearest point of the set."""

    @abstractmethod
    def vertex(self, gradient: Array) -> Array:
        """A point of a bounded set whose inner product with `gradient` is least."""


@dataclass(frozen=True)
class L2Ball(Region):
    radius: float

    def project(self, x: Array) -> Array:
        return x * (self.radius / np.maximum(_lengths(x), self.radius))

    def vertex(self, gradient: Array) -> Array:
        lengths = _lengths(gradient)
        return gradient / np.where(lengths > 0, lengths, 1.0) * -self.radius


@dataclass(frozen=True)
class Box(Region):
    low: Array
    high: Array

    @property
    def bounded(self) -> bool:
        return bool(np.isfinite(self.low).all() and np.isfinite(self.high).all())

    def project(self, x: Array) -> Array:
        return np.minimum(np.maximum(x, self.low), self.high)

    def vertex(self, gradient: Array) -> Array:
        return np.where(gradient > 0, self.low, self.high)


@dataclass(frozen=True)
class Simplex(Region):
    """Non-negative points that sum to `radius`."""

    radius: float

    def project(self, x: Array) -> Array:
        return _threshold(x.copy(), self.radius)

    def vertex(self, gradient: Array) -> Array:
        vertex = np.zeros_like(gradient)
        vertex[np.arange(len(gradient)), gradient.argmin(axis=1)] = self.radius
        return vertex


@dataclass(frozen=True)
class L1Ball(Region):
    radius: float

    def project(self, x: Array) -> Array:
        sizes = np.abs(x)
        inside = sizes.sum(axis=1) <= self.radius
        if inside.all():
            return x.copy()
        nearest = _threshold(sizes, self.radius)
        np.copysign(nearest, x, out=nearest)
        nearest[inside] = x[inside]
        return nearest

    def vertex(self, gradient: Array) -> Array:
        return Simplex(self.radius).vertex(-np.abs(gradient)) * -np.sign(gradient)


@dataclass(frozen=True)
class OnWeights(Region):
    """A set that holds a model's weights, and leaves its intercepts free."""

    held: Region
    weights: Mask

    @property
    def bounded(self) -> bool:
        return False

    def project(self, x: Array) -> Array:
        nearest = x.copy()
        nearest[:, self.weights] = self.held.project(x.compress(self.weights, axis=1))
        return nearest

    def vertex(self, gradient: Array) -> Array:
        raise TypeError("a set without bounds has no vertex")


def _threshold(x: Array, total: float) -> Array:
    """Lower each row in place until its positive part sums to `total` (Duchi et al., 2008)."""
    # Measured from the largest entry, so that far points lose no digits.
    x -= x.max(axis=1, keepdims=True)
    # An entry more than `total` below the largest ends at zero, so it need not be sorted.
    levels = x.compress((x > -total).any(axis=0), axis=1)
    levels.sort(axis=1)
    levels = np.cumsum(levels[:, ::-1], axis=1)
    levels -= total
    levels /= np.arange(1.0, levels.shape[1] + 1)
    x -= levels.max(axis=1, keepdims=True, initial=-total)
    np.maximum(x, 0.0, out=x)
    return x


def _lengths(x: Array) -> Array:
    return np.sqrt(dot(x, x))[:, None]
