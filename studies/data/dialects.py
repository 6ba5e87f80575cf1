"""How a text file's lines are cut into cells, and how to tell which way it is."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
from pyarrow import csv

from halfstep.optimizers.errors import InputError
from halfstep.studies.data.cells import shape
from halfstep.studies.data.layout import HEAD_ROWS, Row, usual_length
from halfstep.studies.data.limits import MAX_QUOTED, unreadable
from halfstep.studies.data.settings import ReadOptions
from halfstep.studies.data.text import Text

HEAD_CHARACTERS = 2**18
BATCH_BYTES = 2**15

DELIMITERS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
WIDE_GAP = "  "
"""Space-aligned text whose cells hold single spaces."""
_WORDS = {
    " ": re.compile(rb'"[^"]*"|[^ \t\r]+'),
    WIDE_GAP: re.compile(rb"[^ \t\r]+(?: [^ \t\r]+)*"),
}
_SEP = re.compile(r'"?sep=([\t -!#-~])"?[,;\t ]*\s*', re.IGNORECASE)
_ROW_END = b"\xff"
"""No text in UTF-8 holds this byte."""


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    skip: int = 0

    @property
    def format(self) -> str:
        return {"\t": "tsv", " ": "text", WIDE_GAP: "text"}.get(self.delimiter, "csv")

    @property
    def separator(self) -> bytes:
        """What parts the cells of strict text."""
        return self.delimiter[0].encode()

    def strict(self, data: bytes, line: int) -> bytes:
        """The text as Arrow reads it: a row to a line, each keeping its number, and no padding."""
        if self.delimiter in _WORDS:
            return self._squeezed(data)
        return self._unfolded(data, line) if self._has_loose_quotes(data) else data

    def parse(
        self, data: bytes, length: int, convert: csv.ConvertOptions, **parsing: object
    ) -> pa.Table:
        """Parse strict text with `length` cells to a row. Columns go by their index."""
        names = [str(index) for index in range(length)]
        quote = '"' if b'"' in data else False  # Not looking for quotes is faster.
        return csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            csv.ParseOptions(delimiter=self.separator.decode(), quote_char=quote, **parsing),
            convert,
        )

    def rows(self, lines: Iterable[tuple[int, bytes]]) -> Iterator[Row]:
        """The rows, of any length, among numbered lines of strict text. Blank ones are left out."""
        batch, size = {}, 0
        for number, line in lines:
            batch[number] = line
            if (size := size + len(line)) > BATCH_BYTES:
                yield from self._cut(batch)
                batch, size = {}, 0
        yield from self._cut(batch)

    def join(self, cells: Iterable[bytes]) -> bytes:
        """A line of strict text."""
        return self.separator.join(b'"%s"' % cell.replace(b'"', b'""') for cell in cells)

    def _cut(self, lines: dict[int, bytes]) -> Iterator[Row]:
        # Arrow wants rows of one length, so it is given each cell on a line of its own.
        data = b"".join(b"%s\n%s\n" % (line.rstrip(b"\r"), _ROW_END) for line in lines.values())
        if not data:
            return
        table = self.parse(
            data.replace(self.separator, b"\n"),
            1,
            csv.ConvertOptions(column_types={"0": pa.binary()}),
            newlines_in_values=True,
            ignore_empty_lines=False,
        )
        found = b"\0".join(table.column(0).to_pylist()).replace(b"\n", self.separator)
        for number, row in zip(lines, (b"\0" + found).split(b"\0" + _ROW_END), strict=False):
            cells = [cell.lstrip(" ") for cell in row[1:].decode().split("\0")]
            if any(map(str.strip, cells)):
                yield Row(number, cells)

    def _has_loose_quotes(self, data: bytes) -> bool:
        """Whether a quote opens elsewhere than at a cell's start, or stays open past its line."""
        if b'"' not in data:
            return False
        codes = np.frombuffer(data, np.uint8)
        quotes = np.flatnonzero(codes == ord('"'))
        open_ends = np.searchsorted(quotes, np.flatnonzero(codes == ord("\n"))) & 1
        before = codes[quotes[::2][quotes[::2] > 0] - 1].tobytes()
        return bool(len(quotes) % 2 or open_ends.any() or before.strip(self.separator + b'\n"'))

    def _squeezed(self, data: bytes) -> bytes:
        if self.delimiter == " " and not (_is_padded(data) or self._has_loose_quotes(data)):
            return data
        if self.delimiter == " " and b'"' not in data:
            return b"\n".join(b" ".join(line.split()) for line in data.split(b"\n"))
        words = map(_WORDS[self.delimiter].findall, data.split(b"\n"))
        return b"\n".join(self.join(word.strip(b'"') for word in row) for row in words)

    def _unfolded(self, data: bytes, first: int) -> bytes:
        """Drop spaces before quotes, and move line breaks from inside them to the row's end."""
        data = data.replace(b"\r", b"")

        def unfold(match: re.Match[bytes]) -> bytes:
            if b"\n" in match[1] and self._swallows_rows(match):
                line = first + data.count(b"\n", 0, match.start())
                raise unreadable(f"line {line} opens a quote that it does not close")
            return b'"%s"' % match[1].replace(b"\n", b"\r")

        quoted = rb'(?<![^%s\n]) *+"((?:[^"]++|"")*+)"?' % re.escape(self.separator)
        lines = re.sub(quoted, unfold, data).split(b"\n")
        return b"\n".join(line.replace(b"\r", b" ") + b"\n" * line.count(b"\r") for line in lines)

    def _swallows_rows(self, quoted: re.Match[bytes]) -> bool:
        start = quoted.string.rfind(b"\n", 0, quoted.start()) + 1
        after = quoted.string[quoted.end() : quoted.end() + BATCH_BYTES].partition(b"\n")[0]
        length = (quoted.string[start : quoted.start()] + after).count(self.separator) + 1
        inner = (line.split(self.delimiter) for line in quoted[1].decode().splitlines()[1:])
        return len(quoted[1]) > MAX_QUOTED or any(
            len(row) >= max(length, 2) and "number" in map(shape, row) for row in inner
        )


