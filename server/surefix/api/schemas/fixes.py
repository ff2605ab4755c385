"""Locate requests and fixes."""

from typing import Annotated, Literal

from pydantic import Field

from surefix.api.schemas.common import (
    DisplayName,
    Label,
    Point,
    RequestModel,
    ResponseModel,
    Seconds,
)
from surefix.engine.data.limits import MAX_RANGES, MAX_READINGS_PER_SCAN, MAX_SITE_EXTENT_M
from surefix.service.limits import MAX_SCANS_PER_REQUEST, MAX_TRACK_TOKEN_LENGTH

Measure = Annotated[float, Field(ge=-1e9, le=1e9)]  # outliers are accepted; the bounds keep sums finite
Displacement = Annotated[float, Field(ge=-MAX_SITE_EXTENT_M, le=MAX_SITE_EXTENT_M)]
StepCount = Annotated[float, Field(ge=0, le=1e6)]
TrackToken = Annotated[str, Field(max_length=MAX_TRACK_TOKEN_LENGTH)]
NoRanges = Annotated[int, Field(ge=0, le=0, description="A batch hands out no ranges.")]
Confidence = Annotated[float, Field(gt=0, lt=1, description="How often the regions should hold the truth.")]
Count = Annotated[int, Field(ge=0, le=1000)]


class Reading(RequestModel):
    """The measurements of one AP in one scan. Leave out what was not measured."""

    ap: Label = Field(description="A BSSID, in either case, or any other label.")
    rssi_dbm: Measure | None = Field(None, description="From the passive scan.")
    age_s: Annotated[Measure, Field(ge=0)] | None = Field(None, description="Age of `rssi_dbm`.")
    frequency_mhz: Annotated[int, Field(ge=0, le=100_000)] | None = None
    rtt_m: Measure | None = None
    rtt_std_m: Measure | None = None
    rtt_rssi_dbm: Measure | None = Field(None, description="From the ranging result.")
    rtt_failed: bool = Field(False, description="Ranging was tried and failed.")
    rtt_mode: Literal["mc", "az", "one_sided"] | None = Field(
        None, description="One-sided ranges are not used."
    )
    rtt_successes: Count | None = None
    rtt_attempts: Count | None = None


class Scan(RequestModel):
    readings: list[Reading] = Field(
        max_length=MAX_READINGS_PER_SCAN, fail_fast=True, description="May be empty while tracking."
    )
    device: Label | None = Field(None, description="Names the phone, so that its offsets are learnt.")
    t_s: Seconds | None = Field(None, description="When the scan was taken, on any one clock. Default: now.")
    east_m: Displacement | None = Field(
        None, description="Movement since the track's previous scan, by the phone's own sensors and compass."
    )
    north_m: Displacement | None = None
    steps: StepCount | None = Field(
        None, description="Since the track's previous scan. Absent means unknown, and 0 means standing still."
    )


class LocateRequest(Scan):
    confidence: Confidence = 0.9
    ranges: Annotated[int, Field(ge=0, le=MAX_RANGES)] | None = Field(
        None, description="How many APs `range_next` should name; with `radius_m`, the most it may."
    )
    radius_m: Annotated[float, Field(gt=0, le=1e6)] | None = Field(
        None, description="Have `range_next` name as few APs as should reach this radius."
    )
    track: TrackToken | None = Field(
        None, description='"" starts a track; the `track` of the last fix continues it.'
    )
    share_as: DisplayName | None = Field(
        None, description="Show this fix to viewers and admins under this name."
    )


class BatchScan(Scan):
    ranges: NoRanges | None = None


class BatchRequest(RequestModel):
    scans: list[BatchScan] = Field(max_length=MAX_SCANS_PER_REQUEST, fail_fast=True)
    confidence: Confidence = 0.9
    ranges: NoRanges | None = None
    track: TrackToken | None = Field(
        None, description='Treat the scans as one track, which "" starts. Each scan then needs `t_s`.'
    )


class Circle(ResponseModel):
    radius_m: float


class Rectangle(ResponseModel):
    x_min_m: float
    x_max_m: float
    y_min_m: float
    y_max_m: float


class Wgs84(ResponseModel):
    lat_deg: float
    lon_deg: float


class Fix(ResponseModel):
    status: Literal["ok", "no_known_ap", "outside"]
    confidence: float
    max_confidence: float = Field(description="Above this the survey has too few places to give a region.")
    model: int
    point: Point | None = Field(description="Null unless the status is `ok`.")
    circle: Circle | None = Field(description="Null with no point, or above `max_confidence`.")
    rectangle: Rectangle | None
    floors: list[int] = Field(
        description="The plausible floors, most likely first. The regions hold on one of them."
    )
    calibration: Literal["survey", "model"] = Field(
        description="What the regions rest on: held-out surveyed places, or only a propagation model."
    )
    north_deg: float | None = Field(
        description="Compass north, counterclockwise from the y axis, if a track has estimated it."
    )
    stride_scale: float | None = Field(description="True distance over reported distance, likewise.")
    range_next: list[str] = Field(description="The APs to range for the next fix.")
    track: str | None = Field(description="Send it with the next scan. Null unless tracking.")
    zone: str | None = Field(description="The most likely zone.")
    zones: list[str] = Field(description="The zones that are plausible at this confidence.")
    wgs84: Wgs84 | None = Field(description="Null unless the site is georeferenced.")


class Fixes(ResponseModel):
    fixes: list[Fix]
    track: str | None = Field(description="Continues the track after the last scan. Null unless tracking.")
