"""From a command line to the fields of a spec: the file first, then the flags, then `--set`."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from halfstep.optimizers.errors import InputError
from halfstep.optimizers.settings import unknown
from halfstep.studies.data.settings import DataSettings, TableSettings
from halfstep.studies.spec import PROBLEMS, Spec, read_spec

Fields = dict[str, Any]

# A problem that has one of these fields needs no name.
IMPLIED = {"expression": "formula", "argv": "command", "command": "command"}
SPECS = (".json", ".toml", ".yaml", ".yml")
SCRIPTS = (".py", ".sh", ".r", ".jl", ".js", ".ipynb")


def gather(
    kind: str, file: Path | None, what: str | None, given: Fields, settings: Iterable[str]
) -> Fields:
    """Merge the sources of a spec. `given` holds values by their dotted paths."""
    fields = _from_file(file, kind) if file else {}
    sources = [name for name in IMPLIED if f"problem.{name}" in given]
    if len(sources) + bool(what) > 1:
        raise InputError("give one problem: a name, a file, --formula, or a command after --")
    if what:
        _put_problem(fields, what, given)
    for source in sources:
        put_field(fields, "problem.name", IMPLIED[source])
    for path, value in [*given.items(), *map(_setting, settings)]:
        put_field(fields, path, value)
    if "problem" not in fields:
        raise InputError("give a problem's name, a data file, --formula or --spec; see --help")
    return {"kind": kind, **fields}


def choose_model(fields: Fields) -> str | None:
    """Name the model of a table that has none, and return a sentence that says why."""
    problem = fields["problem"]
    if not isinstance(problem, dict) or "name" in problem or "dataset" not in problem:
        return None
    if not is_file(problem["dataset"]):
        raise InputError("name the model to fit, as in --model least_squares", "problem.name")
    from halfstep.studies import data

    table = {key: value for key, value in problem.items() if key in TableSettings.model_fields}
    problem["name"], why = data.choose_model(Path(problem["dataset"]), TableSettings.parse(table))
    return f"Fitting {problem['name']}: {why.rstrip('.')}. --model picks another."


def is_file(name: object) -> bool:
    # Unlike Path.is_file, this takes a name of any length.
    return isinstance(name, str) and os.path.isfile(name)  # noqa: PTH113


def _from_file(file: Path, kind: str) -> Fields:
    fields = read_spec(file)
    if kind != "study" and fields.get("kind", kind) != kind:
        raise InputError(f"must be {kind!r} for this command; got {fields['kind']!r}", "kind")
    problem = fields.get("problem")
    if isinstance(problem, dict) and isinstance(name := problem.get("dataset"), str):
        beside = str(file.parent / name)
        problem["dataset"] = beside if is_file(beside) and not is_file(name) else name
    return fields


def _put_problem(fields: Fields, what: str, given: Fields) -> None:
    """`what` is a built-in problem, a data file, or with `--model` the name of an upload."""
    part, has_model = PROBLEMS.parts.get(what), "problem.name" in given
    if part and not has_model:
        if issubclass(part, DataSettings) and "problem" not in fields:
            raise InputError(f"name the data first, as in: data.csv --model {what}", "problem")
        put_field(fields, "problem.name", what)
    elif what.lower().endswith(SPECS) and not has_model and "problem.target" not in given:
        raise InputError(f"give a spec as: --spec {what}", "problem")
    elif what.lower().endswith(SCRIPTS) and not has_model:
        raise InputError(
            "give a script's whole command after --, as in: -- python train.py",
            "problem",
        )
    elif is_file(what) or has_model:
        put_field(fields, "problem.dataset", what)
    elif any(mark in what for mark in "./\\"):
        raise InputError(f"there is no file {what!r}", "problem.dataset")
    elif "problem.target" in given:
        raise InputError(
            f"there is no file {what!r}; for an upload, name a model, as in --model least_squares",
            "problem.dataset",
        )
    else:
        raise InputError(unknown("problem or file", what, PROBLEMS.parts), "problem")


def _setting(text: str) -> tuple[str, object]:
    """Read `PATH=VALUE`, where the value is JSON, numbers with commas, or else text."""
    path, equals, value = text.partition("=")
    if not equals or not all(path.split(".")):
        raise InputError(f"must look like optimizer.beta=0.8; got {text!r}", "--set")
    for reading in (value, f"[{value}]"):
        try:
            return path, json.loads(reading)
        except (ValueError, RecursionError):
            continue
    return path, value


def put_field(fields: Fields, path: str, value: object) -> None:
    """Set the field at a dotted path."""
    *parents, last = path.split(".")
    place = fields
    for key in parents:
        inner = place.get(key)
        if inner is None and place is fields and key in Spec.model_fields:
            inner = getattr(Spec.model_fields[key].default, "name", None)
        if isinstance(inner, str):
            inner = {"name": inner}
        if not isinstance(inner, dict | None):
            raise InputError(f"{key} has no fields to set", path)
        place[key] = place = inner or {}
    same_part = isinstance(place.get(last), dict) and place[last].get("name", ...) == value
    if not same_part:
        place[last] = value
