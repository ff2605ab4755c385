"""Zones in the site's own metres."""

import asyncio
from collections.abc import Sequence
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Path, Query, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from surefix.api.dependencies import Db, Server, SiteForEditing, SiteForReading
from surefix.api.schemas.geometry import NewZones, ZoneOutline, ZonePublic
from surefix.formats.geo.outlines import Outline
from surefix.service.limits import MAX_ZONES_BYTES
from surefix.service.runtime.backend import Backend
from surefix.service.sites import zones
from surefix.store.tables.sites import Zone

router = APIRouter(prefix="/v1/sites/{site}/zones", tags=["zones"])
ZoneId = Annotated[int, Path(ge=1, le=2**31 - 1)]
Replace = Annotated[
    bool, Query(description="Reshape zones whose floor and name are taken; else that is a 409.")
]
CreateFloors = Annotated[
    bool | None,
    Query(description="Add floors that the site lacks; else that is a 409. By default, only if it has none."),
]


def _validate_outlines(raw_zones: Sequence[object]) -> list[Outline]:
    """Stops at the first invalid zone."""
    outlines = []
    for index, raw_zone in enumerate(raw_zones):
        try:
            outlines.append(Outline(**dict(ZoneOutline.model_validate(raw_zone))))
        except ValidationError as error:
            errors = [each | {"loc": ("body", "zones", index, *each["loc"])} for each in error.errors()]
            raise RequestValidationError(errors) from None
    return outlines


def _create_zones_response(stored_zones: Sequence[Zone]) -> Response:
    """Call it in a worker thread: FastAPI would validate and encode every corner in one blocking call."""
    encoded_zones = (orjson.dumps(zones.describe_zone(zone)) for zone in stored_zones)
    return Response(b"[" + b",".join(encoded_zones) + b"]", media_type="application/json")


async def store_and_publish_zones(
    server: Backend, site: str, outlines: Sequence[Outline], options: zones.StoreOptions
) -> Response:
    added = await asyncio.to_thread(zones.add_zones, server.db, site, outlines, options)
    await server.sites.refresh()
    return await asyncio.to_thread(_create_zones_response, added)


@router.get("", response_model=list[ZonePublic])
def list_zones(site: SiteForReading, db: Db) -> Any:
    return _create_zones_response(zones.list_zones(db, site))


@router.post("", response_model=list[ZonePublic], max_body_size=MAX_ZONES_BYTES)
async def add_zones(
    site: SiteForEditing,
    new: NewZones,
    server: Server,
    replace: Replace = False,
    create_floors: CreateFloors = None,
) -> Any:
    """Add all of these zones, or none. Fixes name them at once, with no training."""
    outlines = await asyncio.to_thread(_validate_outlines, new.zones)
    return await store_and_publish_zones(server, site, outlines, zones.StoreOptions(replace, create_floors))


@router.put("/{zone}", response_model=ZonePublic)
async def update_zone(
    site: SiteForEditing,
    zone: ZoneId,
    outline: ZoneOutline,
    server: Server,
    create_floors: CreateFloors = None,
) -> Any:
    """Rename or reshape a zone."""
    updated = await asyncio.to_thread(
        zones.update_zone, server.db, site, zone, Outline(**dict(outline)), create_floors
    )
    await server.sites.refresh()
    return zones.describe_zone(updated)


@router.delete("/{zone}", status_code=204)
async def delete_zone(site: SiteForEditing, zone: ZoneId, server: Server) -> None:
    await asyncio.to_thread(zones.delete_zone, server.db, site, zone)
    await server.sites.refresh()
