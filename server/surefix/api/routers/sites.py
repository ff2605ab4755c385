"""Sites and floors."""

import asyncio
from typing import Any

from fastapi import APIRouter

from surefix.api.dependencies import CurrentCaller, Db, Server, SiteForEditing, SiteForReading
from surefix.api.preconditions import RequestPreconditions
from surefix.api.schemas.sites import FloorPublic, FloorUpdate, SitePublic, SiteUpdate
from surefix.formats.geo.fields import FloorNumber
from surefix.service.sites import sites

router = APIRouter(prefix="/v1/sites", tags=["sites"])


@router.get("", response_model=list[SitePublic])
def list_sites(caller: CurrentCaller, db: Db) -> Any:
    """The sites that the key may use."""
    return sites.list_sites(db, caller.site)


@router.get("/{site}", response_model=SitePublic)
def get_site(site: SiteForReading, db: Db) -> Any:
    return sites.get_site(db, site)


@router.put("/{site}", response_model=SitePublic)
def put_site(
    site: SiteForEditing, db: Db, preconditions: RequestPreconditions, update: SiteUpdate | None = None
) -> Any:
    """Create or rename a site."""
    return sites.put_site(db, site, update.name if update else None, preconditions)


@router.delete("/{site}", status_code=204)
async def delete_site(site: SiteForEditing, server: Server) -> None:
    """Delete a site with its surveys and models, and revoke the keys that are tied to it."""
    await asyncio.to_thread(sites.delete_site, server.db, site)
    await asyncio.to_thread(server.key_cache.refresh)
    await server.sites.refresh()


@router.put("/{site}/floors/{floor}", response_model=FloorPublic)
def put_floor(
    site: SiteForEditing,
    floor: FloorNumber,
    db: Db,
    preconditions: RequestPreconditions,
    update: FloorUpdate | None = None,
) -> Any:
    """Create or rename a floor. A survey also creates the floors that it is on."""
    return sites.put_floor(db, site, floor, update.name if update else None, preconditions)


@router.delete("/{site}/floors/{floor}", status_code=204)
def delete_floor(site: SiteForEditing, floor: FloorNumber, db: Db) -> None:
    """Delete a floor that no survey is on, with its plan and zones."""
    sites.delete_floor(db, site, floor)
