"""Saves schedules, and turns each due time into one job."""

import math
import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement, Connection, RowMapping, Select, func, select

from halfstep.optimizers.errors import InputError
from halfstep.service.datasets import LOCK
from halfstep.service.db import Database, first
from halfstep.service.db.tables import jobs, schedules
from halfstep.service.errors import BusyError, ConflictError, NotFoundError
from halfstep.service.jobs.records import Jobs, same_spec
from halfstep.service.jobs.schedule_answers import is_answer, starting_from
from halfstep.service.models import ACTIVE, Job, JobPage, Recommendation, Schedule, check_name
from halfstep.service.schedules.cron import ScheduleSettings, due_times
from halfstep.studies.spec import Spec

TIMES_SHOWN = 5
CLOCK_SECONDS = 60
"""Clocks may differ by this much, and are checked this often against what is stored."""


class Schedules:
    """The table of schedules. Changes take the datasets' lock, since schedules hold on to those."""

    def __init__(
        self, db: Database, records: Jobs, limit: int, clock: Callable[[], float] = time.time
    ) -> None:
        self._db, self._jobs, self._limit, self._clock = db, records, limit, clock
        self._clock_checked = -math.inf

    def put(
        self, name: str, cron: str, spec: Spec | Mapping[str, Any], timezone: str = "UTC"
    ) -> Schedule:
        """Save a schedule. Another spec, but for its label, drops its recommendation."""
        check_name(name)
        stored = ScheduleSettings.parse(
            {"cron": cron, "timezone": timezone, "spec": spec}
        ).spec.stored()
        try:
            self._jobs.check(stored)
            with self._db.write(LOCK) as connection:
                self._save(connection, name, {"cron": cron, "timezone": timezone, "spec": stored})
        except InputError as error:
            head, *more = (f._replace(field=f"spec.{f.field}".strip(".")) for f in error.faults)
            raise InputError(head.message, head.field, tuple(more)) from None
        return self.get(name)

    def get(self, name: str) -> Schedule:
        """One schedule."""
        with self._db.read() as connection:
            row = _find(connection, name)
        return self._show(row)

    def list(self) -> Sequence[Schedule]:
        """All schedules, by name."""
        with self._db.read() as connection:
            rows = connection.execute(select(schedules).order_by(schedules.c.name)).mappings().all()
        return [self._show(row) for row in rows]

    def delete(self, name: str) -> None:
        """Delete a schedule. Its jobs stay."""
        with self._db.write(LOCK) as connection:
            _find(connection, name)
            connection.execute(schedules.delete().where(schedules.c.name == name))

    def rename(self, name: str, new_name: str) -> Schedule:
        """Give a schedule another name. Its history and its recommendation go with it."""
        check_name(new_name)
        with self._db.write(LOCK) as connection:
            _find(connection, name)
            if new_name != name:
                if first(connection, _named(new_name)):
                    raise ConflictError(f"another schedule has the name {new_name!r}")
                _move_runs(connection, new_name, None)
                _move_runs(connection, name, new_name)
                _change(connection, name, name=new_name)
        return self.get(new_name)

    def acknowledge(self, name: str, job: str | None = None) -> Schedule:
        """Clear a schedule's alarm; if `job` is given, only one that this job raised."""
        with self._db.write(LOCK) as connection:
            row = first(connection, _named(name).with_for_update())
            if row and row["alarm"] and job in (None, row["alarm"]["job"]):
                _change(connection, name, alarm=None)
        return self.get(name)

    def pause(self, name: str) -> Schedule:
        """Fire no more until it is resumed."""
        with self._db.write(LOCK) as connection:
            _change(connection, name, paused=True)
        return self.get(name)

    def resume(self, name: str) -> Schedule:
        """Fire again from the next due time; those that passed in the pause are skipped."""
        with self._db.write(LOCK) as connection:
            if (row := _find(connection, name))["paused"]:
                _change(connection, name, paused=False, due_at=self._next_due(row))
        return self.get(name)

    def run(self, name: str) -> Job:
        """Start a run now, apart from the due times."""
        with self._db.write(LOCK) as connection:
            row = _find(connection, name)
            if busy := connection.scalar(select(jobs.c.id).where(_at_work(name))):
                raise ConflictError(f"schedule {name!r} is still running job {busy}")
            return self._start(connection, row)

    def history(self, name: str, before: int | None = None, limit: int = 50) -> JobPage:
        """A schedule's runs, the newest first."""
        with self._db.read() as connection:
            _find(connection, name)
        return self._jobs.list(schedule=name, before=before, limit=limit)

    def recommendation(self, name: str) -> Recommendation:
        """The latest good result."""
        with self._db.read() as connection:
            row = _find(connection, name)
            error = _last_error(connection, row)
        if not (answer := row["answer"]):
            why = f"; its last run gave none: {error}" if error else ""
            raise NotFoundError(f"schedule {name!r} has no recommendation yet{why}")
        age = max(self._clock() - answer["finished_at"], 0)
        return Recommendation.model_validate({**answer, "age_seconds": age, "last_error": error})

    def fire_due(self) -> Sequence[Job]:
        """Start one run of each schedule that is due and idle, however many times it has missed."""
        if not 0 <= self._clock() - self._clock_checked < CLOCK_SECONDS:
            self._follow_clock_back()
        idle = ~select(jobs.c.id).where(_at_work(schedules.c.name)).exists()
        due = select(schedules).where(
            ~schedules.c.paused, schedules.c.due_at <= self._clock(), idle
        )
        with self._db.read() as connection:
            if not connection.scalar(select(due.exists())):
                return []
        with self._db.write(LOCK) as connection:
            rows = connection.execute(due).mappings().all()
            for row in rows:
                _change(connection, row["name"], due_at=self._next_due(row))
            return [self._start(connection, row) for row in rows]

    def _follow_clock_back(self) -> None:
        """Pull in the times that were stored while the clock ran ahead."""
        now = self._clock()
        with self._db.write(LOCK) as connection:
            for row in connection.execute(select(schedules)).mappings().all():
                due = next(due_times(row["cron"], row["timezone"], now + CLOCK_SECONDS))
                if row["due_at"] > due.timestamp():
                    _change(connection, row["name"], due_at=self._next_due(row))
                if row["answer"] and row["answer"]["finished_at"] > now + CLOCK_SECONDS:
                    _change(connection, row["name"], answer={**row["answer"], "finished_at": now})
        self._clock_checked = now

    def _save(self, connection: Connection, name: str, fields: dict[str, Any]) -> None:
        dataset = self._jobs.dataset_of(connection, fields["spec"])
        old = first(connection, _named(name))
        values = {**fields, "dataset": dataset["name"] if dataset else None}
        label = {"name": fields["spec"]["name"]}
        if not old or not same_spec(old["spec"] | label, fields["spec"]):
            values |= {"edition": secrets.token_hex(6), "answer": None}
        if not old or (old["cron"], old["timezone"]) != (fields["cron"], fields["timezone"]):
            values |= {"due_at": self._next_due(fields)}
        if old:
            _change(connection, name, **values)
            return
        most = self._limit
        if (connection.scalar(select(func.count()).select_from(schedules)) or 0) >= most:
            raise BusyError(f"there are {most:,} schedules, which is the limit")
        _move_runs(connection, name, None)
        new = {"name": name, "paused": False, "created_at": self._clock()}
        connection.execute(schedules.insert().values(values | new))

    def _start(self, connection: Connection, row: RowMapping) -> Job:
        spec, records = row["spec"], self._jobs
        if row["answer"]:
            spec = starting_from(row["answer"], spec)
        origin = {"schedule": row["name"], "schedule_edition": row["edition"]}
        return records.add(connection, spec, records.dataset_of(connection, spec), **origin)

    def _next_due(self, row: Mapping[Any, Any]) -> float:
        return next(due_times(row["cron"], row["timezone"], self._clock())).timestamp()

    def _show(self, row: RowMapping) -> Schedule:
        times = due_times(row["cron"], row["timezone"], row["due_at"] - 1)
        runs = self._jobs.list(schedule=row["name"], limit=1).jobs
        shown = {
            "next_due": [] if row["paused"] else list(islice(times, TIMES_SHOWN)),
            "recommended": row["answer"] and row["answer"]["recommended"],
            "last_run": runs[0] if runs else None,
        }
        return Schedule.model_validate({**row, **shown})


