"""What the serving code reads of a locate request, and its conversion to the engine's input."""

import math
from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import Protocol

from surefix.engine.data.readings import Movement, Reading
from surefix.engine.tracking.track import Track
from surefix.errors import InputError


class QueryScan(Protocol):
    device: str | None
    t_s: float | None
    east_m: float | None
    north_m: float | None
    steps: float | None

    @property
    def readings(self) -> Sequence[Reading]: ...


class LocateQuery(QueryScan, Protocol):
    confidence: float
    ranges: int | None
    radius_m: float | None
    track: str | None
    share_as: str | None


class BatchQuery(Protocol):
    confidence: float
    track: str | None

    @property
    def scans(self) -> Sequence[QueryScan]: ...


def get_movement(scan: QueryScan) -> Movement | None:
    """None if it is unknown. Zero steps alone mean standing still."""
    if scan.east_m is not None and scan.north_m is not None:
        return Movement(scan.east_m, scan.north_m, math.nan if scan.steps is None else scan.steps)
    return Movement(0.0, 0.0, 0.0) if scan.steps == 0 else None


def parse_track(token: str | None) -> Track | None:
    if token is None:
        return None
    try:
        return Track.from_bytes(b64decode(token, validate=True)) if token else Track()
    except ValueError:
        raise InputError('track: not the token of an earlier fix; send "" to start again.') from None


def format_track(track: Track | None) -> str | None:
    return None if track is None else b64encode(track.to_bytes()).decode()
