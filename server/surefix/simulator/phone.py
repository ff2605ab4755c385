"""A simulated phone's properties, and what it would send to a server."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from surefix.engine.data.scans import Scans


@dataclass(frozen=True)
class Phone:
    name: str | None = None
    range_offset_m: float = 0.0
    rssi_offset_db: float = 0.0
    passive_every_s: float = 0.0  # while walking; 0 is a fresh passive scan every time, Android allows 30


def get_movement_fields(scans: Scans, scan: int) -> dict[str, float]:
    """One scan's `east_m`, `north_m` and `steps` as the API takes them, or nothing if they are unknown."""
    east_m, north_m, steps = (float(column[scan]) for column in (scans.east_m, scans.north_m, scans.steps))
    if math.isnan(east_m + north_m + steps):
        return {}
    return {"east_m": round(east_m, 3), "north_m": round(north_m, 3), "steps": int(steps)}


def readings_of(scans: Scans, scan: int, ranged: Collection[str] | None = None) -> list[dict[str, Any]]:
    """One scan's readings as the API takes them. With `ranged`, only those APs were asked for a range."""
    readings = []
    for row in range(scans.start[scan], scans.start[scan + 1]):
        ap = scans.aps[scans.ap[row]]
        is_ranged = ranged is None or ap in ranged
        signals = ("rssi_dbm", "age_s", *(("rtt_m", "rtt_std_m", "rtt_rssi_dbm") if is_ranged else ()))
        values = {signal: float(getattr(scans, signal)[row]) for signal in signals}
        reading: dict[str, Any] = {name: round(v, 3) for name, v in values.items() if not math.isnan(v)}
        if is_ranged and scans.rtt_failed[row]:
            reading["rtt_failed"] = True
        if reading:
            readings.append({"ap": ap, **reading})
    return readings
