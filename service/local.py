"""Jobs that the command line runs itself. A server shows them, and never claims them."""

import os
import signal
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from sqlalchemy import ColumnElement, RowMapping, select

from halfstep.optimizers.errors import InputError
from halfstep.service.core import Service
from halfstep.service.db import first
from halfstep.service.db.tables import jobs
from halfstep.service.errors import ConflictError, NotFoundError
from halfstep.service.execution.attempt import Heartbeat, run_attempt
from halfstep.service.jobs.queue import GIVEN_UP, Claim
from halfstep.service.jobs.records import fingerprint
from halfstep.service.models import Job
from halfstep.studies.driver.context import Context
from halfstep.studies.kinds.jobs import check
from halfstep.studies.results import Progress
from halfstep.studies.spec import Spec


def run_here(
    spec: Spec,
    on_progress: Callable[[Progress], None] = lambda progress: None,
    cluster: str | None = None,
    resume: Job | None = None,
) -> Job:
    """Run a job in this process, or go on with `resume`, and return it once it has ended.

    Bad input is raised, before any job is made if it can be seen by then. Ctrl-C, SIGTERM and a
    cancel from elsewhere leave the job cancelled, and are raised as `KeyboardInterrupt`.
    """
    with Service.open() as service:
        upload = _upload(service, spec)
        context = Context(
            dataset=(lambda name: service.datasets.path(upload["file"])) if upload else Path,
            on_progress=on_progress,
            home=service.home.path,
            cluster=cluster,
        )
        check(spec, context)
        claim = _claim(service, spec, upload, resume)
        heartbeat = Heartbeat(service, claim, on_lost=lambda: os.kill(os.getpid(), signal.SIGTERM))
        usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            failure = run_attempt(heartbeat, context)
        except KeyboardInterrupt:
            service.queue.renew(claim, heartbeat.progress)
            _cancel(service, claim)
            raise
        finally:
            signal.signal(signal.SIGTERM, usual)
        if isinstance(failure, InputError):
            raise failure
        return service.jobs.get(claim.id)


def job_folder(job: Job) -> Path:
    """Where a job's trials keep their logs and outputs."""
    with Service.open() as service:
        return service.files.job_folder(job.id)


def interrupted(spec: Spec) -> Job | None:
    """The latest job of this spec, from this folder and on the same data, if it was cut short."""
    with Service.open() as service:
        same = jobs.c.fingerprint == _fingerprint(spec, _upload(service, spec))
        query = select(jobs, _cut_short(service).label("cut_short")).where(same)
        with service.db.read() as connection:
            row = first(connection, query.order_by(jobs.c.number.desc()).limit(1))
    return Job.model_validate(row) if row and row["cut_short"] else None


def _cut_short(service: Service) -> ColumnElement[bool]:
    silent = (jobs.c.state == "running") & (jobs.c.lease_until < service.db.now)
    return (jobs.c.state == "cancelled") | GIVEN_UP | silent


def _data_file(spec: Spec) -> Path | None:
    name = getattr(spec.problem, "dataset", None)
    # `Path.is_file` raises on a name that is too long, which the reader explains better.
    return Path(name) if name and os.path.isfile(name) else None  # noqa: PTH113


def _upload(service: Service, spec: Spec) -> RowMapping | None:
    name = getattr(spec.problem, "dataset", None)
    if name is None or _data_file(spec):
        return None
    with service.db.read() as connection, suppress(NotFoundError):
        return service.datasets.find(connection, name)
    return None


def _fingerprint(spec: Spec, upload: RowMapping | None) -> str:
    data, path = upload and upload["file"], _data_file(spec)
    return fingerprint(spec.stored(), str(Path.cwd()), path.stat().st_mtime if path else data)


def _claim(service: Service, spec: Spec, upload: RowMapping | None, resume: Job | None) -> Claim:
    which: ColumnElement[bool]
    with service.db.write() as connection:
        if resume:
            which = (jobs.c.id == resume.id) & _cut_short(service)
        else:
            more = {"runs_on": "local", "fingerprint": _fingerprint(spec, upload)}
            which = jobs.c.id == service.jobs.add(connection, spec.stored(), upload, **more).id
        if claim := service.queue.claim(connection, which):
            return claim
    raise ConflictError("another command has taken that job up")


def _cancel(service: Service, claim: Claim) -> None:
    with suppress(NotFoundError):
        service.jobs.cancel(claim.id)
    service.queue.tidy(claim.id, after=claim)
