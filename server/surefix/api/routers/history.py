"""Position history, which is off until an admin turns it on."""

import asyncio
import math
from contextlib import suppress
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import AwareDatetime

from surefix.api.dependencies import Db, Server, SiteForEditing
from surefix.api.routers.devices import find_device
from surefix.api.schemas.events import DeviceId, DevicePath, HeatMap, HistoryRetention, ZoneTime
from surefix.errors import InputError, UnavailableError
from surefix.service.events import history
from surefix.service.events.history import HistorySelection

router = APIRouter(prefix="/v1/sites/{site}", tags=["history"])


async def _create_selection(
    site: SiteForEditing,
    server: Server,
    device_id: Annotated[DeviceId | None, Query(description="Default: all devices.")] = None,
    start: Annotated[AwareDatetime | None, Query(alias="from", description="Inclusive.")] = None,
    end: Annotated[AwareDatetime | None, Query(alias="to", description="Exclusive.")] = None,
) -> HistorySelection:
    if start and end and end < start:
        raise InputError(f"`to` ({end.isoformat()}) is before `from` ({start.isoformat()}).")
    with suppress(UnavailableError):  # what is stored can be read without the broker
        await server.events.run_tick()
        await server.events.record_updates(flush=True)
        if device_id and device_id not in server.events.catalog.devices:
            await find_device(site, device_id, server)
    return HistorySelection(
        site, device_id, start.timestamp() if start else -math.inf, end.timestamp() if end else math.inf
    )


Selection = Annotated[HistorySelection, Depends(_create_selection)]


def _create_json_response(content: Any) -> Response:
    """Validating tens of thousands of points against the response model would hold up other requests."""
    return Response(orjson.dumps(content, option=orjson.OPT_UTC_Z), media_type="application/json")


@router.put("/history")
def set_history_retention(site: SiteForEditing, retention: HistoryRetention, db: Db) -> HistoryRetention:
    """Turn history on, change its retention, or turn it off. What falls outside is deleted at once."""
    history.set_retention(db, site, retention.history_days)
    return retention


@router.delete("/history", status_code=204)
async def delete_site_history(site: SiteForEditing, server: Server) -> None:
    """Delete the history of all devices. Recording continues."""
    await asyncio.to_thread(history.delete_history, server.db, site, None, None)


@router.delete("/devices/{device_id}/history", status_code=204)
async def delete_device_history(site: SiteForEditing, device_id: DeviceId, server: Server) -> None:
    """Delete the history of one device. Recording continues."""
    live = await server.events.read_live_devices(site)
    await asyncio.to_thread(history.delete_history, server.db, site, device_id, live.get(device_id))


@router.get("/history/path", response_model=DevicePath)
def get_device_path(selection: Selection, db: Db) -> Response:
    """The points of the device `device_id`, which is required, in time order."""
    if selection.device_id is None:
        raise InputError("A path needs the query parameter `device_id`.")
    return _create_json_response(history.read_path(db, selection))


@router.get("/history/zones", response_model=list[ZoneTime])
def list_zone_times(selection: Selection, db: Db) -> Response:
    """The time spent in each zone, longest first."""
    return _create_json_response(history.sum_zone_times(db, selection))


@router.get("/history/heatmap", response_model=HeatMap)
def get_heat_map(
    selection: Selection, db: Db, cell_m: Annotated[float, Query(ge=0.25, le=100)] = 1
) -> Response:
    """The time spent in each cell of a square grid, longest first."""
    return _create_json_response({"cell_m": cell_m, "cells": history.compute_heat_map(db, selection, cell_m)})


@router.get(
    "/history.csv",
    response_class=StreamingResponse,
    responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
)
def export_history(selection: Selection, db: Db) -> StreamingResponse:
    """The stored points, by device and then by time."""
    attachment = {"Content-Disposition": f'attachment; filename="{selection.site_id}-history.csv"'}
    return StreamingResponse(history.export_csv(db, selection), media_type="text/csv", headers=attachment)
