"""Laying columns side by side as one matrix, with little memory to spare."""

from collections.abc import Sequence

import numpy as np

from halfstep.studies.data.limits import MAX_CELLS, unreadable
from halfstep.studies.data.table import Column, Floats, Rows, SourceTable

BLOCK_CELLS = 2**16
"""So many fit the processor's cache."""


def assemble(
    table: SourceTable, columns: Sequence[Column], categories: Sequence[Floats | None], rows: Rows
) -> Floats:
    """The chosen rows of `columns`. One with `categories` becomes an indicator for each."""
    count = len(table.lines[rows])
    width = sum(1 if codes is None else len(codes) for codes in categories)
    parts = list(zip((column.values for column in columns), categories, strict=True))
    if (together := _side_by_side(table, columns)) is not None:
        if len(together) == count and together.flags.c_contiguous:
            return together
        parts = [(together.T, None)]
    matrix = _room(table.storage, count, width)
    chosen = None if isinstance(rows, slice) else np.flatnonzero(rows)
    size = max(256, BLOCK_CELLS // width)
    for start in range(0, count, size):
        block = slice(start, start + size)
        at = block if chosen is None else chosen[block]
        pieces = [v[..., at] if codes is None else v[at] == codes[:, None] for v, codes in parts]
        matrix[block] = np.vstack(pieces).T
    return matrix


def _room(storage: Floats | None, rows: int, width: int) -> Floats:
    """Reuse the table's memory if rows get no wider, as none is then overwritten unread."""
    if rows * width > MAX_CELLS:
        raise unreadable(
            f"with its categories encoded, the table has {rows:,} rows by {width:,} columns; "
            f"the limit is {MAX_CELLS:,} cells, so name some columns in `drop`"
        )
    if storage is not None and storage.flags.writeable and width <= storage.shape[1] <= 2 * width:
        return storage.reshape(-1)[: rows * width].reshape(rows, width)
    return np.empty((rows, width))


def _side_by_side(table: SourceTable, columns: Sequence[Column]) -> Floats | None:
    """The columns as one view, which copies fastest, if they are neighbours in the storage."""
    first, places = columns[0].place, [column.place for column in columns]
    if table.storage is None or first is None or places != list(range(first, first + len(places))):
        return None
    return table.storage[: len(table.lines), first : first + len(places)]
