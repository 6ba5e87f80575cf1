"""A table as it was read, before any column is chosen."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from halfstep.optimizers.errors import InputError
from halfstep.optimizers.settings import Record, unknown
from halfstep.studies.data.limits import MAX_LISTED
from halfstep.studies.data.settings import ColumnName

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Rows = NDArray[np.bool_] | slice
Kind = Literal["number", "category", "id", "date", "text", "constant", "empty", "unreadable"]

_TYPED = re.compile(r"-?\d+e[-+]0\d{3}")
"""A number from a typed cell, as `cell_text` spells it."""


class Omission(Record):
    """Lines that were left out for one reason."""

    why: str
    count: int
    lines: list[int]

    @classmethod
    def of(cls, why: str, lines: Sequence[int] | Integers) -> "Omission":
        return cls(why=why, count=len(lines), lines=[int(line) for line in lines[:MAX_LISTED]])

    def sentence(self, unit: str, most: int = 12) -> str:
        if self.count > 3 and self.lines[-1] - self.lines[0] + 1 == self.count:
            return f"Left out {unit}s {self.lines[0]} to {self.lines[-1]}: {self.why}."
        listed = listing(map(str, self.lines), self.count, most)
        return f"Left out {unit}{'s' * (self.count > 1)} {listed}: {self.why}."


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    values: Floats
    """Numbers, or places in `labels` where there are any. NaN is a missing value."""
    labels: Sequence[str] = ()
    why: str = ""
    """What makes it this kind; of an unreadable column, the line and the cause."""
    place: int | None = None
    """Its column in the table's `storage`, if it lies there and has no gaps."""

    def text(self, value: float) -> str:
        if np.isnan(value):
            return ""
        return self.labels[int(value)] if self.labels else f"{value:.15g}"


@dataclass(frozen=True)
class SourceTable:
    format: str
    columns: list[Column]
    lines: Integers
    """Where each row stands in the file, counted from 1."""
    unit: Literal["line", "row"] = "row"
    skipped: list[Omission] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    fault: str = ""
    """Why the table cannot be used until an option says how to read it."""
    labelled: bool = False
    """Whether the format itself has a target, which is then the last column."""
    sparse: "csr_array[np.float64] | None" = None
    """The features of sparse data, whose only column is the target."""
    storage: Floats | None = None
    """The C-ordered matrix that the numbers lie in. Unless read-only, it may be overwritten."""
    first_index: int = 1
    """The number by which the first sparse feature is known."""


def find(names: Sequence[str], wanted: ColumnName, option: str) -> int:
    """The index of the column that `wanted` names: exactly, loosely, or by position."""
    text = str(wanted)
    if text not in names and f"column {text}" in names:
        text = f"column {text}"
    for key in (str,) if isinstance(wanted, int) else (str, _loose, _letters):
        sought = key(text)
        if found := [index for index, name in enumerate(names) if key(name) == sought]:
            if len(found) > 1:
                places = listing(str(index + 1) for index in found)
                raise InputError(f"{quote(text)} names columns {places}; give a position", option)
            return found[0]
    shared = [name for at, name in enumerate(names, 1) if _loose(name) == _loose(placed(text, at))]
    if shared and not isinstance(wanted, int):
        choices = listing(map(quote, shared))
        raise InputError(f"{quote(text)} names several columns; choose from {choices}", option)
    position = {"first": "1", "last": "-1"}.get(_loose(text), _loose(text))
    if not re.fullmatch(r"-?[0-9]{1,9}", position):
        message = unknown("column", text, [name[:40] for name in names[:200]])
        raise InputError(message, option)
    if not 1 <= abs(index := int(position)) <= len(names):
        raise InputError(
            f"there is no column {index}; count from 1 to {len(names)}, or back from -1", option
        )
    return index - 1 if index > 0 else len(names) + index


def find_all(names: Sequence[str], wanted: Sequence[ColumnName], option: str) -> set[int]:
    """The indexes of columns. A name that a typed list has split at its commas is put together."""
    plain = set(map(_letters, names)) if wanted else set()
    spans = sorted({name.count(",") + 1 for name in plain} - {1}, reverse=True)
    found, at = set(), 0
    while at < len(wanted):
        name, taken = wanted[at], 1
        for span in spans:
            parts = [str(part) for part in wanted[at : at + span]]
            if _letters(",".join(parts)) in plain and not plain.issuperset(map(_letters, parts)):
                name, taken = ",".join(parts), span
                break
        found.add(find(names, name, option))
        at += taken
    return found


def placed(name: str, position: int) -> str:
    """What a column is called if others have its name."""
    return f"{name} (column {position})"


def tidy(text: str) -> str:
    """Text with one spelling for each accent and each run of spaces, and nothing invisible."""
    if _TYPED.fullmatch(text):
        return repr(float(text))
    plain = " ".join(unicodedata.normalize("NFC", text).split())
    return plain if plain.isprintable() else "".join(filter(str.isprintable, plain)).strip()


def _loose(name: str) -> str:
    return tidy(name).casefold()


def _letters(name: str) -> str:
    return re.sub(r"[ _]|(?<=\w)[-.](?=[^\W\d])", "", _loose(name))


def quote(text: str) -> str:
    """Users' text, made short and free of control characters for a message."""
    return repr(text if len(text) <= 40 else text[:39] + "…")


def listing(items: Iterable[str], count: int | None = None, most: int = 8) -> str:
    names = list(items)
    more = (len(names) if count is None else count) - most
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")
