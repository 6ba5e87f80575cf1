"""What a single run reports. Every number in it is finite."""

from typing import Any, Literal

from pydantic import Field

from halfstep.optimizers.fitted import FittedMatrix, FittedModel
from halfstep.optimizers.settings import Record

StopReason = Literal["max_steps", "converged", "stalled", "diverged"]


class Trace(Record):
    """Row k is the iterate after k steps, and the step that the method picks there."""

    step: list[int]
    loss: list[float]
    step_size: list[float] = Field(description="The effective step size.")
    seconds: list[float] = Field(description="The wall time of the steps so far, records left out.")
    coordinate_step_size: list[list[float]] | None = Field(
        None, description="An adaptive method's step size for each of the first 32 variables."
    )
    gap: list[float] | None = Field(
        None, description="Frank-Wolfe's duality gap, which bounds a convex loss's error."
    )
    x: list[list[float]] | None = Field(None, description="The path, if there are two variables.")


class Iterate(Record):
    """One point of a run."""

    x: list[float]
    loss: float
    step: int


class Landscape(Record):
    """The loss around a run in two variables, to draw as a contour map."""

    x1: list[float]
    x2: list[float]
    loss: list[list[float | None]] = Field(description="`loss[j][i]` is at `x1[i]`, `x2[j]`.")
    outline: list[list[float]] | None = Field(description="The constraint, as a closed polygon.")


class RunResult(Record):
    """The end of one run. If it diverged, `x` and `loss` are the last that were finite."""

    kind: Literal["run"] = "run"
    x: list[float] = Field(description="A matrix is flattened row by row.")
    shape: list[int]
    loss: float
    stop_reason: StopReason
    steps: int
    best: Iterate = Field(description="The lowest loss seen: on kinks, often not the last.")
    gap: float | None = Field(None, description="Frank-Wolfe's duality gap at `x`.")
    model: FittedModel | FittedMatrix | None = Field(
        None, description="For a run on a table that did not diverge: `x` in the table's terms."
    )
    gradient_evaluations: int
    seconds: float
    notes: list[str] = Field([], description="What else the user should know.")
    details: dict[str, Any] = Field(
        {}, description="What the kind of problem adds, such as `data`."
    )
    trace: Trace = Field(repr=False)
    landscape: Landscape | None = Field(None, repr=False)
