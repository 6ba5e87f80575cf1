"""A single run's result in words."""

from collections.abc import Iterator

from halfstep.optimizers.results import RunResult
from halfstep.studies.report.model_words import DIGITS, model_facts, model_tables
from halfstep.studies.report.overview import Fact, Overview, counted, duration, number

STOPS = {
    "max_steps": "The run took all its steps.",
    "converged": "The run converged.",
    "stalled": "No step lowered the loss any further.",
    "diverged": "The loss blew up. What is shown is from before that.",
}
WHAT_NEXT = "A study (halfstep tune) finds a step size that does not diverge."
SHOWN_COORDINATES = 4


def run_words(result: RunResult) -> Overview:
    diverged = result.stop_reason == "diverged"
    return Overview(
        tone="bad" if diverged else "good",
        headline=_headline(result),
        reason=STOPS[result.stop_reason],
        advice=WHAT_NEXT if diverged else "",
        facts=list(_facts(result)),
        notes=result.notes,
        tables=model_tables(result.model) if result.model else [],
    )


def _headline(result: RunResult) -> str:
    after = f"after {counted(result.steps, 'step')}"
    if result.stop_reason == "diverged":
        return f"Diverged {after}"
    last, best = number(result.loss, DIGITS), number(result.best.loss, DIGITS)
    if last == best or not result.best.step:
        return f"Loss {last} {after}"
    return f"Best loss {best} at step {result.best.step:,}; {last} {after}"


def _facts(result: RunResult) -> Iterator[Fact]:
    best, hidden = result.best, len(result.x) - SHOWN_COORDINATES
    yield Fact(label="Loss at the start", value=number(result.trace.loss[0], DIGITS))
    yield Fact(label="Best loss", value=number(best.loss, DIGITS), detail=f"at step {best.step:,}")
    if result.model:
        yield from model_facts(result.model)
    else:
        x = ", ".join(number(value, DIGITS) for value in result.x[:SHOWN_COORDINATES])
        yield Fact(label="Ended at x", value=x, detail=f"and {hidden:,} more" * (hidden > 0))
    if result.gap is not None:
        yield Fact(label="Duality gap", value=number(result.gap))
    gradients = counted(result.gradient_evaluations, "gradient")
    yield Fact(label="Time", value=duration(result.seconds), detail=gradients)
