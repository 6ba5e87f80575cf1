"""Which of two optimizers is ahead, judged by their loss curves alone."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from halfstep.optimizers.arrays import Array, Indices
from halfstep.studies.analysis.baseline import ROUNDING
from halfstep.studies.analysis.evidence import NEAR_BEST
from halfstep.studies.analysis.losses import TAIL_SHARE
from halfstep.studies.analysis.run import ARRIVED

CLEARLY, BARELY = 1.3, 1.1
"""Factors by which one needs fewer steps than another."""
LAST = 0.01
"""The share of a run's steps in which chatter shows."""


@dataclass(frozen=True)
class Curves:
    """One optimizer at one step size: a row for the run as asked, then one for each repeat."""

    marks: Indices
    losses: Array
    noisy: bool
    """Whether the repeats have other seeds."""

    @cached_property
    def ends(self) -> Array:
        """Where each run ends: the highest of its last losses, or under noise their mean."""
        share = TAIL_SHARE if self.noisy else LAST
        tail = self.losses[:, self.marks >= self.marks[-1] * (1 - share)]
        ends: Array = (tail / tail.shape[1]).sum(axis=1) if self.noisy else tail.max(axis=1)
        return ends

    @property
    def end(self) -> float:
        """The final loss that can be counted on."""
        return float(self.ends.max())

    def steps_to(self, level: float) -> Array:
        """When each run first got down to `level`: never, unless it also ends there."""
        first = self.marks[(self.losses <= level).argmax(axis=1)]
        return np.where(self.ends <= level, first, np.inf)


class Line(NamedTuple):
    """The finish line, and the fall in loss of which it asks all but a thousandth."""

    target: float
    progress: float

    @classmethod
    def of(cls, start: float, field: Iterable[Curves]) -> Self:
        best = min([start, *(curves.end for curves in field)])
        progress = start - best if start - best > ROUNDING * abs(start) else 0.0
        return cls(best + ARRIVED * progress, progress)

    def standing(self, curves: Curves) -> tuple[float, float]:
        """What to sort by: the steps of the slowest run, or if one falls short, its loss."""
        steps = curves.steps_to(self.target)
        slowest = float(steps.max())
        return slowest, float(steps.mean()) if slowest < math.inf else curves.end

    def ahead(self, one: Curves, other: Curves, factor: float = CLEARLY, lead: int = 1) -> bool:
        """Whether the worst run of `one` beats all but the luckiest of `other`, by a margin."""
        # Without noise to blame, a method that falls short in one repeat cannot be counted on.
        their_end = _second(other.ends) if other.noisy else other.end
        # A difference in a loss's third digit is none, unless it fell by hardly more than that.
        slight = min(NEAR_BEST * abs(one.end), NEAR_BEST * self.progress)
        if their_end - one.end > max(slight, ARRIVED * self.progress):
            return True
        # Where they end about level, the race is to the loss that both of them reach.
        level = self.target if their_end <= self.target else their_end + ARRIVED * self.progress
        theirs = other.steps_to(level)
        erratic = their_end > self.target and not other.noisy
        needed = theirs.max() if erratic else _second(theirs)
        return bool(one.steps_to(level).max() * factor + lead < needed)

    def ranks(self, ordered: Sequence[Curves]) -> list[int]:
        """Ranks such as 1, 1, 3.

        One begins where the last one's leader is clearly ahead, and no runs overlap across it.
        """
        ranks = [1][: len(ordered)]
        for place in range(1, len(ordered)):
            tied, rest = ordered[ranks[-1] - 1 : place], ordered[place:]
            apart = all(self.ahead(one, other, BARELY, 0) for one in tied for other in rest)
            ranks.append(place + 1 if apart and self.ahead(tied[0], rest[0]) else ranks[-1])
        return ranks


def _second(values: Array) -> float:
    return float(np.sort(values)[:2][-1])
