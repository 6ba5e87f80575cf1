"""Ask and tell: trials lent to workers elsewhere. Between their requests nothing runs here."""

import json
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import ColumnElement, Connection, RowMapping, select

from halfstep.optimizers.errors import HalfstepError, InputError
from halfstep.service.db import Database, first
from halfstep.service.db.tables import jobs, leases
from halfstep.service.errors import ConflictError, NotFoundError
from halfstep.service.jobs.queue import Claim, Queue
from halfstep.service.jobs.records import Jobs
from halfstep.service.jobs.reports import Renewal, Report
from halfstep.service.models import Asked, Assignment, Renewed, Told
from halfstep.studies.analysis.losses import Losses
from halfstep.studies.driver.budget import Budget
from halfstep.studies.driver.context import Context
from halfstep.studies.driver.joint import open_study
from halfstep.studies.driver.study import Study
from halfstep.studies.search.tasks import Task, Traits
from halfstep.studies.settings.code import External
from halfstep.studies.spec import Spec
from halfstep.studies.storage.store import TrialStore

MOST_LAPSES = 3
KEPT_STUDIES = 32


class _Turn:
    """One request's hold on a job, whose study is restored unless one is at hand."""

    def __init__(
        self,
        trials: TrialStore,
        queue: Queue,
        connection: Connection,
        job: RowMapping,
        study: Study | None,
    ) -> None:
        self.connection, self.job = connection, job
        self.running = job["state"] == "running"
        self.failure: str | None = None
        self.replayed = study
        self._trials, self._queue = trials, queue

    @property
    def study(self) -> Study:
        if self.replayed is None:
            budget = Budget(self.job["started_at"])
            context = Context(name=self.job["id"], store=self._trials, budget=budget)
            self.replayed = open_study(Spec.parse(self.job["spec"]), Traits(), context)
            if self.replayed.started_afresh:
                # Their trials' numbers now stand for other step sizes.
                for lease in self.leases("open"):
                    self.change(lease, state="lapsed")
        return self.replayed

    def expiry(self, now: ColumnElement[float]) -> ColumnElement[float]:
        return now + float(self.job["spec"]["problem"]["lease"])

    def pending(self) -> list[Task]:
        """The tasks that await their losses: none if the study is done, or cannot go on."""
        try:
            return [] if self.failure else self.study.pending()
        except HalfstepError as error:
            self.failure = str(error)
            return []

    def task(self, lease: RowMapping) -> Task | None:
        return next((task for task in self.pending() if task.number == lease["trial"]), None)

    def losses(self, task: Task, report: Renewal) -> Losses:
        return report.summary(task, External.parse(self.job["spec"]["problem"]).ranked_by)

    def leases(self, state: str, *more: ColumnElement[bool]) -> Sequence[RowMapping]:
        query = select(leases).where(leases.c.job == self.job["id"], leases.c.state == state, *more)
        return self.connection.execute(query).mappings().all()

    def lease(self, lease_id: str) -> RowMapping:
        """A lease that is still good, or whose losses have been told."""
        if self.running:
            self.pending()
        query = select(leases).where(leases.c.id == lease_id, leases.c.job == self.job["id"])
        lease = first(self.connection, query)
        if lease is None:
            raise NotFoundError(f"job {self.job['id']} gave out no such lease")
        if lease["state"] == "lapsed":
            raise ConflictError(f"this lease ran out, and trial {lease['trial']} was taken back")
        if lease["state"] == "open" and not self.running:
            raise ConflictError(f"job {self.job['id']} has ended: it is {self.job['state']}")
        return lease

    def change(self, lease: RowMapping, **values: object) -> None:
        self.connection.execute(leases.update().where(leases.c.id == lease["id"]).values(values))

    def store(self) -> None:
        """Save the trials, and the job's progress or its end."""
        if self.pending() and self.study.spent():
            self.study.stop()
        done = not self.pending()
        self.study.save()
        claim, progress = Claim.of(self.job), self.study.progress()
        if self.failure:
            self._trials.abandon(claim.id)
            self._queue.end(self.connection, claim, error=self.failure, progress=progress)
        elif done:
            result = json.loads(self.study.result().model_dump_json())
            self._queue.end(self.connection, claim, result=result, progress=progress)
        else:
            values = {"progress": progress.model_dump(), "revision": self.job["revision"] + 1}
            self.connection.execute(jobs.update().where(claim.held).values(values))


