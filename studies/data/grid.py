"""From rows of text cells, as text files and sheets give them, to a table."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Literal

import numpy as np

from halfstep.studies.data.cells import Mark
from halfstep.studies.data.columns import Cells, ColumnReader, Raw
from halfstep.studies.data.layout import (
    FOOTER_ROWS,
    Layout,
    Row,
    find_layout,
    footer_length,
    head_of,
    ragged,
)
from halfstep.studies.data.limits import check_shape, unreadable
from halfstep.studies.data.roles import without_extras
from halfstep.studies.data.settings import ReadOptions
from halfstep.studies.data.table import Integers, Omission, Table

BATCH_CELLS = 200_000
JOINT = "\ud800"
"""Joins the cells of a column while they wait. No decoded text holds a lone surrogate."""


@dataclass(frozen=True)
class Grid:
    """One source of rows, and how to speak of it."""

    format: str
    options: ReadOptions
    unit: Literal["line", "row"] = "row"
    delimiter: str = ""

    def lay_out(self, head: Sequence[Row]) -> Layout:
        exact = self.options.skip_rows is not None
        return find_layout(head, self.options.header, exact, self.unit)

    def read(self, rows: Iterator[Row]) -> Table:
        """Read rows, none of them blank."""
        head = head_of(rows)
        layout = self.lay_out(head)
        body = chain((row for row in head if row.line >= layout.start), rows)
        lines: list[Integers] = []
        notes: list[int] = []
        # A column takes a tenth of the memory as a few long strings that it takes as cells.
        parts: list[list[str]] = [[] for _ in range(layout.width)]
        for batch in _batches(body, BATCH_CELLS // layout.width + FOOTER_ROWS, notes):
            if kept := self._fitting(batch, layout.width, notes):
                numbers, cells = zip(*kept, strict=True)
                lines.append(np.array(numbers))
                check_shape(sum(map(len, lines)), layout.width)
                for part, column in zip(parts, zip(*cells, strict=False), strict=False):
                    part.append(JOINT.join(column))
        if not lines:
            raise unreadable(f"there are no rows of data below {self.unit} {layout.start - 1}")
        if notes:
            omission = Omission.of("totals or remarks", sorted(notes))
            layout = replace(layout, skipped=[*layout.skipped, omission])
        raws = (Cells.of(JOINT.join(part).split(JOINT)) for part in parts)
        return self.table(layout, raws, np.concatenate(lines))

    def _fitting(self, batch: list[Row], width: int, notes: list[int]) -> list[Row]:
        odd = [row for row in batch if len(row.cells) != width and not row.fits(width)]
        for row in odd:
            if not row.is_comment:
                raise unreadable(ragged(row, width, self.unit))
            notes.append(row.line)
        return [row for row in batch if row.fits(width)] if odd else batch

    def reader(self, lines: Integers, marks: frozenset[Mark] = frozenset()) -> ColumnReader:
        return ColumnReader(self.options, lines, self.unit, self.delimiter, marks)

    def table(
        self,
        layout: Layout,
        raws: Iterable[Raw],
        lines: Integers,
        marks: frozenset[Mark] = frozenset(),
    ) -> Table:
        notes = [] if layout.header else ["There is no header, so columns go by their positions."]
        columns = self.reader(lines, marks).read(column_names(layout), raws)
        table = Table(self.format, columns, lines, self.unit, layout.skipped, notes, layout.fault)
        unnamed = {
            index for index in range(layout.width) if not (layout.header and layout.header[index])
        }
        return without_extras(table, unnamed, has_header=layout.header is not None)


def column_names(layout: Layout) -> list[str]:
    given = layout.header or [""] * layout.width
    return [name or f"column {index}" for index, name in enumerate(given, 1)]


def _batches(rows: Iterator[Row], size: int, footer: list[int]) -> Iterator[list[Row]]:
    """The rows in batches, less the footer, whose lines go into `footer`."""
    batch = list(islice(rows, size))
    while len(following := list(islice(rows, size))) == size:
        yield batch
        batch = following
    batch += following
    end = len(batch) - footer_length(batch)
    footer += [row.line for row in batch[end:]]
    yield batch[:end]
