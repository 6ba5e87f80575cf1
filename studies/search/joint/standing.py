"""How the runs of all settings compare: what a sampler is told, and which of them lead."""

import math
import statistics
from functools import cached_property
from typing import NamedTuple

import numpy as np
from optuna.trial import FrozenTrial, create_trial

from halfstep.studies.analysis.losses import Losses
from halfstep.studies.analysis.run import Run
from halfstep.studies.search.joint import sampler
from halfstep.studies.search.joint.ledger import JointLedger
from halfstep.studies.search.joint.surface import Surface
from halfstep.studies.search.ledger import Entry
from halfstep.studies.search.space import STEP_SIZE, Interval, Space
from halfstep.studies.search.tasks import Task

AROUND = 16
"""Other settings are tried within this factor of the best step size alone."""
SAMPLES = 256


class Tried(NamedTuple):
    entry: Entry
    run: Run
    series: Losses | None
    """The one that ranks it."""
    sound: bool
    """Whether it trained to its end and held."""


class Standing:
    """The runs of the study's seed, up to the last that a sampler drew: later ones only check."""

    def __init__(self, ledger: JointLedger) -> None:
        ledger = self._ledger = ledger.before(max(ledger.explored, default=len(ledger.entries)) + 1)
        self.space = with_step_size(ledger)
        self.tried = [
            Tried(entry, run, ledger.evidence.series(run), ledger.verdict(entry) == "stable")
            for entry in ledger.entries
            if (run := ledger.at(entry.task.setting).numbered.get(entry.task.number))
            if run.primary and self.space.axes[STEP_SIZE].allows(run.step_size)
        ]
        self.finished = [each.series for each in self.tried if each.sound and each.series]
        self.finished.sort(key=lambda series: series.tail)
        self.best = self.finished[0]

    def falls(self, series: Losses) -> list[float]:
        """How far the better half of the finished runs still fell, from where this one is."""
        better = self.finished[: len(self.finished) // 2 + 1]
        return [other.level(series.curve[-1][0]) - other.tail for other in better]

    def trial(self, tried: Tried) -> FrozenTrial:
        """A run for a sampler. Optuna's own ignore pruned and failed trials, and repeat them."""
        task, series = tried.entry.task, tried.series
        worst = max(max(other.head[0], other.tail) for other in self._of_base)
        value = worst
        if series and tried.run.finished:
            value = series.tail
        elif series and tried.run.losses.ending == "pruned":
            fall = max(statistics.median(self.falls(series)), pace(series, self.best) / 2)
            value = max(series.tail - fall, (series.tail + self.best.tail) / 2)
        return create_trial(
            params=self.space.params({STEP_SIZE: task.step_size, **task.setting}),
            distributions=self.space.distributions,
            value=min(value, worst),
            user_attrs={sampler.GUESSED: not tried.run.finished},
        )

    @property
    def leader(self) -> Task | None:
        """The best sound run, by its neighbours' scores as well as its own, which may be luck."""
        means = self._surface.mean(sampler.points(self.space, self._trials))
        ranked = (self.tried[index] for index in means.argsort(kind="stable"))
        base = self._ledger.evidence
        to_match = base.score(base.choice) if base.choice else math.inf
        sound = (one for one in ranked if one.sound and one.run.clear)
        return next((one.entry.task for one in sound if base.score(one.run) <= to_match), None)

    def importances(self) -> dict[str, float]:
        anywhere = np.random.default_rng(0).uniform(size=(SAMPLES, len(self.space.axes)))
        shares = self._surface.importances(sampler.snapped(self.space, anywhere)).tolist()
        return dict(sorted(zip(self.space.axes, shares, strict=True), key=lambda pair: -pair[1]))

    @cached_property
    def _of_base(self) -> list[Losses]:
        evidence = self._ledger.evidence
        return [series for run in evidence.stable if (series := evidence.series(run))]

    @cached_property
    def _trials(self) -> list[FrozenTrial]:
        return list(map(self.trial, self.tried))

    @cached_property
    def _surface(self) -> Surface:
        return sampler.fit(self.space, self._trials, np.random.default_rng(0))


def pace(series: Losses, whole: Losses) -> float:
    """How far a series would fall by the end of `whole`, at its latest pace in log time."""
    lately = series.level(series.steps / 2) - series.tail
    return max(lately, 0.0) * max(math.log2(whole.steps / series.steps), 0.0)


def with_step_size(ledger: JointLedger) -> Space:
    """The study's space and the step sizes at which training works, as first found."""
    opening = ledger.opening.evidence
    assert ledger.plan.space is not None
    assert opening.choice is not None
    best = opening.choice.step_size
    # Another setting, such as a longer warm-up, may move the edge up.
    top = min(AROUND * best, 2 * (opening.gamma_div or math.inf))
    low, high = ledger.plan.search.bounds
    step_sizes = Interval(max(best / AROUND, low), min(top, high), log=True)
    return Space({STEP_SIZE: step_sizes, **ledger.plan.space.axes})
