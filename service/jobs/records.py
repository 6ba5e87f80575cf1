"""What users do with jobs: submit, read, cancel and delete them."""

import secrets
import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, RowMapping, func, select

from halfstep.optimizers.errors import InputError
from halfstep.service.datasets import Datasets
from halfstep.service.db import first
from halfstep.service.db.tables import jobs
from halfstep.service.errors import BusyError, ConflictError, NotFoundError
from halfstep.service.home import Home
from halfstep.service.jobs.effort import effort, turn
from halfstep.service.jobs.queue import Queue
from halfstep.service.models import ACTIVE, Job, JobPage, State, TrialPage
from halfstep.service.storage import Storage
from halfstep.service.titles import folded, keywords, subject_of
from halfstep.studies.driver.context import Context
from halfstep.studies.kinds.jobs import check
from halfstep.studies.results import Progress
from halfstep.studies.spec import Spec
from halfstep.studies.storage.masking import masked

LOG_BYTES = 2**20
_VISIBLE = jobs.c.state != "deleted"
_SHORT = [column for column in jobs.c if column.name != "result"]


def server_context(home: Home, cluster: str | None, data: Path | None) -> Context:
    """The surroundings of a server's job, in which a spec can name no path or command."""
    return Context(
        dataset=lambda name: data, home=home.path, config=home.config.for_jobs(), cluster=cluster
    )


def check_on_server(
    spec: dict[str, Any], home: Home, cluster: str | None, data: Path | None
) -> None:
    """Make every refusal that can be made before a job runs."""
    parsed = Spec.parse(spec)
    problem = parsed.problem.name
    # Only a command is checked otherwise for a cluster, where its program may be.
    check(parsed, server_context(home, cluster if problem == "command" else None, data))


def same_spec(earlier: dict[str, Any], spec: dict[str, Any]) -> bool:
    """Whether two stored specs ask for the same, though the `earlier` may lack newer fields."""
    try:
        return earlier == spec or Spec.parse(earlier).stored() == spec
    except InputError:
        return False


