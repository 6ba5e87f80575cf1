"""What a column holds: numbers, categories, or something that is no feature."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from halfstep.studies.data.cells import MARKS, MISSING, MISSING_NUMBER, Mark, is_date, number
from halfstep.studies.data.limits import MAX_LABELS
from halfstep.studies.data.settings import ReadOptions
from halfstep.studies.data.table import Column, Floats, Integers, Kind, find_all, quote, tidy

FEW_LABELS = 20
"""So many labels are categories even in a short table, provided that one of them repeats."""
SENTENCE_WORDS = 5
SAMPLE = 500

_QUANTITY = re.compile(r"[^\W\d]{3} [-+]?\d[\d.,]*|[-+<>~]?\d[\d.,]* ?[^\d\s.,-]{1,10}")
_DOLLARS = re.compile(r"[ (-]*[$£]")  # Whoever writes these first writes a decimal point.


class Cells(NamedTuple):
    """A column of text: each distinct text once, and which of them stands in each row."""

    texts: list[str]
    codes: Integers

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Cells":
        places = {text: place for place, text in enumerate(dict.fromkeys(cells))}
        return cls(list(places), np.fromiter(map(places.get, cells), np.int64, len(cells)))


Raw = Cells | Floats | Column
"""A column as a format gives it: text, numbers, or one whose kind the format knows."""


class Doubt(NamedTuple):
    """A column such as `1,234`, whose values depend on the decimal mark."""

    name: str
    cells: Cells
    readings: dict[Mark, Floats]


@dataclass
class ColumnReader:
    """Reads one table's columns. They share what each shows about the decimal mark."""

    options: ReadOptions
    lines: Integers
    unit: str = "row"
    delimiter: str = ""
    marks: frozenset[Mark] = frozenset()

    def __post_init__(self) -> None:
        self.extra = {mark.strip().lower() for mark in self.options.missing}

    def read(self, names: Sequence[str], raws: Iterable[Raw]) -> list[Column]:
        forced = find_all(names, self.options.categorical, "categorical")
        found = [
            self._column(name, raw, index in forced)
            for index, (name, raw) in enumerate(zip(names, raws, strict=True))
        ]
        return [self._settle(each) if isinstance(each, Doubt) else each for each in found]

    def _column(self, name: str, raw: Raw, forced: bool) -> Column | Doubt:
        if isinstance(raw, Column):
            return replace(raw, name=name)
        if not isinstance(raw, Cells):
            column = self._numbers(name, raw)
            return _as_categories(column) if forced and column.kind == "number" else column
        if forced:
            return replace(self._labels(name, raw), kind="category", why="named in `categorical`")
        return self._text(name, raw)

    def _text(self, name: str, cells: Cells) -> Column | Doubt:
        marks = (self.options.decimal,) if self.options.decimal else MARKS
        joined = "".join(cells.texts)
        if not (telling := "." in joined or "," in joined):
            marks = ("point",)
        readings = {m: r for m in marks if (r := self._parse(cells.texts, m)) is not None}
        if not readings:
            return self._mixed(name, cells, marks)
        first, *others = readings.values()
        if "%" in joined:
            bare = np.array(["%" not in text for text in cells.texts]) & (np.abs(first) > 0)
            if bare.any():
                row = int(np.argmax(bare[cells.codes]))
                cause = "other values in the column are percentages, but this one has no % sign"
                return self._fault(Column(name, "number", first[cells.codes]), row, cause)
        if not others:
            self.marks |= set(readings if telling else ())
        elif not np.array_equal(first, others[0], equal_nan=True):
            return Doubt(name, cells, readings)
        return self._numbers(name, first[cells.codes])

    def _parse(self, texts: list[str], mark: Mark) -> Floats | None:
        """The numbers, unless one of the texts is none."""
        if mark == "point" and "_" not in "".join(texts):
            with suppress(ValueError):
                if not np.isinf(plain := np.array(texts, np.float64)).any():
                    return plain
        values, missing = [], MISSING_NUMBER | self.extra
        for text in texts:
            if math.isinf(value := number(text, mark, missing)):
                return None
            values.append(value)
        return np.array(values)

    def _settle(self, doubt: Doubt) -> Column:
        name, cells, readings = doubt
        if mark := self._likely_mark(cells):
            return self._numbers(name, readings[mark][cells.codes])
        point, comma = readings["point"], readings["comma"]
        row = int(np.argmax(((point != comma) & ~np.isnan(point))[cells.codes]))
        code = cells.codes[row]
        return self._fault(
            Column(name, "number", point[cells.codes]),
            row,
            f"{quote(cells.texts[code])} can be read as {point[code]:.15g} or {comma[code]:.15g}; "
            "set `decimal` to point for the first, or to comma for the second",
        )

    def _likely_mark(self, cells: Cells) -> Mark | None:
        if self.marks:
            return next(iter(self.marks)) if len(self.marks) == 1 else None
        if any(map(_DOLLARS.match, cells.texts)) and self.delimiter != ";":
            return "point"
        if any("," in text for text in cells.texts) or self.delimiter == ";":
            return None
        # Fixed decimals give every number a point, whereas thousands leave small ones without.
        bare = any(text.strip().lstrip("-").isdigit() for text in cells.texts)
        return "point" if self.delimiter == "," or not bare else None

    def _numbers(self, name: str, values: Floats) -> Column:
        codes = [code for mark in self.extra if math.isfinite(code := number(mark, "point"))]
        if codes:
            values = np.where(np.isin(values, codes), np.nan, values)
        column = Column(name, "number", values)
        if np.isfinite(values).all():
            return column
        if (infinite := np.isinf(values)).any():
            return self._fault(column, int(np.argmax(infinite)), "the value is infinite")
        return replace(column, kind="empty", why="it is empty") if _all_nan(values) else column

    def _mixed(self, name: str, cells: Cells, marks: Sequence[Mark]) -> Column:
        """A column with words in it: labels, or numbers among which a word has strayed."""
        column = self._labels(name, cells)
        if 0 < len(column.labels) <= 2 and {*map(str.lower, column.labels)} <= {"false", "true"}:
            return Column(name, "number", column.values + (column.labels[0].lower() == "true"))
        missing = MISSING_NUMBER | self.extra
        readings = [np.array([number(text, m, missing) for text in cells.texts]) for m in marks]
        best = max(readings, key=lambda reading: np.isfinite(reading)[cells.codes].sum())
        numeric, wrong = np.isfinite(readings[0]) | np.isfinite(readings[-1]), np.isinf(best)
        words = wrong & ~numeric
        many = numeric[cells.codes].sum() * 3 >= words[cells.codes].sum()
        if not (many or numeric.sum() > words.sum() or _are_quantities(column.labels)):
            return column
        row = int(np.argmax(wrong[cells.codes]))
        code = cells.codes[row]
        cause = (
            "does not fit the decimal mark of the column's other numbers; correct it"
            if numeric[code]
            else "is not a finite number; correct it, or name it in `missing`"
        )
        advice = "or name the column in `drop` or `categorical`"
        return self._fault(column, row, f"{quote(cells.texts[code])} {cause}, {advice}")

    def _labels(self, name: str, cells: Cells) -> Column:
        texts = [tidy(text) for text in cells.texts]
        # Beside a plus sign, a minus sign is a label.
        missing = (MISSING - {"-"} if "+" in texts else MISSING) | self.extra
        spelling: dict[str, str] = {}
        keys = list(map(_label_key, texts))
        for key, text in zip(keys, texts, strict=True):
            if text.lower() not in missing:
                spelling.setdefault(key, text)
        places = {
            key: place for place, key in enumerate(sorted(sorted(spelling), key=str.casefold))
        }
        values = np.array([places.get(key, np.nan) for key in keys], np.float64)[cells.codes]
        labels = [spelling[key] for key in places]
        kind, why = _kind_of_labels(labels, values)
        return Column(name, kind, values, labels, why)

    def _fault(self, column: Column, row: int, cause: str) -> Column:
        why = f"{self.unit} {self.lines[row]}, column {quote(column.name)}: {cause}"
        return replace(column, kind="unreadable", why=why)


