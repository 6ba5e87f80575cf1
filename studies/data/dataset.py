"""From a table to the features and target of a problem, with an account of what was done."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from halfstep.optimizers.errors import InputError
from halfstep.optimizers.settings import Record
from halfstep.studies.data.assembly import assemble
from halfstep.studies.data.limits import MAX_LABELS, unreadable
from halfstep.studies.data.scaling import SPARSE_NOTE, Matrix, scale_advice, standardized
from halfstep.studies.data.settings import ColumnName, TableSettings, TargetKind
from halfstep.studies.data.sources import read_table
from halfstep.studies.data.table import (
    Column,
    Floats,
    Omission,
    Rows,
    SourceTable,
    find_all,
    listing,
    quote,
)
from halfstep.studies.data.targets import encode_target, find_target

DROPPED, UNNAMED = "named in `drop`", "not named in `features`"
MAX_NOTES = 12
"""Of one kind. The report holds the rest."""


@dataclass(frozen=True)
class Dataset:
    features: Matrix
    """C-ordered or CSR, without a column for the intercept. It may be read-only."""
    target: Floats
    """Numbers, ±1 or 0 to k − 1, as the task needs."""
    names: Sequence[str]
    report: dict[str, Any]
    notes: list[str]
    centres: Floats
    scales: Floats
    """Each feature is (the table's value − centre)/scale."""


class Treatment(Record):
    """A column that is not used as it stands."""

    name: str
    action: Literal["dropped", "encoded"]
    why: str
    categories: list[str] = Field(default_factory=list)

    def sentence(self) -> str:
        if self.action == "dropped":
            return f"Left out column {quote(self.name)}: {self.why}."
        labels = listing(map(quote, self.categories))
        return f"One-hot encoded column {quote(self.name)}: {labels}."


class Features(NamedTuple):
    matrix: Matrix
    names: Sequence[str]
    rows: Rows
    treated: list[Treatment]
    dropped: list[Omission]


def load(source: object, settings: TableSettings, task: TargetKind) -> Dataset:
    """Read a file, an array, an (X, y) pair or a data frame as the data of a problem."""
    table = read_table(source, settings)
    column = find_target(table, settings)
    values = column.values.copy()  # The features may come to lie in the same memory.
    features = (_dense if table.sparse is None else _sparse)(table, column, settings)
    target, classes = encode_target(replace(column, values=values[features.rows]), task)
    notes = _notes(table, features)
    if settings.target is None and not table.labelled:
        notes.insert(0, f"No target was named, so it is the last column, {quote(column.name)}.")
    if classes and (column.labels or task == "binary") and list(classes) != ["-1", "1"]:
        codes = listing(f"{quote(label)} as {code:g}" for label, code in classes.items())
        notes.append(f"Coded the target {quote(column.name)}: {codes}.")
    with np.errstate(over="ignore", invalid="ignore"):
        if settings.standardize:
            matrix, centres, scales = standardized(features.matrix)
            features = features._replace(matrix=matrix)
            notes += [SPARSE_NOTE] * (table.sparse is not None)
        else:
            centres, scales = np.zeros(len(features.names)), np.ones(len(features.names))
            notes += scale_advice(features.matrix, features.names)
    report = {
        "format": table.format,
        "rows_read": len(table.lines),
        "rows": len(target),
        "features": len(features.names),
        "target": column.name,
        "classes": classes,
        "standardized": settings.standardize,
        "columns": [each.model_dump() for each in features.treated],
        "dropped_rows": [each.model_dump() for each in features.dropped],
        "skipped_lines": [each.model_dump() for each in table.skipped],
    }
    return Dataset(features.matrix, target, features.names, report, notes, centres, scales)


def _notes(table: SourceTable, features: Features) -> list[str]:
    notes = list(table.notes)
    for sentences in (
        [each.sentence(table.unit) for each in (*table.skipped, *features.dropped)],
        [each.sentence() for each in features.treated if each.why not in (DROPPED, UNNAMED)],
    ):
        notes += sentences[:MAX_NOTES]
        if len(sentences) > MAX_NOTES:
            notes.append(
                f"The report on the data lists {len(sentences) - MAX_NOTES} more of these."
            )
    if (kept := features.matrix.shape[0]) * 2 < len(table.lines):
        notes.append(
            f"Only {kept:,} of {len(table.lines):,} rows are complete; "
            "to keep more, name the emptiest column in `drop`."
        )
    return notes


def _dense(table: SourceTable, target: Column, settings: TableSettings) -> Features:
    used, treated = _choose(table, target, settings)
    gaps = [(each.name, np.isnan(each.values)) for each in (target, *used) if each.place is None]
    rows, dropped = complete_rows(table, gaps)
    names: list[str] = []
    categories: list[Floats | None] = []
    for column in used:
        codes = np.unique(column.values[rows]) if column.labels else None
        categories.append(codes)
        if codes is None:
            names.append(column.name)
            continue
        labels = [column.text(code) for code in codes]
        names += [f"{column.name}={label}" for label in labels]
        treated.append(
            Treatment(name=column.name, action="encoded", why=column.why, categories=labels)
        )
    return Features(assemble(table, used, categories, rows), names, rows, treated, dropped)


def _choose(
    table: SourceTable, target: Column, settings: TableSettings
) -> tuple[list[Column], list[Treatment]]:
    names = [column.name for column in table.columns]
    named = find_all(names, settings.features or (), "features")
    dropped = find_all(names, settings.drop, "drop")
    used, treated = [], []
    for index, column in enumerate(table.columns):
        if column is target:
            if index in named | dropped:
                option = "features" if index in named else "drop"
                raise InputError(f"{quote(column.name)} is the target", option)
        elif why := _why_left_out(column, index in named, index in dropped, settings):
            treated.append(Treatment(name=column.name, action="dropped", why=why))
        else:
            used.append(column)
    if not used:
        reasons = listing(f"{quote(each.name)} ({each.why})" for each in treated)
        raise InputError(f"no column is left to predict from; left out {reasons}", "features")
    return used, treated


def _why_left_out(column: Column, named: bool, dropped: bool, settings: TableSettings) -> str:
    if dropped:
        return DROPPED
    if settings.features is not None and not named:
        return UNNAMED
    if column.kind == "unreadable":
        raise unreadable(column.why)
    if not named and column.kind not in ("number", "category"):
        return column.why
    if len(column.labels) > MAX_LABELS:
        cause = f"it has {len(column.labels):,} labels, and the limit is {MAX_LABELS:,}"
    elif named and ((column.kind == "date" and column.labels) or np.isnan(column.values).all()):
        cause = column.why
    else:
        return ""
    raise InputError(f"{quote(column.name)} cannot be a feature: {cause}", "features")


def complete_rows(
    table: SourceTable, gaps: Sequence[tuple[str, NDArray[np.bool_]]]
) -> tuple[Rows, list[Omission]]:
    """The rows without a gap, and the others, each under the first column that it lacks."""
    keep, dropped = np.ones(len(table.lines), bool), []
    for name, gap in gaps:
        if gap.any() and (lost := keep & gap).any():
            dropped.append(Omission.of(f"no value in {quote(name)}", table.lines[lost]))
            keep &= ~gap
    if (count := np.count_nonzero(keep)) < 2:
        worst = max(dropped, key=lambda each: each.count, default=None)
        cause = f": {worst.count:,} have {worst.why}" if worst else ""
        raise unreadable(f"at least 2 complete rows are needed, and there are {count}{cause}")
    return keep if dropped else slice(None), dropped


class Indexes(Sequence[str]):
    """The names of sparse features, made on demand, as there may be millions."""

    def __init__(self, numbers: NDArray[np.int64]) -> None:
        self.numbers = numbers

    def __len__(self) -> int:
        return len(self.numbers)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> "Indexes": ...
    def __getitem__(self, index: int | slice) -> "str | Indexes":
        found = self.numbers[index]
        return Indexes(found) if isinstance(index, slice) else f"column {found}"


def _sparse(table: SourceTable, target: Column, settings: TableSettings) -> Features:
    matrix = table.sparse
    assert matrix is not None
    numbers = np.arange(matrix.shape[1]) + table.first_index
    keep = np.full(len(numbers), settings.features is None)
    keep[[_index(name, numbers, "features") for name in settings.features or ()]] = True
    dropped = [_index(name, numbers, "drop") for name in settings.drop]
    keep[dropped] = False
    if not keep.any():
        raise InputError("no column is left to predict from", "features")
    if not keep.all():
        matrix = matrix[:, np.flatnonzero(keep)]
    gaps = [(target.name, np.isnan(target.values)), ("a feature", np.isnan(matrix.sum(axis=1)))]
    rows, omitted = complete_rows(table, gaps)
    treated = [
        Treatment(name=Indexes(numbers)[index], action="dropped", why=DROPPED) for index in dropped
    ]
    matrix = matrix[rows] if omitted else matrix
    return Features(matrix, Indexes(numbers[keep]), rows, treated, omitted)


def _index(name: ColumnName, numbers: NDArray[np.int64], option: str) -> int:
    text = str(name).removeprefix("column ")
    if not (text.isdecimal() and len(text) < 10 and numbers[0] <= int(text) <= numbers[-1]):
        span = f"{numbers[0]} to {numbers[-1]}"
        raise InputError(f"sparse features go by index, {span}; got {quote(text)}", option)
    return int(text) - int(numbers[0])
