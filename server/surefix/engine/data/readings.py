"""The readings of one live scan, and their encoding as records for compiled code."""

import inspect
import math
import struct
from collections.abc import Mapping, Sequence
from math import nan
from typing import Any, NamedTuple, Protocol

import numpy as np

from surefix.engine.compiled import compiled
from surefix.engine.data.arrays import Ints, Records
from surefix.engine.data.limits import MAX_READINGS_PER_SCAN
from surefix.engine.data.scans import ONE_SIDED, Scans, normalize_ap
from surefix.errors import InputError

MAX_FRESH_AGE_S = 3.0  # one scan takes about this long; an older reading describes an earlier position
AGE_RESOLUTION_S = 0.2  # a walker moves less than a map's cell in this time
MAX_AGE_S = 3600.0  # any older reading says as little

READING = np.dtype(
    [
        ("ap", np.int32),  # an index into the model's APs, or -1 for an unknown AP
        *((name, np.float32) for name in ("rtt_m", "rtt_std_m", "rssi_dbm", "rtt_rssi_dbm", "age_s")),
        ("rtt_failed", np.bool_),
        ("rtt_az", np.bool_),
    ],
    align=True,
)
"""NaN is "not measured"."""
_pack_reading = struct.Struct("i5f2?0i").pack  # the bytes of one READING
READING_FIELDS = ("rtt_m", "rtt_std_m", "rssi_dbm", "rtt_rssi_dbm", "age_s", "rtt_failed", "rtt_az")


class Reading(Protocol):
    """What one live scan measured of one AP. None means "not measured"."""

    @property
    def ap(self) -> str: ...
    @property
    def rtt_m(self) -> float | None: ...
    @property
    def rtt_std_m(self) -> float | None: ...
    @property
    def rssi_dbm(self) -> float | None: ...
    @property
    def rtt_rssi_dbm(self) -> float | None: ...
    @property
    def age_s(self) -> float | None: ...
    @property
    def rtt_failed(self) -> bool: ...
    @property
    def rtt_mode(self) -> str | None: ...


type Readings = Sequence[Reading | dict[str, Any]]
"""A dict has the keys of the HTTP API."""


class Movement(NamedTuple):
    """How far the phone moved since its previous scan, by its own sensors and compass."""

    east_m: float
    north_m: float
    steps: float  # NaN if only the displacement is known


def list_movements(scans: Scans) -> list[Movement | None]:
    """Each scan's movement, or None where it is unknown. Zero steps alone mean standing still."""
    east_m, north_m = (
        np.where(np.isnan(axis) & (scans.steps == 0), 0, axis) for axis in (scans.east_m, scans.north_m)
    )
    rows = zip(east_m.tolist(), north_m.tolist(), scans.steps.tolist(), strict=True)
    return [None if math.isnan(east + north) else Movement(east, north, steps) for east, north, steps in rows]


def encode_readings(readings: Readings, ap_index: Mapping[str, int]) -> Records:
    """One live scan as `READING` records. A dict with an unknown key is refused: its value would be lost."""
    if len(readings) > MAX_READINGS_PER_SCAN:
        raise InputError(f"a scan may have {MAX_READINGS_PER_SCAN:,} readings at most, not {len(readings):,}")
    records = bytearray()
    try:
        for one in readings:
            if isinstance(one, dict):
                records += _encode_reading(ap_index, **one)
            else:
                records += _encode_reading(
                    ap_index,
                    one.ap,
                    one.rtt_m,
                    one.rtt_std_m,
                    one.rssi_dbm,
                    one.rtt_rssi_dbm,
                    one.age_s,
                    one.rtt_failed,
                    one.rtt_mode,
                )
    except (AttributeError, OverflowError, TypeError, struct.error) as error:
        keys = ", ".join(list(inspect.signature(_encode_reading).parameters)[2:])
        cause = str(error).removeprefix(f"{_encode_reading.__name__}() ")
        raise InputError(
            f"a reading needs the key ap with a string, may have {keys}, and needs numbers as its "
            f"measurements: {cause}"
        ) from None
    return np.frombuffer(records, READING)


def _encode_reading(
    ap_index: Mapping[str, int],
    /,
    ap: str,
    rtt_m: float | None = None,
    rtt_std_m: float | None = None,
    rssi_dbm: float | None = None,
    rtt_rssi_dbm: float | None = None,
    age_s: float | None = None,
    rtt_failed: bool = False,
    rtt_mode: str | None = None,
    frequency_mhz: int | None = None,
    rtt_successes: int | None = None,
    rtt_attempts: int | None = None,
) -> bytes:
    """A range that is reported beside a failure is ignored, and so are the last three fields."""
    if (index := ap_index.get(ap)) is None:
        index = ap_index.get(normalize_ap(ap), -1)
    if rtt_failed or rtt_mode == ONE_SIDED:
        rtt_failed, rtt_m, rtt_std_m, rtt_rssi_dbm, rtt_mode = rtt_mode != ONE_SIDED, None, None, None, None
    return _pack_reading(
        index,
        nan if rtt_m is None else rtt_m,
        nan if rtt_std_m is None else rtt_std_m,
        nan if rssi_dbm is None else rssi_dbm,
        nan if rtt_rssi_dbm is None else rtt_rssi_dbm,
        nan if age_s is None else age_s,
        rtt_failed,
        rtt_mode == "az",
    )


def encode_scans(scans: Scans, ap: Ints) -> Records:
    """All readings of `scans` as `READING` records, with `ap` as their AP indices."""
    readings = np.empty(len(ap), READING)
    readings["ap"] = ap
    for name in READING_FIELDS:
        readings[name] = getattr(scans, name)
    return readings


class _GrowingIndex(dict[str, int]):
    """Gives each AP the next number when it is first looked up."""

    def get(self, ap: str, _default: object = None) -> int:
        return self.setdefault(normalize_ap(ap), len(self))


def create_single_scan(readings: Readings) -> Scans:
    """One live scan as `Scans`."""
    records = encode_readings(readings, aps := _GrowingIndex())
    columns: dict[str, Any] = {name: records[name] for name in READING_FIELDS}
    return Scans.of(list(aps), [0, len(records)], records["ap"], **columns)


@compiled
def compute_passive_age(readings: Records) -> float:
    """The age of the passive scan in seconds, or NaN if there is none.

    Android mixes cached readings into a scan, so this is the lower quartile of the readings' ages.
    """
    count, low_s, high_s = 0, np.inf, 0.0
    for reading in readings:
        if not np.isnan(reading.rssi_dbm):
            age_s = min(reading.age_s, MAX_AGE_S) if reading.age_s > 0 else 0.0
            count, low_s, high_s = count + 1, min(low_s, age_s), max(high_s, age_s)
    while high_s - low_s > AGE_RESOLUTION_S:  # bisection, which needs no memory
        middle_s, younger_count, oldest_younger_s, youngest_older_s = (low_s + high_s) / 2, 0, low_s, high_s
        for reading in readings:
            if not np.isnan(reading.rssi_dbm):
                if reading.age_s > middle_s:
                    youngest_older_s = min(youngest_older_s, reading.age_s)
                else:
                    younger_count += 1
                    oldest_younger_s = reading.age_s if reading.age_s > oldest_younger_s else oldest_younger_s
        low_s, high_s = (
            (low_s, oldest_younger_s) if 4 * younger_count >= count else (youngest_older_s, high_s)
        )
    return low_s if count else np.nan
