"""AP positions and floor outlines, from which a model can be trained without a survey."""

import asyncio
from typing import Any

from fastapi import APIRouter, Request

from surefix.api.dependencies import Db, SiteForTraining
from surefix.api.exclusive import run_exclusively
from surefix.api.schemas.common import Label
from surefix.api.schemas.layout import (
    ApPositionPublic,
    ApPositionUpdate,
    HeardAp,
    OutlinePublic,
    OutlineUpdate,
)
from surefix.engine.data.site_layout import KnownAp
from surefix.formats.ap_file import read_aps
from surefix.formats.geo.fields import FloorNumber
from surefix.service.limits import MAX_AP_FILE_BYTES
from surefix.service.sites import heard_aps, layout

router = APIRouter(prefix="/v1/sites/{site}", tags=["layout"])


@router.get("/heard-aps", response_model=list[HeardAp])
def list_heard_aps(site: SiteForTraining, db: Db) -> Any:
    """The APs of the included surveys, labelled or not, those with the most ranges first."""
    return heard_aps.list_heard_aps(db, site)


@router.get("/ap-positions", response_model=list[ApPositionPublic])
def list_ap_positions(site: SiteForTraining, db: Db) -> Any:
    return layout.list_ap_positions(db, site)


@router.post(
    "/ap-positions",
    response_model=list[ApPositionPublic],
    openapi_extra={
        "requestBody": {"required": True, "content": {"text/csv": {"schema": {"type": "string"}}}}
    },
    max_body_size=MAX_AP_FILE_BYTES,
)
async def import_ap_positions(site: SiteForTraining, request: Request, db: Db) -> Any:
    """Add or replace the positions in a CSV file with the columns `ap,floor,x_m,y_m` and optionally `z_m`."""
    positions = await run_exclusively(read_aps, await request.body())
    await asyncio.to_thread(layout.put_ap_positions, db, site, positions)
    return await asyncio.to_thread(layout.list_ap_positions, db, site)


@router.put("/ap-positions/{ap:path}", response_model=ApPositionPublic)
def put_ap_position(site: SiteForTraining, ap: Label, update: ApPositionUpdate, db: Db) -> Any:
    """State where an AP is mounted. The next training uses it."""
    return layout.put_ap_positions(db, site, [KnownAp(ap, **dict(update))])[0]


@router.delete("/ap-positions/{ap:path}", status_code=204)
def delete_ap_position(site: SiteForTraining, ap: Label, db: Db) -> None:
    layout.delete_ap_position(db, site, ap)


@router.get("/outlines", response_model=list[OutlinePublic])
def list_outlines(site: SiteForTraining, db: Db) -> Any:
    return layout.list_outlines(db, site)


@router.put("/floors/{floor}/outline", response_model=OutlinePublic)
def put_outline(site: SiteForTraining, floor: FloorNumber, update: OutlineUpdate, db: Db) -> Any:
    """State where phones can be on a floor. Without an outline, it is the rectangle of the floor's plan."""
    return layout.put_outline(db, site, floor, update.polygons_m)


@router.delete("/floors/{floor}/outline", status_code=204)
def delete_outline(site: SiteForTraining, floor: FloorNumber, db: Db) -> None:
    layout.delete_outline(db, site, floor)
