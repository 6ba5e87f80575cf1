"""Keeps a study's stored Optuna trials in step with its ledger, and replays them."""

import math
from typing import TYPE_CHECKING, Any

from optuna.distributions import FloatDistribution
from optuna.trial import FrozenTrial, TrialState

from halfstep.studies.analysis.losses import Losses
from halfstep.studies.results import StudyResult, Verdict
from halfstep.studies.search.ledger import Entry, Ledger
from halfstep.studies.search.tasks import Task
from halfstep.studies.storage.record import RECORD

if TYPE_CHECKING:
    from halfstep.studies.storage.store import TrialStore

STATES: dict[Verdict | None, TrialState] = {
    None: TrialState.RUNNING,
    "pruned": TrialState.PRUNED,
    "failed": TrialState.FAIL,
}


def state_of(verdict: Verdict | None) -> TrialState:
    """The Optuna state of a trial. Divergence is a result, so such a trial is complete."""
    return STATES.get(verdict, TrialState.COMPLETE)


def value_of(verdict: Verdict | None, loss: float | None) -> float | None:
    """The Optuna value of a trial. A pruned one has its last loss, as in Optuna."""
    return math.inf if verdict == "diverged" else loss if verdict in ("stable", "pruned") else None


class Recorder:
    """Writes what changed since the last save. Without a store it does nothing."""

    def __init__(
        self, store: "TrialStore | None", name: str, ledger: Ledger, space: FloatDistribution
    ) -> None:
        self._store, self._name = store, name
        self._ledger, self._space = ledger, space
        self._records = self._store.records(self._name) if self._store else {}
        self._saved = {
            number: (record["trial"]["verdict"], len(record["rungs"]))
            for number, record in self._records.items()
        }

    def stored(self, task: Task) -> Losses | None:
        """The losses that an earlier attempt stored for a task that has just been handed out."""
        record = self._records.get(task.number)
        if record is None:
            return None
        trial, rung = record["trial"], len(self._ledger.entries[task.number].rungs)
        if (trial["step_size"], trial["seed"]) != (task.step_size, task.seed):
            del self._records[task.number], self._saved[task.number]
            return None
        if rung >= len(record["rungs"]):
            return None
        fields = {key: value for key, value in record["rungs"][rung].items() if key != "spent"}
        return Losses(**{**fields, "curve": tuple(map(tuple, fields["curve"]))})

    def save(self, result: StudyResult | None = None) -> None:
        """Store the new and changed trials and, with them, the study's result if it has one."""
        if self._store is None:
            return
        ledger = self._ledger
        marks = {e.task.number: (ledger.verdict(e), len(e.rungs)) for e in ledger.entries}
        changed = [ledger.entries[n] for n, mark in marks.items() if self._saved.get(n) != mark]
        if changed or result:
            attributes = result.model_dump(mode="json", exclude={"details"}) if result else {}
            note = _note(result, ledger) if result else None
            self._store.save(self._name, [self._frozen(e) for e in changed], attributes, note)
            self._saved.update(marks)

    def _frozen(self, entry: Entry) -> FrozenTrial:
        trial = self._ledger.trial(entry, self._name).model_dump()
        shown = ("verdict", "purpose", "seed", "steps", "bracket", "rung", "message")
        rungs: list[dict[str, Any]] = [vars(r) for r in entry.rungs if r.ending != "abandoned"]
        return FrozenTrial(
            number=entry.task.number,
            trial_id=entry.task.number,
            state=state_of(trial["verdict"]),
            value=value_of(trial["verdict"], trial["loss"]),
            datetime_start=entry.asked,
            datetime_complete=trial["verdict"] and entry.told,
            params={"step_size": entry.task.step_size},
            distributions={"step_size": self._space},
            user_attrs={key: trial[key] for key in shown if trial[key] is not None},
            system_attrs={RECORD: {"trial": trial, "rungs": rungs}},
            intermediate_values=dict(trial["curve"]),
        )


def _note(result: StudyResult, ledger: Ledger) -> str:
    """The answer in Markdown, for the dashboard. It holds none of the user's own text."""
    figures = {
        "recommended": result.recommended,
        "γ_div": result.gamma_div,
        "largest stable": result.largest_stable,
        "γ_div/2": result.gamma_half,
    }
    headline = f"Use γ = {result.recommended:.4g}" if result.recommended else "No step size to use"
    lines = [f"## {headline}", "", result.reason, "", f"- outcome: `{result.outcome}`"]
    lines += [f"- {name}: `{value:.6g}`" for name, value in figures.items() if value is not None]
    lines += [
        f"- trial {entry.task.number} was first judged {entry.first_verdict}, and is now {verdict}"
        for entry in ledger.entries
        if (verdict := ledger.verdict(entry)) != entry.first_verdict
    ][:20]
    return "\n".join(lines)
