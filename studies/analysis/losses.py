"""A run's losses, cut down to what a verdict needs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

CURVE_POINTS = 16
TAIL_SHARE = 0.1
LEAST_FOR_NOISE = 5
"""Fewer losses than this show no noise of their own."""

Ending = Literal["complete", "not_finite", "stopped", "failed", "abandoned"]


@dataclass(frozen=True)
class Losses:
    """The summary of one run. Every number in it is finite, or None."""

    ending: Ending
    """`stopped`: at the ceiling. `failed`: crashed or timed out. `abandoned`: by the study."""
    steps: int = 0
    """How far the run got, in steps where they are known and otherwise in losses."""
    count: int = 0
    start: float | None = None
    """The loss before the first step, where the runner measures it."""
    final: float | None = None
    peak: float | None = None
    mean: float | None = None
    tail: float | None = None
    """The mean loss over the last tenth of the run."""
    tail_error: float = 0.0
    """The standard error of `tail`."""
    scatter: float = 0.0
    """The standard deviation of one loss about the trend, over the whole run."""
    curve: tuple[tuple[int, float], ...] = ()
    message: str | None = None
    """Why the run failed."""
    saturated: bool = False
    """Whether no step was as long as the step size allows, so that a larger one adds nothing."""


def summarise(
    steps: Sequence[int] | NDArray[np.integer],
    losses: Sequence[float] | NDArray[np.floating],
    *,
    ending: Ending = "complete",
    start: float | None = None,
    message: str | None = None,
) -> Losses:
    """Summarise the `losses` seen after `steps`, which ascend from 1 and may have gaps."""
    at, values = np.asarray(steps, dtype=np.int64), np.asarray(losses, dtype=np.float64)
    bad = np.flatnonzero(~np.isfinite(values))
    reached = int(at[bad[0] if bad.size else -1]) if at.size else 0
    if bad.size:
        at, values, ending = at[: bad[0]], values[: bad[0]], "not_finite"
    if not values.size:
        return Losses(ending, reached, start=start, message=message)
    tail = values[at > at[-1] * (1 - TAIL_SHARE)]
    shown = np.unique(np.searchsorted(at, _curve_steps(int(at[-1]))))
    return Losses(
        ending,
        reached,
        count=values.size,
        start=start,
        final=float(values[-1]),
        peak=float(values.max()),
        mean=_mean(values),
        tail=_mean(tail),
        tail_error=_scatter(values[-max(tail.size, LEAST_FOR_NOISE) :]) / math.sqrt(tail.size),
        scatter=_scatter(values),
        curve=tuple(zip(at[shown].tolist(), values[shown].tolist(), strict=True)),
        message=message,
    )


def _curve_steps(last: int) -> list[int]:
    """Steps to plot: even over the run, and closer at its start, where the loss moves fastest."""
    even = CURVE_POINTS - 6
    early = [last // (even * 2**k) for k in range(1, 6)]
    return [1, *early, *(last * k // even for k in range(1, even + 1))]


def _mean(values: NDArray[np.float64]) -> float:
    # About the last value, so that a large constant in the loss costs no digits.
    return float(values[-1] + ((values - values[-1]) / values.size).sum())


def _scatter(values: NDArray[np.float64]) -> float:
    """Estimate the noise from second differences, which a steady trend does not enter."""
    if values.size < LEAST_FOR_NOISE:
        return 0.0
    quarter = values / 4
    bends = quarter[2:] - 2 * quarter[1:-1] + quarter[:-2]
    return math.hypot(*(bends / math.sqrt(6 * bends.size)).tolist()) * 4