class Jobs:
    """The table of jobs, as users see it."""

    def __init__(
        self, storage: Storage, datasets: Datasets, queue: Queue, home: Home, cluster: str | None
    ) -> None:
        self._db, self._trials, self._files = storage.db, storage.trials, storage.files
        self._storage, self._datasets, self._queue = storage, datasets, queue
        self._home, self._cluster = home, cluster

    def submit(self, spec: Spec | Mapping[str, Any], idempotency_key: str | None = None) -> Job:
        """Check a spec and queue it. The same key again gives the same job."""
        stored = Spec.parse(spec).stored()
        with self._db.read() as connection:
            if earlier := self._repeat(connection, idempotency_key, stored):
                return earlier
            self._make_room(connection)
        dataset = self.check(stored)
        with self._db.write("submit") as connection:
            if earlier := self._repeat(connection, idempotency_key, stored):
                return earlier
            self._make_room(connection)
            return self.add(connection, stored, dataset, idempotency_key=idempotency_key or None)

    def check(self, spec: dict[str, Any]) -> RowMapping | None:
        """Refuse a stored spec that a server cannot run, and return the dataset that it names."""
        with self._db.read() as connection:
            dataset = self.dataset_of(connection, spec)
        data = self._datasets.path(dataset["file"]) if dataset else None
        work = partial(check_on_server, spec, self._home, self._cluster, data)
        self._datasets.reading(data, work)
        return dataset

    def dataset_of(self, connection: Connection, spec: dict[str, Any]) -> RowMapping | None:
        """The upload that a stored spec names, if it names one."""
        name = spec["problem"].get("dataset")
        try:
            return None if name is None else self._datasets.find(connection, name)
        except NotFoundError as error:
            raise InputError(str(error), "problem.dataset") from None

    def add(
        self, connection: Connection, spec: dict[str, Any], dataset: RowMapping | None, **more: Any
    ) -> Job:
        """Insert a job, with `more` of its columns. Its command's secrets are not stored."""
        self._storage.check()
        now = time.time()
        seconds = effort(spec, dataset["size"] if dataset else 0)
        row = {
            "id": secrets.token_hex(6),
            "state": "queued",
            "runs_on": "server",
            "kind": spec.get("kind", "study"),
            "problem": spec["problem"]["name"],
            "name": spec.get("name"),
            "created_at": now,
            "effort": seconds,
            "turn": turn(now, seconds),
            "spec": masked(spec),
            "keywords": keywords(spec.get("name"), masked(spec)),
            "progress": Progress(message="waiting for its turn").model_dump(),
        }
        if dataset:
            row |= {"dataset": dataset["name"], "dataset_version": dataset["version"]}
            row |= {"dataset_file": dataset["file"]}
        if row["problem"] == "external":
            row |= {"state": "running", "runs_on": "external", "started_at": now}
            row |= {"progress": Progress(message="waiting for a worker to ask").model_dump()}
        added = connection.execute(jobs.insert().values(row | more).returning(jobs))
        return Job.model_validate(added.mappings().one())

    def get(self, job_id: str) -> Job:
        """One job, whole."""
        with self._db.read() as connection:
            return Job.model_validate(self.find(connection, job_id))

    def find(self, connection: Connection, job_id: str) -> RowMapping:
        """A job's row."""
        query = select(jobs).where(jobs.c.id == job_id, _VISIBLE)
        if row := first(connection, query):
            return row
        raise NotFoundError(f"there is no job {job_id[:100]!r}")

    def list(
        self,
        state: State | None = None,
        kind: str | None = None,
        dataset: str | None = None,
        schedule: str | None = None,
        text: str | None = None,
        before: int | None = None,
        limit: int = 50,
    ) -> JobPage:
        """A page of jobs, the newest first. `text` is sought in id, name, subject and command."""
        wanted = {"state": state, "kind": kind, "dataset": dataset, "schedule": schedule}
        query = select(*_SHORT).where(_VISIBLE, *(jobs.c[k] == v for k, v in wanted.items() if v))
        if text:
            mentions = jobs.c.keywords.contains(folded(text.strip()), autoescape=True)
            query = query.where(mentions | (jobs.c.id == text.strip()))
        if before is not None:
            query = query.where(jobs.c.number < before)
        with self._db.read() as connection:
            found = connection.execute(query.order_by(jobs.c.number.desc()).limit(limit + 1))
            rows = found.mappings().all()
        page = [Job.model_validate({**row, "result": row["summary"]}) for row in rows[:limit]]
        return JobPage(jobs=page, next=rows[limit - 1]["number"] if rows[limit:] else None)

    def trials(self, job_id: str, offset: int = 0, limit: int | None = None) -> TrialPage:
        """A job's trials."""
        self.get(job_id)
        store = self._trials
        trials = store.trials(job_id, offset, limit)
        return TrialPage(trials=trials, total=store.count(job_id), studies=store.studies(job_id))

    def log(
        self, job_id: str, number: int, tail: int = LOG_BYTES, *, size: float | None = None
    ) -> str:
        """The last `tail` bytes that a command printed in one trial, of a scale job at `size`."""
        from halfstep.studies.runners.log import log_path, trial_name

        job, files = self.get(job_id), self._files
        if (job.kind == "scale") == (size is None):
            raise InputError("is required for a job of kind 'scale', and for no other", "size")
        name = files.name(log_path(files.job_folder(job.id), trial_name(number, size)))
        if (printed := files.tail(name, tail, growing=not job.ended)) is None:
            raise NotFoundError(f"job {job_id} has no log of trial {number}")
        return printed.decode(errors="replace")

    def rename(self, job_id: str, name: str | None) -> Job:
        """Give a job another label, or none. Its spec stays as it was submitted."""
        with self._db.write(f"job {job_id}") as connection:
            spec = self.find(connection, job_id)["spec"]
            change = jobs.update().where(jobs.c.id == job_id)
            connection.execute(change.values(name=name or None, keywords=keywords(name, spec)))
        return self.get(job_id)

    def titles(self) -> dict[str, str]:
        """Each job's title, by its id."""
        with self._db.read() as connection:
            rows = connection.execute(select(jobs.c.id, jobs.c.name, jobs.c.spec))
            return {row.id: row.name or subject_of(row.spec) for row in rows}

    def cancel(self, job_id: str) -> Job:
        """Stop a job, and keep its finished trials. One that has ended stays as it is."""
        self._end(job_id, "cancelled", jobs.c.state.in_(ACTIVE))
        return self.get(job_id)

    def delete(self, job_id: str) -> None:
        """Stop a job, and remove it with its trials and logs."""
        self.get(job_id)
        self._end(job_id, "deleted", _VISIBLE, idempotency_key=None)

    def _end(self, job_id: str, state: str, allowed: ColumnElement[bool], **more: None) -> None:
        # A process that holds the lease sees the new state, ends, and is tidied after.
        lease = func.coalesce(jobs.c.lease_until, 0)
        change = jobs.update().where(jobs.c.id == job_id, allowed)
        values = {"state": state, "finished_at": time.time(), "lease_until": lease, **more}

        def store() -> None:
            with self._db.write(f"job {job_id}") as connection:
                connection.execute(change.values(values))

        self._storage.reserve.spend_on(store)
        self._queue.tidy(job_id)

    def _repeat(self, connection: Connection, key: str | None, spec: dict[str, Any]) -> Job | None:
        if not key:
            return None
        row = first(connection, select(jobs).where(jobs.c.idempotency_key == key))
        if row and not same_spec(row["spec"], spec):
            raise ConflictError(f"this Idempotency-Key made job {row['id']}, from another spec")
        return Job.model_validate(row) if row else None

    def _make_room(self, connection: Connection) -> None:
        most = self._home.config.limits.queue
        if (connection.scalar(select(func.count()).where(jobs.c.state.in_(ACTIVE))) or 0) >= most:
            raise BusyError(f"{most:,} jobs have yet to end, which is the limit; try again later")
