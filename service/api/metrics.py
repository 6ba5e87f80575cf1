"""Counts and times requests, logs them, and shows the figures to Prometheus."""

import logging
import time
from collections.abc import Iterator, Mapping

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import func, select
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from halfstep.service.core import Service
from halfstep.service.db.tables import deliveries, jobs, schedules
from halfstep.service.models import ACTIVE, ENDED

METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE")

log = logging.getLogger("halfstep")


class Stored(Collector):
    """Figures read from the database, which are the same on all servers that share it."""

    def __init__(self, service: Service) -> None:
        self._db = service.db

    def collect(self) -> Iterator[GaugeMetricFamily]:
        waiting = select(func.min(jobs.c.created_at)).where(jobs.c.state == "queued")
        with self._db.read() as connection:
            counts = connection.execute(select(jobs.c.state, func.count()).group_by(jobs.c.state))
            by_state = dict(counts.all())
            oldest = connection.scalar(waiting)
            unsent = connection.scalar(select(func.count()).select_from(deliveries))
            answers = connection.execute(select(schedules.c.name, schedules.c.answer)).all()
        now = time.time()
        states = {state: by_state.get(state, 0) for state in (*ACTIVE, *ENDED)}
        yield _gauges("halfstep_jobs", "Stored jobs.", "state", states)
        waited = max(now - (oldest or now), 0)
        yield GaugeMetricFamily(
            "halfstep_queue_age_seconds", "The longest wait in the queue.", waited
        )
        yield GaugeMetricFamily("halfstep_webhook_backlog", "Calls not yet heard.", unsent or 0)
        ages = {name: max(now - answer["finished_at"], 0) for name, answer in answers if answer}
        yield _gauges(
            "halfstep_recommendation_age_seconds", "Since the last good run.", "schedule", ages
        )
        latest = {name: answer["recommended"] for name, answer in answers if answer}
        yield _gauges(
            "halfstep_recommended_step_size", "From the last good run.", "schedule", latest
        )


def _gauges(name: str, about: str, label: str, values: Mapping[str, float]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(name, about, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


def registry_of(service: Service) -> CollectorRegistry:
    """The figures of one server."""
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(Stored(service))
    return registry


class Observer:
    """Middleware. It records a request's route, never its path or query, which may hold secrets."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        labels = ["method", "route"]
        self._count = Counter(
            "halfstep_requests", "Requests.", [*labels, "status"], registry=registry
        )
        self._seconds = Histogram(
            "halfstep_request_seconds", "Time to reply.", labels, registry=registry
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began, status = time.perf_counter(), 500

        async def send_and_note(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, send_and_note)
        finally:
            if scope["type"] == "http":
                self._record(scope, status, time.perf_counter() - began)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        method = scope["method"] if scope["method"] in METHODS else "other"
        route = getattr(scope.get("route"), "path", "other")
        self._count.labels(method, route, status).inc()
        self._seconds.labels(method, route).observe(seconds)
        if method not in ("GET", "HEAD") or status >= 400:
            about = {"method": method, "route": route, "status": status}
            if status < 400 and "job_id" in scope.get("path_params", {}):
                about["job"] = scope["path_params"]["job_id"]
            log.info("request", extra={**about, "ms": round(seconds * 1000, 1)})
