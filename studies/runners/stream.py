"""A run's two series as they come, and when the run should stop."""

import math
import time
from dataclasses import replace

from halfstep.studies.analysis.losses import Ending, Losses
from halfstep.studies.runners.interface import UNWATCHED, Monitor
from halfstep.studies.runners.series import Series
from halfstep.studies.search.tasks import Task
from halfstep.studies.settings.code import Metric

SHOW_SECONDS = 0.5
USUAL_METRIC = Metric()


class LossStream:
    """Holds a run's `training` loss and its `score`, and reports at the task's checkpoints.

    A reader that must first work out which numbers these are may set both to series of its own,
    and call `check` after each value. Until a training loss comes, the score stands in for it.
    """

    def __init__(
        self,
        task: Task,
        metric: Metric = USUAL_METRIC,
        monitor: Monitor = UNWATCHED,
        stride: int = 1,
    ) -> None:
        self.training = Series(metric.loss_name, maximize=metric.flips_loss, stride=stride)
        self.score = Series(metric.score_name, maximize=metric.maximize)
        self.ending: Ending | None = None
        self._task, self._monitor = task, monitor
        self._ceiling = math.inf if task.ceiling is None else task.ceiling
        self._checkpoints = list(reversed(task.checkpoints))
        self._due = time.monotonic() + SHOW_SECONDS

    @property
    def main(self) -> Series:
        """The series that says whether the run is stable, and how far it has come."""
        alone = "score" if self.score.count and not self.training.count else "loss"
        return self.score if (self._task.judged_by or alone) == "score" else self.training

    def add(self, loss: float | None, score: float | None = None) -> bool:
        """Take a step's values. False means that the run should stop; later ones are ignored."""
        if not self.ending:
            if score is not None:
                self.score.add(score)
            if loss is not None:
                self.training.add(loss)
        return self.check()

    def check(self) -> bool:
        """Whether the run should go on."""
        self.ending = self.ending or self._ending(self.main)
        return not self.ending

    def glimpse(self, value: float) -> None:
        """Take a passing training loss only if it shows that the run has blown up."""
        if not -math.inf < (-value if self.training.maximize else value) <= self._ceiling:
            self.add(value)

    def losses(self, failure: str | None = None) -> Losses:
        """The summary. `failure` says why the run crashed, unless its losses had ended it."""
        summary = self._summary(self.ending or ("failed" if failure else "complete"))
        return replace(summary, message=failure) if summary.ending == "failed" else summary

    def so_far(self) -> Losses:
        """The summary of a run that is under way, as it would stand if it were pruned now."""
        return self._summary("pruned")

    def _ending(self, main: Series) -> Ending | None:
        if main.lost:
            return "not_finite"
        if main.last > self._ceiling:
            return "stopped"
        if main.steps >= (self._task.max_losses or math.inf) and math.isfinite(main.last):
            return "complete"
        if self._checkpoints and main.steps >= self._checkpoints[-1]:
            self._checkpoints = [step for step in self._checkpoints if step > main.steps]
            if not self._monitor.report(self._task, self.so_far()):
                return "pruned"
        if main.count and (now := time.monotonic()) >= self._due:
            self._due = now + SHOW_SECONDS
            self._monitor.show(self._task, self.so_far())
        return None

    def _summary(self, ending: Ending) -> Losses:
        under_way = ending == "pruned"
        if self.main is self.score:
            return replace(self.score.summary(ending, under_way=under_way), held_out=True)
        score = self.score.summary(under_way=under_way) if self.score.count else None
        return replace(self.training.summary(ending, under_way=under_way), score=score)
