"""Rows and number columns that are no data: totals, empty rows, row numbers, ids and dates."""

import re
from dataclasses import replace

import numpy as np

from halfstep.studies.data.table import Column, Floats, Omission, Rows, SourceTable

COUNTED_ROWS = 30
"""From so many rows on, a first column that counts them is taken for row numbers."""

_ID = re.compile(r"(?i:(?:.*[ _.-])?(?:id|uuid)|id[ _].*)|.*[a-z](?:Id|ID)")
_INDEX = re.compile(r"index|unnamed: ?0", re.I)
_COUNTER = re.compile(
    r"#|idx|key|row|record|serial|obs|.+id|(?:.*[ _.])?(?:no|nr|num|number)\.?", re.I
)
_NUMBERED = re.compile(
    r"(?i:(?:.*[ _.-])?(?:no|nr|num|key|code)\.?|.*(?:number|nummer|#))|.*[a-z](?:No|Nr|Num|Key)"
)
_VARIABLE = re.compile(r"[a-z]_?\d*|feat.*|time|age|day|week|month|year|step|epoch|size", re.I)
_DATE = re.compile(
    r"(?:.*(?<!\bto)(?<!_to)[ _.-])?(?:date|datum|datetime|timestamp)(?:[ _.-].*)?", re.I
)


def without_extras(table: SourceTable, unnamed: set[int], has_header: bool) -> SourceTable:
    """Mark the columns that are no features, and remove the rows that are no data."""
    filled = [index for index, each in enumerate(table.columns) if each.kind != "empty"]
    edges = [*filled, *(set(range(len(table.columns))) - unnamed)]
    table = _without_totals(_without_empty_rows(table))
    columns = []
    for index in range(min(edges, default=0), max(edges, default=-1) + 1):
        column = table.columns[index]
        if column.kind == "number":
            stray = has_header and index in unnamed
            column = _role(column, stray, leads=index == filled[0] and len(filled) > 2)
        columns.append(column)
    return replace(table, columns=columns)


def _role(column: Column, unnamed: bool, leads: bool) -> Column:
    name, values = column.name[:100], column.values
    if unnamed and np.isnan(values).mean() > 0.5:
        return replace(column, kind="empty", why="it has no name and few values")
    if _DATE.fullmatch(name) and np.nanmin(values) > 10_000:
        return replace(column, kind="date", why="its name and size say that it holds dates")
    if _ID.fullmatch(name) and _whole(values):
        return replace(column, kind="id", why="its name says that it holds ids")
    if _NUMBERED.fullmatch(name) and _are_serial_numbers(values):
        return replace(column, kind="id", why="its name and digits say that it holds ids")
    if _numbers_rows(name, values, unnamed, leads):
        return replace(column, kind="id", why="it numbers the rows")
    return column


def _numbers_rows(name: str, values: Floats, unnamed: bool, leads: bool) -> bool:
    if leads and (unnamed or _INDEX.fullmatch(name)):
        return _whole(values) and bool(np.diff(np.sort(values)).all())
    if not (_COUNTER.fullmatch(name) or _INDEX.fullmatch(name)):
        likely = leads and len(values) >= COUNTED_ROWS and not _VARIABLE.fullmatch(name)
        if not likely or not (values[0] in (0, 1) or values[0] >= 10_000):
            return False
    return len(values) > 2 and all((np.diff(part) == 1).all() for part in (values[:9], values))


def _are_serial_numbers(values: Floats) -> bool:
    """Unlike a quantity such as a Reynolds number, they have one length and are not round."""
    low, high = np.nanmin(values), np.nanmax(values)
    one_length = low >= 10_000 and len(f"{low:.0f}") == len(f"{high:.0f}")
    return bool(one_length and _whole(values) and (values % 10 > 0).any())


def _whole(values: Floats) -> bool:
    return not (values % 1 > 0).any()


def _without_empty_rows(table: SourceTable) -> SourceTable:
    empty = np.ones(len(table.lines), bool)
    for column in table.columns:
        empty &= np.isnan(column.values)
        if not empty.any():
            return table
    skipped = [*table.skipped, Omission.of("no values", table.lines[empty])]
    return replace(_keep(table, ~empty), skipped=skipped)


def _without_totals(table: SourceTable) -> SourceTable:
    """Remove a last row that is the sum of the others, whatever it is labelled."""
    numbers = [c.values for c in table.columns if c.kind == "number"]
    totalled = [values for values in numbers if len(values) > 4 and abs(values[-1]) > 0]
    with np.errstate(all="ignore"):
        if len(totalled) < 2 or not all(map(_ends_in_its_sum, totalled)):
            return table
    skipped = [*table.skipped, Omission.of("totals of the rows above", table.lines[-1:])]
    return replace(_keep(table, slice(-1)), skipped=skipped)


def _ends_in_its_sum(values: Floats) -> bool:
    above = values[:-1]
    return bool(abs(np.nansum(above) / values[-1] - 1) < 1e-9 and np.count_nonzero(above) > 2)


def _keep(table: SourceTable, rows: Rows) -> SourceTable:
    columns = [replace(column, values=column.values[rows]) for column in table.columns]
    return replace(table, columns=columns, lines=table.lines[rows])
