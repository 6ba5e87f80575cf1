"""A value as text, on a command line or in a file, and back."""

import json
import math
import re

Scalar = bool | int | float | str | None

_WORDS: dict[str, Scalar] = {"true": True, "false": False, "null": None}
# With a leading zero it is a label, such as fold 01.
_NUMBER = re.compile(r"[+-]?(?!0\d)(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def text_of(value: Scalar) -> str:
    """A value as argparse, YAML, TOML and JSON all read it. Text stays as it is."""
    if isinstance(value, str):
        return value
    # YAML 1.1 takes 1e-05 for text, and 1.0e-05 for a number.
    return re.sub(r"^(-?\d)e", r"\1.0e", json.dumps(value))


def value_of(text: str) -> Scalar:
    """The number, `true`, `false` or `null` that `text` spells; or else the text."""
    if not (_NUMBER.fullmatch(text) and math.isfinite(float(text))):
        return _WORDS.get(text, text)
    return int(text) if text.lstrip("+-").isdigit() else float(text)


def is_number(value: object) -> bool:
    """To Python, `True` is a number too."""
    return isinstance(value, int | float) and not isinstance(value, bool)
