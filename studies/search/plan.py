"""The terms in which a search thinks: its settings made definite, and its proposals."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from halfstep.studies.results import Purpose
from halfstep.studies.search.lattice import Lattice
from halfstep.studies.search.settings import Aimed, Search
from halfstep.studies.search.space import Space
from halfstep.studies.search.tasks import Setting, Traits

SHARP_TOLERANCE, THOROUGH_TOLERANCE, THRIFTY_TOLERANCE = 0.01, 0.25, 1.0
FURTHER_SEEDS = 2
BLIND_START = 1e-3
"""The first step size when nothing hints at a better one."""


@dataclass(frozen=True)
class Proposal:
    """A trial that a search wants. What is None takes the study's own value."""

    purpose: Purpose
    step_size: float
    seed: int | None = None
    max_losses: int | None = None
    prunable: bool = False
    """Whether the edge search's pruner may stop it."""
    bracket: int | None = None
    """Hyperband's bracket, whose pruner may stop it."""
    setting: Setting | None = field(default=None, compare=False)

    @property
    def probes(self) -> bool:
        """Whether it only looks at how a run begins, and is no candidate."""
        return self.purpose in ("baseline", "check")


@dataclass(frozen=True)
class Plan:
    """A search's settings, with defaults filled in from the traits of its trials.

    Cheap trials, and `thorough`, change only the numbers here.
    """

    search: Search
    traits: Traits
    steps: int
    seed: int
    setting: Setting = field(default_factory=dict)
    space: Space | None = None
    """Other settings to search as well, beginning at `setting`."""

    @property
    def thorough(self) -> bool:
        return self.search.thorough or self.traits.cheap

    @property
    def outline(self) -> float | None:
        """The runs after which it may end, if a fit across sizes needs only the valley's flanks."""
        return self.search.outline if isinstance(self.search, Aimed) and not self.thorough else None

    @property
    def width(self) -> int:
        """How many trials to propose at once."""
        return self.search.width or self.traits.width

    @property
    def cuts(self) -> int:
        """How many of them may go into one gap: fewer take more rounds, but less work."""
        return self.search.width or self.traits.cuts or self.width

    @property
    def tolerance(self) -> float:
        """The relative width to which the bracket is narrowed."""
        usual = THOROUGH_TOLERANCE if self.thorough else THRIFTY_TOLERANCE
        return self.search.tolerance or (SHARP_TOLERANCE if self.traits.sharp else usual)

    @property
    def gap(self) -> float:
        """The widest ratio that is left between the best step size and its neighbours."""
        return 2.0 if self.thorough or self.width > 2 else 4.0

    @property
    def vertices(self) -> int:
        """How often the bottom of a parabola through the best runs may be tried."""
        return 2 if self.search.thorough else 0 if self.outline else 1

    @property
    def worth(self) -> float:
        """The gain that it must promise, as a share of `Evidence.scale`."""
        return 0.005 if self.search.thorough else 0.05

    @property
    def seeds(self) -> range:
        """The further seeds on which the answer is run."""
        # The best of many settings owes some of its lead to its seed.
        count = FURTHER_SEEDS if self.thorough else int(self.space is not None)
        return range(self.seed + 1, self.seed + 1 + count * self.traits.stochastic)

    @cached_property
    def current(self) -> float | None:
        """The step size in use. One that the runner saw is dropped if the bounds exclude it."""
        aimed = self.outline and self.search.start
        seen = None if aimed and not self.traits.sees_current else self.traits.current
        return self.search.current or (seen if seen and self.bounded([seen]) == [seen] else None)

    @cached_property
    def origin(self) -> float:
        """The step size around which the edge search begins."""
        if given := self.search.start or self.current:
            return self.bounded([given])[0]
        guess, serial = self.traits.guess, self.width == 1 and not self.traits.sharp
        # A run shows that it diverged only beside a smaller step size, so come from below.
        aim = guess / (16 if serial else 2) if guess else BLIND_START
        return self.bounded([self.lattice.shift(aim, 0)])[0]

    @cached_property
    def lattice(self) -> Lattice:
        """The step sizes to choose from. Where runs are dear, they double one that was typed."""
        anchor = self.search.start or self.current or BLIND_START
        return Lattice(self.tolerance, 1.0 if self.traits.cheap else anchor)

    def bounded(self, step_sizes: Iterable[float]) -> list[float]:
        """Move step sizes into the bounds, and drop the repeats that this makes."""
        low, high = self.search.bounds
        return list(dict.fromkeys(min(max(step_size, low), high) for step_size in step_sizes))
