"""What one cell of text says: a number as people write them, a date, or that it is missing."""

import math
import re
import unicodedata
from collections.abc import Collection
from typing import Literal

Mark = Literal["point", "comma"]
MARKS: tuple[Mark, ...] = ("point", "comma")

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "n.a", "n/d", "nan", "-nan", "+nan", "<na>", "nat", "null", "(null)"}
    | {"?", "??", ".", "..", "...", "…", "-", "--", "---", "–", "—", "\\n", "missing", "(blank)"}
    | {"#n/a", "#na", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
"""Marks of a missing value in any column, in lower case."""
MISSING_NUMBER = MISSING | {"none", "nil", "k.a."}
"""Among labels, `none` is a category. Among numbers it can only mean that there is no value."""

_SPELLING = str.maketrans({"−": "-", "–": "-", "’": "'"})


def _grammar(mark: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<group>[{group} '])(?:\d{{2,3}}(?P=group))*\d{{3}}"
    return re.compile(
        r"(?P<open>\()?(?P<sign>[-+]?) ?(?:[A-Z]{0,2}[$€£¥₹] ?(?P<inner>-?))?"
        rf"(?=[{mark}]?\d)(?P<whole>{grouped}|\d*)(?:[{mark}](?P<fraction>\d*))?"
        r"(?:(?:[eE]|[dD](?=[-+]))(?P<exponent>[-+]?\d{1,4}))?"
        r" ?(?P<suffix>[%$€£¥₹]?)(?P<after>-?)(?(open)\))"
    )


_GRAMMARS = {"point": _grammar(".", ","), "comma": _grammar(",", ".")}
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m|z|utc|gmt|[-+]\d\d:?\d\d)?"
_DATE = re.compile(
    r"(?:[a-z]{3,9},? )?(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d\d){1,2}"
    r"|(?:19|20)\d\d[-/][01]\d|[01]?\d/(?:19|20)\d\d"
    rf"|\d\d?\.?[- ]{_MONTH}(?:[-, ]+\d{{2,4}})?|{_MONTH}[- ]\d{{1,4}}(?:,? \d{{4}})?)"
    rf"(?:[t, ]+{_TIME})?|{_TIME}",
    re.IGNORECASE,
)


def number(text: str, mark: Mark, missing: Collection[str] = MISSING_NUMBER) -> float:
    """The number that `text` spells: NaN if it is missing, and infinite if it spells none."""
    if "_" not in text and (mark == "point" or "." not in text):
        try:
            return float(text if mark == "point" else text.replace(",", "."))
        except ValueError:
            pass
    return math.nan if text.strip().lower() in missing else _decorated(text, mark)


def _decorated(text: str, mark: Mark) -> float:
    """A number with thousands separators, a currency, a percent sign or an accountant's minus."""
    plain = unicodedata.normalize("NFKC", text).translate(_SPELLING).strip(" \t\0")
    if len(plain) > 100 or not (match := _GRAMMARS[mark].fullmatch(plain)):
        return math.inf
    signs = [match[part] for part in ("open", "sign", "inner", "after") if match[part]]
    if len(signs) > 1:
        return math.inf
    whole = match["whole"].replace(match["group"] or " ", "")
    exponent = int(match["exponent"] or 0) - 2 * (match["suffix"] == "%")
    value = float(f"{whole}.{match['fraction'] or 0}e{exponent}")
    return -value if signs and signs != ["+"] else value


def is_date(text: str) -> bool:
    return len(text) < 50 and _DATE.fullmatch(text.strip()) is not None


def shape(text: str) -> Literal["missing", "number", "date", "word"]:
    """What a cell looks like, whichever the decimal mark."""
    value = number(text, "point")
    if math.isnan(value):
        return "missing"
    if math.isfinite(value) or math.isfinite(number(text, "comma")):
        return "number"
    return "date" if is_date(text) else "word"
