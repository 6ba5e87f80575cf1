"""How a job passes between processes: claims, leases, endings and what is tidied after."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

from sqlalchemy import ColumnElement, Connection, RowMapping, func, select

from halfstep.service.config import Config
from halfstep.service.db import first
from halfstep.service.db.tables import jobs, leases
from halfstep.service.jobs.effort import SMALL
from halfstep.service.jobs.schedule_answers import take_answer
from halfstep.service.models import ACTIVE, Job, brief
from halfstep.service.storage import Storage
from halfstep.service.webhooks import announce
from halfstep.studies.results import Progress

MOST_STRIKES = 5
CLOCK_SLACK = 3600
"""A lease that ends this much later than a new one dates from a clock that ran ahead."""
STOPPED = "the command that ran it was stopped; run it again to go on"

_RUNNING = jobs.c.state == "running"
GIVEN_UP = (jobs.c.state == "failed") & (jobs.c.runs_on == "local") & (jobs.c.strikes > 0)
"""A command's job that fell silent. One that only slept, as on a laptop, takes it up again."""


@dataclass(frozen=True)
class Claim:
    """The right to run a job and write to it, until another attempt begins."""

    id: str
    attempt: int
    spec: dict[str, Any]
    dataset_file: str | None
    small: bool

    @classmethod
    def of(cls, row: RowMapping) -> Self:
        small = row["effort"] < SMALL
        return cls(row["id"], row["attempts"], row["spec"], row["dataset_file"], small)

    @property
    def runs_commands(self) -> bool:
        return bool(self.spec["problem"]["name"] == "command")

    @property
    def held(self) -> ColumnElement[bool]:
        return (jobs.c.id == self.id) & (jobs.c.attempts == self.attempt) & (_RUNNING | GIVEN_UP)


