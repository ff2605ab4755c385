"""A simulated building, and the scans that phones take in it."""

import copy
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from surefix.engine.data.arrays import Floats, Ints
from surefix.engine.data.scans import Scans
from surefix.engine.tracking.simulated_movement import simulate_movement
from surefix.simulator import radio
from surefix.simulator.layout import Layout
from surefix.simulator.phone import Phone

_DEFAULT_PHONE = Phone()
_FREQUENCIES_MHZ = np.array([5180, 5260, 5500, 5580, 5745], np.float32)


class Building:
    """Equal floors, numbered from 0, that span (0, 0) to `size_m`.

    `aps` are distributed over the floors, and the last `silent_aps` of them never answer ranging. Each call
    draws fresh noise; the same seed and the same calls give the same scans. Compass north is `north_deg`
    counterclockwise from +y.
    """

    def __init__(
        self,
        seed: int = 0,
        floors: int = 1,
        aps: int = 6,
        size_m: tuple[float, float] = (28.0, 16.0),
        silent_aps: int = 0,
        north_deg: float = 30.0,
    ) -> None:
        self._rng = rng = np.random.default_rng(seed)
        self._movement_rng = np.random.default_rng([seed, 1])  # movement leaves the readings unchanged
        self.floors, self.size_m, self.north_deg = floors, size_m, north_deg
        self.layout = Layout(size_m, rng)
        # Locally administered addresses, far enough apart not to be merged as BSSIDs of one radio.
        self.aps = tuple("02:" + rng.bytes(5).hex(":") for _ in range(aps))
        floor = np.arange(aps) % floors
        xy_m = np.empty((aps, 2))
        for floor_number in range(min(floors, aps)):
            xy_m[floor == floor_number] = self._choose_ap_positions(int(np.sum(floor == floor_number)))
        self.transmitters = radio.Transmitters(
            floor=floor,
            xy_m=xy_m,
            power_dbm=rng.normal(-38, 2, aps),
            offset_m=rng.normal(-0.3, 0.7, aps),
            is_ranging=np.arange(aps) < aps - silent_aps,
            texture_offset=rng.integers(2**16, size=(aps, 2), dtype=np.int32),
        )

    def moved(self, ap: str, xy_m: ArrayLike) -> Self:
        """This building with one AP elsewhere on its floor."""
        return self._copy_with_changes(ap, xy_m=xy_m, texture_offset=self._rng.integers(2**16, size=2))

    def switched_off(self, ap: str) -> Self:
        return self._copy_with_changes(ap, power_dbm=-np.inf)

    def shifted(self, ap: str, by_m: float) -> Self:
        """This building with one AP's ranges longer by `by_m`, as after a firmware update."""
        return self._copy_with_changes(ap, offset_m=self.transmitters.offset_m[self.aps.index(ap)] + by_m)

    def random_points(self, count: int) -> tuple[Ints, Floats]:
        """Floors and positions drawn evenly from the whole building."""
        return self._rng.integers(self.floors, size=count), self._rng.random((count, 2)) * self.size_m

    def grid(self, spacing_m: float) -> tuple[Ints, Floats]:
        """Floors and positions of a regular grid, centred on each floor."""
        counts = [max(1, round(side / spacing_m)) for side in self.size_m]
        axes = [
            side / 2 + (np.arange(n) - (n - 1) / 2) * spacing_m
            for side, n in zip(self.size_m, counts, strict=True)
        ]
        points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
        return np.repeat(np.arange(self.floors), len(points)), np.tile(points, (self.floors, 1))

    def survey(self, spacing_m: float = 2.0, scans_each: int = 5, phone: Phone = _DEFAULT_PHONE) -> Scans:
        """A standing survey on a grid."""
        return self.scan_at(*self.grid(spacing_m), scans_each=scans_each, phone=phone)

    def scan_at(
        self, floor: ArrayLike, xy_m: ArrayLike, scans_each: int = 1, phone: Phone = _DEFAULT_PHONE
    ) -> Scans:
        """Scans taken standing at one point or many, with every heard AP asked for a range."""
        points = np.asarray(xy_m, np.float64).reshape(-1, 2)
        floors = np.broadcast_to(np.asarray(floor, np.int32), len(points))
        paths = radio.trace_paths(self.layout, self.transmitters, floors, points)
        point = np.repeat(np.arange(len(points)), scans_each)
        scan, rows = _select_rows(paths.point, point)
        readings = self._measure_readings(replace(paths.take(rows), point=scan))
        return self._create_scans(
            readings, [phone], np.zeros(len(point), np.int32), floor=floors[point], xy_m=points[point]
        )

    def walk(
        self,
        seconds: float,
        phones: Sequence[Phone] = (_DEFAULT_PHONE,),
        *,
        floor: ArrayLike | None = None,
        rate_hz: float = 1.0,
        speed_m_s: float = 1.0,
        movement: bool = False,
    ) -> Scans:
        """One walk from room to room per phone, walk after walk, each starting at time 0 on one floor.

        With `movement`, the scans have the `east_m`, `north_m` and `steps` that a phone's sensors would give.
        """
        t_s = np.arange(math.ceil(seconds * rate_hz)) / rate_hz
        floors = self.random_points(len(phones))[0] if floor is None else np.broadcast_to(floor, len(phones))
        walk = np.repeat(np.arange(len(phones)), len(t_s))
        xy_m = np.concatenate([self._sample_route(t_s * speed_m_s) for _ in phones])
        passive = np.concatenate(
            [self._find_last_passive_scans(t_s, p) + i * len(t_s) for i, p in enumerate(phones)]
        )
        t_s = np.tile(t_s, len(phones))
        readings = self._measure_readings(
            radio.trace_paths(self.layout, self.transmitters, floors[walk], xy_m)
        )
        readings = _repeat_passive_readings(readings, passive, t_s - t_s[passive], len(self.aps))
        scans = self._create_scans(readings, phones, walk, floor=floors[walk], xy_m=xy_m, t_s=t_s, walk=walk)
        return simulate_movement(scans, self.north_deg, self._movement_rng) if movement else scans

    def _copy_with_changes(self, ap: str, **changes: ArrayLike) -> Self:
        other = copy.copy(self)
        other.transmitters = copy.deepcopy(self.transmitters)
        for name, value in changes.items():
            getattr(other.transmitters, name)[self.aps.index(ap)] = value
        return other

    def _choose_ap_positions(self, count: int) -> Floats:
        """Farthest-point sampling: each position is far from those before it."""
        candidates: Floats = self._rng.uniform(0.06, 0.94, (12 * count, 2)) * self.size_m
        distance_m, chosen = np.full(len(candidates), np.inf), []
        for _ in range(count):
            chosen.append(int(distance_m.argmax()))
            distance_m = np.minimum(distance_m, np.hypot(*(candidates - candidates[chosen[-1]]).T))
        return candidates[chosen]

    def _sample_route(self, walked_m: Floats) -> Floats:
        corners = self.layout.generate_route(float(walked_m[-1]), self._rng)
        distance_m = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(corners, axis=0).T))])
        return np.column_stack([np.interp(walked_m, distance_m, axis) for axis in corners.T])

    def _find_last_passive_scans(self, t_s: Floats, phone: Phone) -> Ints:
        """For each scan of a walk, the scan at which the phone last made a passive scan."""
        if not phone.passive_every_s:
            return np.arange(len(t_s))
        period = np.floor(t_s / phone.passive_every_s + self._rng.random())
        return np.searchsorted(period, period)

    def _measure_readings(self, paths: radio.Paths) -> dict[str, Any]:
        rssi = radio.measure_rssi(paths.rssi_dbm, self._rng)
        heard = np.flatnonzero(~np.isnan(rssi))
        paths = paths.take(heard)
        rtt, std = radio.measure_ranges(paths, self._rng)
        rtt_rssi = radio.measure_rssi(paths.rssi_dbm, self._rng)
        failed = np.isnan(rtt) | np.isnan(rtt_rssi) | ~self.transmitters.is_ranging[paths.ap]
        rtt[failed] = std[failed] = rtt_rssi[failed] = np.nan
        return {
            "scan": paths.point,
            "ap": paths.ap,
            "rssi_dbm": rssi[heard],
            "age_s": np.zeros(len(heard), np.float32),
            "rtt_m": rtt,
            "rtt_std_m": std,
            "rtt_rssi_dbm": rtt_rssi,
            "rtt_failed": failed,
        }

    def _create_scans(
        self, readings: dict[str, Any], phones: Sequence[Phone], phone: Ints, **per_scan: ArrayLike
    ) -> Scans:
        """Add each phone's offsets and round as Android does."""
        scan = readings.pop("scan")
        readings["rtt_m"] += np.array([p.range_offset_m for p in phones], np.float32)[phone][scan]
        gain = np.array([p.rssi_offset_db for p in phones], np.float32)[phone][scan]
        for name in ("rssi_dbm", "rtt_rssi_dbm"):
            readings[name] = np.round(readings[name] + gain)
        for name in ("rtt_m", "rtt_std_m"):
            readings[name] = np.round(readings[name], 3)
        devices = list(dict.fromkeys(p.name for p in phones if p.name))
        return Scans.of(
            self.aps,
            np.searchsorted(scan, np.arange(len(phone) + 1)),
            devices=devices,
            device=np.array([devices.index(p.name) if p.name else -1 for p in phones])[phone],
            frequency_mhz=_FREQUENCIES_MHZ[readings["ap"] % len(_FREQUENCIES_MHZ)],
            **readings,
            **per_scan,
        )


