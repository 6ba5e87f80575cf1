"""The other hyperparameters that a study may search, finding the step size for each setting."""

import math
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from halfstep.optimizers.errors import InputError
from halfstep.optimizers.settings import Settings

MAX_SETTINGS = 1000


class Range(Settings):
    """What one hyperparameter may be: a list of `values`, or from `low` to `high`."""

    values: list[Any] | None = Field(None, min_length=1, max_length=MAX_SETTINGS)
    low: int | float | None = None
    high: int | float | None = None
    log: bool = Field(False, description="Draw on a logarithmic scale.")
    current: Any = Field(None, description="For your own code: the value in use, to start from.")

    @model_validator(mode="before")
    @classmethod
    def _list_is_values(cls, value: object) -> object:
        return {"values": value} if isinstance(value, list | tuple) else value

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
        return self

    @property
    def extremes(self) -> list[Any]:
        """The values that must be valid for all to be."""
        return self.values or [self.low, self.high]


class Hyperparameters(Settings):
    """A search over settings, each of which gets a study of its own."""

    space: dict[str, Range] = Field(
        min_length=1,
        max_length=16,
        description="By name: `batch_size`, or a setting of the optimizer, problem or constraint.",
    )
    sampler: Literal["tpe", "random", "grid"] | None = Field(
        None, description="Optuna's sampler: by default grid if all are lists, otherwise tpe."
    )
    trials: int | None = Field(
        None, ge=1, le=MAX_SETTINGS, description="How many settings: by default 20, or the grid."
    )

    @model_validator(mode="after")
    def _grid_has_values(self) -> Self:
        if self.on_grid and not all(allowed.values for allowed in self.space.values()):
            raise InputError("grid needs a list of values for each hyperparameter", "sampler")
        if self.on_grid and self.grid_size > MAX_SETTINGS:
            raise InputError(f"has over {MAX_SETTINGS:,} settings; choose the tpe sampler", "space")
        return self

    @property
    def on_grid(self) -> bool:
        """Whether every combination is tried in turn."""
        listed = all(allowed.values for allowed in self.space.values())
        return self.sampler == "grid" or (self.sampler is None and listed)

    @property
    def grid_size(self) -> int:
        """The number of combinations of the listed values."""
        return math.prod(len(allowed.values or ()) for allowed in self.space.values())

    @property
    def count(self) -> int:
        """How many settings to try."""
        if self.on_grid:
            return min(self.trials or MAX_SETTINGS, self.grid_size)
        return self.trials or 20
