"""The settings that a joint search may try, as Optuna's distributions and in the unit cube."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from halfstep.studies.search.tasks import Setting

STEP_SIZE = "step_size"


class Axis(ABC):
    """The values of one hyperparameter, laid out between 0 and 1."""

    distribution: BaseDistribution
    ordered = True
    """Whether values that lie close train alike."""

    @abstractmethod
    def place(self, value: Any) -> float:
        """Where a value lies, or the nearest one that is allowed."""

    @abstractmethod
    def at(self, place: float) -> Any: ...

    @abstractmethod
    def allows(self, value: Any) -> bool: ...

    def param(self, value: Any) -> Any:
        """A value as Optuna holds it."""
        return value

    def value(self, param: Any) -> Any:
        return param


class Interval(Axis):
    def __init__(self, low: float, high: float, *, log: bool, whole: bool = False) -> None:
        self._low, self._high, self._log, self._whole = low, high, log, whole
        self.distribution = (
            IntDistribution(int(low), int(high), log=log)
            if whole
            else FloatDistribution(low, high, log=log)
        )

    def place(self, value: Any) -> float:
        ends = self._low, min(max(value, self._low), self._high), self._high
        low, inside, high = map(math.log, ends) if self._log else ends
        return float((inside - low) / ((high - low) or 1))

    def at(self, place: float) -> Any:
        low, high = self._low, self._high
        value = low * (high / low) ** place if self._log else low + place * (high - low)
        # As a person would type it: to a hundredth of the range, or to two digits on a log scale.
        digits = 1 - math.floor(
            math.log10((min(value, high - low) if self._log else high - low) or 1)
        )
        value = min(max(round(value, digits + (not self._log)), low), high)
        return round(value) if self._whole else float(value)

    def allows(self, value: Any) -> bool:
        return _is_number(value) and self._low <= value <= self._high

    def param(self, value: Any) -> Any:
        """A penalty that is off, at 0, stands at the low end of its log scale."""
        return max(value, self._low)


class Choices(Axis):
    def __init__(self, values: Sequence[Any]) -> None:
        self.ordered = all(map(_is_number, values))
        self._values = sorted(values) if self.ordered else list(values)
        # Optuna takes only scalars, and cannot tell True from 1.
        plain = self.ordered or all(isinstance(value, str) for value in values)
        self.params = self._values if plain else list(map(json.dumps, values))
        self._keys = self._values if self.ordered else list(map(json.dumps, values))
        self.distribution = CategoricalDistribution(self.params)

    def place(self, value: Any) -> float:
        return self._index(value) / max(len(self._values) - 1, 1)

    def at(self, place: float) -> Any:
        return self._values[min(int(place * len(self._values)), len(self._values) - 1)]

    def allows(self, value: Any) -> bool:
        return (value if self.ordered else json.dumps(value, default=repr)) in self._keys

    def param(self, value: Any) -> Any:
        return self.params[self._index(value)]

    def value(self, param: Any) -> Any:
        return self._values[self.params.index(param)]

    def _index(self, value: Any) -> int:
        if self.ordered:
            return min(range(len(self._values)), key=lambda k: abs(self._values[k] - value))
        return self._keys.index(json.dumps(value))


@dataclass(frozen=True)
class Space:
    axes: Mapping[str, Axis]

    @property
    def distributions(self) -> dict[str, BaseDistribution]:
        return {name: axis.distribution for name, axis in self.axes.items()}

    @property
    def grid(self) -> dict[str, list[Any]]:
        """The axes that are lists, for Optuna's `GridSampler`."""
        return {name: axis.params for name, axis in self.axes.items() if isinstance(axis, Choices)}

    def params(self, setting: Setting) -> dict[str, Any]:
        return {name: axis.param(setting[name]) for name, axis in self.axes.items()}

    def setting(self, params: Mapping[str, Any]) -> Setting:
        return {name: axis.value(params[name]) for name, axis in self.axes.items()}

    def point(self, setting: Setting) -> list[float]:
        return [axis.place(setting[name]) for name, axis in self.axes.items()]

    def at(self, point: Sequence[float]) -> Setting:
        places = zip(self.axes.items(), point, strict=True)
        return {name: axis.at(float(place)) for (name, axis), place in places}

    def nearest(self, in_use: Setting) -> Setting:
        """The values in use, as far as they are allowed. Others begin in the middle, or first."""

        def begin(axis: Axis, given: list[Any]) -> Any:
            if given and axis.allows(given[0]):
                return axis.value(axis.param(given[0]))
            if given and axis.ordered and _is_number(given[0]):
                return axis.at(axis.place(given[0]))
            return axis.at(math.nextafter(0.5, 0) * axis.ordered)

        axes = self.axes.items()
        return {name: begin(axis, [in_use[name]] if name in in_use else []) for name, axis in axes}


def key(setting: Setting) -> str:
    """What tells one setting from another."""
    return json.dumps(setting, sort_keys=True)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
