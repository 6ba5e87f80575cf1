"""What a comparison reports. It imports no runner, so that showing one is quick."""

from typing import Any, Literal

from pydantic import Field

from halfstep.optimizers.results import Landscape, RunResult
from halfstep.optimizers.settings import Record
from halfstep.studies.results import Shown, StudyResult


class Contender(Record):
    """One optimizer in a comparison. It has no rank if it diverged, or had no run."""

    label: str
    optimizer: dict[str, Any]
    step_size: float | None = Field(None, description="Tuned or given; null if it needs none.")
    loss: float | None = Field(None, description="The final loss; null if it diverged.")
    rank: int | None = Field(None, description="By steps to the target, else by loss. Ties share.")
    rank_by_time: int | None = Field(None, description="By seconds to the target, then by rank.")
    steps_to_target: int | None = Field(None, description="Null unless it also ends there.")
    seconds_to_target: float | None = None
    steps_in_repeats: list[int | None] | None = Field(
        None, description="The same, with step size and start or seed changed a little."
    )
    complete: bool = Field(True, description="False if the budget cut its runs short.")
    study: StudyResult | None = Field(None, repr=False)
    run: RunResult | None = Field(None, repr=False)


class CompareResult(Shown):
    """Optimizers on one problem, the best first."""

    kind: Literal["compare"] = "compare"
    best: str | None = Field(description="The label of the first in the ranking.")
    winners: list[str] = Field([], description="The labels of all that share the first rank.")
    reason: str = Field("", description="Why none is ranked, if the problem is the cause.")
    target_loss: float | None = Field(description="99.9% of the way from the start to the best.")
    ranking: list[Contender]
    left_out: dict[str, str] = Field(description="Why an optimizer does not apply to the problem.")
    trials: int
    total_steps: int
    complete: bool = Field(True, description="False if the budget ended the comparison early.")
    holds_for: str = Field("", description="The steps, batch size and start that were measured.")
    notes: list[str]
    details: dict[str, Any]
    landscape: Landscape | None = Field(None, repr=False)
