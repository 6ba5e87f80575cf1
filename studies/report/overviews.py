"""From a result, as JSON, to its overview: the answer first, then what backs it."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from halfstep.studies.report.cliff import Cliff
from halfstep.studies.report.overview import Fact, Overview, TextTable, counted, number
from halfstep.studies.report.run_figures import run_figures, tunings
from halfstep.studies.report.study_figures import study_figures
from halfstep.studies.results import Trial

Result = Mapping[str, Any]

NO_ANSWER = {
    "all_diverged": "Every step size diverged",
    "no_progress": "No step size made progress",
}
WHAT_NEXT = {
    "all_diverged": "Allow smaller step sizes, or check the start point and the scale of the data.",
    "no_progress": "Try another start point, or more steps.",
}
STOPS = {
    "max_steps": "The run took all its steps.",
    "converged": "The run converged.",
    "stalled": "No step lowered the loss any further.",
    "diverged": "The loss blew up. The figures show the run for as long as it was finite.",
}
SHOWN_COORDINATES = 4


def overview(result: Result, trials: list[Trial]) -> Overview:
    """The overview of a study, run or comparison."""
    if result["kind"] == "run":
        return _run(result)
    return _study(result, trials) if result["kind"] == "study" else _comparison(result, trials)


def _study(result: Result, trials: list[Trial]) -> Overview:
    answer, outcome = result["recommended"], result["outcome"]
    none = NO_ANSWER.get(outcome, "No step size can be recommended")
    return Overview(
        tone="good" if answer else "bad",
        headline=f"Use step size {number(answer)}" if answer else none,
        reason=result["reason"],
        advice=result["holds_for"] if answer else WHAT_NEXT.get(outcome, ""),
        facts=list(_study_facts(result)),
        notes=result["notes"],
        figures=study_figures(result, trials),
        tables=[_settings(rows) for rows in [result["details"].get("settings")] if rows],
    )


def _study_facts(result: Result) -> Iterator[Fact]:
    loss, edge, stable = result["loss"], result["gamma_div"], result["largest_stable"]
    if answer := result["recommended"]:
        fall = f"loss {number(loss['start'])} → {number(loss['at_recommended'])}"
        yield Fact(label="Recommended", value=number(answer), detail=fall)
    if edge and stable:
        end = "not run" if loss["at_half"] is None else f"ends at loss {number(loss['at_half'])}"
        yield Fact(label="Half the edge", value=number(result["gamma_half"]), detail=end)
    if edge:
        label = "Diverges at about" if result["approximate"] else "Diverges at"
        below = f"stable at {number(stable)}" if stable else "nothing below was stable"
        yield Fact(label=label, value=number(edge), detail=below)
    elif result["outcome"] == "no_edge":
        yield Fact(label="Edge", value="none found", detail=f"stable up to {number(stable)}")
    steps = f"{counted(result['total_steps'], 'step')} in all"
    yield Fact(label="Trials", value=f"{result['trials']:,}", detail=steps)


def _settings(ranking: list[Result]) -> TextTable:
    columns = {"recommended": "Step size", "gamma_div": "Diverges at", "loss": "Training loss"}
    if any(row["held_out_loss"] is not None for row in ranking):
        columns["held_out_loss"] = "Held-out loss"
    rows = [
        [*map(_shown, row["setting"].values()), *(number(row[key]) for key in columns)]
        for row in ranking
    ]
    heads = [*ranking[0]["setting"], *columns.values()]
    return TextTable(title="Settings, the best first", columns=heads, rows=rows)


def _shown(value: object) -> str:
    return number(value) if isinstance(value, float) else json.dumps(value).strip('"')


def _run(result: Result) -> Overview:
    steps, diverged = counted(result["steps"], "step"), result["stop_reason"] == "diverged"
    return Overview(
        tone="bad" if diverged else "good",
        headline=f"{'Diverged' if diverged else 'Loss ' + number(result['loss'])} after {steps}",
        reason=STOPS[result["stop_reason"]],
        advice="A study finds a step size that does not diverge." if diverged else "",
        facts=list(_run_facts(result)),
        notes=result["notes"],
        figures=run_figures({"run": result["trace"]}, result["landscape"]),
    )


def _run_facts(result: Result) -> Iterator[Fact]:
    best, x = result["best"], result["x"]
    yield Fact(label="Loss at the start", value=number(result["trace"]["loss"][0]))
    yield Fact(label="Best loss", value=number(best["loss"]), detail=f"at step {best['step']:,}")
    if len(x) <= SHOWN_COORDINATES:
        yield Fact(label="Ended at x", value=", ".join(map(number, x)))
    if result["gap"] is not None:
        yield Fact(label="Duality gap", value=number(result["gap"]))
    gradients = counted(result["gradient_evaluations"], "gradient")
    yield Fact(label="Time", value=_seconds(result["seconds"]), detail=gradients)


def _comparison(result: Result, trials: list[Trial]) -> Overview:
    ranked = [entry for entry in result["ranking"] if entry["rank"]]
    notes = [f"Left out {name}: {why.rstrip('.')}." for name, why in result["left_out"].items()]
    shared = {"notes": [*result["notes"], *notes], "tables": [_ranking(result["ranking"])]}
    if not ranked:
        advice = "Try another start point, or leave the step sizes to be tuned."
        return Overview(tone="bad", headline="No optimizer gave an answer", advice=advice, **shared)
    best, quickest = ranked[0], min(ranked, key=lambda entry: entry["rank_by_time"])
    at = f" at step size {number(best['step_size'])}" if best["step_size"] else ""
    traces = {entry["label"]: entry["run"]["trace"] for entry in ranked}
    studies = {e["label"]: Cliff(e["study"] or {}, trials if e["study"] else []) for e in ranked}
    return Overview(
        tone="good",
        headline=f"Use {best['label']}{at}",
        reason=f"Of {counted(len(result['ranking']), 'optimizer')}, {best['label']} ends at the"
        f" lowest loss, {number(best['loss'])}. Ties go to the one that needs the fewest steps.",
        advice=f"The target is a loss of {number(result['target_loss'])}, 99.9% of the way from the"
        f" start to the best. By the clock, {quickest['label']} got there first.",
        figures=[*run_figures(traces, result["landscape"]), *filter(None, [tunings(studies)])],
        **shared,
    )


def _ranking(ranking: list[Result]) -> TextTable:
    rows = [
        [
            str(entry["rank"] or "–"),
            entry["label"],
            number(entry["step_size"]),
            "no answer" if entry["loss"] is None else number(entry["loss"]),
            "–" if entry["steps_to_target"] is None else f"{entry['steps_to_target']:,}",
            _seconds(entry["seconds_to_target"]),
        ]
        for entry in ranking
    ]
    columns = ["Rank", "Optimizer", "Step size", "Final loss", "Steps to target", "Time to target"]
    return TextTable(title="Ranking", columns=columns, rows=rows)


def _seconds(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{value * 1000:.3g} ms" if value < 0.999 else f"{value:,.1f} s"
