"""The loop of a worker on another machine: ask, train, tell."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice

import numpy as np

from halfstep.optimizers.errors import HalfstepError
from halfstep.service.client.resources import Jobs
from halfstep.service.errors import ConflictError, NotFoundError
from halfstep.service.models import Assignment, Job
from halfstep.studies.runners.function import MOST_LOSSES, Function, NotALoss
from halfstep.studies.runners.stream import LossStream
from halfstep.studies.search.tasks import Task

MOST_SENT = 100_000
RENEW_SECONDS = 30.0


def work(jobs: Jobs, job: Job, train: Callable[..., object]) -> None:
    """Run trials of `job` until it has ended."""
    function, pause = Function(train), 0.02
    while (asked := jobs.ask(job.id)).status != "done":
        if asked.trial is None:
            time.sleep(pause := min(2 * pause, 2))
            continue
        with _holding(jobs, job, asked.trial) as lost:
            losses, error = _run(function, job, asked.trial, lost)
        # A trial that was taken back is another worker's now.
        with suppress(ConflictError):
            jobs.tell(job.id, asked.trial.lease, losses, error)
        pause = 0.02


def _run(
    function: Function, job: Job, trial: Assignment, lost: threading.Event
) -> tuple[list[float], str | None]:
    task = Task(**trial.model_dump(exclude={"lease", "expires_at"}))
    stream = LossStream(task, maximize=job.spec["problem"]["maximize"])
    # Code that cannot be told its steps is stopped by counting its losses.
    most = task.steps if "steps" in job.spec and not function.takes_steps else MOST_LOSSES
    losses: list[float] = []
    try:
        with np.errstate(all="ignore"), closing(function.values(task)) as values:
            for value in islice(values, most):
                losses.append(value)
                if not stream.add(value) or lost.is_set():
                    break
    except NotALoss:
        raise
    except (Exception, SystemExit) as error:
        return _thinned(losses), f"train raised {type(error).__name__}: {str(error)[:500]}"
    return _thinned(losses), None if losses else "train must yield or return its losses; got none"


def _thinned(losses: list[float]) -> list[float]:
    """Evenly spaced losses that fit a request, the last among them."""
    return losses[:: -(len(losses) // MOST_SENT + 1)][::-1]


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
