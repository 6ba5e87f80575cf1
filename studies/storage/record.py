"""What halfstep keeps of a trial beside Optuna's own columns."""

from dataclasses import asdict
from typing import Any

from halfstep.studies.analysis.losses import Losses
from halfstep.studies.search.ledger import Entry
from halfstep.studies.search.plan import Proposal
from halfstep.studies.search.tasks import Task

RECORD = "halfstep"
"""The system attribute that holds a trial as users see it, and what a study needs to go on."""


def state_of(entry: Entry) -> dict[str, Any]:
    """An entry as JSON. One that the budget cut off is run again if the study goes on."""
    losses = entry.losses if entry.losses and entry.losses.ending != "abandoned" else None
    return {
        "proposal": vars(entry.proposal),
        "task": vars(entry.task),
        "losses": losses and (asdict(losses) if losses.score else vars(losses)),
        "reports": list(entry.reports),
        "told_to_stop": entry.told_to_stop,
    }


def entry_of(state: dict[str, Any]) -> tuple[Entry, Losses | None]:
    """A stored entry, and its losses if it had ended."""
    task = Task(**_with_tuples(state["task"]) | {"setting": state["task"].get("setting", {})})
    entry = Entry(
        Proposal(**state["proposal"]),
        task,
        reports=state["reports"],
        told_to_stop=state["told_to_stop"],
    )
    return entry, _losses(state["losses"])


def _losses(fields: dict[str, Any] | None) -> Losses | None:
    return Losses(**_with_tuples(fields) | {"score": _losses(fields["score"])}) if fields else None


def _with_tuples(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_tuples(item) for key, item in value.items()}
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value
