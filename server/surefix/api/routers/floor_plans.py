"""Floor plans."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Header, Query, Request, Response

from surefix.api.cancellation import check_connected
from surefix.api.dependencies import Db, Server, SiteForEditing, SiteForReading, require_permission
from surefix.api.exclusive import run_exclusively
from surefix.api.preconditions import RequestPreconditions
from surefix.api.schemas.geometry import AnchorPixels, PlanPlacement, PlanWidth
from surefix.api.schemas.sites import FloorPublic
from surefix.formats.geo.fields import Coordinate, FloorNumber
from surefix.formats.geo.plan_image import MAX_PLAN_BYTES, get_media_type, read_plan
from surefix.service.access.roles import Permission
from surefix.service.sites import floor_plans

router = APIRouter(prefix="/v1", tags=["plans"])
_PLAN_PATH = "/sites/{site}/floors/{floor}/plan"
_BINARY_SCHEMA = {"schema": {"type": "string", "format": "binary"}}
_IMAGE_CONTENT = {"content": {"image/png": _BINARY_SCHEMA, "image/jpeg": _BINARY_SCHEMA}}
_UPLOAD = {
    "requestBody": {
        "required": True,
        "content": _IMAGE_CONTENT["content"] | {"application/pdf": _BINARY_SCHEMA},
    }
}

Page = Annotated[int, Query(ge=1, description="Of a PDF.")]
Confirm = Annotated[bool, Query(description="Proceed although surveys, zones or pins lie on the old plan.")]


@router.post(
    "/plan-previews",
    dependencies=[require_permission(Permission.EDIT_SITE)],
    response_class=Response,
    responses={200: _IMAGE_CONTENT},
    openapi_extra=_UPLOAD,
    max_body_size=MAX_PLAN_BYTES,
)
async def preview_plan(request: Request, page: Page = 1) -> Response:
    """The picture that an upload would store, to measure its scale on. `Plan-Pages` counts a PDF's pages."""
    image = await run_exclusively(read_plan, await request.body(), page)
    return Response(
        image.data, media_type=get_media_type(image.data), headers={"Plan-Pages": str(image.pages)}
    )


@router.put(_PLAN_PATH, response_model=FloorPublic, openapi_extra=_UPLOAD, max_body_size=MAX_PLAN_BYTES)
async def put_plan(
    site: SiteForEditing,
    floor: FloorNumber,
    request: Request,
    server: Server,
    preconditions: RequestPreconditions,
    width_m: PlanWidth,
    origin_x_m: Coordinate = 0,
    origin_y_m: Coordinate = 0,
    anchor_px: Annotated[AnchorPixels | None, Query()] = None,
    page: Page = 1,
    confirm: Confirm = False,
) -> Any:
    """Give a floor its plan. The origin is the position of the picture's bottom-left corner."""
    image = await run_exclusively(read_plan, await request.body(), page)
    await check_connected(request)
    placement = floor_plans.Placement(width_m, origin_x_m, origin_y_m, anchor_px)
    updated = await asyncio.to_thread(
        floor_plans.put_plan, server.db, site, floor, image, placement, preconditions, confirm=confirm
    )
    await server.sites.refresh()  # the georeference may have changed
    return updated


@router.get(
    _PLAN_PATH, response_class=Response, responses={200: _IMAGE_CONTENT, 304: {"description": "Unchanged"}}
)
def get_plan(
    site: SiteForReading, floor: FloorNumber, db: Db, if_none_match: Annotated[str, Header()] = ""
) -> Response:
    """The picture: upright, and at most 4096 pixels a side. Its ETag is the plan's `sha256`."""
    image_data, sha256 = floor_plans.get_plan_image(db, site, floor)
    headers = {"ETag": f'"{sha256}"', "Cache-Control": "private, no-cache"}
    if headers["ETag"] in if_none_match:
        return Response(status_code=304, headers=headers)
    return Response(image_data, media_type=get_media_type(image_data), headers=headers)


@router.patch(_PLAN_PATH, response_model=FloorPublic)
async def place_plan(
    site: SiteForEditing,
    floor: FloorNumber,
    placement: PlanPlacement,
    server: Server,
    preconditions: RequestPreconditions,
    confirm: Confirm = False,
) -> Any:
    """Change a plan's scale or origin. Pins that were picked on it move with the picture."""
    change = floor_plans.Placement(**dict(placement))
    updated = await asyncio.to_thread(
        floor_plans.update_plan_geometry, server.db, site, floor, change, preconditions, confirm=confirm
    )
    await server.sites.refresh()
    return updated


@router.delete(_PLAN_PATH, status_code=204)
def delete_plan(
    site: SiteForEditing,
    floor: FloorNumber,
    db: Db,
    preconditions: RequestPreconditions,
    confirm: Confirm = False,
) -> None:
    floor_plans.delete_plan(db, site, floor, preconditions, confirm=confirm)
