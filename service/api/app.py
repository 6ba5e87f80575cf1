"""Puts the routes, the dashboard and the checks together."""

import asyncio
from collections.abc import Iterable
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from halfstep.optimizers.errors import HalfstepError
from halfstep.service.api import datasets, jobs, overviews, schedules
from halfstep.service.api.access_check import AccessCheck
from halfstep.service.api.dashboard import Dashboard
from halfstep.service.api.error_responses import ERROR_RESPONSES, handle_errors
from halfstep.service.api.metrics import Observer, registry_of
from halfstep.service.api.state import Server, TheService
from halfstep.service.errors import DiskFullError
from halfstep.service.models import build_models
from halfstep.service.web.site import site_routes
from halfstep.studies.catalog import catalog
from halfstep.studies.settings.code import OfferedCommand

# Only so that the OpenAPI document asks for the token: `AccessCheck` is what checks it.
BEARER = Depends(HTTPBearer(auto_error=False, description="What `halfstep token` prints."))

about = APIRouter(tags=["server"])


@about.get("/api/v1/catalog")
def get_catalog(service: TheService) -> dict[str, list[dict[str, Any]]]:
    """List the problems, optimizers, constraints and searches, and this server's commands."""
    commands = [
        {"name": name, **OfferedCommand.parse(table).model_dump(mode="json", include={"vary"})}
        for name, table in service.config.commands.items()
    ]
    return {**catalog(), "commands": commands}


@about.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def get_metrics(request: Request) -> Response:
    """Show the figures for Prometheus."""
    return Response(generate_latest(request.app.state.registry), media_type=CONTENT_TYPE_LATEST)


async def check_health(service: TheService, response: Response) -> dict[str, str]:
    """Answer at once: with 200 if the server can store work in its home, and otherwise 503."""
    try:
        # Not among the routes' threads, which may all be taken.
        await asyncio.to_thread(service.storage.check)
    except (HalfstepError, OSError) as error:
        response.status_code = 503
        full = isinstance(error, DiskFullError)
        return {"status": "the disk is full" if full else "the home is gone or cannot be written"}
    return {"status": "ok"}


def create_app(server: Server, token: str | None, hosts: Iterable[str] = ()) -> FastAPI:
    """The whole site. Without a `token`, anyone who can reach it may use it."""
    build_models()
    app = FastAPI(
        title="halfstep",
        summary="Finds the step size at which training diverges, and a measured one to train with.",
        version="1",
        lifespan=server.lifespan,
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.server, app.state.registry = server, registry_of(server.service)
    app.add_api_route("/healthz", check_health, tags=["server"])
    for router in (jobs.router, datasets.router, schedules.router, overviews.router, about):
        app.include_router(router, dependencies=[BEARER], responses=ERROR_RESPONSES)
    app.router.routes.extend([*site_routes(), *Dashboard(server.service).routes()])
    handle_errors(app)
    app.add_middleware(
        AccessCheck, token=token, hosts=[*hosts, *server.service.config.allowed_hosts]
    )
    app.add_middleware(Observer, registry=app.state.registry)
    return app
