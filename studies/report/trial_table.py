"""Trials as a table, for the page, the report and the terminal."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from halfstep.studies.report.overview import TextTable, number
from halfstep.studies.report.scoring import PROBES, Scoring
from halfstep.studies.results import Trial
from halfstep.studies.storage.stopped import was_stopped

Key = tuple[str, int]


def recommended_trials(known: Mapping[str, Any], trials: Sequence[Trial]) -> set[Key]:
    """The study and number of the run behind each recommendation. A comparison has several."""
    studies = [entry["study"] for entry in known.get("ranking", []) if entry["study"]] or [known]
    answers = {(study.get("optuna_study"), study.get("recommended")) for study in studies}
    first: dict[str, int] = {}
    for trial in trials:
        candidate = trial.verdict == "stable" and trial.purpose not in PROBES
        if candidate and (trial.study, trial.step_size) in answers:
            first.setdefault(trial.study, trial.number)
    return set(first.items())


def trial_table(
    known: Mapping[str, Any], trials: Sequence[Trial], part: slice = slice(None)
) -> TextTable:
    """A row for each trial in `part`. `known` is the job's result or, so far, its progress."""
    scoring, chosen = Scoring.of(known, trials), recommended_trials(known, trials)
    cells: dict[str, Callable[[Trial], str]] = {
        "Trial": lambda t: f"{t.study.partition('/')[2]} {t.number}".strip(),
        "Step size": lambda t: number(t.step_size),
        "Verdict": lambda t: "recommended" if (t.study, t.number) in chosen else _verdict(t),
        "Score": lambda t: number(scoring.value(t)),
        "Training loss": lambda t: number(t.loss),
        "Steps": lambda t: f"{t.steps:,}",
        "Purpose": lambda t: t.purpose,
        "Message": lambda t: t.message or "",
    }
    if not scoring.own_series:
        del cells["Training loss"]
    if not any(trial.message for trial in trials):
        del cells["Message"]
    score = "Final loss" if scoring.name == "loss" else scoring.name
    return TextTable(
        title="Trials",
        columns=[score if column == "Score" else column for column in cells],
        rows=[[cell(trial) for cell in cells.values()] for trial in trials[part]],
    )


def _verdict(trial: Trial) -> str:
    if was_stopped(trial):
        return "stopped"
    if trial.verdict == "stable" and trial.purpose in PROBES:
        return "probe"
    return trial.verdict or "running"
