"""From rows of text cells, as text files and sheets give them, to a table."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from halfstep.studies.data.cells import Mark
from halfstep.studies.data.columns import ColumnReader, Raw
from halfstep.studies.data.layout import Layout, Row, find_layout, ragged
from halfstep.studies.data.limits import check_shape, unreadable
from halfstep.studies.data.roles import without_extras
from halfstep.studies.data.settings import ReadOptions
from halfstep.studies.data.table import Integers, SourceTable, placed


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

    def fitting(self, rows: list[Row], width: int, remarks: list[int]) -> list[Row]:
        """The rows less comments, whose lines go into `remarks`. A ragged row is refused."""
        odd = [row for row in rows if len(row.cells) != width and not row.fits(width)]
        for row in odd:
            if not row.is_comment:
                raise unreadable(ragged(row, width, self.unit))
            remarks.append(row.line)
        return [row for row in rows if row.fits(width)] if odd else rows

    def check_rows(self, layout: Layout, count: int) -> None:
        if not count:
            raise unreadable(f"there are no rows of data below {self.unit} {layout.start - 1}")
        check_shape(count, layout.width)

    def reader(self, lines: Integers, marks: frozenset[Mark] = frozenset()) -> ColumnReader:
        return ColumnReader(self.options, lines, self.unit, self.delimiter, marks)

    def table(
        self,
        layout: Layout,
        raws: Iterable[Raw],
        lines: Integers,
        marks: frozenset[Mark] = frozenset(),
    ) -> SourceTable:
        notes = [] if layout.header else ["There is no header, so columns go by their positions."]
        notes += layout.notes
        columns = self.reader(lines, marks).read(column_names(layout), raws)
        table = SourceTable(
            self.format, columns, lines, self.unit, layout.skipped, notes, layout.fault
        )
        unnamed = {
            index for index in range(layout.width) if not (layout.header and layout.header[index])
        }
        return without_extras(table, unnamed, has_header=layout.header is not None)


def column_names(layout: Layout) -> list[str]:
    """A name for each column that no other has."""
    given = layout.header or [""] * layout.width
    names = [name or f"column {index}" for index, name in enumerate(given, 1)]
    counts = Counter(names)
    return [placed(name, at) if counts[name] > 1 else name for at, name in enumerate(names, 1)]
