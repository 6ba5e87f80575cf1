"""A single run's result in words."""

from collections.abc import Iterator

from halfstep.optimizers.results import RunResult
from halfstep.studies.report.overview import Fact, Overview, counted, duration, number

STOPS = {
    "max_steps": "The run took all its steps.",
    "converged": "The run converged.",
    "stalled": "No step lowered the loss any further.",
    "diverged": "The loss blew up. What is shown is from before that.",
}
WHAT_NEXT = "A study (halfstep tune) finds a step size that does not diverge."
DIGITS = 6
SHOWN_COORDINATES = 4


def run_words(result: RunResult) -> Overview:
    diverged = result.stop_reason == "diverged"
    ending = "Diverged" if diverged else f"Loss {number(result.loss, DIGITS)}"
    return Overview(
        tone="bad" if diverged else "good",
        headline=f"{ending} after {counted(result.steps, 'step')}",
        reason=STOPS[result.stop_reason],
        advice=WHAT_NEXT if diverged else "",
        facts=list(_facts(result)),
        notes=result.notes,
    )


def _facts(result: RunResult) -> Iterator[Fact]:
    best, hidden = result.best, len(result.x) - SHOWN_COORDINATES
    yield Fact(label="Loss at the start", value=number(result.trace.loss[0], DIGITS))
    yield Fact(label="Best loss", value=number(best.loss, DIGITS), detail=f"at step {best.step:,}")
    x = ", ".join(number(value, DIGITS) for value in result.x[:SHOWN_COORDINATES])
    yield Fact(label="Ended at x", value=x, detail=f"and {hidden:,} more" if hidden > 0 else "")
    if result.gap is not None:
        yield Fact(label="Duality gap", value=number(result.gap))
    gradients = counted(result.gradient_evaluations, "gradient")
    yield Fact(label="Time", value=duration(result.seconds), detail=gradients)
