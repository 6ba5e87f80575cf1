"""What a table holds, for someone who has yet to choose a target."""

from typing import Literal

import numpy as np

from halfstep.optimizers.settings import Record
from halfstep.studies.data.limits import MAX_LABELS, MAX_LISTED, unreadable
from halfstep.studies.data.settings import ReadOptions
from halfstep.studies.data.sources import read_table
from halfstep.studies.data.table import Column, Kind, SourceTable

PREVIEW_ROWS = 5
PREVIEW_CHARACTERS = 80


class ColumnInfo(Record):
    name: str
    kind: Kind
    """A number is used as it is, a category is one-hot encoded, and the rest are left out."""
    why: str
    """What makes it that kind; of an unreadable column, the line and the cause."""
    categories: list[str]
    missing: int
    missing_lines: list[int]
    """The first of the rows that are dropped when this column is used."""


class TableInfo(Record):
    format: str
    rows: int
    unit: Literal["line", "row"]
    """What `missing_lines` counts: a text file's lines, or a sheet's or array's rows."""
    columns: list[ColumnInfo]
    sparse_features: int | None
    """Of sparse data, whose only listed column is the target."""
    preview: list[list[str]]
    """The first rows, as they were understood."""
    notes: list[str]
    faults: list[str]
    """What must be corrected, or settled by an option, before every column can be used."""


def describe(source: object, options: ReadOptions | None = None) -> TableInfo:
    """Read a table and sum it up. Raises an `InputError` if no option could make it usable."""
    table = read_table(source, options or ReadOptions())
    if len(table.lines) < 2:
        raise unreadable(
            "the table has only one row; if the file had more lines, they were joined on the way, "
            "as `curl -d` does: use `curl -T`"
        )
    faults = [table.fault, *(each.why for each in table.columns if each.kind == "unreadable")]
    return TableInfo(
        format=table.format,
        rows=len(table.lines),
        unit=table.unit,
        columns=[_column_info(column, table) for column in table.columns],
        sparse_features=None if table.sparse is None else table.sparse.shape[1],
        preview=[
            [column.text(column.values[row])[:PREVIEW_CHARACTERS] for column in table.columns]
            for row in range(min(PREVIEW_ROWS, len(table.lines)))
        ],
        notes=[*table.notes, *(each.sentence(table.unit) for each in table.skipped)],
        faults=list(filter(None, faults)),
    )


def _column_info(column: Column, table: SourceTable) -> ColumnInfo:
    used = column.kind in ("number", "category")
    gaps = table.lines[np.isnan(column.values) if used and column.place is None else slice(0)]
    listed = min(MAX_LISTED, 100 * MAX_LISTED // len(table.columns))
    return ColumnInfo(
        name=column.name,
        kind=column.kind,
        why=column.why,
        categories=list(column.labels[:MAX_LABELS]) if used else [],
        missing=len(gaps),
        missing_lines=gaps[:listed].tolist(),
    )
