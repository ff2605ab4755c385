"""Held-out survey scans made to look like live ones, with a fresh passive scan or with a stale one."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from surefix.engine.data.arrays import Bools, Floats, Ints
from surefix.engine.data.places import stack_floors
from surefix.engine.data.readings import MAX_FRESH_AGE_S, compute_passive_age, encode_scans
from surefix.engine.data.scans import Scans

WALKING_SPEED_M_S = 1.0  # indoors, while looking at a phone
MAX_PASSIVE_AGE_S = 30.0  # Android allows four passive scans in two minutes
MIN_STRAIGHTNESS = 0.4  # displacement over path length
DRIFT_GAIN_SD_DB, DRIFT_AP_SD_DB = 3.0, 6.0  # phones differ in gain, and doors, people and furniture move
DRIFT_RANGE_SD_M = 0.1  # a small change of multipath
MAX_LOST_SHARE = 0.25  # of a passive scan's APs, which are switched off or missed
DONOR_CANDIDATE_COUNT = 256  # enough to find a scan at about the right distance


class Scenario(NamedTuple):
    scans: Scans
    source: Ints  # the survey scan whose position and fold each scan has
    is_tracked: bool = False


def make_fresh(scans: Scans) -> Scans:
    """With passive scans of age 0. A standing surveyor's readings are all fresh.

    A walker's keep their age within their scan, which is dropped if it is stale and there are ranges.
    """
    readings = encode_scans(scans, scans.ap)
    scan_age_s = np.array(
        [compute_passive_age(readings[a:b]) for a, b in pairwise(scans.start.tolist())], np.float32
    )
    is_walking, has_ranges = scans.walk >= 0, np.bincount(scans.scan, ~np.isnan(scans.rtt_m), len(scans)) > 0
    is_dropped = is_walking & has_ranges & (scan_age_s > MAX_FRESH_AGE_S)
    age_s = np.where(is_walking[scans.scan], np.fmax(scans.age_s - scan_age_s[scans.scan], 0), 0)
    return replace(scans, rssi_dbm=np.where(is_dropped[scans.scan], np.nan, scans.rssi_dbm), age_s=age_s)


def make_drifted(scans: Scans) -> Scans:
    """The scans as a later day and another phone would give them.

    Each AP has an error of its own, drawn anew for each scan, so the result averages over many such days.
    """
    rng, scan_count, count = np.random.default_rng(0), len(scans), len(scans.ap)
    change_db = rng.normal(0, DRIFT_GAIN_SD_DB, scan_count)[scans.scan] + rng.normal(0, DRIFT_AP_SD_DB, count)
    drifted = replace(
        scans,
        rssi_dbm=(scans.rssi_dbm + change_db).astype(np.float32),
        rtt_rssi_dbm=(scans.rtt_rssi_dbm + change_db).astype(np.float32),
        rtt_m=(scans.rtt_m + rng.normal(0, DRIFT_RANGE_SD_M, count)).astype(np.float32),
    )
    is_lost = rng.random(count) < rng.uniform(0, MAX_LOST_SHARE, scan_count)[scans.scan]
    return drifted.keep_readings(~is_lost | ~np.isnan(scans.rtt_m))


def make_stale(scans: Scans) -> Scans:
    """Each scan's ranging results, with the passive readings of a scan as far away as one walks meanwhile."""
    rng, count = np.random.default_rng(0), len(scans)
    if not count:
        return scans
    age_s = rng.uniform(MAX_FRESH_AGE_S, MAX_PASSIVE_AGE_S, count)
    moved_m = WALKING_SPEED_M_S * age_s * rng.uniform(MIN_STRAIGHTNESS, 1, count)
    points, candidates = (
        stack_floors(scans.xy_m, scans.floor),
        rng.integers(count, size=(count, DONOR_CANDIDATE_COUNT)),
    )
    candidates[:, 0] = np.arange(count)
    distance_m = np.linalg.norm(points[candidates] - points[:, None], axis=2)
    donor = candidates[np.arange(count), np.abs(distance_m - moved_m[:, None]).argmin(axis=1)]
    pairs = make_fresh(scans).take(np.column_stack([donor, np.arange(count)]).ravel())
    is_own = pairs.scan % 2 == 1

    def keep_values(readings: Bools, values: Floats) -> Floats:
        return np.where(readings, values, np.nan).astype(np.float32)

    return replace(
        scans,
        start=pairs.start[::2],
        ap=pairs.ap,
        rtt_m=keep_values(is_own, pairs.rtt_m),
        rtt_std_m=keep_values(is_own, pairs.rtt_std_m),
        rtt_rssi_dbm=keep_values(
            is_own & ~np.isnan(pairs.rtt_m), _coalesce(pairs.rtt_rssi_dbm, pairs.rssi_dbm)
        ),
        rssi_dbm=keep_values(~is_own, _coalesce(pairs.rssi_dbm, pairs.rtt_rssi_dbm)),
        age_s=keep_values(~is_own, age_s[pairs.scan // 2] + pairs.age_s),
        frequency_mhz=pairs.frequency_mhz,
        rtt_failed=pairs.rtt_failed & is_own,
        rtt_az=pairs.rtt_az & is_own,
    )


def _coalesce(first: Floats, second: Floats) -> Floats:
    return np.where(np.isnan(first), second, first)
