"""Keeps a study's stored Optuna trials in step with its ledger, and restores them."""

import math
from typing import TYPE_CHECKING

from optuna.distributions import FloatDistribution
from optuna.trial import FrozenTrial, TrialState

from halfstep.studies.results import StudyResult, Verdict
from halfstep.studies.search.ledger import Entry, Ledger
from halfstep.studies.search.space import STEP_SIZE, Space
from halfstep.studies.storage.record import RECORD, entry_of, state_of

if TYPE_CHECKING:
    from halfstep.studies.storage.store import TrialStore

STATES: dict[Verdict | None, TrialState] = {
    None: TrialState.RUNNING,
    "pruned": TrialState.PRUNED,
    "failed": TrialState.FAIL,
}
"""Divergence is a result, so such a trial is complete."""
SHOWN = ("verdict", "cause", "purpose", "seed", "steps", "score", "bracket", "rung", "message")


class Recorder:
    """Writes what changed since the last save. Without a store it does nothing."""

    def __init__(self, store: "TrialStore | None", name: str, ledger: Ledger, origin: str) -> None:
        """Only stored trials of the same `origin` belong to this study."""
        self._store, self._name, self._ledger, self._origin = store, name, ledger, origin
        self._span = ledger.plan.search.bounds
        self._saved: dict[int, tuple[object, ...]] = {}

    def restore(self) -> bool:
        """Put the stored trials in the ledger. False if they were another's, and were set aside."""
        if self._store is None:
            return True
        records = [record for _, record in sorted(self._store.records(self._name).items())]
        if any(record.get("origin") != self._origin for record in records):
            self._store.set_aside(self._name)
            return False
        if records and self._store.attributes(self._name).get("ended_by") == "failures":
            # Whoever goes on has mended the cause, so the failures that ended it are tried anew.
            while records and records[-1]["trial"]["verdict"] == "failed":
                records.pop()
            self._store.reopen(self._name, len(records))
        for number, record in enumerate(records):
            entry, losses = entry_of(record["state"])
            self._ledger.entries.append(entry)
            if losses:
                self._ledger.record(number, losses)
                entry.told = None
            shown = record["trial"]
            self._saved[number] = (shown["verdict"], shown["cause"], len(entry.reports))
        return True

    @property
    def set_aside(self) -> bool:
        """Whether earlier trials under this name have ever been set aside."""
        return self._store is not None and self._store.has_set_aside(self._name)

    def save(self, result: StudyResult | None = None) -> None:
        """Store the new and changed trials and, with them, the study's result if it has one."""
        if self._store is None:
            return
        ledger = self._ledger
        marks = {
            e.task.number: (*(ledger.judgement(e) or (None, None)), len(e.reports))
            for e in ledger.entries
        }
        if (span := self._step_sizes()) != self._span:
            self._span, self._saved = span, {}
        changed = [ledger.entries[n] for n, mark in marks.items() if self._saved.get(n) != mark]
        if changed or result:
            attributes = result.model_dump(mode="json", exclude={"details"}) if result else {}
            note = _note(result, ledger) if result else None
            self._store.save(self._name, [self._frozen(e) for e in changed], attributes, note)
            self._saved.update(marks)

    def _step_sizes(self) -> tuple[float, float]:
        """Optuna weighs parameters by their ranges, which all of a study's trials must share."""
        ledger = self._ledger
        tried = [e.task.step_size for e in ledger.entries if not e.proposal.probes]
        return (
            (min(tried), max(tried)) if ledger.plan.space and tried else ledger.plan.search.bounds
        )

    def _frozen(self, entry: Entry) -> FrozenTrial:
        trial = self._ledger.trial(entry, self._name).model_dump()
        verdict, score = trial["verdict"], entry.losses and entry.losses.score
        # Optuna minimises, and a pruned trial has its last value there too.
        value = score.tail if score and trial["score"] is not None else trial["loss"]
        task, space = entry.task, self._ledger.plan.space or Space({})
        params = {STEP_SIZE: task.step_size, **space.params(task.setting)}
        ranges = {STEP_SIZE: FloatDistribution(*self._span, log=True), **space.distributions}
        if space.axes and entry.proposal.probes:
            # It is no run, and its tiny step size would swamp the contours and importances.
            params, ranges, verdict = {}, {}, verdict if verdict in STATES else "pruned"
        return FrozenTrial(
            number=entry.task.number,
            trial_id=entry.task.number,
            state=STATES.get(verdict, TrialState.COMPLETE),
            value={"diverged": math.inf, "stable": value, "pruned": value}.get(verdict),
            datetime_start=entry.asked,
            datetime_complete=verdict and (entry.told or entry.asked),
            params=params,
            distributions=ranges,
            user_attrs={key: trial[key] for key in SHOWN if trial[key] is not None},
            system_attrs={
                RECORD: {"trial": trial, "origin": self._origin, "state": state_of(entry)}
            },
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
        if entry.first_verdict not in (None, verdict := ledger.verdict(entry))
    ][:20]
    lines += ["", "The lowest value need not be the answer: it may lie too near the edge."]
    return "\n".join(lines)
