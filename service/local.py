"""Jobs that the command line runs itself. A server shows them, and never claims them."""

import os
import signal
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sqlalchemy import RowMapping

from halfstep.optimizers.errors import InputError
from halfstep.service.core import Service
from halfstep.service.db.tables import jobs
from halfstep.service.earlier import can_go_on, fingerprint, upload_of
from halfstep.service.errors import ConflictError, NotFoundError
from halfstep.service.execution.attempt import Heartbeat, run_attempt
from halfstep.service.jobs.queue import Claim
from halfstep.service.models import Job
from halfstep.studies.driver.context import Context
from halfstep.studies.kinds.jobs import check, runner_of
from halfstep.studies.results import Progress
from halfstep.studies.settings.code import Command
from halfstep.studies.spec import Spec
from halfstep.studies.storage.masking import masked

CHANGED = "The code has changed since the earlier job, so this one started afresh."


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
        upload = upload_of(service, spec)
        context = Context(
            dataset=(lambda name: service.datasets.path(upload["file"])) if upload else Path,
            on_progress=on_progress,
            home=service.home.path,
            cluster=cluster,
        )
        check(spec, context)
        claim = _claim(service, spec, upload, resume, context)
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


def _claim(
    service: Service, spec: Spec, upload: RowMapping | None, resume: Job | None, context: Context
) -> Claim:
    is_script = isinstance(spec.problem, Command)
    source = runner_of(spec, replace(context, notes=[])).source if is_script else ""
    known_by = {"fingerprint": fingerprint(spec, upload, source)}
    with service.db.write() as connection:
        claim = resume and service.queue.claim(
            connection, (jobs.c.id == resume.id) & can_go_on(service, source)
        )
        if claim:
            asked = {"spec": masked(spec.stored()), "result": None, "summary": None}
            connection.execute(jobs.update().where(claim.held).values(asked | known_by))
        elif resume and resume.state != "succeeded":
            raise ConflictError("another command has taken that job up")
        else:
            context.note(*[CHANGED] * bool(resume))
            job = service.jobs.add(connection, spec.stored(), upload, runs_on="local", **known_by)
            claim = service.queue.claim(connection, jobs.c.id == job.id)
    assert claim is not None
    return replace(claim, spec=spec.stored())  # With the secrets, which are not stored.


def _cancel(service: Service, claim: Claim) -> None:
    with suppress(NotFoundError):
        service.jobs.cancel(claim.id)
    service.queue.tidy(claim.id, after=claim)