def _named(name: str) -> Select[Any]:
    return select(schedules).where(schedules.c.name == name)


def _find(connection: Connection, name: str) -> RowMapping:
    if row := first(connection, _named(name)):
        return row
    raise NotFoundError(f"there is no schedule {name[:120]!r}")


def _change(connection: Connection, name: str, /, **values: object) -> None:
    connection.execute(schedules.update().where(schedules.c.name == name).values(values))


def _move_runs(connection: Connection, name: str, to: str | None) -> None:
    """A deleted schedule's jobs bear its name until another schedule takes it."""
    connection.execute(jobs.update().where(jobs.c.schedule == name).values(schedule=to))


def _at_work(name: str | ColumnElement[str]) -> ColumnElement[bool]:
    return (jobs.c.schedule == name) & jobs.c.state.in_(ACTIVE)


def _last_error(connection: Connection, row: RowMapping) -> str | None:
    runs = (jobs.c.schedule == row["name"]) & (jobs.c.schedule_edition == row["edition"])
    ended = select(jobs.c.error, jobs.c.summary).where(
        runs, jobs.c.state.in_(["succeeded", "failed"])
    )
    last = connection.execute(ended.order_by(jobs.c.number.desc()).limit(1)).first()
    if last is None or (last.summary and is_answer(last.summary)):
        return None
    if last.summary and last.summary["recommended"] is not None:
        return "failed runs cut its search short"
    return str(last.error or last.summary["reason"])
