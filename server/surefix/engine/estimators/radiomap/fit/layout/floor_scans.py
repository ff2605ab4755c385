"""From scans to the tables of the adjustment: their floors, a bounded sample, and the links along walks."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter1d

from surefix.engine.data.arrays import Floats, Ints
from surefix.engine.data.groups import sample_groups_evenly
from surefix.engine.data.scans import Scans
from surefix.engine.estimators.radiomap.fit.cleaning import MAX_RANGE_M, MIN_RANGE_M
from surefix.engine.estimators.radiomap.fit.layout.range_model import FloorScans
from surefix.engine.estimators.radiomap.fit.propagation import rank_proximity
from surefix.engine.estimators.radiomap.signals import RANGE, SIGNALS

DEFAULT_INTERVAL_S = 1.0  # between the scans of a walk that has no times
MIN_INTERVAL_S, MAX_INTERVAL_S = 0.1, 15.0  # after a longer gap the walker may be anywhere
FLOOR_WINDOW_SCANS = 9  # a walker stays on a floor for longer than this
WEIGHT_EXPONENT = 1.5  # the std also marks obstructed paths, which a surveyed map would have absorbed


def order_walks(scans: Scans) -> Scans:
    """Each walk's scans together and in order of time."""
    time_s = np.where(scans.walk >= 0, np.nan_to_num(scans.t_s), 0)
    return scans.take(np.lexsort((time_s, scans.walk)))


def tabulate_ranges(scans: Scans, aps: tuple[str, ...]) -> Floats:
    range_m = scans.to_table("rtt_m", aps)
    return np.where((range_m > MIN_RANGE_M) & (range_m < MAX_RANGE_M), range_m, np.nan)


def tabulate_rssi(scans: Scans, aps: tuple[str, ...]) -> Floats:
    """The RSSI of the ranging result, which is fresh, or else that of the passive scan."""
    ranging_dbm = scans.to_table("rtt_rssi_dbm", aps)
    return np.where(np.isnan(ranging_dbm), scans.to_table("rssi_dbm", aps), ranging_dbm)


def assign_floors(scans: Scans, aps: tuple[str, ...], ap_floor: Ints) -> Scans:
    """Scans keep their floors if those differ, since a file without the column is all on floor 0.

    Otherwise a scan is on the floor of its nearest AP, by majority along its walk.
    """
    floors = np.unique(ap_floor)
    if not len(scans) or np.ptp(scans.floor):
        return scans
    nearest = rank_proximity(tabulate_ranges(scans, aps), tabulate_rssi(scans, aps)).argmax(axis=1)
    votes = (ap_floor[nearest, None] == floors).astype(np.float64)
    for walk in np.unique(scans.walk[scans.walk >= 0]):
        votes[scans.walk == walk] = uniform_filter1d(votes[scans.walk == walk], FLOOR_WINDOW_SCANS, axis=0)
    return replace(scans, floor=floors[votes.argmax(axis=1)].astype(np.int32))


def thin_walks(scans: Scans, max_count: int) -> Scans:
    """At most `max_count` evenly spaced scans of ordered walks, with their movement kept whole."""
    return take_scans(scans, np.flatnonzero(sample_groups_evenly(np.zeros(len(scans), np.int64), max_count)))


def take_scans(scans: Scans, kept: Ints) -> Scans:
    """Like `Scans.take` for ascending indices, with the movement of each skipped scan added to the next."""
    if not len(kept):
        return scans.take(kept)
    first, end = np.append(0, kept[:-1] + 1), kept[-1] + 1
    east_m, north_m = (np.add.reduceat(column[:end], first) for column in (scans.east_m, scans.north_m))
    time_s = np.where(np.isnan(scans.t_s), DEFAULT_INTERVAL_S * np.arange(len(scans)), scans.t_s)
    return replace(scans.take(kept), east_m=east_m, north_m=north_m, t_s=time_s[kept])


def create_floor_scans(scans: Scans, aps: tuple[str, ...]) -> FloorScans:
    """From ordered scans of one floor. Those without a position are unlabelled."""
    interval_s = np.diff(scans.t_s, prepend=np.nan)
    is_linked = (np.diff(scans.walk, prepend=-1) == 0) & (scans.walk >= 0) & (interval_s <= MAX_INTERVAL_S)
    is_linked &= np.isnan(scans.xy_m[:, 0])
    weights = replace(scans, rtt_m=SIGNALS[RANGE].compute_weights(scans)).to_table("rtt_m", aps)
    return FloorScans(
        range_m=tabulate_ranges(scans, aps),
        weight=np.nan_to_num(weights, nan=1) ** WEIGHT_EXPONENT,
        label_m=scans.xy_m,
        device=scans.device,
        interval_s=np.where(is_linked, np.maximum(interval_s, MIN_INTERVAL_S), np.nan),
        movement_m=np.column_stack([scans.east_m, scans.north_m]),
    )
