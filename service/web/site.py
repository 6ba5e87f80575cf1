"""Serves the page, `/docs` and their files, all from installed packages."""

import mimetypes
from importlib.resources import files
from pathlib import Path

from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from halfstep.studies.report import document

ASSETS = Path(__file__).with_name("assets")
PAGES = {"/": "index.html", "/docs": "docs.html"}
HEADERS = {
    # Plotly and Swagger UI write their own styles. No script runs but these files.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline';"
    " img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; form-action 'self'",
    # Ask each time whether a file has changed, or an upgrade would mix old files with new.
    "Cache-Control": "no-cache",
}


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(HEADERS)
        return response


def site_routes() -> list[BaseRoute]:
    """The routes that show no data, and so need no token."""
    mimetypes.add_type("text/javascript", ".js")  # Windows may have it as plain text.
    folders = {
        "/assets/plotly": document.plotly_folder(),
        "/assets/swagger": Path(str(files("fastapi_swagger") / "resources")),
        "/assets/report": document.ASSETS,
        "/assets": ASSETS,
    }
    return [
        *(_page(path, name) for path, name in PAGES.items()),
        # An editable install links its files one by one.
        *(Mount(path, _Files(directory=at, follow_symlink=True)) for path, at in folders.items()),
    ]


def _page(path: str, name: str) -> Route:
    return Route(path, lambda request: FileResponse(ASSETS / name, headers=HEADERS))
