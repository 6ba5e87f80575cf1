"""Trials as CSV."""

import csv
import io
import re
from collections.abc import Iterable

from halfstep.studies.results import Trial

COLUMNS = [name for name in Trial.model_fields if name != "curve"]
# Where the comma is the decimal mark, a spreadsheet starts a new cell at each semicolon.
FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[ \"]*[=+\-@＝＋－＠])")  # noqa: RUF001


def trials_csv(trials: Iterable[Trial]) -> str:
    """A row for each trial. Numbers keep all their digits, and no text reads as a formula."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    writer.writerows([_cell(getattr(trial, name)) for name in COLUMNS] for trial in trials)
    return text.getvalue()


def _cell(value: object) -> object:
    return FORMULA.sub("'", value) if isinstance(value, str) else value
