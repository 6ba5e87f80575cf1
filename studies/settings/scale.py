"""The sizes at which to tune, and the larger one at which to predict the step size."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from halfstep.optimizers.errors import InputError
from halfstep.optimizers.settings import Settings
from halfstep.studies.settings.space import check_name

FEWEST_SIZES, MOST_SIZES = 3, 16
FEWEST_RUNS = 3
"""At each size: the best step size, and one on either side."""
SMALLEST, LARGEST = 1e-15, 1e15


def _positive(size: object) -> object:
    """Whole numbers stay whole, since code takes them as counts."""
    if isinstance(size, bool):
        raise InputError(f"must be a number; got {size}")
    try:
        number = float(size)  # type: ignore[arg-type]
    except (OverflowError, TypeError, ValueError):
        raise InputError(f"must be a number; got {str(size)[:100]!r}") from None
    if not SMALLEST <= number <= LARGEST:
        raise InputError(f"must be above 0, and at most {LARGEST:g}; got {number:g}")
    return int(number) if number.is_integer() else number


Size = Annotated[int | float, BeforeValidator(_positive)]


class Scale(Settings):
    """A study at each of several sizes, and a prediction at a larger one."""

    over: str = Field(
        min_length=1,
        max_length=200,
        description="The number that grows, such as `width`, `steps` or `batch_size`.",
    )
    sizes: list[Size] = Field(max_length=MOST_SIZES, description="At least three to tune at.")
    to: Size = Field(description="The size at which to predict the step size.")
    check: bool = Field(False, description="Also search there, starting from the prediction.")

    @field_validator("sizes")
    @classmethod
    def _ascending(cls, sizes: list[float]) -> list[float]:
        if len(set(sizes)) < FEWEST_SIZES:
            rule = f"needs at least {FEWEST_SIZES} different sizes, to fit a trend and to check it"
            raise InputError(f"{rule}; got {', '.join(map(str, sizes)) or 'none'}")
        return sorted(set(sizes))

    @model_validator(mode="after")
    def _beyond(self) -> Self:
        check_name(self.over, "over")
        if self.to <= self.sizes[-1]:
            raise InputError(
                f"must be above the largest size, {self.sizes[-1]}; got {self.to}", "to"
            )
        return self

    @property
    def tuned(self) -> list[float]:
        """The sizes that get a study."""
        return [*self.sizes, *[self.to] * self.check]

    def label(self, size: float) -> str:
        return f"{self.over} = {size}"
