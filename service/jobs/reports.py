"""What a worker says of a trial: its losses so far, or all of them."""

import math
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import AllowInfNan, Field, Strict

from halfstep.optimizers.settings import Settings
from halfstep.optimizers.unions import must_be
from halfstep.studies.analysis.losses import Losses
from halfstep.studies.runners.stream import LossStream
from halfstep.studies.search.tasks import Task
from halfstep.studies.settings.code import Metric

Loss = Annotated[
    Annotated[float, Strict(), AllowInfNan(True)] | Literal["nan", "inf", "-inf"] | None,
    must_be('a number, null, "nan", "inf" or "-inf"'),
]


class Renewal(Settings):
    """Names a trial that was handed out, with its losses so far if the worker likes."""

    lease: str = Field(max_length=100)
    losses: list[Loss] = Field(
        [], fail_fast=True, description='In order. One that is not finite is null, "nan" or "inf".'
    )
    val_losses: list[Loss] = Field(
        [], fail_fast=True, description="The validation losses, or the problem's `metric`."
    )
    every: int = Field(1, ge=1, le=10**8, description="If only every so many losses are sent.")

    def summary(self, task: Task, metric: Metric) -> Losses:
        """The run as if it were pruned here, unless its losses have ended it."""
        stream = self._stream(task, metric)
        return stream.losses() if stream.ending else stream.so_far()

    def _stream(self, task: Task, metric: Metric) -> LossStream:
        task = replace(
            task, checkpoints=(), judged_by=task.judged_by or ("loss" if self.losses else None)
        )
        stream = LossStream(task, metric, stride=self.every)
        scores = [] if metric.is_training_loss else list(map(_number, self.val_losses))
        for score in scores:
            stream.add(None, score)
        all(stream.add(_number(loss)) for loss in self.losses)
        return stream


class Report(Renewal):
    """What came of a trial."""

    error: str | None = Field(None, max_length=10_000, description="Why the run crashed.")

    def summary(self, task: Task, metric: Metric) -> Losses:
        return self._stream(task, metric).losses(self.error and f"the worker says: {self.error}")


def _number(value: float | str | None) -> float:
    return math.nan if value is None else float(value)
