"""What a study reports: its progress, its trials and its answer."""

from typing import Any, Literal

from pydantic import Field

from halfstep.optimizers.settings import Record

Verdict = Literal["stable", "diverged", "pruned", "failed"]
Outcome = Literal["edge_found", "no_edge", "all_diverged", "no_progress"]
Purpose = Literal["baseline", "search", "widen", "narrow", "half", "below", "confirm"]


class Progress(Record):
    """How far a job has come."""

    message: str = ""
    fraction: float = Field(0.0, description="An estimate, from 0 to 1.")
    trials: int = 0
    total_steps: int = 0
    gamma_div: float | None = None
    largest_stable: float | None = None


class Trial(Record):
    """One trial, as stored."""

    study: str
    number: int
    step_size: float
    seed: int
    purpose: Purpose
    verdict: Verdict | None = Field(description="Null while the trial runs.")
    loss: float | None = Field(description="The final loss; null if there is no finite one.")
    steps: int
    curve: list[tuple[int, float]] = Field(description="Pairs of step and loss.")
    bracket: int | None = Field(None, description="Hyperband's bracket.")
    rung: int | None = Field(None, description="The last of Hyperband's rungs that it ran.")
    message: str | None = Field(None, description="Why it failed.")


class LossSummary(Record):
    """Measured losses: at the start, and at the end of the two runs that matter."""

    start: float | None = None
    at_half: float | None = None
    at_recommended: float | None = None


class Shown(Record):
    """A result that can draw itself, also in a notebook."""

    def plot(self: Any, name: str | None = None) -> Any:
        """One of its figures, by default the first, as a Plotly figure."""
        from halfstep.studies.report.api import plot

        return plot(self, name)

    def _repr_html_(self: Any) -> str:
        from halfstep.studies.report.api import answer_html

        return answer_html(self)

    def _ipython_display_(self: Any) -> None:
        from halfstep.studies.report.api import show

        show(self)


class StudyResult(Shown):
    """The answer of a study. What was not found is null."""

    kind: Literal["study"] = "study"
    outcome: Outcome
    recommended: float | None
    reason: str
    gamma_div: float | None = Field(description="The lowest step size that diverged.")
    largest_stable: float | None = Field(description="The highest stable one below `gamma_div`.")
    gamma_half: float | None
    loss: LossSummary
    trials: int
    total_steps: int
    optuna_study: str
    approximate: bool = Field(description="Whether the edge moves with the seed or the start.")
    complete: bool = Field(description="False if a budget or failed trials ended the study early.")
    holds_for: str = Field("", description="The steps, batch size and start that were measured.")
    notes: list[str] = Field([], description="What else the user should know.")
    details: dict[str, Any] = Field(
        {}, description="What the kind of problem adds, such as `data` or `parabola`."
    )
    history: list[Trial] = Field([], exclude=True, repr=False)
