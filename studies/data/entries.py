"""The known entries of a matrix, from a table of row, column and value."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from halfstep.studies.data.dataset import complete_rows
from halfstep.studies.data.limits import unreadable
from halfstep.studies.data.settings import ReadOptions
from halfstep.studies.data.sources import read_table
from halfstep.studies.data.table import Floats, Integers, quote


@dataclass(frozen=True)
class Entries:
    rows: Integers
    columns: Integers
    values: Floats
    shape: tuple[int, int]
    report: dict[str, Any]
    notes: list[str]
    labels: list[list[str]]
    """Of the matrix's rows, and of its columns."""


def read_entries(source: object, options: ReadOptions) -> Entries:
    """Read the first three columns. Rows and columns, numbers or names, are counted in order."""
    table = read_table(source, options)
    if table.fault or len(table.columns) < 3:
        raise unreadable(table.fault or "the table needs three columns: row, column and value")
    *keys, value = used = table.columns[:3]
    if fault := next((each.why for each in used if each.kind == "unreadable"), ""):
        raise unreadable(fault)
    if value.labels:
        raise unreadable(f"column {quote(value.name)} must hold numbers, but {value.why}")
    kept, dropped = complete_rows(table, [(each.name, np.isnan(each.values)) for each in used])
    rows, columns = (np.unique(key.values[kept], return_inverse=True)[1] for key in keys)
    labels = [[key.text(each) for each in np.unique(key.values[kept])] for key in keys]
    shape = int(rows.max()) + 1, int(columns.max()) + 1
    report = {
        "format": table.format,
        "rows_read": len(table.lines),
        "rows": len(rows),
        "shape": list(shape),
        "dropped_rows": [each.model_dump() for each in dropped],
        "skipped_lines": [each.model_dump() for each in table.skipped],
    }
    notes = [*table.notes, *(each.sentence(table.unit) for each in (*table.skipped, *dropped))]
    return Entries(rows, columns, value.values[kept].copy(), shape, report, notes, labels)