def _select_rows(owner: Ints, requested: Ints) -> tuple[Ints, Ints]:
    """The rows of sorted `owner` that belong to each entry of `requested`: the entry's index, and the row."""
    first = np.searchsorted(owner, requested)
    counts = np.searchsorted(owner, requested, side="right") - first
    entry = np.repeat(np.arange(len(requested), dtype=np.int32), counts)
    return entry, np.arange(len(entry)) + np.repeat(first - np.cumsum(counts) + counts, counts)


def _repeat_passive_readings(
    fresh: dict[str, Any], passive: Ints, age_s: Floats, ap_count: int
) -> dict[str, Any]:
    """Each scan keeps its own ranges, but repeats the passive readings of scan `passive`."""
    scan, rows = _select_rows(fresh["scan"], passive)
    passive_keys = scan.astype(np.int64) * ap_count + fresh["ap"][rows]
    ranging_keys = fresh["scan"].astype(np.int64) * ap_count + fresh["ap"]
    keys, key_index = np.unique(np.concatenate([passive_keys, ranging_keys]), return_inverse=True)
    passive_rows, ranging_rows = key_index[: len(rows)], key_index[len(rows) :]
    stale: dict[str, Any] = {
        "scan": keys // ap_count,
        "ap": keys % ap_count,
        "rtt_failed": np.ones(len(keys), bool),
    }
    stale["rtt_failed"][ranging_rows] = fresh["rtt_failed"]  # ranging fails for an AP that is now unheard
    for name, target_rows, values in (
        ("rssi_dbm", passive_rows, fresh["rssi_dbm"][rows]),
        ("age_s", passive_rows, age_s[scan]),
        *((name, ranging_rows, fresh[name]) for name in ("rtt_m", "rtt_std_m", "rtt_rssi_dbm")),
    ):
        stale[name] = np.full(len(keys), np.nan, np.float32)
        stale[name][target_rows] = values
    return stale
