"""The routes of jobs."""

import time
from collections.abc import AsyncIterable
from contextlib import aclosing, suppress
from typing import Annotated, Literal

from anyio import to_thread
from fastapi import APIRouter, Body, Depends, Header, Path, Query, Request, Response
from fastapi.responses import PlainTextResponse
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import Field

from halfstep.optimizers.settings import Settings
from halfstep.service.api.bodies import JsonRoute
from halfstep.service.api.examples import SPECS
from halfstep.service.api.state import Server, TheServer, TheService
from halfstep.service.errors import NotFoundError
from halfstep.service.jobs.records import LOG_BYTES
from halfstep.service.jobs.reports import Renewal, Report
from halfstep.service.models import Asked, Job, JobPage, Renewed, State, Told, TrialPage
from halfstep.studies.spec import Spec

router = APIRouter(prefix="/api/v1/jobs", tags=["jobs"], route_class=JsonRoute)

LARGEST = 2**31 - 1
Wait = Annotated[
    float,
    Query(
        ge=0,
        le=86400,
        description="Hold the reply until the job ends, for up to this many seconds.",
    ),
]
Before = Annotated[int | None, Query(ge=0, le=LARGEST, description="A page's `next`.")]
Limit = Annotated[int, Query(ge=1, le=1000)]
Filter = Annotated[str | None, Query(max_length=200)]


class Label(Settings):
    """A job's new name. Without one, it goes by its subject."""

    name: str | None = Field(max_length=200)


@router.post("", status_code=202)
async def submit_job(
    spec: Annotated[Spec, Body(openapi_examples=SPECS)],
    server: TheServer,
    request: Request,
    response: Response,
    wait: Wait = 0,
    idempotency_key: Annotated[str | None, Header(max_length=255)] = None,
) -> Job:
    """Queue a study, run or comparison. The same `Idempotency-Key` again gives the same job."""
    job = await to_thread.run_sync(
        server.service.jobs.submit, spec, idempotency_key, limiter=server.checking
    )
    server.supervisor.wake()
    response.headers["Location"] = f"{router.prefix}/{job.id}"
    return await _wait(server, request, job.id, wait) if wait else job


@router.get("")
def list_jobs(
    service: TheService,
    state: State | None = None,
    kind: Literal["study", "run", "compare", "scale"] | None = None,
    dataset: Filter = None,
    schedule: Filter = None,
    text: Filter = None,
    before: Before = None,
    limit: Limit = 50,
) -> JobPage:
    """List jobs, the newest first. `text` is sought in the id, name, subject and command."""
    return service.jobs.list(state, kind, dataset, schedule, text, before, limit)


@router.get("/{job_id}")
async def get_job(job_id: str, server: TheServer, request: Request, wait: Wait = 0) -> Job:
    """Show a job, with its result once it has one."""
    return await _wait(server, request, job_id, wait)


@router.get("/{job_id}/trials")
def list_trials(
    job_id: str,
    service: TheService,
    offset: Annotated[int, Query(ge=0, le=LARGEST)] = 0,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 10_000,
) -> TrialPage:
    """List a job's trials."""
    return service.jobs.trials(job_id, offset, limit)


@router.get(
    "/{job_id}/trials/{number}/log",
    response_class=Response,
    responses={200: {"content": {"text/plain": {}}}},
)
def get_log(
    job_id: str,
    number: Annotated[int, Path(ge=0, le=LARGEST)],
    service: TheService,
    tail: Annotated[int, Query(ge=1, le=16 * LOG_BYTES, description="In bytes.")] = LOG_BYTES,
    size: Annotated[float | None, Query(description="Which study of a scale job.")] = None,
) -> Response:
    """Show the end of what a command printed in one trial."""
    return PlainTextResponse(service.jobs.log(job_id, number, tail, size=size))


def _existing(job_id: str, service: TheService) -> str:
    return service.jobs.get(job_id).id


@router.get("/{job_id}/events", response_class=EventSourceResponse)
async def follow_job(
    found: Annotated[str, Depends(_existing)], server: TheServer
) -> AsyncIterable[ServerSentEvent]:
    """Send the job as an unnamed event whenever it changes. The last one has a final state."""
    last = None
    with suppress(NotFoundError):
        async with aclosing(server.watch(found)) as views:
            async for job in views:
                if job != last:
                    yield ServerSentEvent(data=job)
                last = job


@router.post("/{job_id}/rename")
def rename_job(job_id: str, label: Label, service: TheService) -> Job:
    """Give a job another name."""
    return service.jobs.rename(job_id, label.name)


@router.post("/{job_id}/cancel")
def cancel_job(job_id: str, server: TheServer) -> Job:
    """Stop a job and all that it started. Its finished trials stay."""
    job = server.service.jobs.cancel(job_id)
    server.supervisor.halt(job_id)
    return job


@router.delete("/{job_id}", status_code=204)
def delete_job(job_id: str, server: TheServer) -> None:
    """Stop a job, and remove it with its trials and logs."""
    server.service.jobs.delete(job_id)
    server.supervisor.halt(job_id)


@router.post("/{job_id}/ask")
def ask(job_id: str, service: TheService) -> Asked:
    """Take a trial of an `external` study, on a lease."""
    return service.external.ask(job_id)


@router.post("/{job_id}/tell")
def tell(job_id: str, report: Report, server: TheServer) -> Told:
    """Report a trial's losses. Telling twice is safe; 409 means that the trial was taken back."""
    told = server.service.external.tell(job_id, report)
    server.changed(job_id)
    return told


@router.post("/{job_id}/renew")
def renew(job_id: str, renewal: Renewal, server: TheServer) -> Renewed:
    """Keep a trial for another lease's length. Send its losses so far to hear whether to stop."""
    renewed = server.service.external.renew(job_id, renewal)
    server.changed(job_id)
    return renewed


async def _wait(server: Server, request: Request, job_id: str, seconds: float) -> Job:
    deadline = time.monotonic() + seconds
    async with aclosing(server.watch(job_id)) as views:
        async for job in views:
            if job.ended or time.monotonic() >= deadline or await request.is_disconnected():
                break
    return job
