"""Axes that stay readable, whether values are negative, zero, nearly equal or blowing up."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from halfstep.studies.report.overview import Json

LARGEST = 1e100
DEPTH = 1e-16
"""A log axis ends this far below its top: what lies deeper is rounding, or zero."""
BLOWN_UP = 1e4


class Scale(NamedTuple):
    """A range from `low` to `high`, which differ."""

    low: float
    high: float
    log: bool

    def share(self, value: float) -> float:
        """Where a value lies, from 0 at `low` to 1 at `high`. Anything lower lies at 0."""
        low, high = self._along(self.low), self._along(self.high)
        return (self._along(max(value, self.low)) - low) / (high - low)

    def at(self, share: float) -> float:
        """The value that lies at `share`."""
        place = self._place(share)
        return math.pow(10, place) if self.log else place

    def drawn(self, values: Iterable[float]) -> list[float]:
        """The values, with those too low at the floor, and those too high just out of sight."""
        ceiling = self.at(2)
        return [min(max(value, self.low), ceiling) for value in values]

    def axis(self, title: str, below: float = 0.05, above: float = 0.05) -> Json:
        """A Plotly axis, with room `below` and `above` as shares of the range."""
        low, high = self._place(-below), self._place(1 + above)
        ticks = _log_ticks(high - low) if self.log else 6
        kind = "log" if self.log else "linear"
        return {"title": {"text": title}, "type": kind, "range": [low, high], "nticks": ticks}

    def _along(self, value: float) -> float:
        return math.log10(value) if self.log else value

    def _place(self, share: float) -> float:
        return self._along(self.low) * (1 - share) + self._along(self.high) * share


def _log_ticks(decades: float) -> int:
    """A count that makes Plotly label 1, 2 and 5, or only decades: more would collide."""
    return 4 if decades < 1 else min(int(decades * (3 if decades < 2.2 else 1.4)), 7)


def step_size_scale(step_sizes: Iterable[float]) -> Scale:
    """A log scale over step sizes, a little wider than they are."""
    values = list(step_sizes)
    return Scale(min(values) / 1.25, max(values) * 1.25, log=True)


def fitted_scale(values: Iterable[float], start: float | None = None) -> Scale:
    """A scale that is logarithmic where that shows more, and ends not too far above `start`."""
    held = _held(values)
    low, high = min(held), max(held)
    if start:
        high = max(min(high, start + BLOWN_UP * abs(start)), low)
    if low >= 0 and high > max(10 * low, 1 / LARGEST):
        least = low or min(value for value in held if value > 0) / 100
        return Scale(min(max(least, high * DEPTH), high / 10), high, log=True)
    return linear_scale([low, high])


def linear_scale(values: Iterable[float]) -> Scale:
    """A linear scale over the values, with room around them if they are all but equal."""
    held = _held(values)
    low, high = min(held), max(held)
    if high - low <= max(1e-12 * abs(high), 1 / LARGEST):
        room = max(abs(high) / 10, 1 / LARGEST) if high else 1.0
        return Scale(low - room, high + room, log=False)
    return Scale(low, high, log=False)


def _held(values: Iterable[float]) -> list[float]:
    return [max(min(value, LARGEST), -LARGEST) for value in values] or [0.0]
