"""Trials as CSV."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

from halfstep.studies.report.scoring import Scoring
from halfstep.studies.report.trial_table import recommended_trials
from halfstep.studies.results import Trial

COLUMNS = [name for name in Trial.model_fields if not name.endswith("curve")]
# Where the comma is the decimal mark, a spreadsheet starts a new cell at each semicolon.
FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[ \"]*[=+\-@＝＋－＠])")  # noqa: RUF001


def trials_csv(known: Mapping[str, Any], trials: Sequence[Trial]) -> str:
    """A row for each trial. Numbers keep all their digits, and no text reads as a formula."""
    scoring, chosen = Scoring.of(known, trials), recommended_trials(known, trials)
    text = io.StringIO()
    writer = csv.DictWriter(text, [*COLUMNS, "score_name", "recommended"])
    writer.writeheader()
    for trial in trials:
        row = {name: getattr(trial, name) for name in COLUMNS}
        row |= {"score": scoring.value(trial), "score_name": scoring.name}
        row |= {"recommended": (trial.study, trial.number) in chosen}
        writer.writerow({name: _cell(value) for name, value in row.items()})
    return text.getvalue()


def _cell(value: object) -> object:
    return FORMULA.sub("'", value) if isinstance(value, str) else value
