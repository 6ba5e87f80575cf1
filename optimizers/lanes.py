"""The state of many runs that advance together, and the interfaces of a method's parts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from halfstep.optimizers.arrays import Array, Indices, Mask, shrunk
from halfstep.optimizers.problems.base import Problem, Rows
from halfstep.optimizers.regions import Region


@dataclass(slots=True)
class Lanes:
    """One run for each step size, all at the same step. Every array has a row for each lane."""

    x: Array
    step_size: Array
    """A column: the number that a study tunes."""
    step: int = 0
    memory: dict[str, Array] = field(default_factory=dict)
    """What the parts carry from step to step. `loss` and `gradient`, if there, are those at `x`."""
    gradients: int = 0
    """How many gradients each lane has cost."""

    @classmethod
    def at(cls, start: Array, step_sizes: ArrayLike) -> Self:
        """Lanes that have yet to take a step."""
        column = np.array(step_sizes, dtype=np.float64).reshape(-1, 1)
        return cls(np.tile(start, (len(column), 1)), column)

    @classmethod
    def join(cls, parts: Sequence["Lanes"]) -> Self:
        """One batch of lanes that stopped at the same step."""
        first = parts[0]
        memory = {name: np.concatenate([p.memory[name] for p in parts]) for name in first.memory}
        x, step_size = np.vstack([p.x for p in parts]), np.vstack([p.step_size for p in parts])
        return cls(x, step_size, first.step, memory, first.gradients)

    def take(self, lanes: Indices) -> "Lanes":
        """A copy of some lanes."""
        memory = {name: values[lanes] for name, values in self.memory.items()}
        return Lanes(self.x[lanes], self.step_size[lanes], self.step, memory, self.gradients)

    def accumulator(self, name: str) -> Array:
        """An array shaped like `x` that starts at zero and lasts from step to step."""
        if name not in self.memory:
            self.memory[name] = np.zeros_like(self.x)
        return self.memory[name]

    def count_binding(self, length: Array) -> Array:
        """Pass on `length`, counting the steps at which the step size, a mere limit, set it."""
        self.memory["binding"] = self.memory.get("binding", 0.0) + (length == self.step_size)
        return length

    @property
    def saturated(self) -> Mask:
        """The lanes whose step size is a limit that never bound, so a larger one adds nothing."""
        binding = self.memory.get("binding", self.step_size)
        saturated: Mask = binding[:, 0] == 0
        return saturated

    @property
    def point(self) -> Array:
        """What each lane would return now: its iterate, or the average of its iterates."""
        return self.memory.get("average", self.x)

    @property
    def nbytes(self) -> int:
        return self.x.nbytes + sum(values.nbytes for values in self.memory.values())


@dataclass(slots=True)
class Path:
    """Where one step can lead: from `x`, against `direction`, and back into the set if need be."""

    problem: Problem
    rows: Rows
    x: Array
    gradient: Array
    direction: Array
    project: Callable[[Array], Array] | None
    shrinkage: Array | None = None
    """How far an ℓ1 penalty pulls each variable towards 0, in a step of length 1."""

    def at(self, length: Array | float) -> Array:
        point = self.direction * length
        np.subtract(self.x, point, out=point)
        if self.shrinkage is not None:
            point = shrunk(point, self.shrinkage * length)
        return point if self.project is None else self.project(point)


class Direction(ABC):
    """Turns a gradient into the direction to step against. Its state lives in the lanes."""

    @abstractmethod
    def __call__(self, lanes: Lanes, gradient: Array, problem: Problem) -> Array: ...

    def set_out(self, lanes: Lanes, problem: Problem) -> None:  # noqa: B027
        """Move the lanes to where the step begins, if that is not where the last one ended."""

    def landing(self, lanes: Lanes, region: Region | None) -> Callable[[Array], Array] | None:
        """What is done to a point of its path to make it the next iterate."""
        return region.project if region else None

    def gain(self, lanes: Lanes) -> Array | float:
        """The direction over the gradient, were the gradient to stay as it is.

        An ℓ1 penalty must pull by the same factor, or the steps come to rest at a wrong point.
        """
        return 1.0


class StepRule(ABC):
    """Says how far each lane goes along its path, as a column."""

    stalls = True
    """Whether a length of 0 means that it can go no further."""

    @abstractmethod
    def __call__(self, lanes: Lanes, path: Path) -> Array: ...