class ExternalTrials:
    """Lends each trial to one worker at a time. Any server can answer any request."""

    def __init__(self, db: Database, trials: TrialStore, records: Jobs, queue: Queue) -> None:
        self._db, self._trials, self._jobs, self._queue = db, trials, records, queue
        self._studies: dict[tuple[str, int], Study] = {}

    def ask(self, job_id: str) -> Asked:
        """Lend a trial that nobody holds, or whose lease has run out."""
        with self._turn(job_id) as turn:
            if not turn.running:
                return Asked(status="done")
            turn.pending()
            for lease in turn.leases("open", leases.c.expires_at < self._db.now):
                _take_back(turn, lease)
            turn.store()
            held = {lease["trial"] for lease in turn.leases("open")}
            for task in turn.pending():
                if task.number not in held:
                    return Asked(status="trial", trial=_lend(turn, task, self._db.now))
            return Asked(status="wait" if turn.pending() else "done")

    def tell(self, job_id: str, report: Report) -> Told:
        """Take a trial's losses. A late report counts, unless the trial has been taken back."""
        if not (report.losses or report.val_losses or report.error):
            raise InputError("give the run's losses, or an error", "losses")
        with self._turn(job_id) as turn:
            lease = turn.lease(report.lease)
            if lease["state"] == "open":
                # Without a task, a server stored these losses and died before it could say so.
                if task := turn.task(lease):
                    turn.study.tell(task, turn.losses(task, report))
                turn.change(lease, state="told")
                turn.store()
            return Told(number=lease["trial"])

    def renew(self, job_id: str, renewal: Renewal) -> Renewed:
        """Give the holder of a trial a whole lease again, and judge any losses so far."""
        with self._turn(job_id) as turn:
            lease = turn.lease(renewal.lease)
            turn.change(lease, expires_at=turn.expiry(self._db.now))
            task = turn.task(lease) if lease["state"] == "open" else None
            if task is None or not (renewal.losses or renewal.val_losses):
                return Renewed(stop=task is None)
            losses = turn.losses(task, renewal)
            stop = losses.ending != "pruned" or not turn.study.report(task, losses)
            if stop:
                turn.study.tell(task, losses)
                turn.change(lease, state="told")
            turn.store()
            return Renewed(stop=stop)

    def expire(self, before: float) -> None:
        """Fail the studies that began before that time, and still wait for workers."""
        waiting = (jobs.c.state == "running") & (jobs.c.runs_on == "external")
        with self._db.read() as connection:
            found = connection.execute(select(jobs).where(waiting, jobs.c.started_at < before))
            claims = [Claim.of(row) for row in found.mappings()]
        for claim in claims:
            error = "its workers did not finish it within the server's limits.job_seconds"
            self._queue.finish(claim, error=error)

    @contextmanager
    def _turn(self, job_id: str) -> Iterator[_Turn]:
        """Lock a job. Its study is kept for the next request only if this one goes through."""
        with self._db.write(f"job {job_id}") as connection:
            job = self._job(connection, job_id)
            turn = _Turn(
                self._trials,
                self._queue,
                connection,
                job,
                self._studies.pop((job_id, job["revision"]), None),
            )
            yield turn
            revision = connection.scalar(select(jobs.c.revision).where(Claim.of(job).held))
        if revision is not None and turn.replayed:
            self._studies[job_id, revision] = turn.replayed
            for stale in list(self._studies)[:-KEPT_STUDIES]:
                self._studies.pop(stale, None)

    def _job(self, connection: Connection, job_id: str) -> RowMapping:
        job = self._jobs.find(connection, job_id)
        if job["runs_on"] != "external":
            raise ConflictError(f"job {job_id} runs its own trials; its problem is not `external`")
        return job


def _lend(turn: _Turn, task: Task, now: ColumnElement[float]) -> Assignment:
    row = {"id": secrets.token_hex(12), "job": turn.job["id"], "trial": task.number}
    lent = leases.insert().values(
        **row, steps=task.steps, state="open", expires_at=turn.expiry(now)
    )
    expires_at = turn.connection.scalar(lent.returning(leases.c.expires_at))
    return Assignment.model_validate({**vars(task), "lease": row["id"], "expires_at": expires_at})


def _take_back(turn: _Turn, lease: RowMapping) -> None:
    """End a lease. A trial that keeps losing its worker fails, which is no evidence of anything."""
    task = turn.task(lease)
    turn.change(lease, state="lapsed" if task else "told")
    if task and len(turn.leases("lapsed", leases.c.trial == task.number)) >= MOST_LAPSES:
        turn.study.tell(task, Losses("failed", message=f"its lease ran out {MOST_LAPSES} times"))
