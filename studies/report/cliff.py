"""The score against step size: where each trial lies, for the figure and the terminal alike."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from halfstep.studies.report.scales import step_size_scale
from halfstep.studies.report.score_axis import ScoreAxis
from halfstep.studies.report.scoring import PROBES, Scoring
from halfstep.studies.report.settings import Setting, winner_of
from halfstep.studies.results import Trial
from halfstep.studies.storage.stopped import was_stopped

FAR = 20
"""Diverged trials this many times above the edge tell nothing new, and would squeeze the rest."""


class Cliff:
    """One study's trials and marks. `known` is its result or, so far, its progress.

    An edge holds for one `setting`. `trials` ran with that, and `others` with any other.
    """

    def __init__(self, known: Mapping[str, Any], trials: Iterable[Trial]) -> None:
        tried = [t for t in trials if t.purpose not in PROBES and not was_stopped(t)]
        study = known.get("optuna_study") or (tried and tried[-1].study)
        tried = [trial for trial in tried if trial.study == study]
        self.setting = winner_of(known) or _in_hand(tried)
        self.others = [t for t in tried if t.setting and t.setting != self.setting]
        own = (t for t in tried if not t.setting or t.setting == self.setting)
        self.trials = sorted(own, key=lambda t: t.step_size)
        self.edge: float | None = known.get("gamma_div")
        self.half = self.edge and self.edge / 2
        self.recommended: float | None = known.get("recommended")
        self.current: float | None = (known.get("current") or {}).get("step_size")
        self.scoring = scoring = Scoring.of(known, tried)
        losses = known.get("loss", {})
        self.start_loss: float | None = losses.get("start")
        self.start = None if scoring.own_series else scoring.signed(self.start_loss)
        self.at_recommended = scoring.signed(losses.get("at_recommended"))
        if scoring.own_series:
            self.at_recommended = (known.get("score") or {}).get("at_recommended")
        marks = [mark for mark in (self.edge, self.half, self.recommended) if mark]
        far = FAR * (self.edge or math.inf)
        near = [t.step_size for t in tried if t.step_size <= far or t.verdict != "diverged"]
        self.across = step_size_scale(near + marks or [1.0])
        # With nothing stable, how far the loss rose is all that there is to see.
        sound = [trial for trial in tried if trial.verdict == "stable"] or tried
        values = [value for value in (self.start, *map(scoring.value, sound)) if value is not None]
        self.up = ScoreAxis.over(values, scoring.maximize, self.start)

    def judged(self, verdict: str | None) -> list[Trial]:
        return [trial for trial in self.trials if trial.verdict == verdict]

    @property
    def shaded_from(self) -> float | None:
        """Where divergence begins: at the edge or, if no trial escaped it, at the first."""
        everywhere = self.trials and self.judged("diverged") == self.trials
        return self.edge or (self.trials[0].step_size if everywhere else None)

    def slope(self) -> list[Trial]:
        """The first seed's stable trials below the edge."""
        stable = (trial for trial in self.judged("stable") if trial.purpose != "confirm")
        return [trial for trial in stable if not self.edge or trial.step_size < self.edge]

    def points(self) -> dict[float, float]:
        """The score at each step size of the slope."""
        scores = ((trial.step_size, self.scoring.value(trial)) for trial in self.slope())
        return {step_size: score for step_size, score in scores if score is not None}

    def score(self, trial: Trial) -> float | None:
        """A trial's score, if it has one that compares with the others'."""
        # A diverged run is stopped at once, and so has had no time to overfit.
        cut_short = self.scoring.own_series and trial.verdict == "diverged"
        return None if cut_short or trial.verdict in ("failed", None) else self.scoring.value(trial)

    def height(self, trial: Trial) -> float | None:
        return self.up.height(self.score(trial))

    def apart(self, trials: Iterable[Trial], columns: int, rows: int) -> list[Trial]:
        """One trial for each cell of a grid: the others would lie under it."""
        cells: dict[tuple[int, int], Trial] = {}
        for trial in trials:
            height = self.height(trial)
            row = -1 if height is None else int(height * rows)
            cells.setdefault((int(self.across.share(trial.step_size) * columns), row), trial)
        return list(cells.values())


def _in_hand(trials: list[Trial]) -> Setting:
    """The setting whose edge was last looked for."""
    return next((t.setting for t in trials[::-1] if t.purpose not in ("explore", "confirm")), {})
