"""What a study reports: its progress, its trials and its answer."""

from typing import Any, Literal

from pydantic import Field

from halfstep.optimizers.settings import Record

Verdict = Literal["stable", "diverged", "pruned", "failed"]
Outcome = Literal["edge_found", "no_edge", "all_diverged", "no_progress"]
Cause = Literal["blew_up", "collapsed", "crashed"]
EndedBy = Literal["budget", "failures"]
Purpose = Literal[
    "baseline", "check", "search", "widen", "narrow", "half", "below", "confirm", "explore"
]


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
    curve: list[tuple[int, float]] = Field(description="Pairs of step and mean loss around it.")
    bracket: int | None = Field(None, description="Hyperband's bracket.")
    rung: int | None = Field(None, description="The last of Hyperband's rungs that it ran.")
    message: str | None = Field(None, description="Why it failed.")
    cause: Cause | None = Field(None, description="How it diverged.")
    score: float | None = Field(None, description="Its validation loss or metric, if it has one.")
    score_curve: list[tuple[int, float]] = Field([], description="Pairs of step and that score.")
    setting: dict[str, Any] = Field({}, description="The other values that it was run with.")


class Progress(Record):
    """How far a job has come."""

    message: str = ""
    fraction: float = Field(0.0, description="An estimate, from 0 to 1.")
    trials: int = 0
    total_steps: int = 0
    runs: float | None = Field(None, description="The cost so far, in full runs.")
    recommended: float | None = Field(None, description="Once only the edge is left to find.")
    gamma_div: float | None = None
    largest_stable: float | None = None
    length: int | None = Field(None, description="The steps of a full run, once they are known.")
    outlook: str = Field("", description="What is being read, and how long the study should take.")
    running: list[Trial] = Field([], description="The trials under way, with their losses so far.")


class LossSummary(Record):
    """Measured losses: at the start, and at the end of the two runs that matter."""

    start: float | None = None
    at_half: float | None = None
    at_recommended: float | None = None


class ScoreSummary(Record):
    """What ranked the runs: the validation loss or the named metric, else the training loss."""

    name: str
    maximize: bool
    at_recommended: float = Field(description="Its mean over the last tenth of that run.")
    spread: float | None = Field(None, description="Its standard deviation over seeds, if known.")


class Current(Record):
    """How the step size in use did. Its figures are null unless it ran to the end."""

    step_size: float
    verdict: Verdict
    loss: float | None
    score: float | None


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
    cause: Cause | None = Field(None, description="How training diverges there.")
    largest_stable: float | None = Field(description="The highest stable one below `gamma_div`.")
    gamma_half: float | None
    loss: LossSummary
    score: ScoreSummary | None = None
    good_range: tuple[float, float] | None = Field(
        None, description="The lowest and highest step size that score about as well."
    )
    current: Current | None = None
    best_measured: float | None = Field(
        None, description="A step size above half the edge that scored clearly better."
    )
    trials: int
    total_steps: int
    runs: float | None = Field(None, description="The cost, in full runs' worth of steps.")
    optuna_study: str
    approximate: bool = Field(description="Whether the edge moves with the seed or the start.")
    complete: bool = Field(description="False if a budget or failed trials ended the study early.")
    ended_by: EndedBy | None = Field(None, description="Which of the two it was.")
    holds_for: str = Field("", description="The steps, batch size and start that were measured.")
    notes: list[str] = Field([], description="What else the user should know.")
    details: dict[str, Any] = Field(
        {}, description="What the kind of problem adds, such as `data` or `parabola`."
    )
    history: list[Trial] = Field([], exclude=True, repr=False)