def _label_key(text: str) -> str:
    """What the spellings of one label share. Case tells short codes apart, as `Aa` and `AA`."""
    plain = unicodedata.normalize("NFKC", text)
    if len(plain) <= 2 and plain.lower() != "no":
        return plain
    return plain.casefold().removesuffix(".")


def _all_nan(values: Floats) -> bool:
    return bool(np.isnan(values).all())


def _as_categories(column: Column) -> Column:
    known = ~np.isnan(column.values)
    distinct = np.unique(column.values[known])
    values = np.where(known, np.searchsorted(distinct, column.values), np.nan)
    labels = [column.text(value) for value in distinct]
    return Column(column.name, "category", values, labels, "named in `categorical`")


def _are_quantities(labels: Sequence[str]) -> bool:
    """Whether most labels are numbers with one unit, such as `12 kg` or `EUR 5`."""
    sample = labels[:: len(labels) // SAMPLE + 1]
    units = Counter(re.sub(r"[-+\d., ]", "", text) for text in sample if _QUANTITY.fullmatch(text))
    units.pop("th", None)
    return len(sample) > 1 and max(units.values(), default=0) * 2 > len(sample)


def _kind_of_labels(labels: Sequence[str], values: Floats) -> tuple[Kind, str]:
    count, filled = len(labels), int(np.count_nonzero(~np.isnan(values)))
    sample = labels[:: count // SAMPLE + 1]
    words = sum(len(label.split()) for label in sample) / max(len(sample), 1)
    if not labels:
        return "empty", "it is empty"
    if sum(map(is_date, sample)) * 2 > len(sample):
        return "date", "it holds dates or times"
    if filled * 2 < len(values):
        return "text", "it holds text in few of its rows"
    if count == 1:
        return "constant", f"it holds only {quote(labels[0])}"
    if count == filled and words == 1:
        return "id", "it names each row"
    repeats = count < filled and (count <= FEW_LABELS or count * 2 <= filled)
    if not repeats or count > MAX_LABELS or (words >= SENTENCE_WORDS and count * 5 > filled):
        return "text", f"it holds free text, with {count:,} different values"
    return "category", f"it holds {count} labels"
