"""A run's losses, cut down to what a verdict needs."""

import math
import sys
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import takewhile
from typing import Literal

import numpy as np
from numpy.typing import NDArray

TAIL_SHARE = 0.1
LATELY = 0.7
HEAD = 4
LEAST_FOR_NOISE = 5
"""Fewer losses than this show no noise of their own."""

Ending = Literal["complete", "not_finite", "stopped", "pruned", "failed", "abandoned"]
Values = NDArray[np.float64]


@dataclass(frozen=True)
class Losses:
    """The summary of one series of a run, in which lower is better. Every number is finite."""

    ending: Ending
    """`stopped`: at the ceiling. `failed`: crashed or timed out. `abandoned`: by the budget."""
    steps: int = 0
    """How far the run got, in steps where they are known and otherwise in losses."""
    count: int = 0
    """The finite values. With none, the figures below mean nothing."""
    start: float | None = None
    """The loss before the first step, where the runner measures it."""
    head: tuple[float, ...] = ()
    """The first few values."""
    opening: float = 0.0
    """The mean of the first values, up to where they clearly move."""
    opening_error: float = 0.0
    final: float = 0.0
    peak: float = 0.0
    mean: float = 0.0
    tail: float = 0.0
    """The mean over the last tenth of the run."""
    tail_error: float = 0.0
    """The standard error of `tail`."""
    scatter: float = 0.0
    """The standard deviation of one value about the trend, over the whole run."""
    curve: tuple[tuple[int, float], ...] = ()
    """The means of stretches of the run, each at its middle step."""
    zero_from: float | None = None
    """The value from which it dropped to exactly 0 for good, as some trainers log a NaN."""
    name: str = "loss"
    source: str = ""
    """Which of the code's numbers these are, if its runner had to choose."""
    maximized: bool = False
    """Whether the code's own values are the negatives of these."""
    held_out: bool = False
    """Whether this is a score, which stands in for a training loss that the code never gave."""
    score: "Losses | None" = None
    """The series that ranks runs, if it is not this one. Its steps count its own values."""
    message: str | None = None
    """Why the run failed."""
    own_step_size: float | None = None
    """The step size that the code chose itself, if it was run as it is."""
    saturated: bool = False
    """Whether no step was as long as the step size allows, so that a larger one adds nothing."""

    def level(self, step: float) -> float:
        """Where the curve stood at `step`."""
        after = min(bisect_left(self.curve, step, key=lambda point: point[0]), len(self.curve) - 1)
        (x0, y0), (x1, y1) = self.curve[max(after - 1, 0)], self.curve[after]
        share = min((step - x0) / (x1 - x0), 1.0) if x1 > x0 else 1.0
        return y0 * (1 - share) + y1 * share

    @property
    def lowest(self) -> float:
        """The lowest stretch of the curve."""
        return min(value for _, value in self.curve)

    @property
    def lately(self) -> float:
        """The lowest stretch after the share `LATELY` of its steps so far."""
        return min(value for step, value in self.curve if step >= LATELY * self.curve[-1][0])

    @property
    def turned_up(self) -> bool:
        """Whether it ends clearly above its lowest, as a validation loss does in overfitting."""
        if not self.count:
            return False
        return self.tail - self.lowest > 3 * self.tail_error + 0.02 * (self.head[0] - self.lowest)

    def score_alone(self) -> "Losses":
        """The run as if it had given its score, and no training loss."""
        if self.held_out or self.ending == "not_finite":
            return self
        if self.score is None:
            return Losses("failed" if self.message else "abandoned", message=self.message)
        ending = self.score.ending if self.score.ending == "not_finite" else self.ending
        return replace(self.score, ending=ending, held_out=True, message=self.message)

    def shown(self, value: float) -> float:
        """A value with the sign that the code gives it."""
        return -value if self.maximized else value


def summarise(
    steps: Sequence[int] | NDArray[np.integer],
    losses: Sequence[float] | NDArray[np.floating],
    *,
    ending: Ending = "complete",
    start: float | None = None,
) -> Losses:
    """Summarise the `losses` seen after `steps`, up to the first that is not finite."""
    at, values = np.asarray(steps, dtype=np.int64), np.asarray(losses, dtype=np.float64)
    bad = np.flatnonzero(~np.isfinite(values))
    reached = int(at[bad[0] if bad.size else -1]) if at.size else 0
    if bad.size:
        at, values, ending = at[: bad[0]], values[: bad[0]], "not_finite"
    if not values.size:
        return Losses(ending, reached, start=start)
    firsts, counts, middles = _stretches(at.tobytes())
    # About each stretch's first value, so that a large constant in the loss costs no digits.
    halves = values / 2
    shares = (halves - halves[firsts].repeat(counts)) / np.repeat(counts, counts)
    means = ((halves[firsts] + np.add.reduceat(shares, firsts)) * 2).tolist()
    scatter = _scatter(values)
    opening, opened = _opening(means, counts, scatter)
    return Losses(
        ending,
        reached,
        count=values.size,
        start=start,
        head=tuple(values[:HEAD].tolist()),
        opening=opening,
        opening_error=scatter / math.sqrt(opened),
        final=float(values[-1]),
        peak=float(values.max()),
        mean=_mean(means, counts),
        tail=means[-1],
        tail_error=_scatter(values[-max(counts[-1], LEAST_FOR_NOISE) :]) / math.sqrt(counts[-1]),
        scatter=scatter,
        curve=tuple(zip(middles, means, strict=True)),
    )


@lru_cache(maxsize=4)
def _stretches(steps: bytes) -> tuple[NDArray[np.intp], list[int], list[int]]:
    """The first index, count and middle step of each stretch. Lanes all ask for the same ones.

    They begin at each tenth of the run, and closer at first, where the loss moves fastest.
    """
    at = np.frombuffer(steps, dtype=np.int64)
    last = int(at[-1])
    early = takewhile(lambda step: step < last / 10, (2**k for k in range(64)))
    cuts = [0, *early, *(last * k // 10 for k in range(1, 10))]
    firsts = np.unique(np.searchsorted(at, cuts, side="right"))
    sizes = np.diff(firsts, append=at.size)
    return firsts, sizes.tolist(), (np.add.reduceat(at, firsts) // sizes).tolist()


def _opening(means: list[float], counts: list[int], scatter: float) -> tuple[float, int]:
    """The mean and count of the first values, for as long as noise explains their differences."""
    level, count = means[0], counts[0]
    for mean, more in zip(means[1:], counts[1:], strict=True):
        moved = abs(mean - level) >= 2 * scatter * math.sqrt(1 / count + 1 / more)
        if moved or count + more > TAIL_SHARE * sum(counts):
            break
        level, count = _mean([level, mean], [count, more]), count + more
    return level, count


def _mean(means: list[float], counts: list[int]) -> float:
    half, total = means[-1] / 2, sum(counts)
    gaps = ((mean / 2 - half) * (count / total) for mean, count in zip(means, counts, strict=True))
    return (half + sum(gaps)) * 2


def _scatter(values: Values) -> float:
    """Estimate the noise from second differences, which a steady trend does not enter."""
    if values.size < LEAST_FOR_NOISE:
        return 0.0
    quarter = values / 4
    bends = quarter[2:] - 2 * quarter[1:-1] + quarter[:-2]
    unit = float(np.abs(bends).max()) or 1.0
    scaled = bends / unit
    return min(math.sqrt((scaled @ scaled) / (6 * bends.size)) * unit * 4, sys.float_info.max)
