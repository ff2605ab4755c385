"""Scans in memory: the one input of every estimator."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from surefix.engine.data.arrays import Bools, Floats, Ints

Column = Literal["rtt_m", "rtt_std_m", "rssi_dbm", "rtt_rssi_dbm", "age_s", "frequency_mhz"]
MEASUREMENTS: tuple[Column, ...] = (
    "rtt_m",
    "rtt_std_m",
    "rssi_dbm",
    "rtt_rssi_dbm",
    "age_s",
    "frequency_mhz",
)
_PER_READING = ("ap", "rtt_failed", "rtt_az", *MEASUREMENTS)
_PER_SCAN = ("xy_m", "floor", "t_s", "walk", "device", "survey", "east_m", "north_m", "steps")
ONE_SIDED = "one_sided"  # such a range includes the AP's unknown turnaround time, and is not used
BSSID = re.compile(r"[0-9a-fA-F]{2}(?:[:-][0-9a-fA-F]{2}){5}")
_UNGROUPED_BSSID = re.compile(r"[0-9a-fA-F]{12}|[0-9a-fA-F]{4}(?:\.[0-9a-fA-F]{4}){2}")


def normalize_ap(label: str) -> str:
    """A BSSID in any usual notation as lower case with colons; any other label unchanged."""
    if _UNGROUPED_BSSID.fullmatch(label):
        return bytes.fromhex(label.replace(".", "")).hex(":")
    return label.lower().replace("-", ":") if BSSID.fullmatch(label) else label


def is_two_sided(rtt_mode: Any) -> Any:
    """For one value or a column."""
    return rtt_mode != ONE_SIDED


@dataclass(frozen=True, eq=False)
class Scans:
    """Many scans as flat arrays. Scan `i` owns readings `start[i]:start[i + 1]`; NaN is "not measured".

    An AP with no reading was not heard. One with a reading but no range was not asked, unless
    `rtt_failed` says that ranging was tried. Build one with `Scans.of`.
    """

    aps: tuple[str, ...]
    devices: tuple[str, ...]
    start: Ints
    # One entry per reading.
    ap: Ints  # index into `aps`
    rtt_m: Floats
    rtt_std_m: Floats
    rssi_dbm: Floats  # from the passive scan
    rtt_rssi_dbm: Floats  # from the ranging result
    age_s: Floats  # of the passive reading
    frequency_mhz: Floats
    rtt_failed: Bools
    rtt_az: Bools  # the range was measured by 802.11az and not by 802.11mc
    # One entry per scan.
    xy_m: Floats
    floor: Ints
    t_s: Floats
    walk: Ints  # -1 when standing
    device: Ints  # index into `devices`; -1 when unnamed
    survey: Ints  # a newer survey has a higher number
    # Movement since the previous scan of the walk, by the phone's own sensors and compass.
    east_m: Floats
    north_m: Floats
    steps: Floats
    scan_id: NDArray[Any] | None = None  # strings; None if the source had no ids
    walk_ids: tuple[str, ...] = ()  # by `walk`; empty if the source had none
    survey_names: tuple[str, ...] = ()  # by `survey`; likewise

    @classmethod
    def of(
        cls,
        aps: Sequence[str],
        start: ArrayLike,
        ap: ArrayLike,
        devices: Sequence[str] = (),
        *,
        scan_id: ArrayLike | None = None,
        **columns: ArrayLike,
    ) -> Self:
        """Scans from the given columns, named as the fields are; the others are "not measured"."""
        start, ap = np.asarray(start, np.int64), np.asarray(ap, np.int32)
        scans, readings = len(start) - 1, len(ap)
        blank: dict[str, tuple[Any, Any, Any]] = {
            **dict.fromkeys(MEASUREMENTS, (readings, np.nan, np.float32)),
            **dict.fromkeys(("rtt_failed", "rtt_az"), (readings, False, np.bool_)),
            **dict.fromkeys(("east_m", "north_m", "steps"), (scans, np.nan, np.float32)),
            "xy_m": ((scans, 2), np.nan, np.float64),
            "floor": (scans, 0, np.int32),
            "t_s": (scans, np.nan, np.float64),
            "walk": (scans, -1, np.int32),
            "device": (scans, -1, np.int32),
            "survey": (scans, 0, np.int32),
        }
        given: dict[str, Any] = {name: np.asarray(v, blank[name][2]) for name, v in columns.items()}
        rest: dict[str, Any] = {name: np.full(*spec) for name, spec in blank.items() if name not in given}
        ids = None if scan_id is None else np.asarray(scan_id, object)
        return cls(tuple(map(normalize_ap, aps)), tuple(devices), start, ap, **given, **rest, scan_id=ids)

    def __len__(self) -> int:
        return len(self.start) - 1

    @cached_property
    def scan(self) -> Ints:
        """For each reading, the scan that owns it."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.start))

    def take(self, which: Ints | Bools) -> Self:
        """The scans that an index array or a mask selects, in that order."""
        indices = np.arange(len(self))[which]
        counts = np.diff(self.start)[indices]
        start = np.concatenate([[0], np.cumsum(counts)])
        rows = np.repeat(self.start[indices] - start[:-1], counts) + np.arange(start[-1])
        per_reading = {name: getattr(self, name)[rows] for name in _PER_READING}
        per_scan = {name: getattr(self, name)[indices] for name in _PER_SCAN}
        scan_id = None if self.scan_id is None else self.scan_id[indices]
        return replace(self, start=start, **per_reading, **per_scan, scan_id=scan_id)

    def keep_readings(self, keep: Bools) -> Self:
        """The same scans with only the readings that `keep` marks."""
        if keep.all():
            return self
        start = np.concatenate([[0], np.cumsum(keep)])[self.start]
        return replace(self, start=start, **{name: getattr(self, name)[keep] for name in _PER_READING})

    def drop_readings(self) -> Self:
        """The same scans, empty: a cheap way to work with their positions alone."""
        empty = {name: getattr(self, name)[:0] for name in _PER_READING}
        return replace(self, start=np.zeros_like(self.start), **empty)

    def index_aps(self, aps: Sequence[str]) -> Ints:
        """For each reading, the index of its AP in `aps`, or -1."""
        index = {name: i for i, name in enumerate(aps)}
        return np.array([index.get(name, -1) for name in self.aps], np.int32)[self.ap]

    def to_table(self, name: Column, aps: Sequence[str]) -> Floats:
        """One measurement as a table with a row per scan and a column per entry of `aps`."""
        column = self.index_aps(aps)
        known = column >= 0
        table = np.full((len(self), len(aps)), np.nan, np.float32)
        table[self.scan[known], column[known]] = getattr(self, name)[known]
        return table

    def list_aps_with(self, name: Column) -> tuple[str, ...]:
        """The APs that gave a measurement at least once, in sorted order."""
        counts = np.bincount(self.ap[np.isfinite(getattr(self, name))], minlength=len(self.aps))
        return tuple(sorted({self.aps[i] for i in np.flatnonzero(counts)}))


NO_SCANS = Scans.of((), [0], [])


def join_scans(parts: Sequence[Scans]) -> Scans:
    """The scans of `parts` in order, without ids. APs and devices match by name, and walks stay apart."""
    parts = [part for part in parts if len(part)] or [NO_SCANS]
    aps = tuple(dict.fromkeys(ap for part in parts for ap in part.aps))
    devices = tuple(dict.fromkeys(device for part in parts for device in part.devices))
    device_index = {name: index for index, name in enumerate(devices)}
    renumbered, first_walk = [], 0
    for part in parts:
        device = np.array([*map(device_index.get, part.devices), -1], np.int32)[part.device]
        walk = np.where(part.walk < 0, -1, part.walk + first_walk)
        renumbered.append(replace(part, ap=part.index_aps(aps), device=device, walk=walk))
        first_walk += int(part.walk.max(initial=-1)) + 1
    names = (*_PER_READING, *_PER_SCAN)
    columns: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in renumbered]) for name in names
    }
    start = np.cumsum(np.concatenate([[0], *(np.diff(part.start) for part in parts)]))
    return Scans(aps, devices, start, **columns)
