"""The live view and the event stream."""

import time
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Header, Query, Response
from pydantic import BeforeValidator

from surefix.api.dependencies import CurrentCaller, Server, SiteForWatching, authorize
from surefix.api.event_stream import EventStreamResponse
from surefix.api.schemas.events import LiveDevice
from surefix.errors import InputError
from surefix.service.access.roles import Permission
from surefix.service.events.detector import convert_to_event_id
from surefix.service.events.reader import Reader
from surefix.service.events.records import ADMIN_EVENT_TYPES, DEFAULT_EVENT_TYPES, ZONE_EVENT_TYPES, EventType
from surefix.service.events.service import EventService

router = APIRouter(prefix="/v1/sites/{site}")
_MAX_CLOCK_SKEW_S = 60  # between the replica that issued an event id and this one

_EventTypes = Annotated[
    list[EventType] | None,
    BeforeValidator(lambda values: [name.strip() for value in values for name in value.split(",")]),
    Query(description="Separated by commas. Default: all that the key may see, except `position`."),
]


async def describe_live_devices(events: EventService, site: str) -> list[dict[str, Any]]:
    devices, now_s = await events.read_live_devices(site), time.time()
    return [
        {
            "id": device_id,
            "name": events.catalog.get_name(device_id) or device.observation.share_as,
            "age_s": max(0.0, now_s - device.observation.at_s),
            "zone": device.zone_filter.zone,
            "fix": orjson.loads(device.observation.fix_json or "null"),
        }
        for device_id, device in sorted(devices.items())
    ]


@router.get("/live", response_model=list[LiveDevice], tags=["fixes"])
async def list_live_devices(site: SiteForWatching, server: Server) -> Response:
    """The latest fix of each device that shares its position."""
    return Response(
        orjson.dumps(await describe_live_devices(server.events, site)), media_type="application/json"
    )


@router.get("/events", response_class=EventStreamResponse, tags=["events"])
async def stream_events(
    site: SiteForWatching,
    caller: CurrentCaller,
    server: Server,
    types: _EventTypes = None,
    last_event_id: Annotated[int | None, Header(ge=0, description="Resume after this event.")] = None,
) -> EventStreamResponse:
    """Server-sent events. Each has an `id:`, and JSON in `data:`; docs/events.md lists the fields."""
    is_admin = caller.has_permission(Permission.MANAGE_MODELS)
    selected = frozenset(types or (DEFAULT_EVENT_TYPES if is_admin else ZONE_EVENT_TYPES))
    if selected & ADMIN_EVENT_TYPES:
        authorize(caller, Permission.MANAGE_MODELS, site)
    if last_event_id and last_event_id > convert_to_event_id(time.time() + _MAX_CLOCK_SKEW_S):
        raise InputError("Last-Event-ID is not the id of an event of this server; connect without it.")
    events = server.events
    site_uid = await events.get_site_uid(site)

    def is_authorized() -> bool:
        current = events.catalog.sites.get(site)
        return current is not None and current.uid == site_uid and server.key_cache.is_valid(caller.digest)

    reader = Reader(site_uid, caller.id, selected, is_authorized)
    await events.run_tick()  # so that no event of an earlier fix counts as new
    events.streams.add_reader(reader, last_event_id)
    return EventStreamResponse(events.streams, reader)
