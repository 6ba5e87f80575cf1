"""Optuna's trials as rows of its own tables.

Optuna writes one row to a transaction, about 10 ms for a trial with a short curve, which is more
than many trials take to run. These rows go in together. A test holds them to what Optuna writes.
"""

import json
import math
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from optuna.distributions import distribution_to_json
from optuna.trial import FrozenTrial
from sqlalchemy import DateTime, TableClause, column, table

Row = dict[str, Any]


def _table(name: str, *columns: str) -> TableClause:
    kinds = {"datetime_start": DateTime(), "datetime_complete": DateTime()}
    return table(name, *(column(name, kinds.get(name)) for name in columns))


STUDIES = _table("studies", "study_id", "study_name")
DIRECTIONS = _table("study_directions", "study_id", "direction", "objective")
STUDY_USER = _table("study_user_attributes", "study_id", "key", "value_json")
STUDY_SYSTEM = _table("study_system_attributes", "study_id", "key", "value_json")
TRIALS = _table(
    "trials", "trial_id", "number", "study_id", "state", "datetime_start", "datetime_complete"
)
PARAMS = _table("trial_params", "trial_id", "param_name", "param_value", "distribution_json")
VALUES = _table("trial_values", "trial_id", "objective", "value", "value_type")
CURVES = _table(
    "trial_intermediate_values", "trial_id", "step", "intermediate_value", "intermediate_value_type"
)
TRIAL_USER = _table("trial_user_attributes", "trial_id", "key", "value_json")
TRIAL_SYSTEM = _table("trial_system_attributes", "trial_id", "key", "value_json")

TRIAL_PARTS = (PARAMS, VALUES, CURVES, TRIAL_USER, TRIAL_SYSTEM)
STUDY_PARTS = (DIRECTIONS, STUDY_USER, STUDY_SYSTEM)
NOTE_CHUNK = 2045


def trial_row(study_id: int, trial: FrozenTrial) -> Row:
    """The row of `trials`."""
    return {
        "study_id": study_id,
        "number": trial.number,
        "state": trial.state.name,
        "datetime_start": utc(trial.datetime_start),
        "datetime_complete": utc(trial.datetime_complete),
    }


def part_rows(trial_id: int, trial: FrozenTrial) -> Iterator[tuple[TableClause, Row]]:
    """The rows that hang on a trial, each with its table."""
    key = {"trial_id": trial_id}
    for name, value in trial.params.items():
        space = trial.distributions[name]
        stored = {"param_name": name, "param_value": space.to_internal_repr(value)}
        yield PARAMS, {**key, **stored, "distribution_json": distribution_to_json(space)}
    if trial.value is not None:
        finite = math.isfinite(trial.value)
        kind = {"value_type": "FINITE" if finite else "INF_POS"}
        yield VALUES, {**key, **kind, "objective": 0, "value": trial.value if finite else None}
    for step, loss in trial.intermediate_values.items():
        point = {"step": step, "intermediate_value": loss, "intermediate_value_type": "FINITE"}
        yield CURVES, {**key, **point}
    for part, attributes in ((TRIAL_USER, trial.user_attrs), (TRIAL_SYSTEM, trial.system_attrs)):
        for row in attribute_rows(attributes, key):
            yield part, row


def attribute_rows(attributes: dict[str, Any], key: Row) -> list[Row]:
    """The rows of a study's or a trial's attributes."""
    return [{**key, "key": name, "value_json": json.dumps(v)} for name, v in attributes.items()]


def note_attributes(note: str) -> dict[str, Any]:
    """The system attributes in which optuna-dashboard looks for a study's note."""
    chunks = (note[start : start + NOTE_CHUNK] for start in range(0, len(note), NOTE_CHUNK))
    text = {f"dashboard:note_str:{index}": chunk for index, chunk in enumerate(chunks)}
    return {"dashboard:note_ver": 1, **text}


def utc(local: datetime | None) -> datetime | None:
    """Optuna gives local times, and stores UTC, both without a zone."""
    return local and local.astimezone(UTC).replace(tzinfo=None)
