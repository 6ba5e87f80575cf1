"""Finds the earlier job that a command can go on with, so that no run is paid for twice."""

import hashlib
import json
import math
import os
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, RowMapping, func, select

from halfstep.service.core import Service
from halfstep.service.db import first
from halfstep.service.db.tables import jobs
from halfstep.service.errors import ConflictError, NotFoundError
from halfstep.service.execution.attempt import BEAT_SECONDS
from halfstep.service.jobs.queue import GIVEN_UP
from halfstep.service.jobs.records import same_spec
from halfstep.service.models import Job
from halfstep.studies.driver.study import BUDGETS
from halfstep.studies.settings.code import Command
from halfstep.studies.spec import Spec
from halfstep.studies.storage.masking import masked

RECENT = 1000
"""The jobs among which a finished one is looked for."""


def earlier_job(spec: Spec, on_wait: Callable[[], None] = lambda: None) -> Job | None:
    """The latest job of this training, from this folder and on the same data, if it can go further.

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
    return Job.model_validate(row) if row and (row["cut_short"] or _has_more(row, spec)) else None


def can_go_on(service: Service, source: str) -> ColumnElement[bool]:
    """A job with a result goes on only with the same code, as starting afresh would replace it."""
    same_code = jobs.c.fingerprint.endswith(f" {source}")
    return _cut_short(service) | ((jobs.c.state == "succeeded") & same_code)


def fingerprint(spec: Spec, upload: RowMapping | None, source: str) -> str:
    """What a command's job is known by, with the digest of its code if it runs a script."""
    return f"{_digest(masked(spec.stored()), _origin(spec, upload))} {source}"


def upload_of(service: Service, spec: Spec) -> RowMapping | None:
    """The uploaded dataset that a spec names, unless a file has that name."""
    name = getattr(spec.problem, "dataset", None)
    if name is None or _data_file(spec):
        return None
    with service.db.read() as connection, suppress(NotFoundError):
        return service.datasets.find(connection, name)
    return None


def _has_more(row: RowMapping, spec: Spec) -> bool:
    """Whether a script's finished job was ended by failures, or is now asked for more, not less."""
    if not (row["state"] == "succeeded" and row["fingerprint"].partition(" ")[2]):
        return False
    result, before, now = row["result"], row["spec"], masked(spec.stored())
    if same_spec(before, now):
        return any(each["ended_by"] == "failures" for each in result.get("sizes", [result]))
    limits = ((before["search"][name], now["search"][name]) for name in BUDGETS)
    lowered = any((new or math.inf) < (old or math.inf) for old, new in limits)
    # A measured answer at the target is not given up for another prediction.
    return not (lowered or (result.get("checked") and before["scale"] != now["scale"]))


def _latest(service: Service, spec: Spec) -> str | None:
    stored, origin = spec.stored(), _origin(spec, upload_of(service, spec))
    shown = masked(stored)
    alike = (jobs.c.runs_on == "local") & (jobs.c.problem == spec.problem.name)
    worth_a_look = jobs.c.state != "succeeded"
    if isinstance(spec.problem, Command):
        worth_a_look |= jobs.c.number > select(func.max(jobs.c.number)).scalar_subquery() - RECENT
    oldest = select(func.min(jobs.c.number)).where(alike, worth_a_look)
    with service.db.read() as connection:
        query = select(jobs.c.id, jobs.c.spec, jobs.c.fingerprint)
        query = query.where(alike, jobs.c.number >= (connection.scalar(oldest) or 2**31 - 1))
        rows = connection.execute(query.order_by(jobs.c.number.desc())).all()
    command = {key: stored["problem"][key] for key in ("argv", "env") if key in stored["problem"]}
    for row in rows:
        # Format 0001 took the fingerprint with the command's secrets in it.
        unmasked = {**row.spec, "problem": {**row.spec["problem"], **command}}
        digests = _digest(row.spec, origin), _digest(unmasked, origin)
        if row.fingerprint.startswith(digests) and _leads_to(row.spec, shown):
            return str(row.id)
    return None


def _leads_to(earlier: dict[str, Any], spec: dict[str, Any]) -> bool:
    """Whether they differ at most in their budgets, in further sizes, the target and its check."""
    budgets = {name: value for name, value in spec.get("search", {}).items() if name in BUDGETS}
    earlier = earlier | {"search": earlier.get("search", {}) | budgets} if budgets else earlier
    if (small := earlier.get("scale")) and (large := spec.get("scale")):
        begins_alike = large["sizes"][: len(small["sizes"])] == small["sizes"]
        if begins_alike and large["over"] == small["over"]:
            earlier = earlier | {"scale": large}
    return same_spec(earlier, spec)


def _cut_short(service: Service) -> ColumnElement[bool]:
    silent = (jobs.c.state == "running") & service.queue.lapsed
    return (jobs.c.state == "cancelled") | GIVEN_UP | silent


def _data_file(spec: Spec) -> Path | None:
    name = getattr(spec.problem, "dataset", None)
    # `Path.is_file` raises on a name that is too long, which the reader explains better.
    return Path(name) if name and os.path.isfile(name) else None  # noqa: PTH113


def _origin(spec: Spec, upload: RowMapping | None) -> list[object]:
    """The folder that a job is run from, and the version of its data."""
    data, path = upload and upload["file"], _data_file(spec)
    return [str(Path.cwd()), path.stat().st_mtime if path else data]


def _digest(stored: dict[str, Any], origin: list[object]) -> str:
    return hashlib.sha256(json.dumps([stored, *origin], sort_keys=True).encode()).hexdigest()
