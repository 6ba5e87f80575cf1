"""The routes of datasets."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

import anyio
from fastapi import APIRouter, Path, Query, Request

from halfstep.optimizers.errors import InputError
from halfstep.service.api.bodies import limited_body
from halfstep.service.api.state import TheServer, TheService
from halfstep.service.models import NAME, Dataset

router = APIRouter(prefix="/api/v1/datasets", tags=["datasets"])

NewName = Annotated[str, Path(json_schema_extra={"pattern": NAME})]
SkipRows = Annotated[
    int | None, Query(ge=0, le=10**9, description="Lines above the table, if it is not found.")
]

_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


@router.put("/{name}", openapi_extra={"requestBody": {"required": True, "content": _FILE}})
async def put_dataset(
    name: NewName, request: Request, server: TheServer, skip_rows: SkipRows = None
) -> Dataset:
    """Upload a file, as the raw body: `curl -T FILE`. Each upload is a new version."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise InputError("send the file itself as the body, not a form: curl -T FILE", "dataset")
    datasets = server.service.datasets
    with datasets.draft(name) as draft:
        async with await anyio.open_file(draft, "wb") as file:
            async for chunk in limited_body(request, "upload_mb"):
                await file.write(chunk)
        keep = partial(datasets.keep, name, draft, skip_rows)
        return await anyio.to_thread.run_sync(keep, limiter=server.checking)


@router.get("")
def list_datasets(service: TheService) -> Sequence[Dataset]:
    """List the newest version of each dataset."""
    return service.datasets.list()


@router.get("/{name}")
def get_dataset(name: str, service: TheService) -> Dataset:
    """Show how the newest version reads, with a preview. `NAME@2` names an older version."""
    return service.datasets.get(name)


@router.delete("/{name}", status_code=204)
def delete_dataset(name: str, service: TheService) -> None:
    """Delete every version, unless a schedule needs the dataset."""
    service.datasets.delete(name)
