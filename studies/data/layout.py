"""Where the table stands among a file's rows: titles, header, units, data and footnotes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, pairwise
from typing import NamedTuple

from halfstep.studies.data.cells import number, shape
from halfstep.studies.data.limits import check_shape, unreadable
from halfstep.studies.data.table import Omission, quote, tidy

HEAD_ROWS = 400
"""How far down a file its table is looked for."""
HEAD_CELLS = 50_000
FOOTER_ROWS = 20

_UNIT = re.compile(
    r"[(\[].*[)\]]|[-=:_+]+|.{0,6}[%$€£°/²³µ].{0,6}|[kmcn]?(?:m|g|s|l|w|wh|v|hz|pa|j)[23]?"
    r"|h|min|sec|k|n|ft|in|lbs?|mph|rpm|ppm|bar|deg|eur|usd|gbp|pcs|units?|years?|days?",
    re.IGNORECASE,
)
_PROSE = re.compile(r"[^\W\d]{2}|^\D*$")
_TOTAL = re.compile(
    r"(?:(?:grand )?totals?|sum|summe|gesamt|totaal|totale|mean|average|avg)(?: ?\(.*\))?:?", re.I
)


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell.strip()]

    @property
    def is_comment(self) -> bool:
        return re.match(r"#(?: |$)|//|%", self.cells[0]) is not None

    @property
    def is_remark(self) -> bool:
        """Whether it is one piece of text, and so no row of a table."""
        text, *others = self.filled
        return not others and (shape(text) == "date" or bool(_PROSE.search(text)))

    def fits(self, width: int) -> bool:
        return len(self.cells) >= width and not "".join(self.cells[width:]).strip()


@dataclass(frozen=True)
class Layout:
    width: int
    start: int
    """The line of the first row of data."""
    header: list[str] | None = None
    skipped: list[Omission] = field(default_factory=list)
    fault: str = ""
    notes: list[str] = field(default_factory=list)

    def without_remarks(self, lines: list[int]) -> "Layout":
        remarks = [Omission.of("totals or remarks", sorted(lines))] if lines else []
        return replace(self, skipped=self.skipped + remarks)


def head_of(rows: Iterator[Row]) -> list[Row]:
    """The first rows, fewer if they are very wide."""
    head, cells = [], 0
    for row in islice(rows, HEAD_ROWS):
        head.append(row)
        if (cells := cells + len(row.cells)) > HEAD_CELLS and len(head) > 5:
            break
    return head


def usual_length(rows: Sequence[Row]) -> int:
    """The commonest number of cells. Titles and comments have no say."""
    lengths: Counter[int] = Counter()
    for row in rows:
        lengths[len(row.cells)] += 0 if len(row.cells) == 1 or row.is_comment else 1
    return lengths.most_common(1)[0][0]


class Profile:
    """What a table's rows look like, judged by the later ones, which are surely data."""

    def __init__(self, rows: Sequence[Row]) -> None:
        length = usual_length(rows)
        self.rows = [row for row in rows if len(row.cells) == length]
        self.width = max(_reach(row) for row in self.rows)
        check_shape(1, self.width)
        self.later = self.rows[len(self.rows) // 2 :][-max(3, 400 // self.width) :][:25]
        self.filled = sorted(len(row.filled) for row in self.later)[len(self.later) // 2]
        self.valued = {i: kind for i in range(self.width) if (kind := self._usual_value(i))}
        """The columns of numbers and of dates, and which each holds."""
        self.textual = sorted(set(range(self.width)) - set(self.valued))
        self.last_seen = {
            (i, row.cells[i]): row.line for row in self.rows for i in self.textual if row.cells[i]
        }

    def _usual_value(self, index: int) -> str:
        shapes = Counter(shape(row.cells[index]) for row in self.later)
        if shapes["number"] + shapes["date"] < max(shapes["word"], 1):
            return ""
        return "date" if shapes["date"] else "number"

    def shapes(self, row: Row) -> Counter[str]:
        """What the row has in the columns of values. Among numbers, a date is a word."""
        found = ((shape(row.cells[index]), usual) for index, usual in self.valued.items())
        return Counter("word" if pair == ("date", "number") else pair[0] for pair in found)

    def is_full(self, row: Row) -> bool:
        return row.fits(self.width) and len(row.filled) * 2 > self.filled

    def has_known_label(self, row: Row) -> bool:
        """Whether a text of the row comes again further down its column."""
        return any(self.last_seen.get((i, row.cells[i]), 0) > row.line for i in self.textual)

    def is_data(self, row: Row) -> bool:
        if not self.is_full(row) or row.is_comment:
            return False
        if not self.valued:
            return self.has_known_label(row)
        shapes = self.shapes(row)
        return not shapes["word"] and shapes["missing"] < len(self.valued)

    def is_header(self, row: Row) -> bool:
        if not self.is_full(row):
            return False
        shapes = self.shapes(row)
        if shapes["word"] <= 1 and self.has_known_label(row):
            return False
        values = shapes["number"] + shapes["date"]
        return shapes["word"] > values or not self.valued or self.numbers_columns(row)

    def numbers_columns(self, row: Row) -> bool:
        """Whether the row's numbers are names, as years, wavelengths or 0, 1, 2 are."""
        if not row.fits(self.width):
            return False
        places = [i for i in self.valued if row.cells[i].strip().isdecimal()]
        names = [number(row.cells[index], "point") for index in places]
        steps, shapes = _steps(names), self.shapes(row)
        if min(steps, default=0) <= 0 or len(places) < shapes["number"]:
            return False
        below = [[number(r.cells[i], "point") for i in places] for r in self.later if r is not row]
        if len(names) > 2 and any(len(_steps(cells)) == 1 for cells in below):
            return False
        values = [value for cells in below for value in cells]
        years = 1900 <= names[0] < names[-1] <= 2100
        if len(steps) == 1 and len(names) > 2 and shapes["word"]:
            return True
        if years or (len(steps) == 1 and names[0] >= 100 and len(names) > 4):
            return not any(names[0] - 50 < value < names[-1] + 50 for value in values)
        fractions = sum(value % 1 > 0 for value in values) * 2 > len(values)
        if steps == {1} and names[0] == 0:
            return len(names) > 4 or (fractions and len(names) + shapes["word"] > 2)
        return steps == {1} and names[0] == 1 and fractions and len(names) > 4

    def is_units(self, row: Row) -> bool:
        if not row.fits(self.width) or self.shapes(row)["number"] or self.has_known_label(row):
            return False
        return sum(bool(_UNIT.fullmatch(cell.strip())) for cell in row.filled) * 2 > len(row.filled)


def _steps(values: Sequence[float]) -> set[float]:
    return {after - before for before, after in pairwise(values)}


def _reach(row: Row) -> int:
    return next(i + 1 for i in reversed(range(len(row.cells))) if row.cells[i].strip())


def find_layout(rows: Sequence[Row], header: bool | None, exact: bool, unit: str) -> Layout:
    """Lay out a file by its first rows that are not blank. If `exact`, it has no titles."""
    if not rows:
        raise unreadable("the file is empty" + " below `skip_rows`" * exact)
    profile = Profile(rows)
    width = profile.width
    first = _first_data(rows, profile)
    above = [_without_lead(row, profile) for row in rows[:first]]
    at = None if header is False else _header_among(above, profile)
    numbered = header is None and first < len(rows) and profile.numbers_columns(rows[first])
    if (header and at is None) or (numbered and at is None):
        at = 0 if exact else next(i for i, row in enumerate(rows) if profile.is_full(row))
    if at is None:
        return _without_header(rows, first, profile, unit)
    names = _without_lead(rows[at], profile)
    if not names.fits(width):
        raise unreadable(ragged(names, width, unit))
    skipped = _titles(rows[:at])
    if at + 1 < first and profile.is_units(rows[at + 1]):
        at += 1
        skipped.append(Omission.of("units or a rule below the header", [rows[at].line]))
    titles, notes = [tidy(name) for name in names.cells[:width]], []
    if header is None and not profile.shapes(names)["word"] and profile.shapes(names)["number"]:
        notes.append(
            f"Took {unit} {names.line}, {quote(', '.join(titles))}, for the header; "
            "if it is data, set `header` to false."
        )
    return Layout(width, rows[at].line + 1, titles, skipped, notes=notes)


def _first_data(rows: Sequence[Row], profile: Profile) -> int:
    """Details such as `Samples:,42` look like data, but a colon or a gap parts them from it."""
    found = (index for index, row in enumerate(rows) if profile.is_data(row))
    first = next(found, min(len(rows), 2))
    if not any(map(profile.is_header, rows[:first])):
        for index, (before, row) in enumerate(pairwise(rows[first : first + 10]), first + 1):
            parted = row.line > before.line + 1 or before.cells[0].strip().endswith(":")
            if parted and profile.is_header(row):
                return next((later for later in found if later > index), first)
    return first


def _without_lead(row: Row, profile: Profile) -> Row:
    """Line a header up with its columns: drop a leading `#` or `Data:`, or allow for row names."""
    lead, *rest = row.cells
    if len(rest) == profile.width and re.fullmatch(r"[#%]|\w+:", lead):
        return Row(row.line, rest)
    if len(row.cells) == profile.width - 1 and not row.is_remark and not row.is_comment:
        names = [other.cells[0].strip() for other in profile.rows]
        if len(names) >= 5 and names == [str(count + 1) for count in range(len(names))]:
            return Row(row.line, ["", *row.cells])
    return Row(row.line, [re.sub(r"^# +(?=\S)", "", lead), *rest])


def _header_among(above: Sequence[Row], profile: Profile) -> int | None:
    found = [index for index, row in enumerate(above) if profile.is_header(row)]
    if len(found) < 2 or above[found[-2]].line + 1 != above[found[-1]].line:
        return found[-1] if found else None
    upper, lower = above[found[-2]], above[found[-1]]
    prose = any(cell.count(" ") > 1 or ":" in cell for cell in upper.cells)
    # One word among numbers may be a slip in the first row of data, which must not go unseen.
    slip = profile.shapes(lower)["word"] <= 1 and not prose
    return found[-2] if profile.is_units(lower) or slip else found[-1]


def _without_header(rows: Sequence[Row], first: int, profile: Profile, unit: str) -> Layout:
    width = profile.width
    count = next((i for i, row in enumerate(rows) if not (row.is_comment or row.is_remark)), 0)
    odd = [row for row in rows[count:first] if not row.fits(width)]
    if not odd or first == len(rows):
        return Layout(width, rows[count].line, None, _titles(rows[:count]))
    start = rows[first].line
    fault = (
        f"{ragged(odd[0], width, unit)}; if the table starts on {unit} {start}, "
        f"set `skip_rows` to {start - 1}"
    )
    if len(odd) == 1 and any(shape(cell) == "number" for cell in odd[0].cells):
        raise unreadable(fault)
    return Layout(width, start, None, _titles(rows[:first]), fault)


def _titles(rows: Sequence[Row]) -> list[Omission]:
    lines = range(rows[0].line, rows[-1].line + 1) if rows else ()
    return [Omission.of("text above the table", lines)] if lines else []


def ragged(row: Row, width: int, unit: str) -> str:
    count = len(row.cells) if len(row.cells) < width else _reach(row)
    detail = (
        f"column {count + 1} is absent"
        if count < width
        else f"column {count} holds {quote(tidy(row.cells[count - 1]))}"
    )
    return f"{unit} {row.line} has {count} cell{'s' * (count != 1)}, not {width}: {detail}"


def footer_length(rows: Sequence[Row]) -> int:
    """How many of a file's last rows are totals and footnotes."""
    count = 0
    while count < min(FOOTER_ROWS, len(rows) - 1) and _is_footer(rows, len(rows) - 1 - count):
        count += 1
    return count


def _is_footer(rows: Sequence[Row], index: int) -> bool:
    row = rows[index]
    label = row.filled[0]
    set_off = row.line > rows[index - 1].line + 1
    worded = all(shape(cell) == "word" for cell in row.filled)
    if not (row.is_comment or row.is_remark or (set_off and worded)):
        if not _TOTAL.fullmatch(label.strip()):
            return False
    elif not (set_off or row.is_comment) and re.fullmatch(r"\w+|[^:]*[,;\t]-?\d[^:]*", label):
        return False  # It may be a row that was cut off, or typed with another separator.
    place = row.cells.index(label)
    earlier = rows[max(0, index - HEAD_ROWS) : index]
    return all(other.cells[place : place + 1] != [label] for other in earlier)
