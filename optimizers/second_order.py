"""Directions that use curvature. They have nothing to tune, so they run as a single lane."""

from dataclasses import dataclass

import numpy as np

from halfstep.optimizers.arrays import Array
from halfstep.optimizers.lanes import Direction, Lanes
from halfstep.optimizers.problems.base import Problem

FLAT = 1e-13
"""A curvature under this share of the largest cannot be told from none."""
HESSIAN_LANES = 256


class Newton(Direction):
    """d = |H|⁻¹g. Taking each eigenvalue's size descends where the Hessian is indefinite."""

    def __call__(self, lanes: Lanes, gradient: Array, problem: Problem) -> Array:
        x = lanes.x[0]
        axes = np.array_split(np.eye(x.size), -(-x.size // HESSIAN_LANES))
        hessian = np.vstack([problem.curvature(x, some) for some in axes])
        # Scaled to a unit diagonal, so that the variables' units cost no digits.
        scale = np.sqrt(np.abs(np.diag(hessian)))
        scale[scale <= FLAT * scale.max()] = scale.max()
        scaled = (hessian + hessian.T) / (2 * np.outer(scale, scale))
        if not np.isfinite(scaled).all():
            return gradient
        values, vectors = np.linalg.eigh(scaled)
        sizes = np.abs(values)
        sizes[sizes <= FLAT * sizes.max()] = sizes.max()
        direction: Array = (gradient / scale @ vectors / sizes) @ vectors.T / scale
        return direction


class Bfgs(Direction):
    """d = Bg, where B learns the inverse Hessian from how each step changed the gradient."""

    def __call__(self, lanes: Lanes, gradient: Array, problem: Problem) -> Array:
        memory = lanes.memory
        if "last_x" in memory:
            move, change = (lanes.x - memory["last_x"])[0], (gradient - memory["last_gradient"])[0]
            # Only positive curvature keeps B positive definite, and so d downhill.
            if move @ change > FLAT * np.linalg.norm(move) * np.linalg.norm(change) > 0:
                self._learn(memory, move, change)
        memory["last_x"], memory["last_gradient"] = lanes.x, gradient
        if "learnt" not in memory:
            return gradient / (np.linalg.norm(gradient) or 1.0)
        return self._apply(memory["learnt"][0], gradient[0])[None]

    def _learn(self, memory: dict[str, Array], move: Array, change: Array) -> None:
        bend = move @ change
        if "learnt" not in memory:
            memory["learnt"] = np.eye(move.size)[None] * (bend / (change @ change))
        inverse = memory["learnt"][0]
        guess = inverse @ change
        # The update soon shrinks a B that is too large but barely grows one that is too small, so
        # scale that up as a whole (Al-Baali, 1998).
        if (short := bend / (change @ guess)) > 1:
            inverse *= short
            guess *= short
        half = np.outer(move / bend, move * ((1 + change @ guess / bend) / 2) - guess)
        inverse += half + half.T

    def _apply(self, learnt: Array, gradient: Array) -> Array:
        return learnt @ gradient


@dataclass(frozen=True)
class LimitedBfgs(Bfgs):
    """BFGS from the last few steps alone, in memory linear in the variables (Nocedal, 1980)."""

    pairs: int

    def _learn(self, memory: dict[str, Array], move: Array, change: Array) -> None:
        earlier = memory["learnt"][0, : self.pairs - 1] if "learnt" in memory else ()
        memory["learnt"] = np.array([[(move, change), *earlier]])

    def _apply(self, learnt: Array, gradient: Array) -> Array:
        direction, undone = gradient.copy(), []
        for move, change in learnt:
            bend = move @ change
            share = move @ direction / bend
            direction -= share * change
            undone.append((move, change, bend, share))
        _, change, bend, _ = undone[0]
        direction *= bend / (change @ change)
        for move, change, bend, share in reversed(undone):
            direction += (share - change @ direction / bend) * move
        return direction
