"""Zones, fixes and APs as GeoJSON. All of these routes need a georeference."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import JSONResponse

from surefix.api.dependencies import (
    CurrentCaller,
    Db,
    Server,
    SiteForEditing,
    SiteForLocating,
    SiteForReading,
    SiteForTraining,
    SiteForWatching,
)
from surefix.api.routers import aps, fixes
from surefix.api.routers.events import describe_live_devices
from surefix.api.routers.zones import CreateFloors, Replace, store_and_publish_zones
from surefix.api.scan_route import ScanRoute
from surefix.api.schemas.fixes import LocateRequest
from surefix.api.schemas.geometry import (
    Feature,
    FeatureCollection,
    ZonePublic,
)
from surefix.formats.geo import geojson
from surefix.formats.geo.fields import FloorNumber
from surefix.formats.geo.georeference import Georeference
from surefix.service.limits import MAX_SCAN_BYTES, MAX_ZONES_BYTES
from surefix.service.sites import site_map, zones

router = APIRouter(prefix="/v1/sites/{site}", tags=["earth"], route_class=ScanRoute)
_COLLECTION = {"schema": {"$ref": "#/components/schemas/FeatureCollection"}}


class GeoJson(JSONResponse):
    media_type = geojson.MEDIA_TYPE

    def render(self, content: Any) -> bytes:
        return fixes.encode_json(content)


async def _get_georeference(site: SiteForReading, server: Server) -> Georeference:
    served = server.sites.ready.get(site)
    if served and served.map.georeference:
        return served.map.georeference
    return await asyncio.to_thread(site_map.require_georeference, server.db, site)


SiteGeoreference = Annotated[Georeference, Depends(_get_georeference)]


@router.get("/zones.geojson", response_model=FeatureCollection, response_class=GeoJson)
def export_zones(site: SiteForReading, georeference: SiteGeoreference, db: Db) -> GeoJson:
    outlines = map(zones.to_outline, zones.list_zones(db, site))
    return GeoJson(
        geojson.to_feature_collection(geojson.to_zone_feature(georeference, outline) for outline in outlines)
    )


@router.post(
    "/zones.geojson",
    response_model=list[ZonePublic],
    openapi_extra={"requestBody": {"required": True, "content": {geojson.MEDIA_TYPE: _COLLECTION}}},
    max_body_size=MAX_ZONES_BYTES,
)
async def import_zones(
    site: SiteForEditing,
    georeference: SiteGeoreference,
    request: Request,
    server: Server,
    floor: Annotated[FloorNumber | None, Query(description="For features that name none.")] = None,
    replace: Replace = False,
    create_floors: CreateFloors = None,
) -> Any:
    """Add polygons with the properties `name` and `floor` (or `level`) as zones: all of them, or none."""
    outlines = await asyncio.to_thread(geojson.read_zones, await request.body(), georeference, floor)
    return await store_and_publish_zones(server, site, outlines, zones.StoreOptions(replace, create_floors))


@router.post("/locate.geojson", max_body_size=MAX_SCAN_BYTES, response_model=Feature, response_class=GeoJson)
async def locate_as_geojson(
    site: SiteForLocating,
    georeference: SiteGeoreference,
    query: LocateRequest,
    caller: CurrentCaller,
    server: Server,
    request: Request,
) -> GeoJson:
    """A fix as a Point feature. Its geometry is null unless the status is `ok`."""
    fix = await (await server.sites.get(site)).locate(caller, query)
    return GeoJson(geojson.to_fix_feature(georeference, fixes.count_fix(request, fix)))


@router.get("/live.geojson", response_model=FeatureCollection, response_class=GeoJson)
async def export_live_devices(
    site: SiteForWatching, georeference: SiteGeoreference, server: Server
) -> GeoJson:
    """The latest fix of each device that shares its position."""
    devices = await describe_live_devices(server.events, site)
    features = (
        geojson.to_fix_feature(
            georeference, each["fix"], id=each["id"], name=each["name"], age_s=each["age_s"]
        )
        for each in devices
    )
    return GeoJson(geojson.to_feature_collection(features))


@router.get("/aps.geojson", response_model=FeatureCollection, response_class=GeoJson)
async def export_aps(site: SiteForTraining, georeference: SiteGeoreference, server: Server) -> GeoJson:
    """The active model's APs at their estimated positions, with their health and airtime."""
    return GeoJson(
        geojson.to_feature_collection(
            geojson.to_ap_feature(georeference, dict(ap)) for ap in await aps.list_aps(site, server)
        )
    )
