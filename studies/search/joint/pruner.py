"""The Optuna pruner that stops a run of another setting once it is lost."""

from optuna import Study, pruners
from optuna.trial import FrozenTrial

from halfstep.studies.analysis.evidence import Evidence
from halfstep.studies.analysis.run import Run
from halfstep.studies.analysis.verdict import doomed
from halfstep.studies.search.joint.standing import Standing, pace
from halfstep.studies.search.pruners import LOSSES
from halfstep.studies.search.space import STEP_SIZE

HOPE = 1.3
"""A run is allowed to fall this many times as far as any has: a slow start is no defeat."""


class BehindPruner(pruners.BasePruner):
    """Stops a run whose score would not catch up with the best, even if it went on to fall well.

    Its training loss decides only until it has a score: a penalty or dropout is meant to raise it.
    """

    def __init__(self, standing: Standing, base: Evidence) -> None:
        self._standing, self._base = standing, base

    def prune(self, study: Study, trial: FrozenTrial) -> bool:
        alone, best = self._base.choice, self._standing.best
        assert alone is not None
        run = Run(trial.params[STEP_SIZE], trial.user_attrs[LOSSES], alone.baseline)
        series = self._base.series(run)
        if series is None or series.count < 2:
            return run.progress < alone.progress / 2 and doomed(run, alone)
        hope = HOPE * max(*self._standing.falls(series), pace(series, best))
        noise = 2 * max(series.tail_error, best.tail_error)
        return series.tail - hope - noise > best.tail
