"""The studies that a job is made of."""

from collections.abc import Mapping
from typing import Any

from halfstep.studies.results import Trial


def studies_in(known: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """One for each optimizer of a comparison, or each size of a prediction; or else itself."""
    ranked = [entry["study"] for entry in known.get("ranking", [])]
    parts = [*ranked, *known.get("sizes", []), known.get("checked")]
    return [part for part in parts if part] or [known]


def unchecked_prediction(known: Mapping[str, Any]) -> float | None:
    """A check's study replaces the prediction, even if it has no answer."""
    # A listed result leaves that study out, and has null where there is none.
    return known.get("predicted") if known.get("checked", {}) is None else None


def part_of(trial: Trial) -> str:
    """Which of its job's studies it is in, such as `adam` or `width=32`; empty if there is one."""
    return trial.study.partition("/")[2]


def own_setting(trial: Trial) -> dict[str, Any]:
    """Its setting, without the size that its study is named after."""
    part = part_of(trial)
    return {name: value for name, value in trial.setting.items() if f"{name}={value}" != part}
