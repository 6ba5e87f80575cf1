"""How a text file's lines are cut into cells, and how to tell which way it is."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from halfstep.optimizers.errors import InputError
from halfstep.studies.data.cells import shape
from halfstep.studies.data.layout import HEAD_ROWS, Row, usual_length
from halfstep.studies.data.limits import unreadable
from halfstep.studies.data.settings import ReadOptions

HEAD_CHARACTERS = 2**18
MAX_LINE = 2**23
CHUNK = 2**14

DELIMITERS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
WIDE_GAP = "  "
"""Space-aligned text whose cells hold single spaces."""
_WORDS = {
    " ": re.compile(r'"[^"]*"|[^ \t\r\n]+'),
    WIDE_GAP: re.compile(r"[^ \t\r\n]+(?: [^ \t\r\n]+)*"),
}
_LINE_END = re.compile(r"\r\n?|\n")
_SEP = re.compile(r'"?sep=(.)"?[,;\t ]*(?:[\r\n]|$)', re.IGNORECASE)


def decode(data: bytes) -> str:
    import charset_normalizer

    # Tables are mostly digits and punctuation, which must not count as garbled text.
    encodings = ["utf_8", "utf_16", "cp1252"]
    match = charset_normalizer.from_bytes(
        data, cp_isolation=encodings, threshold=1e9, preemptive_behaviour=False
    ).best()
    if match is None or len(re.findall(r"[\0-\x08\x0e-\x19]", str(match)[:1000])) > 20:
        raise unreadable(
            "the file is in no known format, nor is it text in UTF-8, Windows-1252, "
            "or UTF-16 with a byte-order mark"
        )
    return str(match)


def lines_of(text: str) -> Iterator[str]:
    """The lines, with their ends of any kind, without a copy of the whole text."""
    start = 0
    while start < len(text):
        found = _LINE_END.search(text, start + CHUNK, start + CHUNK + MAX_LINE)
        if not found and len(text) > start + CHUNK + MAX_LINE:
            raise unreadable(f"a line is longer than the limit of {MAX_LINE:,} characters")
        end = found.end() if found else len(text)
        yield from io.StringIO(text[start:end], newline="")
        start = end


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    skip: int = 0

    @property
    def format(self) -> str:
        return {"\t": "tsv", " ": "text", WIDE_GAP: "text"}.get(self.delimiter, "csv")

    def rows(self, lines: Iterable[str]) -> Iterator[Row]:
        """The rows that are not blank."""
        rest = islice(lines, self.skip, None)
        return self._aligned(rest) if self.delimiter in _WORDS else self._delimited(rest)

    def _aligned(self, lines: Iterable[str]) -> Iterator[Row]:
        for count, line in enumerate(lines, self.skip + 1):
            if self.delimiter == " " and line.isascii() and '"' not in line:
                cells = line.split()  # The same, several times as fast.
            else:
                cells = [cell.strip('"') for cell in _WORDS[self.delimiter].findall(line)]
            if any(map(str.strip, cells)):
                yield Row(count, cells)

    def _delimited(self, lines: Iterable[str]) -> Iterator[Row]:
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)
        start = self.skip + 1
        try:
            for cells in reader:
                end = self.skip + reader.line_num
                if end > start and self._swallows_rows(cells):
                    raise csv.Error
                if any(map(str.strip, cells)):
                    yield Row(start, cells)
                start = end + 1
        except csv.Error:
            limit = f"{csv.field_size_limit():,} characters"
            raise unreadable(
                f"line {start} opens a quote that it does not close, or has a cell of over {limit}"
            ) from None

    def _swallows_rows(self, cells: list[str]) -> bool:
        inner = (line.split(self.delimiter) for cell in cells for line in cell.splitlines()[1:])
        return any(len(row) >= max(len(cells), 2) and "number" in map(shape, row) for row in inner)


def find_dialect(text: str, options: ReadOptions) -> Dialect:
    declared = _SEP.match(text)
    skip = min(max(options.skip_rows or 0, bool(declared)), len(text))
    if options.delimiter:
        return Dialect(DELIMITERS[options.delimiter], skip)
    if declared and declared[1] != '"':
        return Dialect(declared[1], skip)
    head, size = [], 0
    for line in islice(filter(str.strip, islice(lines_of(text), skip, None)), HEAD_ROWS):
        head.append(line)
        if (size := size + len(line)) > HEAD_CHARACTERS and len(head) > 4:
            break
    sample = "".join(head)
    present = [each for each in (*DELIMITERS.values(), WIDE_GAP) if each in sample]
    if "\t" in present:
        present.append(" ")
    if len(present) > 1:
        present = [max(present, key=lambda each: _fitness(Dialect(each), head))]
    return Dialect(present[0] if present else ",", skip)


def _fitness(dialect: Dialect, head: list[str]) -> float:
    """How well the lines part into rows of one length, with numbers or plain words for cells."""
    try:
        rows = list(dialect.rows(head))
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
