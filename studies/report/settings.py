"""The values that a trial ran with beside its step size, and how they are written."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from halfstep.studies.report.overview import number
from halfstep.studies.results import Trial

Setting = Mapping[str, Any]


def written(value: object) -> str:
    """A value or a name on one line, with nothing in it that could steer a terminal."""
    if isinstance(value, float):
        return number(value)
    text = value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)
    return text if text.isprintable() else json.dumps(value)


def described(setting: Setting) -> str:
    """As `wd = 0.01, warmup = 100`."""
    return ", ".join(f"{written(name)} = {written(value)}" for name, value in setting.items())


def names_in(settings: Iterable[Setting]) -> list[str]:
    return list(dict.fromkeys(name for setting in settings for name in setting))


def winner_of(known: Mapping[str, Any]) -> Setting:
    """The setting that a result's figures hold for. It is empty if nothing else was varied."""
    return known.get("details", {}).get("setting") or {}


def start_of(known: Mapping[str, Any]) -> Setting:
    """The setting at which the step size was first tuned alone, if there is one."""
    return (known.get("details", {}).get("rate_alone") or {}).get("setting") or {}


def importances_of(known: Mapping[str, Any]) -> Mapping[str, float]:
    """Each name's share of the differences between the settings, where that is known."""
    return known.get("details", {}).get("importances") or {}


def with_settings(known: Mapping[str, Any], trials: Sequence[Trial]) -> list[Trial]:
    """A built-in problem has a study for each setting, and only its result says which is which."""
    rows = known.get("details", {}).get("settings", [])
    of_study = {row.get("optuna_study"): row["setting"] for row in rows}
    return [
        trial.model_copy(update={"setting": of_study[trial.study]})
        if trial.study in of_study and not trial.setting
        else trial
        for trial in trials
    ]
