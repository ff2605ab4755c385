"""Recorded walks as other clients would send them: throttled, repeated, without ages, in bursts, rotated."""

from dataclasses import replace

import numpy as np

from surefix.engine.data.arrays import Floats, Ints
from surefix.engine.data.groups import rank_in_group
from surefix.engine.data.scans import Scans

PASSIVE_INTERVAL_S = 30.0  # Android allows four passive scans in two minutes
BURST_INTERVAL_S = 0.005  # between the arrivals of queued requests


def _create_unknown(like: Floats) -> Floats:
    return np.full_like(like, np.nan)


def remove_movement(scans: Scans) -> Scans:
    unknown = _create_unknown(scans.steps)
    return replace(scans, east_m=unknown, north_m=unknown, steps=unknown)


def zero_movement(scans: Scans) -> Scans:
    """As a phone on a cart reports it."""
    return replace(scans, east_m=scans.east_m * 0, north_m=scans.north_m * 0, steps=scans.steps * 0)


def rotate_compass(scans: Scans, angle_deg: float | Floats) -> Scans:
    """The movement turned counterclockwise, by one angle or by one for each scan."""
    movement_m = (scans.east_m + 1j * scans.north_m) * np.exp(1j * np.radians(angle_deg))
    return replace(scans, east_m=movement_m.real, north_m=movement_m.imag)


def rotate_frame(scans: Scans, angle_deg: float) -> Scans:
    """The positions turned counterclockwise about the origin. The compass reads as before."""
    position_m = scans.xy_m @ np.array([1, 1j]) * np.exp(1j * np.radians(angle_deg))
    return replace(scans, xy_m=np.column_stack([position_m.real, position_m.imag]))


def remove_ranges(scans: Scans) -> Scans:
    unknown, is_failed = _create_unknown(scans.rtt_m), np.zeros_like(scans.rtt_failed)
    passive = replace(scans, rtt_m=unknown, rtt_std_m=unknown, rtt_rssi_dbm=unknown, rtt_failed=is_failed)
    return passive.keep_readings(~np.isnan(scans.rssi_dbm))


def remove_ages(scans: Scans) -> Scans:
    return replace(scans, age_s=_create_unknown(scans.age_s))


def send_in_burst(scans: Scans) -> Scans:
    """Each walk without its times, as a server sees a queue that is sent at once."""
    return replace(scans, t_s=rank_in_group(scans.walk + 1) * BURST_INTERVAL_S)


def _find_last_passive_scans(scans: Scans) -> Ints:
    """For each scan, the last one of its walk that throttling allowed. A walk starts with one."""
    last_by_walk: dict[int, int] = {}
    last = np.empty(len(scans), np.int64)
    for index, walk in enumerate(scans.walk.tolist()):
        if scans.t_s[index] - scans.t_s[last_by_walk.setdefault(walk, index)] >= PASSIVE_INTERVAL_S:
            last_by_walk[walk] = index
        last[index] = last_by_walk[walk]
    return last


def throttle_scans(scans: Scans) -> Scans:
    """One scan in 30 s. The requests between them have no readings."""
    return scans.keep_readings((_find_last_passive_scans(scans) == np.arange(len(scans)))[scans.scan])


def repeat_scans(scans: Scans) -> Scans:
    """One scan in 30 s. The requests between them repeat its readings, with their growing ages."""
    last = _find_last_passive_scans(scans)
    cached = scans.take(last)
    age_s = np.nan_to_num(cached.age_s) + (scans.t_s - cached.t_s)[cached.scan]
    own = {name: getattr(scans, name) for name in ("xy_m", "floor", "t_s", "east_m", "north_m", "steps")}
    return replace(cached, age_s=age_s.astype(np.float32), **own)
