"""Work that a server repeats in the background, and that must outlast any failure."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from sqlalchemy import select

from halfstep.service.core import Service
from halfstep.service.db.tables import jobs
from halfstep.service.errors import NotFoundError
from halfstep.service.models import ENDED
from halfstep.service.webhooks import deliver

STALE_SECONDS = 3600

log = logging.getLogger("halfstep")


@contextmanager
def guarded(service: Service, **about: str) -> Iterator[None]:
    """Log an error, and go on."""
    try:
        yield
    except Exception as error:
        if trouble := service.db.trouble(error):
            log.warning("storage failed", extra={**about, "cause": str(trouble)})
        else:
            log.exception("background work failed", extra=about)


class PeriodicTask(threading.Thread):
    """Calls `work` every so many seconds, and whenever it is woken."""

    def __init__(self, service: Service, work: Callable[[], object], seconds: float) -> None:
        super().__init__(daemon=True)
        self._service, self._work, self._seconds = service, work, seconds
        self._woken, self._stopping = threading.Event(), False

    def run(self) -> None:
        while not self._stopping:
            with guarded(self._service):
                self._work()
            self._woken.wait(self._seconds)
            self._woken.clear()

    def wake(self) -> None:
        """Do the work now."""
        self._woken.set()

    def stop(self) -> None:
        """Let the work at hand end, within reason, and do no more."""
        self._stopping = True
        self.wake()
        self.join(timeout=3)


def background_tasks(service: Service, on_queued: Callable[[], None]) -> list[PeriodicTask]:
    """All that a server does apart from requests and jobs."""

    def fire() -> None:
        for job in service.schedules.fire_due():
            log.info("schedule fired", extra={"schedule": job.schedule, "job": job.id})
            on_queued()

    # A thread to each webhook, so that a dead one holds up no other.
    senders = [
        PeriodicTask(service, partial(deliver, service.db, name, webhook), 1)
        for name, webhook in service.config.webhooks.items()
    ]
    return [
        PeriodicTask(service, fire, 1),
        PeriodicTask(service, partial(clean_up, service), 60),
        *senders,
    ]


def clean_up(service: Service) -> None:
    """Apply the retention and time limits, and remove files that nothing needs."""
    service.external.expire(time.time() - service.config.limits.job_seconds)
    if days := service.config.retention_days:
        _apply_retention(service, time.time() - days * 86400)
    files = service.files
    service.datasets.release(files.older_than("datasets", STALE_SECONDS))
    if service.db.shared:
        # Another server may have deleted a job of which this one holds logs.
        for folder in files.older_than("jobs", STALE_SECONDS):
            with service.db.read() as connection:
                if not connection.scalar(
                    select(jobs.c.id).where(jobs.c.id == folder.split("/")[1])
                ):
                    files.drop(folder)


def _apply_retention(service: Service, before: float) -> None:
    old = select(jobs.c.id).where(jobs.c.state.in_(ENDED), jobs.c.finished_at < before)
    with service.db.read() as connection:
        expired = connection.scalars(old).all()
    for job_id in expired:
        with suppress(NotFoundError):
            service.jobs.delete(job_id)
        log.info("job expired", extra={"job": job_id})
    service.datasets.expire(before)
