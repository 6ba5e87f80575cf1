"""Jobs that the command line runs itself. A server shows them, and never claims them."""

import hashlib
import json
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, RowMapping, func, select

from halfstep.optimizers.errors import InputError
from halfstep.service.core import Service
from halfstep.service.db import first
from halfstep.service.db.tables import jobs
from halfstep.service.errors import ConflictError, NotFoundError
from halfstep.service.execution.attempt import BEAT_SECONDS, Heartbeat, run_attempt
from halfstep.service.jobs.queue import GIVEN_UP, Claim
from halfstep.service.jobs.records import same_spec
from halfstep.service.models import Job
from halfstep.studies.driver.context import Context
from halfstep.studies.kinds.jobs import check
from halfstep.studies.results import Progress
from halfstep.studies.spec import Spec
from halfstep.studies.storage.masking import masked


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


def interrupted(spec: Spec, on_wait: Callable[[], None] = lambda: None) -> Job | None:
    """The latest job of this spec, from this folder and on the same data, unless it came to an end.

    A command that has just been killed still holds its lease, so this waits to see whether the
    lease is renewed, which raises a `ConflictError`. `on_wait` hears if that takes a while.
    """
    with Service.open() as service:
        job_id = _latest(service, spec)
        query = select(jobs, _cut_short(service).label("cut_short")).where(jobs.c.id == job_id)
        lease = None
        for look in count():
            with service.db.read() as connection:
                row = first(connection, query)
            if not row or row["cut_short"] or row["state"] != "running":
                break
            if lease not in (None, row["lease_until"]):
                raise ConflictError(f"another command is still running this job, as {job_id}")
            lease = row["lease_until"]
            if look == 3:
                on_wait()
            time.sleep(BEAT_SECONDS)
    return Job.model_validate(row) if row and row["cut_short"] else None


def _latest(service: Service, spec: Spec) -> str | None:
    stored, origin = spec.stored(), _origin(spec, _upload(service, spec))
    shown = masked(stored)
    alike = (jobs.c.runs_on == "local") & (jobs.c.problem == spec.problem.name)
    oldest = select(func.min(jobs.c.number)).where(alike, jobs.c.state != "succeeded")
    with service.db.read() as connection:
        query = select(jobs.c.id, jobs.c.spec, jobs.c.fingerprint)
        query = query.where(alike, jobs.c.number >= (connection.scalar(oldest) or 2**31 - 1))
        rows = connection.execute(query.order_by(jobs.c.number.desc())).all()
    command = {key: stored["problem"][key] for key in ("argv", "env") if key in stored["problem"]}
    for row in rows:
        # Format 0001 took the fingerprint with the command's secrets in it.
        unmasked = {**row.spec, "problem": {**row.spec["problem"], **command}}
        here = row.fingerprint in (_fingerprint(row.spec, origin), _fingerprint(unmasked, origin))
        if here and same_spec(row.spec, shown):
            return str(row.id)
    return None


def _cut_short(service: Service) -> ColumnElement[bool]:
    silent = (jobs.c.state == "running") & service.queue.lapsed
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


def _origin(spec: Spec, upload: RowMapping | None) -> list[object]:
    """The folder that a job is run from, and the version of its data."""
    data, path = upload and upload["file"], _data_file(spec)
    return [str(Path.cwd()), path.stat().st_mtime if path else data]


def _fingerprint(stored: dict[str, Any], origin: list[object]) -> str:
    return hashlib.sha256(json.dumps([stored, *origin], sort_keys=True).encode()).hexdigest()


def _claim(service: Service, spec: Spec, upload: RowMapping | None, resume: Job | None) -> Claim:
    which: ColumnElement[bool]
    with service.db.write() as connection:
        if resume:
            which = (jobs.c.id == resume.id) & _cut_short(service)
        else:
            fingerprint = _fingerprint(masked(spec.stored()), _origin(spec, upload))
            more = {"runs_on": "local", "fingerprint": fingerprint}
            which = jobs.c.id == service.jobs.add(connection, spec.stored(), upload, **more).id
        if claim := service.queue.claim(connection, which):
            return replace(claim, spec=spec.stored())  # With the secrets, which are not stored.
    raise ConflictError("another command has taken that job up")


def _cancel(service: Service, claim: Claim) -> None:
    with suppress(NotFoundError):
        service.jobs.cancel(claim.id)
    service.queue.tidy(claim.id, after=claim)
