"""Optuna's own dashboard, on our port and read-only."""

import sys
import threading
from collections.abc import Iterable
from typing import Any

from a2wsgi import WSGIMiddleware
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from halfstep.service.api.refusals import refuse
from halfstep.studies.storage import TrialStore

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


class Dashboard:
    """An ASGI app. The dashboard is slow to import, so that waits for its first request."""

    def __init__(self, store: TrialStore) -> None:
        self._store = store
        self._wsgi: Any = None
        self._starting = threading.Lock()
        self._asgi: Any = WSGIMiddleware(self._serve, workers=4)

    def routes(self) -> list[Route]:
        """Its paths, one by one."""
        return [Route(path, self, include_in_schema=False) for path in PATHS]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] in ("GET", "HEAD"):
            await self._asgi(scope, receive, send)
        else:
            refusal = refuse(405, "the dashboard is read-only here", {"Allow": "GET, HEAD"})
            await refusal(scope, receive, send)

    def _serve(self, environ: Any, start_response: Any) -> Iterable[bytes]:
        with self._starting:
            if self._wsgi is None:
                from optuna_dashboard import wsgi

                self._wsgi = wsgi(self._store.optuna_storage())
        environ.setdefault("HTTP_ACCEPT_ENCODING", "identity")  # It fails without one.
        environ["wsgi.errors"] = sys.stderr
        # Without the exception that it has already answered for, which would close the connection.
        body: Iterable[bytes] = self._wsgi(environ, lambda *reply: start_response(*reply[:2]))
        return body
