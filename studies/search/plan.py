"""The terms in which a search thinks: its settings made definite, and its proposals."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from halfstep.studies.results import Purpose
from halfstep.studies.search.lattice import Lattice
from halfstep.studies.search.settings import Search
from halfstep.studies.search.tasks import Traits

SHARP_TOLERANCE, ROUGH_TOLERANCE = 0.01, 0.25


@dataclass(frozen=True)
class Proposal:
    """A trial that a search wants. What is None takes the study's own value."""

    purpose: Purpose
    step_size: float | None
    """None asks for a random draw."""
    seed: int | None = None
    steps: int | None = None
    max_losses: int | None = None
    bracket: int | None = None
    resumes: int | None = None
    """The number of the trial that goes on, in place of a new one."""


@dataclass(frozen=True)
class Plan:
    """A search's settings, with defaults filled in from the traits of its trials."""

    search: Search
    traits: Traits
    steps: int
    seed: int

    @property
    def width(self) -> int:
        """How many trials to propose at once."""
        return self.search.width or self.traits.width

    @property
    def tolerance(self) -> float:
        """The relative width to which the bracket is narrowed."""
        return self.search.tolerance or (SHARP_TOLERANCE if self.traits.sharp else ROUGH_TOLERANCE)

    @cached_property
    def lattice(self) -> Lattice:
        """The step sizes to choose from."""
        return Lattice(self.tolerance)

    def bounded(self, step_sizes: Iterable[float]) -> list[float]:
        """Move step sizes into the bounds, and drop the repeats that this makes."""
        low, high = self.search.bounds
        return list(dict.fromkeys(min(max(step_size, low), high) for step_size in step_sizes))
