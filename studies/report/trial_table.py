"""Trials as a table, for the page, the report and the terminal."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from halfstep.studies.report.overview import TextTable, number
from halfstep.studies.report.parts import own_setting, part_of, studies_in
from halfstep.studies.report.scoring import PROBES, Scoring
from halfstep.studies.report.settings import names_in, winner_of, with_settings, written
from halfstep.studies.results import Trial
from halfstep.studies.storage.stopped import was_stopped

Key = tuple[str, int]


def recommended_trials(known: Mapping[str, Any], trials: Sequence[Trial]) -> set[Key]:
    """The study and number of the run behind each recommendation. A job may have several."""
    runs = (_run_behind(study, trials) for study in studies_in(known))
    return {(trial.study, trial.number) for trial in runs if trial}


def _run_behind(study: Mapping[str, Any], trials: Sequence[Trial]) -> Trial | None:
    """Other settings may have run at the same step size. Optuna's copy of a result names none."""
    if not study.get("recommended"):
        return None
    answer = study.get("optuna_study"), study["recommended"]
    winner, loss = winner_of(study), study.get("loss", {}).get("at_recommended")
    runs = (
        trial
        for trial in trials
        if trial.verdict == "stable"
        and trial.purpose not in PROBES
        and (trial.study, trial.step_size) == answer
    )
    return min(
        runs, key=lambda t: (bool(winner) and t.setting != winner, t.loss != loss), default=None
    )


def trial_table(
    known: Mapping[str, Any], trials: Sequence[Trial], part: slice = slice(None)
) -> TextTable:
    """A row for each trial in `part`. `known` is the job's result or, so far, its progress."""
    scoring, chosen = Scoring.of(known, trials), recommended_trials(known, trials)
    trials = with_settings(known, trials)
    names = names_in(map(own_setting, trials))
    columns: list[tuple[str, Callable[[Trial], str]]] = [
        *[("Study", part_of)] * any(map(part_of, trials)),
        ("Trial", lambda t: str(t.number)),
        ("Learning rate", lambda t: number(t.step_size)),
        *((written(name), partial(_value, name)) for name in names),
        ("Verdict", lambda t: "recommended" if (t.study, t.number) in chosen else _verdict(t)),
        (scoring.heading, lambda t: number(scoring.value(t))),
        *[("Training loss", lambda t: number(t.loss))] * scoring.own_series,
        ("Steps", lambda t: f"{t.steps:,}"),
        ("Purpose", lambda t: t.purpose),
        *[("Message", lambda t: t.message or "")] * any(t.message for t in trials),
    ]
    rows = [[cell(trial) for _, cell in columns] for trial in trials[part]]
    return TextTable(title="Trials", columns=[head for head, _ in columns], rows=rows)


def verdict_of(trial: Trial) -> str | None:
    """Its verdict, unless its job ended first."""
    return "stopped" if was_stopped(trial) else trial.verdict


def _value(name: str, trial: Trial) -> str:
    return written(trial.setting[name]) if name in trial.setting else "–"


def _verdict(trial: Trial) -> str:
    if trial.verdict == "stable" and trial.purpose in PROBES:
        return "probe"
    return verdict_of(trial) or "running"
