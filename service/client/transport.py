"""Requests to a server: the token, retries, and refusals turned back into errors."""

import os
import reprlib
import time
from typing import Any
from urllib.parse import quote

import httpx2
from pydantic_core import PydanticSerializationError, to_json

from halfstep.optimizers.errors import Fault, HalfstepError, InputError
from halfstep.service.access import is_loopback
from halfstep.service.errors import STATUSES, BusyError, UnavailableError
from halfstep.service.home import Home

DEFAULT_URL = "http://127.0.0.1:8000"

_ERRORS = {status: kind for kind, status in STATUSES.items()} | dict.fromkeys(
    (502, 504), UnavailableError
)


class Transport:
    """Sends requests that are safe to repeat, and repeats them while the server is away."""

    def __init__(self, url: str | None, token: str | None, patience: float) -> None:
        parsed = _parse(url or os.environ.get("HALFSTEP_SERVER") or DEFAULT_URL)
        here = is_loopback(parsed.host)
        # This machine's own token is not for another machine's server.
        token = token or parsed.params.get("token") or os.environ.get("HALFSTEP_TOKEN")
        token = token or (Home.at().stored_token() if here else None)
        bare = parsed.copy_with(query=None, fragment=None, userinfo=b"")
        self._url = str(bare).rstrip("/").removesuffix("/api/v1")
        self._patience, self._has_answered = patience, False
        self._http = httpx2.Client(
            headers={"Authorization": f"Bearer {token.strip()}"} if token else {},
            trust_env=not here,
        )

    def send(
        self,
        method: str,
        *path: str,
        body: Any = None,
        headers: dict[str, str] | None = None,
        **query: Any,
    ) -> httpx2.Response:
        """Send `body`, an open file or a value for JSON, to the route with the parts `path`."""
        url = "/".join([self._url, "api/v1", *map(_segment, path)])
        params = {key: value for key, value in query.items() if value is not None}
        content = body if body is None or hasattr(body, "read") else _json(body)
        timeout = httpx2.Timeout(600 + params.get("wait", 0), connect=10)
        parts = {"content": content, "params": params, "headers": headers, "timeout": timeout}
        deadline, pause = None, 0.1
        while True:
            try:
                return self._once(method, url, **parts)
            except (UnavailableError, BusyError):
                deadline = deadline or time.monotonic() + self._patience
                if hasattr(body, "read") or not self._has_answered or time.monotonic() >= deadline:
                    raise
            time.sleep(pause)
            pause = min(2 * pause, 2)

    def close(self) -> None:
        self._http.close()

    def _once(self, method: str, url: str, **parts: Any) -> httpx2.Response:
        try:
            reply = self._http.request(method, url, **parts)
        except httpx2.TransportError as error:
            cause = str(error) or type(error).__name__
            raise UnavailableError(f"cannot reach the server at {self._url}: {cause}") from None
        self._has_answered = True
        if not reply.is_success:
            raise _refusal(reply)
        return reply


def _parse(url: str) -> httpx2.URL:
    try:
        return httpx2.URL(url if "://" in url else f"http://{url}")
    except httpx2.InvalidURL as error:
        raise InputError(f"must be a URL like {DEFAULT_URL}: {error}", "server") from None


def _segment(name: object) -> str:
    if not isinstance(name, str) or not name:
        raise InputError(f"give a job's id, or a name, as text; got {reprlib.repr(name)}")
    return quote(name, safe="").replace(".", "%2E")


def _json(body: object) -> bytes:
    try:
        return to_json(body, fallback=lambda array: array.tolist())
    except PydanticSerializationError:
        rule = "a spec for a server holds only what JSON can; upload data with `datasets.put`"
        raise InputError(rule) from None


def _refusal(reply: httpx2.Response) -> Exception:
    try:
        refusal = reply.json()
        detail, faults = refusal["detail"], [Fault(**fault) for fault in refusal["faults"]]
    except (ValueError, LookupError, TypeError):
        detail, faults = f"the server answered {reply.status_code}, and not as halfstep does", []
    if faults:
        return InputError(faults[0].message, faults[0].field, tuple(faults[1:]))
    if reply.status_code == 401:
        return HalfstepError(
            "the server wants its token: set HALFSTEP_TOKEN to what `halfstep token` prints there"
        )
    return (_ERRORS | {413: InputError}).get(reply.status_code, HalfstepError)(detail)
