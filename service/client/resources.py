"""A server's jobs, datasets and schedules, with the methods that they have in a `Service`."""

import math
import secrets
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from halfstep.optimizers.errors import InputError
from halfstep.service.client.transport import Transport
from halfstep.service.models import (
    Asked,
    Dataset,
    Job,
    JobPage,
    Recommendation,
    Renewed,
    Schedule,
    State,
    Told,
    TrialPage,
    check_name,
    open_file,
)
from halfstep.studies.results import Progress

if TYPE_CHECKING:
    from halfstep.studies.spec import Spec

SpecLike: TypeAlias = "Spec | Mapping[str, Any] | str"
MOST_SENT = 100_000


class _Resource:
    path: str

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def _call(self, method: str, *path: str, **more: Any) -> Any:
        reply = self._transport.send(method, self.path, *path, **more)
        return reply.json() if reply.content else None


class Jobs(_Resource):
    """Studies, runs and comparisons."""

    path = "jobs"

    def submit(self, spec: SpecLike, idempotency_key: str | None = None) -> Job:
        """Queue a job. The same key again gives the same job."""
        headers = {"Idempotency-Key": idempotency_key or secrets.token_hex(16)}
        return Job(**self._call("POST", body=fields_of(spec), headers=headers))

    def get(self, job_id: str, wait: float = 0) -> Job:
        """One job, after waiting up to `wait` seconds for it to end."""
        return Job(**self._call("GET", job_id, wait=wait))

    def wait(self, job_id: str, on_progress: Callable[[Progress], None] | None = None) -> Job:
        """The job, once it has ended."""
        while not (job := self.get(job_id, wait=0.25 if on_progress else 30)).ended:
            if on_progress:
                on_progress(job.progress)
        return job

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
        """A page of jobs, the newest first."""
        wanted = {"state": state, "kind": kind, "dataset": dataset, "schedule": schedule}
        return JobPage(**self._call("GET", **wanted, text=text, before=before, limit=limit))

    def trials(self, job_id: str) -> TrialPage:
        """All of a job's trials."""
        page = TrialPage(**self._call("GET", job_id, "trials"))
        while len(page.trials) < page.total:
            more = TrialPage(**self._call("GET", job_id, "trials", offset=len(page.trials)))
            page = more.model_copy(update={"trials": page.trials + more.trials})
        return page

    def log(self, job_id: str, number: int, *, size: float | None = None) -> str:
        """The end of what a command printed in one trial, of a scale job at `size`."""
        path = self.path, job_id, "trials", str(number), "log"
        return self._transport.send("GET", *path, size=size).text

    def rename(self, job_id: str, name: str | None) -> Job:
        """Give a job another label, or none."""
        return Job(**self._call("POST", job_id, "rename", body={"name": name}))

    def cancel(self, job_id: str) -> Job:
        """Stop a job, and keep its finished trials."""
        return Job(**self._call("POST", job_id, "cancel"))

    def delete(self, job_id: str) -> None:
        """Stop a job, and remove it with its trials and logs."""
        self._call("DELETE", job_id)

    def ask(self, job_id: str) -> Asked:
        """Take a trial of an `external` study."""
        return Asked(**self._call("POST", job_id, "ask"))

    def tell(
        self,
        job_id: str,
        lease: str,
        losses: Sequence[float],
        error: str | None = None,
        val_losses: Sequence[float] = (),
    ) -> Told:
        """Report a trial's losses and validation losses, and the `error` that ended it, if any."""
        body = {**_report(lease, losses, val_losses), "error": error}
        return Told(**self._call("POST", job_id, "tell", body=body))

    def renew(
        self,
        job_id: str,
        lease: str,
        losses: Sequence[float] = (),
        val_losses: Sequence[float] = (),
    ) -> Renewed:
        """Keep a trial for another lease's length. With its losses so far, hear whether to stop."""
        body = _report(lease, losses, val_losses)
        return Renewed(**self._call("POST", job_id, "renew", body=body))


class Datasets(_Resource):
    """Uploaded files."""

    path = "datasets"

    def put(self, name: str, path: Path | str, skip_rows: int | None = None) -> Dataset:
        """Upload a file as the newest version of `name`."""
        check_name(name)
        with open_file(path) as file:
            return Dataset(**self._call("PUT", name, body=file, skip_rows=skip_rows))

    def get(self, name: str) -> Dataset:
        """The newest version, or that of `name@version`, with a preview."""
        return Dataset(**self._call("GET", name))

    def list(self) -> Sequence[Dataset]:
        """The newest version of each dataset."""
        return [Dataset(**fields) for fields in self._call("GET")]

    def delete(self, name: str) -> None:
        """Delete every version."""
        self._call("DELETE", name)


class Schedules(_Resource):
    """Studies that repeat."""

    path = "schedules"

    def put(self, name: str, cron: str, spec: SpecLike, timezone: str = "UTC") -> Schedule:
        """Save a schedule."""
        check_name(name)
        body = {"cron": cron, "timezone": timezone, "spec": fields_of(spec)}
        return Schedule(**self._call("PUT", name, body=body))

    def get(self, name: str) -> Schedule:
        """One schedule."""
        return Schedule(**self._call("GET", name))

    def list(self) -> Sequence[Schedule]:
        """All schedules."""
        return [Schedule(**fields) for fields in self._call("GET")]

    def delete(self, name: str) -> None:
        """Delete a schedule. Its jobs stay."""
        self._call("DELETE", name)

    def rename(self, name: str, new_name: str) -> Schedule:
        """Give a schedule another name, with its history and recommendation."""
        return Schedule(**self._call("POST", name, "rename", body={"name": new_name}))

    def acknowledge(self, name: str, job: str | None = None) -> Schedule:
        """Clear a schedule's alarm; if `job` is given, only one that this job raised."""
        return Schedule(**self._call("POST", name, "acknowledge", job=job))

    def pause(self, name: str) -> Schedule:
        """Fire no more until it is resumed."""
        return Schedule(**self._call("POST", name, "pause"))

    def resume(self, name: str) -> Schedule:
        """Fire again, from the next due time."""
        return Schedule(**self._call("POST", name, "resume"))

    def run(self, name: str) -> Job:
        """Start a run now."""
        return Job(**self._call("POST", name, "run"))

    def history(self, name: str, before: int | None = None, limit: int = 50) -> JobPage:
        """A schedule's runs, the newest first."""
        return JobPage(**self._call("GET", name, "history", before=before, limit=limit))

    def recommendation(self, name: str) -> Recommendation:
        """The latest good result."""
        return Recommendation(**self._call("GET", name, "recommendation"))


def _report(lease: str, losses: Sequence[float], val_losses: Sequence[float]) -> dict[str, Any]:
    def thinned(values: Sequence[float]) -> list[float | None]:
        """Evenly spaced values that fit a request, the last among them."""
        kept = list(values)[:: -(len(values) // MOST_SENT + 1)][::-1]
        return [value if math.isfinite(value) else None for value in map(float, kept)]

    series = {"losses": thinned(losses), "val_losses": thinned(val_losses)}
    return {"lease": lease, **series, "every": len(losses) // MOST_SENT + 1}


def fields_of(spec: SpecLike) -> dict[str, Any]:
    """A spec, or a problem's name, as the body of a request."""
    if isinstance(spec, str | Mapping):
        return {"problem": spec} if isinstance(spec, str) else dict(spec)
    if not hasattr(spec, "stored"):
        rule = "give a spec or a problem's name; a function is for `work`, on an `external` study"
        raise InputError(f"{rule}; got {type(spec).__name__}")
    return spec.stored()
