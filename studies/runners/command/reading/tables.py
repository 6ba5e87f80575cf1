"""Reads the columns of printed tables."""

import re
from dataclasses import dataclass
from itertools import pairwise

from halfstep.studies.runners.command.reading.labels import Label, held_out_word, label_of
from halfstep.studies.runners.command.reading.numbers import is_number

MOST_TABLES = 8

_CELL = re.compile(r"[^\s,;|│┃]+")
_TITLE = re.compile(r"[^\s,;|│┃]+(?: [^\s,;|│┃]+)*")  # Of one word or several, as `train loss` is.
# Titles that are parted by single spaces, like the words within them.
_SPLIT_TITLE = re.compile(r"(?:(?:train(?:ing)?|val(?:id(?:ation)?)?|test|eval) )?[^\s,;|│┃]+")
_DECIMALS = re.compile(r"\.(\d+)(?:e[-+]\d+)?$")

Cells = list[re.Match[str]]


@dataclass
class _Table:
    titles: Cells
    has_losses: bool
    row: Cells | None = None
    """Its last row whose cells stood apart."""

    def lines_up(self, cells: Cells) -> bool:
        pairs = list(zip(self.titles, cells, strict=True))
        return all(a.start() == b.start() or a.end() == b.end() for a, b in pairs)

    def owns(self, cells: Cells) -> bool:
        """Any words may look like a header, so one that names no loss must line up with the row."""
        if self.row and _is_word(self.row[0][0]) != _is_word(cells[0][0]):
            return False
        return self.has_losses or self.lines_up(cells)


class Tables:
    """Gives each row to the latest header that fits it, and reads the columns called `name`."""

    def __init__(self, name: re.Pattern[str], *, asked: bool) -> None:
        self._name, self._asked = name, asked
        self._tables: list[_Table] = []

    def numbers(self, line: str) -> list[tuple[Label, str]]:
        """The numbers of the next line, if it is a row."""
        if not self._tables and not self._name.search(line):
            return []
        cells = list(_CELL.finditer(line))
        texts = [cell[0] for cell in cells]
        if not any(map(_has_number, texts)):
            if len(cells) > 1 and any(map(_is_word, texts)):
                self._add_header(line)
            return []
        fitting = [t for t in self._tables if len(t.titles) == len(cells) and t.owns(cells)]
        if fitting and _is_row(texts):
            table = next((t for t in fitting if t.lines_up(cells)), fitting[0])
            table.row = cells
            return self._named(table, texts)
        for table in self._tables:
            if table.has_losses and len(cells) < len(table.titles):
                parted = _parted(line, table.row or table.titles)
                if parted and _is_row(parted):
                    return self._named(table, parted)
        return []

    def _add_header(self, line: str) -> None:
        has_losses = bool(self._name.search(line))
        ways = [list(way.finditer(line)) for way in (_TITLE, _SPLIT_TITLE, _CELL)]
        new = [_Table(titles, has_losses) for titles in ways if len(titles) > 1]
        # Of the headers that name no loss, only the latest can matter.
        kept = [t for t in self._tables if t.has_losses and t.titles[0].string != line]
        self._tables = new + kept[: 3 * MOST_TABLES]

    def _named(self, table: _Table, cells: list[str]) -> list[tuple[Label, str]]:
        found, split = [], held_out_word(" ".join(cells))
        for title, cell in zip(table.titles, cells, strict=True):
            name = self._name.search(title[0])
            if name and name.end() == len(title[0]) and is_number(cell):
                before = f"{split}: {title[0][: name.start()]}"
                if label := label_of(before, name[0], asked=self._asked):
                    found.append((label, cell))
        return found


def _is_word(cell: str) -> bool:
    return cell[0].isalpha() and not is_number(cell)


def _has_number(cell: str) -> bool:
    return cell[0].isdigit() or bool(is_number(cell))


def _is_row(cells: list[str]) -> bool:
    return 2 * sum(map(_is_word, cells)) < len(cells)


def _parted(line: str, model: Cells) -> list[str] | None:
    """The cells of a row in which wide numbers have run together, by the widths in `model`."""
    right = [0, *(cell.end() for cell in model)]
    left = [0, *(cell.start() for cell in model[1:]), model[-1].end()]
    usual = _DECIMALS.search(line.rstrip())
    decimals = [
        _DECIMALS.search(cell[0]) or (usual if _is_word(cell[0]) else None) for cell in model
    ]
    for edges in (right, left):
        rest, cells = line, []
        for (start, end), places in zip(pairwise(edges), decimals, strict=True):
            width = end - start
            # A number that overflows its column ends after the column's usual decimal places.
            wide = places and re.match(rf" ?-?\d+\.\d{{{len(places[1])}}}(?:e[-+]\d\d)?", rest)
            if wide and wide.end() > width:
                width = wide.end()
            cells.append(rest[:width].strip())
            rest = rest[width:]
        if not rest.strip() and all(map(is_number, cells)):
            return cells
    return None
