"""Devices that share their position."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Query

from surefix.api.dependencies import Server, SiteForEditing
from surefix.api.schemas.common import Id
from surefix.api.schemas.events import DeviceId, DevicePublic, DeviceUpdate
from surefix.service.events import devices
from surefix.service.events.devices import DeviceSummary
from surefix.service.runtime.backend import Backend

router = APIRouter(prefix="/v1/sites/{site}/devices", tags=["events"])


@router.get("", response_model=list[DevicePublic])
async def list_devices(site: SiteForEditing, server: Server) -> list[DeviceSummary]:
    """The devices that are sharing, that have a name, or that shared while history or MQTT was on."""
    live = await server.events.read_live_devices(site)
    return await asyncio.to_thread(devices.list_devices, server.db, site, live)


@router.patch("/{device_id}", response_model=DevicePublic)
async def rename_device(
    site: SiteForEditing, device_id: DeviceId, update: DeviceUpdate, server: Server
) -> Any:
    """Set the `name` that the live view, events, history and Home Assistant show."""
    live = await server.events.read_live_devices(site)
    await asyncio.to_thread(
        devices.rename_device, server.db, site, device_id, update.name, live.get(device_id)
    )
    return await find_device(site, device_id, server)


@router.delete("/{device_id}", status_code=204)
async def forget_device(site: SiteForEditing, device_id: DeviceId, server: Server) -> None:
    """Delete its name, history and Home Assistant entities. It returns if it shares again."""
    await find_device(site, device_id, server)
    await _forget_devices(site, [device_id], server)


@router.delete("", status_code=204)
async def forget_devices_of_key(site: SiteForEditing, key_id: Annotated[Id, Query()], server: Server) -> None:
    """Forget every device of one key."""
    listed = await list_devices(site, server)
    await _forget_devices(site, [device.id for device in listed if device.key_id == key_id], server)


async def find_device(site: str, device_id: str, server: Backend) -> DeviceSummary:
    for device in await list_devices(site, server):
        if device.id == device_id:
            return device
    raise devices.create_unknown_device_error(device_id)


async def _forget_devices(site: str, device_ids: list[str], server: Backend) -> None:
    await asyncio.to_thread(devices.forget_devices, server.db, site, device_ids)
    await server.events.forget_devices(site, device_ids)
    await server.events.record_updates()
