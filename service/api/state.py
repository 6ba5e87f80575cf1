"""What the routes of one server share."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Annotated

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, Request

from halfstep.service.background import background_tasks
from halfstep.service.core import Service
from halfstep.service.execution.supervisor import Supervisor
from halfstep.service.models import Job

POLL_SECONDS = 0.3
"""How soon a waiting request sees progress, or an end that came about on another server."""


class Server:
    """A service at work: its job processes, background tasks and requests that wait on jobs."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self.supervisor = Supervisor(service, self.changed)
        self.closing = False
        # Checks of large data queue here, so that they leave threads for the other requests.
        self.checking = CapacityLimiter(32)
        self._waiters: defaultdict[str, set[asyncio.Event]] = defaultdict(set)

    @asynccontextmanager
    async def lifespan(self, app: object) -> AsyncIterator[None]:
        """Work in the background for as long as the app runs."""
        self._loop = asyncio.get_running_loop()
        background = background_tasks(self.service, self.supervisor.wake)
        self.supervisor.start()
        for task in background:
            task.start()
        try:
            yield
        finally:
            await to_thread.run_sync(self.supervisor.stop)
            for task in background:
                task.stop()

    def changed(self, job_id: str) -> None:
        """From any thread, wake the requests that wait on a job."""
        self._loop.call_soon_threadsafe(self._wake, job_id)

    async def watch(self, job_id: str) -> AsyncGenerator[Job]:
        """Yield a job now and again, until it has ended or the server closes."""
        event = asyncio.Event()
        self._waiters[job_id].add(event)
        try:
            while True:
                job = await to_thread.run_sync(self.service.jobs.get, job_id)
                yield job
                if job.ended or self.closing:
                    return
                with suppress(TimeoutError):
                    await asyncio.wait_for(event.wait(), POLL_SECONDS)
                event.clear()
        finally:
            self._waiters[job_id].discard(event)
            if not self._waiters[job_id]:
                del self._waiters[job_id]

    def _wake(self, job_id: str) -> None:
        for event in self._waiters.get(job_id, ()):
            event.set()


async def _server(request: Request) -> Server:
    server: Server = request.app.state.server
    return server


async def _service(request: Request) -> Service:
    return (await _server(request)).service


TheServer = Annotated[Server, Depends(_server)]
TheService = Annotated[Service, Depends(_service)]
