"""Sharing devices and their history."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from surefix.api.schemas.common import Name, RequestModel, ResponseModel
from surefix.api.schemas.fixes import Fix
from surefix.service.events.history import MAX_RETENTION_DAYS

DeviceId = Annotated[str, Field(pattern=r"^[0-9a-f]{16}$", description="The `device_id` of its events.")]


class LiveDevice(ResponseModel):
    id: str = Field(description="The `device_id` of its events.")
    name: str = Field(description="The name that an admin gave it, or else its `share_as`.")
    age_s: float
    zone: str | None = Field(description="The zone that it last entered, which is steadier than `fix.zone`.")
    fix: Fix


class DevicePublic(ResponseModel):
    id: str = Field(description="The `device_id` of its events.")
    device: str = Field(description="Its `share_as`, which is unique only within a key.")
    name: str = Field(description="The name that an admin gave it, or else its `share_as`.")
    key_id: str
    key_name: str
    is_sharing: bool
    last_seen_at: datetime
    zone: str | None = Field(description="Null unless it is sharing and in a zone.")
    floor: int | None


class DeviceUpdate(RequestModel):
    name: Name | None = Field(description="Null restores its `share_as`.")


class HistoryRetention(RequestModel):
    history_days: Annotated[int, Field(ge=1, le=MAX_RETENTION_DAYS, strict=True)] | None = Field(
        description="How long positions are kept. Null turns history off and deletes it."
    )


class PathPoint(ResponseModel):
    at: datetime
    duration_s: float = Field(description="Since the previous point; 0 where the path starts or resumes.")
    floor: int
    x_m: float
    y_m: float
    radius_m: float | None
    zone: str | None


class DevicePath(ResponseModel):
    points: list[PathPoint]
    next_from: datetime | None = Field(description="The `from` of the next page; null on the last page.")


class ZoneTime(ResponseModel):
    floor: int
    zone: str | None = Field(description="Null for the part of the floor that is in no zone.")
    duration_s: float = Field(description="Summed over the devices.")
    devices: int


class HeatMapCell(ResponseModel):
    floor: int
    x_m: float = Field(description="Of the cell's centre.")
    y_m: float
    duration_s: float = Field(description="Summed over the devices.")


class HeatMap(ResponseModel):
    cell_m: float
    cells: list[HeatMapCell]
