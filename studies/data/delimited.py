"""Delimited and aligned text, parsed by Arrow in parallel blocks.

The first rows settle the layout, and which columns Arrow turns into numbers. The other columns
stay text, for `ColumnReader`.
"""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from halfstep.studies.data.cells import MISSING, Mark
from halfstep.studies.data.columns import Cells, Raw
from halfstep.studies.data.dialects import Dialect, find_dialect
from halfstep.studies.data.grid import Grid, column_names
from halfstep.studies.data.layout import (
    HEAD_ROWS,
    Layout,
    Row,
    footer_length,
    head_of,
    usual_length,
)
from halfstep.studies.data.settings import ReadOptions
from halfstep.studies.data.table import Column, Floats, Integers, SourceTable
from halfstep.studies.data.text import Block, Text

LARGE_BYTES = 2**20
MAX_THREADS = 8

_NULLS = sorted({case(mark) for mark in MISSING for case in (str.lower, str.upper, str.title)})
_SYMBOLS = {"point": ".", "comma": ",", None: ""}


class ColumnTypes(NamedTuple):
    """How each column is parsed. Those not listed stay text."""

    width: int
    length: int
    """The cells of a usual row, with empty ones at its end."""
    marks: frozenset[Mark]
    mark: Mark | None
    numeric: list[int]
    unused: dict[int, Column]
    """Columns with another text in each row, which a large file cannot afford to keep."""


def read_delimited(text: Text, options: ReadOptions) -> SourceTable:
    dialect = find_dialect(text, options)
    grid = Grid(dialect.format, options, "line", dialect.delimiter)
    head = head_of(_rows(text, dialect, text.below(dialect.skip)))
    layout = grid.lay_out(head)
    body = text.below(layout.start - 1)
    if footer := _footer(text, dialect, body):
        body = range(body.start, footer[0])
    sample = grid.fitting([row for row in head if row.line in body], layout.width, [])
    grid.check_rows(layout, len(body) if sample else 0)
    types = _types(grid, layout, sample, text.size >= LARGE_BYTES)
    while (parser := _Parser(text, dialect, grid, types, body)).worded:
        types = types._replace(numeric=[i for i in types.numeric if i not in parser.worded])
    layout = layout.without_remarks(parser.remarks + footer)
    table = grid.table(layout, parser.columns(), parser.lines, types.marks)
    return replace(table, storage=parser.numbers)


def _rows(text: Text, dialect: Dialect, within: range, step: int = 1) -> Iterator[Row]:
    """The rows that are not blank, from the last one up if `step` is -1."""
    for block in text.holding(within)[::step]:
        data, numbers = text.read(block, within)
        lines = dialect.strict(data, numbers.start).split(b"\n")[: len(numbers)]
        yield from dialect.rows(zip(numbers[: len(lines)][::step], lines[::step], strict=True))


def _footer(text: Text, dialect: Dialect, body: range) -> list[int]:
    """The lines of totals and footnotes."""
    upwards = _rows(text, dialect, body, -1)
    rows = list(islice(upwards, 2))[::-1]
    if footer_length(rows):
        rows = head_of(upwards)[::-1] + rows
    return [row.line for row in rows[len(rows) - footer_length(rows) :]]


def _types(grid: Grid, layout: Layout, sample: list[Row], large: bool) -> ColumnTypes:
    cells = [Cells.of([row.cells[index] for row in sample]) for index in range(layout.width)]
    reader = grid.reader(np.array([row.line for row in sample]))
    columns = reader.read(column_names(layout), cells)
    assumed = grid.options.decimal or ("point" if grid.delimiter == "," else None)
    marks: set[Mark | None] = {*reader.marks} or {assumed}
    mark = next(iter(marks)) if len(marks) == 1 else None
    plain = re.compile(rf"[-+0-9eE{_SYMBOLS[mark]}]*")
    numeric = []
    unused: dict[int, Column] = {}
    for index, column in enumerate(columns):
        texts = set(cells[index].texts).difference(_NULLS)
        varied = column.kind in ("id", "date", "text") and len(column.labels) > HEAD_ROWS * 0.95
        if column.kind == "number" and plain.fullmatch("".join(map(str.strip, texts))):
            numeric.append(index)
        elif large and varied and len(unused) < layout.width - 1:
            unused[index] = replace(column, labels=(), why=column.why.partition(",")[0])
    return ColumnTypes(layout.width, usual_length(sample), reader.marks, mark, numeric, unused)


@dataclass
class _Piece:
    """What one block gave, besides its numbers."""

    at: int
    """Where its rows start in the matrix."""
    lines: Integers
    remarks: list[int] = field(default_factory=list)
    texts: dict[int, pa.DictionaryArray] = field(default_factory=dict)


