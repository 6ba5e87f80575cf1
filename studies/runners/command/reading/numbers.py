"""Numbers as programs print them."""

import re

_DIGITS = r"\d{1,3}(?:,\d{3})+(?:\.\d+)?(?!\d)|\d+,\d++(?![.,]\d)|\d+\.?\d*|\.\d+"
NUMBER = rf"[-+]?(?>(?:{_DIGITS})(?:e[-+]?\d+)?|nan|inf(?:inity)?)"

is_number = re.compile(NUMBER).fullmatch
is_ambiguous = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}").fullmatch

_DECIMAL_COMMA = re.compile(r"[:=] ?-?(?:0,\d+|\d+,(?:\d\d?|\d{4,}))(?![\d,.])")
_DECIMAL_POINT = re.compile(r"\d\.\d")


def value_of(number: str, *, decimal_comma: bool = False) -> float:
    """`decimal_comma` settles the likes of 4,600. Any other number speaks for itself."""
    if "," not in number:
        return float(number)
    if "." in number or number.count(",") > 1 or (is_ambiguous(number) and not decimal_comma):
        return float(number.replace(",", ""))
    return float(number.replace(",", "."))


def has_decimal_comma(number: str, line: str) -> bool | None:
    """What a number, or else the rest of its line, shows of the log's decimal mark."""
    if "." in number or number.count(",") > 1:
        return False
    if ("," in number and not is_ambiguous(number)) or _DECIMAL_COMMA.search(line):
        return True
    return False if _DECIMAL_POINT.search(line) else None
