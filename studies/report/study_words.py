"""A study's result in words."""

import json
from collections.abc import Iterator
from typing import Any

from halfstep.studies.report.overview import Fact, Overview, TextTable, counted, number
from halfstep.studies.results import StudyResult

NO_ANSWER = {
    "all_diverged": "Every step size diverged",
    "no_progress": "No step size made progress",
}
WHAT_NEXT = {
    "all_diverged": "Allow smaller step sizes, or check the start point and the scale of the data.",
    "no_progress": "Try another start point, or more steps.",
}
BRIEF_SETTINGS = 5


def study_words(result: StudyResult) -> Overview:
    settings = result.details.get("settings")
    return Overview(
        tone="good" if result.recommended else "bad",
        headline=_headline(result),
        reason=result.reason,
        advice=result.holds_for if result.recommended else WHAT_NEXT.get(result.outcome, ""),
        facts=list(_facts(result)),
        notes=result.notes,
        tables=[_settings(settings)] if settings else [],
    )


def _headline(result: StudyResult) -> str:
    if result.recommended:
        return f"Use step size {number(result.recommended)}"
    if not result.complete:
        return "The search ended early, with no answer"
    return NO_ANSWER.get(result.outcome, "No step size can be recommended")


def _facts(result: StudyResult) -> Iterator[Fact]:
    loss, edge, stable = result.loss, result.gamma_div, result.largest_stable
    if result.recommended:
        fall = f"loss {number(loss.start)} → {number(loss.at_recommended)}"
        yield Fact(label="Recommended", value=number(result.recommended), detail=fall)
    if edge and stable:
        end = "not run" if loss.at_half is None else f"ends at loss {number(loss.at_half)}"
        yield Fact(label="Half the edge", value=number(result.gamma_half), detail=end)
    if edge:
        label = "Diverges at about" if result.approximate else "Diverges at"
        below = f"stable at {number(stable)}" if stable else "nothing below was stable"
        yield Fact(label=label, value=number(edge), detail=below)
    elif result.outcome == "no_edge":
        yield Fact(label="Edge", value="none found", detail=f"stable up to {number(stable)}")
    steps = f"{counted(result.total_steps, 'step')} in all"
    yield Fact(label="Trials", value=f"{result.trials:,}", detail=steps)


def _settings(ranking: list[dict[str, Any]]) -> TextTable:
    columns = {"recommended": "Step size", "gamma_div": "Diverges at", "loss": "Training loss"}
    if any(row["held_out_loss"] is not None for row in ranking):
        columns["held_out_loss"] = "Held-out loss"
    rows = [
        [*map(_shown, row["setting"].values()), *(number(row[key]) for key in columns)]
        for row in ranking
    ]
    heads = [*ranking[0]["setting"], *columns.values()]
    title = "Settings, the best first"
    return TextTable(title=title, columns=heads, rows=rows, brief_rows=BRIEF_SETTINGS)


def _shown(value: object) -> str:
    return number(value) if isinstance(value, float) else json.dumps(value).strip('"')
