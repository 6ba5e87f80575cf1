"""The one place where errors become HTTP statuses, all with one shape of body."""

import logging
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import Field
from sqlalchemy.exc import SQLAlchemyError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from halfstep.optimizers.errors import HalfstepError, InputError
from halfstep.optimizers.settings import Record, input_error
from halfstep.service.errors import STATUSES

log = logging.getLogger("halfstep")


class FieldFault(Record):
    """One thing wrong with a request."""

    field: str = Field(description="A dotted path, or empty for the whole request.")
    message: str


class Refusal(Record):
    """Why a request was not carried out."""

    detail: str
    faults: list[FieldFault]


# FastAPI would otherwise give a stream's refusals the stream's own content type.
_AS_JSON = {"application/json": {"schema": {"$ref": "#/components/schemas/Refusal"}}}
ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    statuses: {"model": Refusal, "content": _AS_JSON, "description": description}
    for statuses, description in (
        ("4XX", "The request is refused; `detail` says why."),
        ("5XX", "The database is away (503), or the disk is full (507)."),
    )
}

# In place of the router's own bare words.
_NO_ROUTE = {
    "Not Found": "there is no such route; the API is under /api/v1, and /docs lists it",
    "Method Not Allowed": "this route does not take that method; /docs lists those that it does",
}


def error_response(
    status: int, error: Exception | str, headers: Mapping[str, str] | None = None
) -> Response:
    """A reply that says why not."""
    faults = error.faults if isinstance(error, InputError) else ()
    body = Refusal(detail=str(error), faults=[FieldFault(**fault._asdict()) for fault in faults])
    retry = {"Retry-After": "5"} if status in (429, 503) else {}
    return Response(
        body.model_dump_json(), status, {**retry, **(headers or {})}, "application/json"
    )


def handle_errors(app: FastAPI) -> None:
    """Have `app` answer each kind of error with a `Refusal`."""
    expected = (HalfstepError, RequestValidationError, HTTPException, ClientDisconnect)
    for kind in (*expected, SQLAlchemyError, OSError, Exception):
        app.add_exception_handler(kind, _answer)


async def _answer(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        detail = _NO_ROUTE.get(error.detail, error.detail)
        return error_response(error.status_code, detail, error.headers)
    if isinstance(error, ClientDisconnect):
        return error_response(400, "the request broke off")
    if isinstance(error, RequestValidationError):
        error = input_error({**fault, "loc": fault["loc"][1:]} for fault in error.errors())
    if not isinstance(error, HalfstepError):
        trouble = request.app.state.server.service.db.trouble(error)
        log.error(str(trouble or "request failed"), exc_info=None if trouble else error)
        if trouble is None:
            return error_response(500, "the server failed; its log says why")
        error = trouble
    return error_response(STATUSES.get(type(error), 422), error)