class _Parser:
    """Parses the body's blocks in threads, each straight into its rows of one matrix."""

    def __init__(
        self, text: Text, dialect: Dialect, grid: Grid, types: ColumnTypes, body: range
    ) -> None:
        self.text, self.dialect, self.grid, self.types, self.body = text, dialect, grid, types, body
        self.textual = sorted(set(range(types.width)) - {*types.numeric, *types.unused})
        self.trailing = range(types.width, types.length)
        self.numbers: Floats = np.empty((len(body), len(types.numeric)))
        self.unsure = set(range(len(types.numeric)) if grid.options.missing else ())
        """Places in `numbers` that may hold a gap or an infinity."""
        self.worded: set[int] = set()
        """Columns that began with plain numbers but hold more, and must be read again as text."""
        # Looking for marks of a missing value costs a tenth of the time, so it waits for one.
        self.nulls: list[str] = []
        with ThreadPoolExecutor(min(pa.cpu_count(), MAX_THREADS)) as pool:
            self.pieces = list(pool.map(self._piece, text.holding(body)))
        self.lines = np.concatenate([piece.lines for piece in self.pieces])
        self.remarks = [line for piece in self.pieces for line in piece.remarks]
        end = 0
        for piece in self.pieces:
            start, end = end, end + len(piece.lines)
            if start != piece.at:
                self.numbers[start:end] = self.numbers[piece.at : piece.at + end - start]

    def columns(self) -> Iterator[Raw]:
        rows = len(self.lines)
        places = {index: place for place, index in enumerate(self.types.numeric)}
        for index in range(self.types.width):
            if index in places:
                values = self.numbers[:rows, place := places[index]]
                yield values if place in self.unsure else Column("", "number", values, place=place)
            elif index in self.types.unused:
                yield replace(self.types.unused[index], values=np.broadcast_to(np.nan, rows))
            else:
                yield _cells([piece.texts.pop(index) for piece in self.pieces if piece.texts])

    def _piece(self, block: Block) -> _Piece:
        data, lines = self.text.read(block, self.body)
        data = self.dialect.strict(data, lines.start)
        piece = _Piece(lines.start - self.body.start, np.arange(lines.start, lines.stop))
        odd: set[bytes] = set()
        table = self._parse(data, odd)
        if any(any(_filled(table[str(index)])) for index in self.trailing):
            odd.update(data.splitlines())
        if odd or table.num_rows != len(lines) or self._has_blank_row(table, data):
            table = self._parse(self._evened(data, odd, piece), odd)
        if self.worded or not table.num_rows:
            return piece
        (batch,) = table.combine_chunks().to_batches()
        piece.texts = {index: batch.column(str(index)) for index in self.textual}
        if count := len(self.types.numeric):
            tensor = batch.select(range(count)).to_tensor(null_to_nan=True, row_major=False)
            self.numbers[piece.at : piece.at + len(batch)] = (columns := tensor.to_numpy())
            self.unsure.update(np.flatnonzero(~np.isfinite(columns).all(axis=0)).tolist())
        return piece

    def _parse(self, data: bytes, odd: set[bytes]) -> pa.Table:
        """The rows of the usual length. The lines of the others go into `odd`."""
        # Without a known decimal mark, only whole numbers have one reading.
        number = pa.float64() if self.types.mark else pa.int64()
        for nulls in (self.nulls, _NULLS):
            try:
                return self._convert(data, odd, number, nulls)
            except pa.ArrowInvalid:
                self.nulls = _NULLS
        table = self._convert(data, odd, None, _NULLS)
        numeric, fine = self.types.numeric, (number, pa.int64(), pa.null())
        self.worded.update([i for i in numeric if table[str(i)].type not in fine] or numeric)
        return table

    def _convert(
        self, data: bytes, odd: set[bytes], number: pa.DataType | None, nulls: list[str]
    ) -> pa.Table:
        """With no type for `number`, Arrow works out that of each numeric column."""

        def set_aside(row: csv.InvalidRow) -> str:
            odd.add(row.text.encode())
            return "skip"

        types = dict.fromkeys(self.types.numeric, number)
        types |= dict.fromkeys(
            [*self.textual, *self.trailing], pa.dictionary(pa.int32(), pa.string())
        )
        convert = csv.ConvertOptions(
            column_types={str(index): kind for index, kind in types.items() if kind is not None},
            include_columns=[str(index) for index in types],
            null_values=nulls,
            check_utf8=False,
            decimal_point="," if self.types.mark == "comma" else ".",
        )
        return self.dialect.parse(
            data or b"\n", self.types.length, convert, invalid_row_handler=set_aside
        )

    def _has_blank_row(self, table: pa.Table, data: bytes) -> bool:
        first = table.column(0)
        gap = not all(_filled(first)) if pa.types.is_dictionary(first.type) else first.null_count
        blank = rb'\n[%s\t\r "]*+(?:\n|\Z)' % re.escape(self.dialect.separator)
        return bool(gap and re.search(blank, b"\n" + data.removesuffix(b"\n")))

    def _evened(self, data: bytes, odd: set[bytes], piece: _Piece) -> bytes:
        """Leave out blank rows and comments, and give the `odd` rows the usual length."""
        padding = self.dialect.separator + b'\t\r "'
        numbered = zip(piece.lines.tolist(), data.split(b"\n"), strict=False)
        lines = {number: line.rstrip(b"\r") for number, line in numbered if line.strip(padding)}
        rows = self.dialect.rows((number, line) for number, line in lines.items() if line in odd)
        kept = {number: line for number, line in lines.items() if line not in odd}
        width, length = self.types.width, self.types.length
        for row in self.grid.fitting(list(rows), width, piece.remarks):
            cells = [*row.cells[:width], *[""] * (length - width)]
            kept[row.line] = self.dialect.join(map(str.encode, cells))
        piece.lines = np.array(order := sorted(kept), np.int64)
        return b"\n".join(kept[number] for number in order)


def _filled(column: pa.ChunkedArray) -> Iterator[bool]:
    """For each distinct text of a column, whether it is more than spaces."""
    return (bool(text.strip()) for part in column.chunks for text in part.dictionary.to_pylist())


def _cells(parts: list[pa.DictionaryArray]) -> Cells:
    known: dict[str, int] = {}
    codes = []
    for part in parts:
        texts = part.dictionary.to_pylist()
        places = np.array([known.setdefault(text.lstrip(" "), len(known)) for text in texts])
        codes.append(places[np.from_dlpack(part.indices).astype(np.intp)])
    return Cells(list(known), np.concatenate(codes))
