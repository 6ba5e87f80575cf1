"""Request bodies: limited in size and depth, and read as JSON whatever type they claim."""

from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from pydantic_core import from_json

from halfstep.optimizers.errors import InputError


async def limited_body(request: Request, limit: str) -> AsyncIterator[bytes]:
    """The body as it arrives, up to the `limit` that is named in the configuration."""
    megabytes = getattr(request.app.state.server.service.config.limits, limit)
    refusal = f"the body is larger than {megabytes:g} MB, the server's limits.{limit}"
    room = megabytes * 2**20
    if int(request.headers.get("content-length", 0)) > room:
        raise HTTPException(413, refusal)
    async for chunk in request.stream():
        room -= len(chunk)
        if room < 0:
            raise HTTPException(413, refusal)
        yield chunk


class _ParsedRequest(Request):
    def __init__(self, request: Request, body: bytes) -> None:
        # `curl -d` claims to send a form.
        headers = [pair for pair in request.scope["headers"] if pair[0] != b"content-type"]
        request.scope["headers"] = [*headers, (b"content-type", b"application/json")]
        super().__init__(request.scope, request.receive)
        self._bytes = body
        try:
            # It stops at 200 levels, and lets NaN through to the field that refuses it by name.
            self._parsed = from_json(body.removeprefix(b"\xef\xbb\xbf"))
        except ValueError as error:
            raise InputError(f"the body is not valid JSON: {error}") from None

    async def body(self) -> bytes:
        return self._bytes

    async def json(self) -> Any:
        return self._parsed


class JsonRoute(APIRoute):
    """A route that reads its body, if it takes one, in that way."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def read_and_handle(request: Request) -> Response:
            body = b"".join([chunk async for chunk in limited_body(request, "body_mb")])
            return await handle(_ParsedRequest(request, body))

        return read_and_handle if self.body_field else handle