def _is_padded(data: bytes) -> bool:
    """Whether it has tabs, or spaces other than single ones between words."""
    codes = np.frombuffer(data, np.uint8)
    gaps = codes <= ord(" ")
    doubled = gaps[1:] & gaps[:-1] & (codes[:-1] != ord("\r"))
    return b"\t" in data or data.startswith(b" ") or data.endswith(b" ") or bool(doubled.any())


def find_dialect(text: Text, options: ReadOptions) -> Dialect:
    declared = _SEP.fullmatch(next(text.lines(), (0, ""))[1])
    skip = max(options.skip_rows or 0, bool(declared))
    if options.delimiter:
        return Dialect(DELIMITERS[options.delimiter], skip)
    if declared:
        return Dialect(declared[1], skip)
    head, size = [], 0
    for line in islice((line for _, line in text.lines(skip) if line.strip()), HEAD_ROWS):
        head.append(line)
        if (size := size + len(line)) > HEAD_CHARACTERS and len(head) > 4:
            break
    sample = "".join(head)
    present = [each for each in (*DELIMITERS.values(), WIDE_GAP) if each in sample]
    if "\t" in present:
        present.append(" ")
    if len(present) > 1:
        present = [max(present, key=lambda each: _fitness(Dialect(each), sample.encode()))]
    return Dialect(present[0] if present else ",", skip)


def _fitness(dialect: Dialect, head: bytes) -> float:
    """How well the lines part into rows of one length, with numbers or plain words for cells."""
    try:
        rows = list(dialect.rows(enumerate(dialect.strict(head, 1).split(b"\n"))))
    except InputError:
        return 0.3
    if not rows or (length := usual_length(rows)) == 1:
        return 0.0
    usual = [row for row in rows if len(row.cells) == length]
    cells = [cell for row in usual[len(usual) // 2 :][:8] for cell in row.filled[:30]]
    # Spaces part any prose, so they need stronger evidence.
    trust = 0.9 if dialect.delimiter in _WORDS else 1.0
    return trust * len(usual) / len(rows) * sum(map(_plainness, cells)) / len(cells)


def _plainness(cell: str) -> float:
    if shape(cell) != "word" and not cell.endswith(","):
        return 1.0
    if re.search(r"\t|^,|,$|\d[,;|]|[,;|][-\d]|\d  +\S.*  -?\d", cell):
        return 0.0
    return 0.2 if re.search(r"[;|]|^\d+ +\S|\S +-?\d+$", cell) else 0.6