class Queue:
    """The table of jobs, as those who run them see it."""

    def __init__(self, storage: Storage, config: Config) -> None:
        self._db, self._trials, self._files = storage.db, storage.trials, storage.files
        self._reserve, self._webhooks = storage.reserve, config.webhooks
        self._lease = self._db.now + config.lease_seconds
        until = jobs.c.lease_until
        self.lapsed = (until < self._db.now) | (until > self._lease + CLOCK_SLACK)
        """Whether a job's lease has run out."""

    def claim_next(self, only_small: bool = False) -> Claim | None:
        """Take the queued job whose turn it is."""
        head = select(jobs.c.number).where(jobs.c.state == "queued").order_by(jobs.c.turn).limit(1)
        if only_small:
            head = head.where(jobs.c.effort < SMALL)
        with self._db.write() as connection:
            free = head.with_for_update(skip_locked=True).scalar_subquery()
            return self.claim(connection, jobs.c.number == free)

    def claim(self, connection: Connection, which: ColumnElement[bool]) -> Claim | None:
        """Begin a new attempt at a job."""
        begun = jobs.update().where(which).returning(jobs)
        begun = begun.values(state="running", attempts=jobs.c.attempts + 1, lease_until=self._lease)
        begun = begun.values(started_at=func.coalesce(jobs.c.started_at, time.time()))
        begun = begun.values(finished_at=None, error=None, progress=_saying("starting"))
        row = first(connection, begun)
        return Claim.of(row) if row else None

    def renew(self, claim: Claim, progress: Progress | None = None) -> bool:
        """Extend the lease, and store any progress. False means that the claim is lost."""
        news = {"progress": progress.model_dump(mode="json")} if progress else {}
        alive = {"state": "running", "error": None, "finished_at": None}
        return self._change(claim, lease_until=self._lease, **alive, **news)

    def superseded(self, claim: Claim) -> bool:
        """Whether a later attempt has begun, or the job is gone."""
        same = select(jobs.c.id).where(jobs.c.id == claim.id, jobs.c.attempts == claim.attempt)
        with self._db.read() as connection:
            return connection.scalar(same) is None

    def hand_back(self, claim: Claim, **more: int) -> None:
        """Queue a job again, whose process has ended."""
        self._files.share_logs(claim.id)
        waiting = _saying("interrupted; waiting to go on")
        self._change(claim, state="queued", lease_until=None, progress=waiting, **more)

    def died(self, claim: Claim, cause: str) -> None:
        """Note that a job's process ended early. Only a death with no new trial counts."""
        with self._db.read() as connection:
            query = select(jobs.c.strikes, jobs.c.trials_seen).where(claim.held)
            if not (row := connection.execute(query).first()):
                return
        trials = self._trials.count(claim.id)
        strikes = 0 if trials > row.trials_seen else row.strikes + 1
        if strikes < MOST_STRIKES:
            self.hand_back(claim, strikes=strikes, trials_seen=trials)
        else:
            self.finish(claim, error=f"its process died {strikes} times with no new trial: {cause}")

    def finish(self, claim: Claim, **ending: Any) -> None:
        """Store how a job ended, as `end` does, once its process has stopped work."""
        if ending.get("error"):
            self._trials.abandon(claim.id)
        self._files.share_logs(claim.id)
        with self._db.write(f"job {claim.id}") as connection:
            self.end(connection, claim, **ending)

    def end(
        self,
        connection: Connection,
        claim: Claim,
        result: dict[str, Any] | None = None,
        error: str | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Store the result or error, with its schedule's answer and its webhook calls."""
        row = first(connection, select(jobs).where(claim.held).with_for_update())
        if row is None:
            return
        if result and row["schedule"]:
            result = take_answer(connection, row, result)
        last = progress.model_dump(mode="json") if progress else row["progress"]
        ended = {
            "state": "succeeded" if result else "failed",
            "finished_at": time.time(),
            "lease_until": None,
            "strikes": 0,
            "progress": _final(last, result),
            "error": error,
            "summary": result and brief(result),
        }
        connection.execute(jobs.update().where(claim.held).values({**ended, "result": result}))
        if row["runs_on"] != "local":
            job = Job.model_validate({**row, **ended, "result": ended["summary"]})
            announce(connection, self._webhooks, job)

    def recover(self, own: Collection[str]) -> list[str]:
        """Deal with the jobs whose leases ran out, but for our `own`. Returns the requeued ones."""
        lapsed = self.lapsed & jobs.c.id.not_in(own)
        with self._db.read() as connection:
            ids = connection.scalars(select(jobs.c.id).where(lapsed)).all()
        if not ids:
            return []
        silent = jobs.update().where(lapsed, _RUNNING).returning(jobs.c.id)
        with self._db.write() as connection:
            gone = silent.values(state="failed", strikes=1, error=STOPPED, finished_at=time.time())
            connection.execute(gone.where(jobs.c.runs_on == "local"))
            requeued = list(connection.scalars(silent.values(state="queued", lease_until=None)))
        for job_id in ids:
            self.tidy(job_id)
        return requeued

    def tidy(self, job_id: str, after: Claim | None = None) -> str | None:
        """Clear up an ended job whose process is silent, or known to have stopped: that of `after`.

        Returns the job's state.
        """
        free = self.lapsed
        if after:
            free = jobs.c.lease_until.is_not(None) & (jobs.c.attempts == after.attempt)
        untidy = jobs.c.state.not_in(ACTIVE) & free
        query = select(jobs.c.state, untidy).where(jobs.c.id == job_id)
        with self._db.read() as connection:
            row = connection.execute(query).first()
        if row and row[1]:
            this = (jobs.c.id == job_id) & untidy
            self._reserve.spend_on(lambda: self._clear_up(job_id, row.state, this))
        return row.state if row else None

    def _clear_up(self, job_id: str, state: str, untidy: ColumnElement[bool]) -> None:
        if state == "deleted":
            # The files go first, which on a full disk makes room for the rest.
            self._files.remove(self._files.name(self._files.job_folder(job_id)))
            self._trials.delete(job_id)
        else:
            self._trials.abandon(job_id)
            self._files.share_logs(job_id)
        done = jobs.delete() if state == "deleted" else jobs.update().values(lease_until=None)
        with self._db.write() as connection:
            if state == "deleted":
                connection.execute(leases.delete().where(leases.c.job == job_id))
            connection.execute(done.where(untidy, jobs.c.state == state))

    def _change(self, claim: Claim, **values: object) -> bool:
        with self._db.write() as connection:
            return bool(connection.execute(jobs.update().where(claim.held).values(values)).rowcount)


def _final(progress: dict[str, Any], result: dict[str, Any] | None) -> dict[str, Any]:
    if result is None:
        return {**progress, "message": "failed"}
    figures = {key: result.get(key, value) for key, value in progress.items()}
    return {**figures, "message": "done", "fraction": 1.0}


def _saying(message: str) -> dict[str, Any]:
    return Progress(message=message).model_dump()
