"""The loop of a worker on another machine: ask, train, tell."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from halfstep.optimizers.errors import HalfstepError
from halfstep.service.client.resources import Jobs
from halfstep.service.errors import ConflictError, NotFoundError
from halfstep.service.models import Assignment, Job
from halfstep.studies.analysis.losses import Losses
from halfstep.studies.runners.code import limited
from halfstep.studies.runners.function import Function
from halfstep.studies.runners.interface import Monitor
from halfstep.studies.runners.stream import LossStream
from halfstep.studies.search.tasks import Task
from halfstep.studies.settings.code import External, Metric

RENEW_SECONDS = 30.0


class _KeptStream(LossStream):
    """Also keeps each value, to send it."""

    def __init__(self, task: Task, metric: Metric, monitor: Monitor) -> None:
        super().__init__(task, metric, monitor)
        self.kept: tuple[list[float], list[float]] = [], []

    def add(self, loss: float | None, score: float | None = None) -> bool:
        for values, value in zip(self.kept, (loss, score), strict=True):
            values += [] if value is None else [value]
        return super().add(loss, score)


def work(jobs: Jobs, job: Job, train: Callable[..., object]) -> None:
    """Run trials of `job` until it has ended."""
    pause = 0.02
    while (asked := jobs.ask(job.id)).status != "done":
        if asked.trial is None:
            time.sleep(pause := min(2 * pause, 2))
            continue
        # A trial that was taken back is another worker's now.
        with suppress(ConflictError):
            _run(jobs, job, asked.trial, train)
        pause = 0.02


def _run(jobs: Jobs, job: Job, trial: Assignment, train: Callable[..., object]) -> None:
    metric = External.parse(job.spec["problem"]).ranked_by
    function = Function(train, metric, list(trial.setting))
    task = Task(**trial.model_dump(exclude={"lease", "expires_at"}), judged_by="loss")
    if "steps" in job.spec:
        task = limited(task, function)

    def report(task: Task, so_far: Losses) -> bool:
        return not jobs.renew(job.id, trial.lease, *stream.kept).stop

    stream = _KeptStream(task, metric, Monitor(report=report))
    with _holding(jobs, job, trial) as lost:
        error = function.into(stream, task, lost.is_set).losses.message
    jobs.tell(job.id, trial.lease, stream.kept[0], error, stream.kept[1])


@contextmanager
def _holding(jobs: Jobs, job: Job, trial: Assignment) -> Iterator[threading.Event]:
    """Renew a lease while the block runs. The event is set if the trial is no longer wanted."""
    over, lost = threading.Event(), threading.Event()

    def renew() -> None:
        while not over.wait(min(job.spec["problem"]["lease"] / 3, RENEW_SECONDS)):
            try:
                jobs.renew(job.id, trial.lease)
            except (ConflictError, NotFoundError):
                lost.set()
            except HalfstepError:
                continue

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield lost
    finally:
        over.set()
