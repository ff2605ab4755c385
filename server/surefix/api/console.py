"""Serving the web console's files. They are the same for everyone; all data comes through the API."""

from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.middleware.gzip import GZipMiddleware
from starlette.staticfiles import StaticFiles

_FILES = Path(__file__).parent.parent / "console"
_HEADERS = {
    # Plans are fetched with the key and shown as blob: URLs; QR codes are data: URLs.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; "
    "img-src 'self' blob: data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-cache",  # kept, but checked each time, so that an upgrade shows at once
}


class _ConsoleFiles(StaticFiles):
    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers.update(_HEADERS)
        return response


def add_console(api: FastAPI) -> None:
    files = _ConsoleFiles(directory=_FILES)

    @api.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def get_index_page(request: Request) -> Response:
        return await files.get_response("index.html", request.scope)

    api.mount("/console", GZipMiddleware(files, compresslevel=5))
