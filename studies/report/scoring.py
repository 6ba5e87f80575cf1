"""The number that ranks a study's trials, under the name and with the sign that the code gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from halfstep.studies.report.parts import studies_in
from halfstep.studies.results import Trial

PROBES = ("baseline", "check")
"""Trials that test the set-up. Their step sizes are no candidates."""

OWN_NAMES = {
    "score": "score",
    "loss": "final loss",
    "val_loss": "validation loss",
    "held-out loss": "validation loss",
}

Curve = list[tuple[int, float]]


def capitalized(label: str) -> str:
    """A name that the code gave its score keeps its spelling."""
    return label.capitalize() if label in OWN_NAMES.values() else label


@dataclass(frozen=True)
class Scoring:
    """A score with no series of its own is stored as the loss, negated if higher is better."""

    name: str = "loss"
    maximize: bool = False
    own_series: bool = False

    @classmethod
    def of(cls, known: Mapping[str, Any], trials: Sequence[Trial]) -> Self:
        """`known` is a result or a progress. Where it lacks a `score`, it may have `asked_for`."""
        measured = studies_in(known)[0].get("score")
        score = measured or known.get("asked_for") or {"name": "score", "maximize": False}
        tried = [trial for trial in trials if trial.purpose not in PROBES]
        ended = [trial for trial in tried if trial.verdict and trial.loss is not None] or tried
        own_series = score["name"] != "loss" and any(trial.score_curve for trial in ended)
        losses = [t.loss for t in ended if t.loss is not None and t.verdict != "diverged"]
        negated = score["maximize"] and losses and max(losses) <= 0
        if measured or own_series or negated:
            return cls(score["name"], score["maximize"], own_series)
        return cls()

    @property
    def label(self) -> str:
        return OWN_NAMES.get(self.name, self.name)

    @property
    def heading(self) -> str:
        return capitalized(self.label)

    def signed(self, loss: float | None) -> float | None:
        """A stored loss, as the code printed it."""
        return -loss if loss is not None and self.maximize and not self.own_series else loss

    def value(self, trial: Trial) -> float | None:
        return trial.score if self.own_series or trial.loss is None else self.signed(trial.loss)

    def curve(self, trial: Trial) -> Curve:
        if self.own_series or not trial.curve:
            return trial.score_curve
        return [(step, -loss if self.maximize else loss) for step, loss in trial.curve]
