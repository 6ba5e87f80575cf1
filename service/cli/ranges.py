"""What `--vary` and `--over` take: a name, and its values."""

import json
import re
from typing import Any

import click

from halfstep.studies.settings.notation import is_number, value_of

FORMS = "wd=1e-4:1:log, dropout=0:0.5 or warmup=0,100,500"
_MISTYPED = re.compile(r"{0},{0}, ?log|{0}(\.\.|(?<![eE])-){0}".format(r"\s*[\d.]+([eE]-?\d+)?"))


def space(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> Any:
    """The spec's `hyperparameters.space`, from each `NAME=VALUES`, with any `@VALUE` in use."""
    ranges: dict[str, Any] = {}
    for text in given:
        name, _, rest = (part.strip() for part in text.partition("="))
        try:
            allowed = _with_current(rest) if "@" in rest else _range(rest)
        except (ValueError, RecursionError):
            raise click.BadParameter(f"must look like {FORMS}; got {text!r}") from None
        if name in ranges:
            raise click.BadParameter(f"{name} is given twice")
        ranges[name] = allowed
    return ranges or None


def ladder(ctx: click.Context, param: click.Parameter, given: str | None) -> Any:
    """The `over` and `sizes` of the spec's `scale`, from `NAME=SIZES`."""
    if given is None:
        return None
    name, _, sizes = given.partition("=")
    try:
        return {"over": name.strip(), "sizes": _values(sizes)}
    except (ValueError, RecursionError):
        raise click.BadParameter(f"must look like width=32,64,128; got {given!r}") from None


def _with_current(text: str) -> dict[str, Any]:
    values, _, in_use = text.rpartition("@")
    [current] = _values(in_use)
    return _range(values) | {"current": current}


def _range(text: str) -> dict[str, Any]:
    if ":" not in text or not any(is_number(value_of(part)) for part in text.split(":")):
        values = _values(text)
        if _MISTYPED.fullmatch(text):
            raise ValueError(text)
        return {"values": values}
    low, high, *scale = (_end(part.strip()) for part in text.split(":"))
    if not (is_number(low) and is_number(high) and scale in ([], ["log"])):
        raise ValueError(text)
    return {"low": low, "high": high, "log": bool(scale)}


def _end(text: str) -> Any:
    """1e3 is as whole a number as 1000."""
    value = value_of(text)
    if isinstance(value, float) and "." not in text and value.is_integer():
        return int(value)
    return value


def _values(text: str) -> list[Any]:
    """Values between commas. Lists, such as a network's layers, are written as JSON."""
    if text.startswith("["):
        return list(json.loads(f"[{text}]"))
    items = [item.strip() for item in text.split(",")]
    if not all(items):
        raise ValueError(text)
    return list(map(value_of, items))
