"""Trials as CSV."""

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from halfstep.studies.report.scoring import Scoring
from halfstep.studies.report.settings import names_in, with_settings
from halfstep.studies.report.trial_table import recommended_trials, verdict_of
from halfstep.studies.results import Trial

COLUMNS = [name for name in Trial.model_fields if not name.endswith(("curve", "setting"))]
# Where the comma is the decimal mark, a spreadsheet starts a new cell at each semicolon.
FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[ \"]*[=+\-@＝＋－＠])")  # noqa: RUF001


def trials_csv(known: Mapping[str, Any], trials: Sequence[Trial]) -> str:
    """A row for each trial. Numbers keep all their digits, and no text reads as a formula."""
    scoring, chosen = Scoring.of(known, trials), recommended_trials(known, trials)
    trials = with_settings(known, trials)
    names = names_in(trial.setting for trial in trials)
    rows: list[list[object]] = [
        [*COLUMNS, "score_name", "recommended", *(f"setting.{name}" for name in names)]
    ]
    for trial in trials:
        own = {name: getattr(trial, name) for name in COLUMNS}
        own |= {"verdict": verdict_of(trial), "score": scoring.value(trial)}
        recommended = (trial.study, trial.number) in chosen
        rows.append([*own.values(), scoring.name, recommended, *map(trial.setting.get, names)])
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    return FORMULA.sub("'", value) if isinstance(value, str) else value
