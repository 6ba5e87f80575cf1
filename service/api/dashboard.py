"""Optuna's own dashboard, on our port and read-only."""

import re
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from a2wsgi import WSGIMiddleware
from anyio import to_thread
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from halfstep.service.api.error_responses import error_response
from halfstep.service.core import Service

# It works at the root only, and one mount there would also answer for our unknown paths.
PATHS = (
    "/dashboard",
    "/dashboard/{rest:path}",
    "/static/{rest:path}",
    "/csv/{rest:path}",
    "/favicon.ico",
    "/api/meta",
    "/api/studies",
    "/api/studies/{rest:path}",
    "/api/trials/{rest:path}",
)

_OF_A_STUDY = re.compile(r"/(?:api/studies|csv)/(-?\d+)(/.*)?")
_COUNT = re.compile(r"[0-9]{1,9}")


class Dashboard:
    """An ASGI app. The dashboard is slow to import, so that waits for its first request."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._storage: Any = None
        self._wsgi: Any = None
        self._starting = threading.Lock()
        self._asgi: Any = WSGIMiddleware(self._serve, workers=4)

    def routes(self) -> list[Route]:
        """Its paths, one by one."""
        return [Route(path, self, include_in_schema=False) for path in PATHS]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        own = await to_thread.run_sync(self._own_reply, Request(scope))
        await (own or self._asgi)(scope, receive, send)

    def _own_reply(self, request: Request) -> Response | None:
        """The list, and refusals: of writes, and of what the dashboard would answer with a 500."""
        if request.method not in ("GET", "HEAD"):
            return error_response(405, "the dashboard is read-only here", {"Allow": "GET, HEAD"})
        self._start()
        if request.scope["path"] == "/api/studies":
            return JSONResponse({"study_summaries": self._storage.summaries()})
        if not all(map(_COUNT.fullmatch, request.query_params.getlist("after"))):
            return error_response(400, "after: must be a number of trials")
        if found := _OF_A_STUDY.fullmatch(request.scope["path"]):
            if not self._has_study(found[1]):
                return error_response(404, f"there is no study {found[1][:20]}")
            if found[2] == "/plot/pareto_front":
                return error_response(404, "a study with one objective has no Pareto front")
        return None

    def _has_study(self, number: str) -> bool:
        with suppress(KeyError):
            if _COUNT.fullmatch(number):
                return bool(self._storage.get_study_name_from_id(int(number)))
        return False

    def _start(self) -> None:
        with self._starting:
            if self._wsgi is None:
                from optuna_dashboard import wsgi

                from halfstep.service.api.dashboard_storage import ShownStorage

                self._storage = ShownStorage(self._service.trials.url, self._service.jobs)
                self._wsgi = wsgi(self._storage)

    def _serve(self, environ: Any, start_response: Any) -> Iterable[bytes]:
        environ.setdefault("HTTP_ACCEPT_ENCODING", "identity")  # It fails without one.
        environ["wsgi.errors"] = sys.stderr
        if found := _OF_A_STUDY.fullmatch(environ["PATH_INFO"]):
            self._storage.asked_for.set(int(found[1]))
        # Without the exception that it has already answered for, which would close the connection.
        body: Iterable[bytes] = self._wsgi(environ, lambda *reply: start_response(*reply[:2]))
        return body
