"""Everything that a spec can name, with its settings."""

import inspect
from functools import cache
from typing import Any

from halfstep.optimizers.catalog import CONSTRAINTS, OPTIMIZERS
from halfstep.optimizers.settings import Choice, Named
from halfstep.studies.search.settings import SEARCHES
from halfstep.studies.spec import PROBLEMS

FAMILIES: dict[str, Choice[Any]] = {
    "problems": PROBLEMS,
    "optimizers": OPTIMIZERS,
    "constraints": CONSTRAINTS,
    "searches": SEARCHES,
}


@cache
def catalog() -> dict[str, list[dict[str, Any]]]:
    """Each family's parts: `name`, `description`, `required`, and a JSON schema per setting."""
    return {
        family: [_entry(name, part) for name, part in choice.parts.items()]
        for family, choice in FAMILIES.items()
    }


def _entry(name: str, part: type[Named]) -> dict[str, Any]:
    schema = part.model_json_schema()
    entry = {
        "name": name,
        "description": " ".join((inspect.getdoc(part) or "").split("\n\n")[0].split()),
        "settings": {key: value for key, value in schema["properties"].items() if key != "name"},
        "required": schema.get("required", []),
    }
    return entry | {key: getattr(part, key) for key in ("tunable",) if hasattr(part, key)}
