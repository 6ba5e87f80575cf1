"""The other hyperparameters that a study may search together with the step size."""

import json
import math
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from halfstep.optimizers.errors import InputError
from halfstep.optimizers.settings import Settings
from halfstep.studies.settings.notation import is_number

MAX_SETTINGS = 1000
RATES = ("step_size", "lr", "learning_rate", "learning-rate")
_TAKEN = {
    **dict.fromkeys(
        RATES,
        "the rate is searched anyway: write {step_size}; search.low and search.high bound it",
    ),
    "seed": "halfstep chooses each trial's seed, and the luckiest would win",
    "trial_dir": "halfstep chooses each trial's folder",
    "device": "halfstep chooses each trial's device",
}


def check_name(name: str, place: str) -> None:
    """Refuse a name that cannot be varied. `place` is the field that holds it."""
    if not 0 < len(name) <= 200 or not name.isprintable() or {"{", "}"} & set(name):
        raise InputError(f"must be a name such as weight_decay; got {name!r:.60}", place)
    if name in _TAKEN:
        raise InputError(f"{name} cannot be varied: {_TAKEN[name]}", place)


class Range(Settings):
    """What one hyperparameter may be: a list of `values`, or from `low` to `high`.

    Between two whole numbers lie whole numbers, unless they are neighbours, such as 0 and 1.
    """

    values: list[Any] | None = Field(None, min_length=1, max_length=MAX_SETTINGS)
    low: int | float | None = None
    high: int | float | None = None
    log: bool = Field(False, description="Draw on a logarithmic scale.")
    current: Any = Field(None, description="For your own code: the value in use, to start from.")

    @model_validator(mode="before")
    @classmethod
    def _list_is_values(cls, value: object) -> object:
        return {"values": value} if isinstance(value, list | tuple) else value

    @field_validator("values", "current")
    @classmethod
    def _as_stored(cls, given: Any) -> Any:
        try:
            return json.loads(json.dumps(given, allow_nan=False, default=lambda one: one.item()))
        except (AttributeError, TypeError, ValueError):
            rule = "must be finite numbers, text, true, false, null or lists of these"
            raise InputError(f"{rule}; got {given!r:.60}") from None

    @field_validator("values")
    @classmethod
    def _distinct(cls, values: list[Any] | None) -> list[Any] | None:
        return values and list({repr(value): value for value in values}.values())

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.values is not None and self.low is None and self.high is None:
            return self
        if self.values is not None or self.low is None or self.high is None:
            raise InputError("give either a list of values, or low and high")
        if self.low >= self.high:
            raise InputError(f"must be below high, {self.high}; got {self.low}", "low")
        if self.log and self.low <= 0:
            raise InputError(f"must be above 0 on a log scale; got {self.low}", "low")
        if not self.whole or self.high - self.low == 1:
            # Past the model's freeze, since the range is still being made.
            vars(self).update(low=float(self.low), high=float(self.high))
        return self

    @model_validator(mode="after")
    def _current_within(self) -> Self:
        # No log range holds 0, which is how a penalty is switched off.
        if not (
            self.current is None or self.holds(self.current) or (self.log and self.current == 0)
        ):
            raise InputError(f"must be among {self}; got {self.current!r:.60}", "current")
        return self

    def __str__(self) -> str:
        if self.values:
            return ", ".join(map(json.dumps, self.values))
        return f"{'whole ' * self.whole}numbers from {self.low:,} to {self.high:,}"

    @property
    def whole(self) -> bool:
        """Whether it is a range of whole numbers."""
        return isinstance(self.low, int) and isinstance(self.high, int)

    def holds(self, value: Any) -> bool:
        """Whether `value` is one of its values."""
        if self.low is None or self.high is None:
            return any(value == one and is_number(value) == is_number(one) for one in self.extremes)
        fits = is_number(value) and (isinstance(value, int) or not self.whole)
        return fits and self.low <= value <= self.high

    def covers(self, other: "Range") -> bool:
        """Whether it holds all that `other` could give."""
        given = [*other.extremes, *([] if other.current is None else [other.current])]
        return bool(other.values or not self.values) and all(map(self.holds, given))

    @property
    def extremes(self) -> list[Any]:
        """The values that must be valid for all to be."""
        return self.values or [self.low, self.high]


class Hyperparameters(Settings):
    """A search over other settings than the step size."""

    space: dict[str, Range] = Field(
        min_length=1,
        max_length=16,
        description="By name: your code's placeholder, keyword or key. For a built-in problem, "
        "`batch_size` or a setting of the optimizer, problem or constraint.",
    )
    sampler: Literal["tpe", "random", "grid"] | None = Field(
        None,
        description="One of Optuna's samplers. By default halfstep's own for your code; for a "
        "built-in problem, grid if all are lists, otherwise tpe.",
    )
    trials: int | None = Field(
        None,
        ge=1,
        le=MAX_SETTINGS,
        description="The most settings to try. For a built-in problem, by default 20 or the grid.",
    )

    @model_validator(mode="after")
    def _can_be_searched(self) -> Self:
        for name in self.space:
            check_name(name, "space")
        if "steps" in self.space:
            rule = "steps cannot be varied, as the longest run would win; see halfstep scale"
            raise InputError(rule, "space")
        if self.sampler == "grid":
            self.check_grid()
        return self

    def check_grid(self, within: str = "") -> None:
        """Refuse a space whose every combination cannot be tried."""
        if not all(allowed.values for allowed in self.space.values()):
            rule = "grid needs a list of values for each hyperparameter"
            raise InputError(rule, f"{within}sampler")
        if self.grid_size > MAX_SETTINGS:
            rule = f"has over {MAX_SETTINGS:,} settings; choose the tpe sampler"
            raise InputError(rule, f"{within}space")

    @property
    def on_grid(self) -> bool:
        """Whether a built-in problem tries every combination in turn."""
        listed = all(allowed.values for allowed in self.space.values())
        return self.sampler == "grid" or (self.sampler is None and listed)

    @property
    def grid_size(self) -> int:
        """The number of combinations of the listed values."""
        return math.prod(len(allowed.values or ()) for allowed in self.space.values())

    @property
    def count(self) -> int:
        """How many settings a built-in problem tries."""
        if self.on_grid:
            return min(self.trials or MAX_SETTINGS, self.grid_size)
        return self.trials or 20
