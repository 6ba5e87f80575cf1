"""Checks each request's host, origin and token before anything else reads it."""

import re
import socket
from collections.abc import Iterable
from urllib.parse import quote, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from halfstep.service.access import SECONDS, address, derived, is_good, issue, same
from halfstep.service.api.error_responses import error_response

OPEN = re.compile(r"/|/healthz|/docs|/openapi\.json|/favicon\.ico|/assets/.+")
"""Paths that show no data and change none. All others need the token."""

KEY_HEADER = "Halfstep-Key"
NO_TOKEN = (
    "this needs the server's token: open the link that `halfstep serve` printed, or send"
    " `Authorization: Bearer TOKEN`, with the token that `halfstep token` prints"
)
SAFETY_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "SAMEORIGIN",
    "Referrer-Policy": "same-origin",
}


class AccessCheck:
    """Middleware. Without a token it still checks Host and Origin, which keep web pages out."""

    def __init__(self, app: ASGIApp, token: str | None, hosts: Iterable[str]) -> None:
        self._app, self._token = app, token
        self._named = {host.lower() for host in hosts}
        self._hosts = {"localhost", socket.gethostname().lower(), *self._named}
        # Browsers keep cookies by host and not by port, so each token has its own name.
        self._cookie = f"halfstep-{derived(token or '', 'name')[:8]}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(SAFETY_HEADERS)
            await send(message)

        request = Request(scope)
        reply = self._foreign(request) or self._sign_in(request) or self._unknown(request)
        return await (reply or self._app)(scope, receive, send_safely)

    def _foreign(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        name = _host_name(f"//{host}")
        # A page can reach this server under a name that its author controls, but no address.
        if not (name in self._hosts or address(name) or "*" in self._hosts):
            return error_response(
                403, f"unknown host {name[:100]!r}; add it to allowed_hosts in config.toml"
            )
        if origin and origin.partition("://")[2] != host and not self._is_proxy(origin):
            return error_response(403, "requests from another site's pages are refused")
        return None

    def _is_proxy(self, origin: str) -> bool:
        return origin.partition("://")[2].lower() in self._named

    def _sign_in(self, request: Request) -> Response | None:
        """Trade the printed link for a cookie and a key, and take it out of the address bar."""
        if request.scope["path"] != "/" or not self._token:
            return None
        token, ticket = request.query_params.get("token"), request.query_params.get("ticket")
        if token is None and ticket is None:
            return None
        accepted = request.headers.get("accept", "")
        if not (same(token, self._token) or is_good(ticket, self._token, "ticket")):
            if "text/html" in accepted:
                return RedirectResponse("/", 303)  # The page itself says what to do.
            return error_response(
                401, "this link is wrong or has expired; `halfstep token --link` prints one"
            )
        key, cookie = issue(self._token, "key"), issue(self._token, "cookie")
        reply: Response = RedirectResponse(f"/#key={key}", 303)
        if accepted == "application/json":
            reply = JSONResponse({"key": key})
        secure = request.scope["scheme"] == "https"
        reply.set_cookie(self._cookie, cookie, SECONDS["cookie"], secure=secure, httponly=True)
        return reply

    def _unknown(self, request: Request) -> Response | None:
        if OPEN.fullmatch(request.scope["path"]) or self._knows(request):
            return None
        if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
            return RedirectResponse(f"/#/sign-in?then={quote(request.scope['path'])}", 303)
        return error_response(401, NO_TOKEN, {"WWW-Authenticate": "Bearer"})

    def _knows(self, request: Request) -> bool:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if self._token is None or (scheme.lower() == "bearer" and same(given.strip(), self._token)):
            return True
        if not is_good(request.cookies.get(self._cookie), self._token, "cookie"):
            return False
        # Browsers send the cookie to every port of this host, so another server may have it.
        reads = request.method in ("GET", "HEAD")
        return reads or is_good(request.headers.get(KEY_HEADER), self._token, "key")


def _host_name(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""
