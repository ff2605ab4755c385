"""A site's georeference: the transform between its frame and WGS84."""

import asyncio
from typing import Any

from fastapi import APIRouter

from surefix.api.dependencies import Db, Server, SiteForEditing, SiteForReading
from surefix.api.schemas.geometry import GeoreferencePublic, GeoreferenceUpdate
from surefix.service.sites import site_map, sites

router = APIRouter(prefix="/v1/sites/{site}", tags=["earth"])


@router.get("/georeference", response_model=GeoreferencePublic | None)
def get_georeference(site: SiteForReading, db: Db) -> Any:
    """Null if the site has none."""
    control_points = sites.get_site(db, site).georeference
    return control_points and site_map.describe_georeference(control_points)


@router.put("/georeference", response_model=GeoreferencePublic)
async def put_georeference(site: SiteForEditing, update: GeoreferenceUpdate, server: Server) -> Any:
    """Pin the site to WGS84 by two or more points. From then on its fixes carry `wgs84`."""
    await asyncio.to_thread(site_map.set_georeference, server.db, site, update.model_dump())
    await server.sites.refresh()
    return site_map.describe_georeference(update.model_dump())


@router.delete("/georeference", status_code=204)
async def delete_georeference(site: SiteForEditing, server: Server) -> None:
    await asyncio.to_thread(site_map.set_georeference, server.db, site, None)
    await server.sites.refresh()
