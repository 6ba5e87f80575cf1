"""What a prediction reports. It imports no runner, so that showing one is quick."""

from typing import Literal

from pydantic import Field

from halfstep.optimizers.settings import Record
from halfstep.studies.results import Shown, StudyResult

Outcome = Literal["predicted", "disagree", "too_far", "unanswered", "budget"]


class NoPrediction(Exception):
    """Ends a job with a result that says why it predicts nothing."""

    def __init__(self, outcome: Outcome, reason: str) -> None:
        self.outcome, self.reason = outcome, reason


class SizeStudy(StudyResult):
    """The study at one size."""

    size: int | float
    minimum: float | None = Field(None, description="The step size at the bottom of its curve.")
    curve: list[tuple[float, float]] = Field(
        [], description="Pairs of step size and score, of the runs that were stable to their end."
    )


class TrendPoint(Record):
    """The fitted step size at one size, and the band around it."""

    size: float
    step_size: float
    low: float
    high: float


class LeftOut(Record):
    """How the other sizes predict the largest."""

    size: int | float
    predicted: float
    measured: float = Field(description="The step size at the bottom of its own curve.")
    factor: float = Field(description="The larger of the two over the smaller.")


class ScaleResult(Shown):
    """The step size at a size that was not run. What cannot be predicted is null."""

    kind: Literal["scale"] = "scale"
    outcome: Outcome = Field(description="`unanswered`: the study at some size has no answer.")
    over: str
    to: int | float
    predicted: float | None = Field(None, description="The step size at `to`. It was not run.")
    low: float | None = Field(None, description="With `high`, where a best step size should lie.")
    high: float | None = None
    exponent: float | None = Field(None, description="The step size goes as size to this power.")
    predicted_edge: float | None = Field(None, description="Where training at `to` should diverge.")
    reason: str
    left_out: LeftOut | None = None
    trend: list[TrendPoint] = Field([], description="From the smallest size to `to`.")
    sizes: list[SizeStudy] = Field(description="The studies that were made, the smallest first.")
    checked: SizeStudy | None = Field(None, description="With `check`, the study at `to`.")
    recommended: float | None = Field(None, description="Its answer, which was run at `to`.")
    trials: int
    total_steps: int
    runs: float = Field(description="The cost in full runs, each at its own size.")
    complete: bool = Field(
        description="False if a budget or a study without answer ended it early."
    )
    notes: list[str] = Field([], description="What else the user should know.")

    @property
    def studies(self) -> list[SizeStudy]:
        """All of its studies, that at the target last."""
        return [*self.sizes, *filter(None, [self.checked])]
