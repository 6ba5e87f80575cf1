"""The searches that a spec can name."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from halfstep.optimizers.errors import InputError
from halfstep.optimizers.settings import Choice, Named

SMALLEST, LARGEST = 1e-30, 1e30
MAX_TRIALS = 10_000

StepSize = Annotated[float, Field(ge=SMALLEST, le=LARGEST)]


class Search(Named):
    """What every search shares: its bounds, its budget and its ending."""

    low: StepSize | None = Field(None, description="Never try a step size below this.")
    high: StepSize | None = Field(None, description="Never try a step size above this.")
    refine: bool = Field(True, description="Narrow the edge, run half of it, look below, confirm.")
    tolerance: float | None = Field(
        None,
        ge=1e-4,
        le=10,
        description="The bracket's relative width: 0.01 if sharp, 0.25 if thorough, else 1.",
    )
    width: int | None = Field(
        None, ge=1, le=1024, description="How many trials to propose at once."
    )
    start: StepSize | None = Field(None, description="An earlier recommendation to start from.")
    current: StepSize | None = Field(
        None, description="The step size in use: it is run first, and compared with the answer."
    )
    thorough: bool = Field(
        False, description="For your own code: a 25% bracket, and two further seeds."
    )
    max_runs: float | None = Field(
        None, ge=1, description="Spend at most this many full runs' worth of steps."
    )
    max_trials: int = Field(MAX_TRIALS, ge=1, le=MAX_TRIALS, description="Stop after this many.")
    budget: float | None = Field(None, gt=0, description="Stop after this many seconds.")

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low and self.high and self.low >= self.high:
            raise InputError(f"must be below high, {self.high:g}; got {self.low:g}", "low")
        if self.current and not self.bounds[0] <= self.current <= self.bounds[1]:
            raise InputError(f"must lie between low and high; got {self.current:g}", "current")
        return self

    @property
    def bounds(self) -> tuple[float, float]:
        """The limits that no trial crosses."""
        return self.low or SMALLEST, self.high or LARGEST

    @property
    def span(self) -> tuple[float, float]:
        """Where to look first: 1e-5 to 1, or a range at least as wide beside a single bound."""
        low = self.low or max(min(1e-5, (self.high or 1) * 1e-5), SMALLEST)
        return low, self.high or min(max(1.0, low * 1e5), LARGEST)


class Edge(Search):
    """Walks to the best step size, and brackets the edge, in the fewest runs."""

    name: Literal["edge"] = "edge"


class Aimed(Edge):
    """The edge search from a `start` that was predicted. No spec names it."""

    outline: float | None = Field(None, exclude=True)
    """If set, it leaves the valley's bottom to a fit, and the edge as it is after so many runs.

    Like a budget, it may change without setting the stored trials aside.
    """


class Grid(Search):
    """Tries the given values: by default 1e-5, 1e-4, …, 1."""

    name: Literal["grid"] = "grid"
    values: list[StepSize] | None = Field(
        None, min_length=1, max_length=MAX_TRIALS // 2, description="The step sizes to try."
    )

    @model_validator(mode="after")
    def _within_bounds(self) -> Self:
        low, high = self.bounds
        for value in self.values or ():
            if not low <= value <= high:
                raise InputError(f"must lie between low and high; got {value:g}", "values")
        return self


class Random(Search):
    """Draws step sizes log-uniformly between `low` and `high`: by default 1e-5 and 1."""

    name: Literal["random"] = "random"
    trials: int = Field(32, ge=1, le=MAX_TRIALS // 2, description="How many to draw.")


class Hyperband(Search):
    """Draws step sizes at random, and lets Optuna's Hyperband pruner stop the worse ones early."""

    name: Literal["hyperband"] = "hyperband"
    factor: int = Field(3, ge=2, le=5, description="One in this many goes on from each rung.")
    rungs: int = Field(5, ge=1, le=6, description="The number of rungs in the widest bracket.")


SEARCHES: Choice[Search] = Choice("search", Edge, Grid, Random, Hyperband, default="edge")
