"""Large, regular text files, parsed by Arrow in parallel blocks.

The first rows go through the general reader, which settles the layout and the columns' kinds. If
anything further down departs from them, this gives up, and the general reader takes the file.
"""

import os
import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from halfstep.optimizers.errors import InputError
from halfstep.studies.data.cells import MISSING, Mark
from halfstep.studies.data.columns import Cells, Raw
from halfstep.studies.data.dialects import Dialect, decode, find_dialect, lines_of
from halfstep.studies.data.grid import Grid, column_names
from halfstep.studies.data.layout import (
    HEAD_ROWS,
    Layout,
    Row,
    footer_length,
    head_of,
    usual_length,
)
from halfstep.studies.data.libsvm import is_libsvm
from halfstep.studies.data.limits import MAX_CELLS, check_shape
from halfstep.studies.data.settings import ReadOptions
from halfstep.studies.data.table import Column, Floats, Integers, Table

HEAD_BYTES = 2**18
BLOCK_BYTES = 2**21
MAX_THREADS = 8

_NULLS = sorted({case(mark) for mark in MISSING for case in (str.lower, str.upper, str.title)})
_SYMBOLS = {"point": ".", "comma": ",", None: ""}


class IrregularError(Exception):
    """The file needs the general reader."""


class Plan(NamedTuple):
    """What the first rows show."""

    grid: Grid
    layout: Layout
    length: int
    marks: frozenset[Mark]
    mark: Mark | None
    numeric: list[int]
    unused: dict[int, Column]
    """Columns with another text in each row, which are too costly to keep for nothing."""

    @property
    def block_bytes(self) -> int:
        """Arrow pays for each column in each block, so wide tables get larger blocks."""
        return BLOCK_BYTES * min(1 + self.length // 200, 8)


def read_bulk(stream: IO[bytes], options: ReadOptions) -> Table | None:
    size = stream.seek(0, os.SEEK_END)
    stream.seek(0)
    head = stream.read(HEAD_BYTES) + b"".join(stream.readline(BLOCK_BYTES) for _ in range(4))
    head = head[: head.rfind(b"\n") + 1]
    stream.seek(max(0, size - HEAD_BYTES // 16))
    tail = stream.read().partition(b"\n")[2]
    try:
        plan = _plan(head, tail, options)
    except (IrregularError, InputError):
        return None
    start = sum(map(len, head.splitlines(keepends=True)[: plan.layout.start - 1]))
    # Memory that is never written to costs nothing, so the estimate is generous.
    expected = 1.2 * size * head.count(b"\n", start) / (len(head) - start)
    try:
        if expected * plan.layout.width > MAX_CELLS:
            expected = sum(count for _, count in _blocks(stream, start, plan.block_bytes))
            check_shape(expected, plan.layout.width)
        (parser := _Parser(plan, int(expected))).parse(_blocks(stream, start, plan.block_bytes))
    except (IrregularError, pa.ArrowInvalid):
        return None
    lines = np.arange(plan.layout.start, plan.layout.start + parser.rows)
    table = plan.grid.table(plan.layout, parser.columns(), lines, plan.marks)
    return replace(table, storage=parser.numbers)


def _plan(head: bytes, tail: bytes, options: ReadOptions) -> Plan:
    if b"\0" in head or is_libsvm(text := decode(head), options):
        raise IrregularError
    dialect = find_dialect(text, options)
    grid = Grid(dialect.format, options, "line", dialect.delimiter)
    rows = head_of(dialect.rows(lines_of(text)))
    layout = grid.lay_out(rows)
    sample = [row for row in rows if row.line >= layout.start]
    last = list(Dialect(dialect.delimiter).rows(lines_of(decode(tail))))
    odd = not sample or not all(row.fits(layout.width) for row in sample)
    if odd or len(dialect.delimiter) > 1 or not dialect.delimiter.isascii() or footer_length(last):
        raise IrregularError
    return _typed(grid, layout, sample)


def _typed(grid: Grid, layout: Layout, sample: list[Row]) -> Plan:
    cells = [Cells.of([row.cells[index] for row in sample]) for index in range(layout.width)]
    reader = grid.reader(np.array([row.line for row in sample]))
    columns = reader.read(column_names(layout), cells)
    assumed = grid.options.decimal or ("point" if grid.delimiter == "," else None)
    marks: set[Mark | None] = {*reader.marks} or {assumed}
    mark = next(iter(marks)) if len(marks) == 1 else None
    plain = re.compile(rf"[-+0-9eE{_SYMBOLS[mark]}]*")
    numeric, unused = [], {}
    for index, column in enumerate(columns):
        texts = set(cells[index].texts).difference(_NULLS)
        if column.kind == "number" and plain.fullmatch("".join(map(str.strip, texts))):
            numeric.append(index)
        elif column.kind in ("id", "date", "text") and len(column.labels) > HEAD_ROWS * 0.95:
            why = column.why.partition(",")[0]
            unused[index] = replace(column, labels=(), why=why)
    return Plan(grid, layout, usual_length(sample), reader.marks, mark, numeric, unused)


class _Parser:
    """Parses blocks of lines in threads, each straight into its rows of one matrix."""

    def __init__(self, plan: Plan, expected_rows: int) -> None:
        self.plan, self.rows = plan, 0
        self.numbers: Floats = np.empty((expected_rows, len(plan.numeric)))
        self.unsure = set(range(len(plan.numeric)) if plan.grid.options.missing else ())
        """Places in `numbers` that may hold a gap or an infinity."""
        textual = sorted(set(range(plan.layout.width)) - {*plan.numeric, *plan.unused})
        self.codes: dict[int, list[Integers]] = {index: [] for index in textual}
        self.texts: dict[int, dict[str, int]] = {index: {} for index in textual}
        # Looking for every mark of a missing value costs a tenth of the time, so it waits for one.
        self.settings = _arrow_settings(plan, textual, [""])
        self.lenient = _arrow_settings(plan, textual, _NULLS)

    def parse(self, blocks: Iterator[tuple[memoryview, int]]) -> None:
        threads = min(pa.cpu_count(), MAX_THREADS)
        pending: deque[Future[pa.RecordBatch]] = deque()
        with ThreadPoolExecutor(threads) as pool:
            for block, count in blocks:
                check_shape(end := self.rows + count, self.plan.layout.width)
                full = end > len(self.numbers)
                while len(pending) > (0 if full else threads):
                    self._take_texts(pending.popleft().result())
                if full:
                    self.numbers.resize((end * 5 // 4, len(self.plan.numeric)), refcheck=False)
                pending.append(pool.submit(self._parse_block, block, slice(self.rows, end)))
                self.rows = end
            for future in pending:
                self._take_texts(future.result())

    def _parse_block(self, block: memoryview, rows: slice) -> pa.RecordBatch:
        try:
            table = csv.read_csv(pa.BufferReader(block), *self.settings)
        except pa.ArrowInvalid:
            self.settings = self.lenient
            table = csv.read_csv(pa.BufferReader(block), *self.lenient)
        if table.num_rows != rows.stop - rows.start:
            raise IrregularError
        (batch,) = table.combine_chunks().to_batches()
        if count := len(self.plan.numeric):
            tensor = batch.select(range(count)).to_tensor(null_to_nan=True, row_major=False)
            self.numbers[rows] = (columns := tensor.to_numpy())
            self.unsure.update(np.flatnonzero(~np.isfinite(columns).all(axis=0)).tolist())
        return batch

    def _take_texts(self, batch: pa.RecordBatch) -> None:
        for index, known in self.texts.items():
            column = batch.column(str(index))
            texts = column.dictionary.to_pylist()
            if any(text.startswith(' "') for text in texts):
                raise IrregularError  # Arrow takes a quote after a space for part of the text.
            places = np.array([known.setdefault(text, len(known)) for text in texts])
            self.codes[index].append(places[np.from_dlpack(column.indices).astype(np.intp)])

    def columns(self) -> Iterator[Raw]:
        places = {index: place for place, index in enumerate(self.plan.numeric)}
        for index in range(self.plan.layout.width):
            if index in self.texts:
                yield Cells(list(self.texts.pop(index)), np.concatenate(self.codes.pop(index)))
            elif index in self.plan.unused:
                yield replace(self.plan.unused[index], values=np.broadcast_to(np.nan, self.rows))
            else:
                values = self.numbers[: self.rows, place := places[index]]
                yield values if place in self.unsure else Column("", "number", values, place=place)


def _blocks(stream: IO[bytes], start: int, size: int) -> Iterator[tuple[memoryview, int]]:
    """Runs of whole lines, each with its number of lines."""
    stream.seek(start)
    while len(data := stream.read(size)) == size or (data := data.rstrip(b"\r\n")):
        whole = data.rfind(b"\n") + 1 if len(data) == size else len(data)
        if not whole:
            raise IrregularError
        stream.seek(whole - len(data), os.SEEK_CUR)
        ends = np.count_nonzero(np.frombuffer(data, np.uint8, whole - 1) == ord("\n"))
        yield memoryview(data)[:whole], int(ends) + 1


def _arrow_settings(plan: Plan, textual: list[int], nulls: list[str]) -> tuple[object, ...]:
    # Without a known decimal mark, only whole numbers have one reading.
    types = dict.fromkeys(plan.numeric, pa.float64() if plan.mark else pa.int64())
    types |= dict.fromkeys(textual, pa.dictionary(pa.int32(), pa.string()))
    types |= dict.fromkeys(range(plan.layout.width, plan.length), pa.null())
    names = [str(index) for index in range(plan.length)]
    return (
        csv.ReadOptions(column_names=names, use_threads=False, block_size=2 * plan.block_bytes),
        csv.ParseOptions(delimiter=plan.grid.delimiter, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types={names[index]: kind for index, kind in types.items()},
            include_columns=[names[index] for index in types],
            null_values=nulls,
            decimal_point="," if plan.mark == "comma" else ".",
        ),
    )
