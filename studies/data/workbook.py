"""Excel workbooks."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import IO
from zipfile import ZipFile

import numpy as np
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from halfstep.optimizers.errors import InputError
from halfstep.optimizers.settings import unknown
from halfstep.studies.data.arrays import cell_text
from halfstep.studies.data.cells import shape
from halfstep.studies.data.columns import Cells
from halfstep.studies.data.grid import Grid
from halfstep.studies.data.layout import Row, footer_length, head_of
from halfstep.studies.data.limits import MAX_SHEET_CELLS, check_shape
from halfstep.studies.data.settings import ReadOptions
from halfstep.studies.data.table import SourceTable, listing, quote

_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Za-z]{1,9})(\d{1,12})["'][^>]*(?<!/)>""")


def read_workbook(stream: IO[bytes], archive: ZipFile, options: ReadOptions) -> SourceTable:
    _check_spans(archive)
    stream.seek(0)
    with CalamineWorkbook.from_filelike(stream) as book:
        read = partial(book.get_sheet_by_name, load_merged_cells=False)
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in sheets]
        if options.sheet is None:
            visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
            sheet = max(map(read, visible or names), key=_numbers_in)
        else:
            sheet = read(_named(names, options.sheet))
        table = _table(Grid("xlsx", options), list(_rows(sheet, options.skip_rows or 0)))
    if options.sheet is None and (others := [name for name in names if name != sheet.name]):
        note = (
            f"Read the sheet {quote(sheet.name)}, which holds the most numbers; "
            f"set `sheet` for {listing(map(quote, others))}."
        )
        return replace(table, notes=[note, *table.notes])
    return table


def _table(grid: Grid, rows: list[Row]) -> SourceTable:
    layout = grid.lay_out(head_of(iter(rows)))
    body = [row for row in rows if row.line >= layout.start]
    end = len(body) - footer_length(body)
    remarks = [row.line for row in body[end:]]
    body = grid.fitting(body[:end], layout.width, remarks)
    grid.check_rows(layout, len(body))
    raws = (Cells.of([row.cells[index] for row in body]) for index in range(layout.width))
    return grid.table(layout.without_remarks(remarks), raws, np.array([row.line for row in body]))


def _named(names: list[str], wanted: str) -> str:
    for name in names:
        if name.strip().casefold() == wanted.strip().casefold():
            return name
    raise InputError(unknown("sheet", wanted, names), "sheet")


def _numbers_in(sheet: CalamineSheet) -> float:
    """About how many numbers the sheet holds, going by its first rows."""
    rows = list(islice(_rows(sheet, 0), 50))
    numbers = sum(shape(cell) == "number" for row in rows for cell in row.cells[:100])
    return numbers * (sheet.height / 50 if len(rows) == 50 else 1)


def _rows(sheet: CalamineSheet, skip: int) -> Iterator[Row]:
    if sheet.start is None:
        return
    for count, values in enumerate(sheet.iter_rows(), 1):
        cells = [cell_text(value) for value in values]
        if count > skip and any(map(str.strip, cells)):
            yield Row(count, cells)


def _check_spans(archive: ZipFile) -> None:
    """Refuse far-flung cells: a sheet takes memory for the whole rectangle that they span."""
    for member in archive.infolist():
        rows, letters, carried = 0, b"", b""
        with archive.open(member) as stream:
            while block := stream.read(2**22):
                if cells := _CELL.findall(carried + block):
                    columns, numbers = zip(*cells, strict=True)
                    rows = max(rows, *map(int, set(numbers)))
                    letters = max(letters, *set(columns), key=lambda name: (len(name), name))
                carried = block[-200:]
        width = sum((code - 64) * 26**place for place, code in enumerate(letters.upper()[::-1]))
        check_shape(rows, width, MAX_SHEET_CELLS)
