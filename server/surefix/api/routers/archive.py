"""A whole site out of one server and into another."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse

from surefix.api.bodies import spool_body
from surefix.api.cancellation import check_connected
from surefix.api.dependencies import Db, Server, SiteForEditing
from surefix.api.exclusive import run_exclusively
from surefix.api.schemas.sites import SitePublic
from surefix.service.limits import MAX_FILE_BYTES
from surefix.service.sites import archive

router = APIRouter(prefix="/v1/sites/{site}/archive", tags=["sites"])
_ZIP = {"content": {"application/zip": {"schema": {"type": "string", "format": "binary"}}}}
_CHUNK_BYTES = 1 << 20


@router.get("", response_class=StreamingResponse, responses={200: _ZIP})
def export_site(site: SiteForEditing, db: Db) -> StreamingResponse:
    """The site with its plans, georeference, zones, surveys and models. Keys are not in it."""
    with ExitStack() as stack:
        file = stack.enter_context(tempfile.TemporaryFile(prefix="surefix-"))
        archive.export_site(db, site, file)
        closing = stack.pop_all()

    def read_chunks() -> Iterator[bytes]:
        with closing:
            file.seek(0)
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk

    headers = {
        "Content-Disposition": f'attachment; filename="{site}.surefix.zip"',
        "Content-Length": str(file.tell()),
    }
    return StreamingResponse(read_chunks(), media_type="application/zip", headers=headers)


@router.post(
    "",
    status_code=201,
    response_model=SitePublic,
    openapi_extra={"requestBody": _ZIP | {"required": True}},
    max_body_size=MAX_FILE_BYTES,
)
async def import_site(site: SiteForEditing, request: Request, server: Server) -> Any:
    """Make a new site from an archive. Its active model answers at once."""
    async with spool_body(request) as path:
        await check_connected(request)
        with path.open("rb") as file:
            imported = await run_exclusively(archive.import_site, server.db, site, file)
    await server.sites.refresh()
    return imported
