"""The studies that a job is made of."""

from collections.abc import Mapping
from typing import Any


def studies_in(known: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """One for each optimizer of a comparison, or each size of a prediction; or else itself."""
    ranked = [entry["study"] for entry in known.get("ranking", [])]
    parts = [*ranked, *known.get("sizes", []), known.get("checked")]
    return [part for part in parts if part] or [known]
