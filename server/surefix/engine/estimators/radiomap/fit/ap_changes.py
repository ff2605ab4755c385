"""Which of a survey's readings still describe the building.

A moved or new AP counts only from the survey that found it so. An AP that is gone, or was never part of
the building, does not count at all.
"""

import numpy as np
from scipy.spatial import KDTree

from surefix.engine.data.arrays import Bools, Floats, Ints
from surefix.engine.data.scans import Scans
from surefix.engine.estimators.radiomap.fit.propagation import rank_proximity
from surefix.engine.estimators.radiomap.fit.reference_points import ReferencePoints, summarise_floor
from surefix.engine.estimators.radiomap.fit.surveyed_area import measure_spacing
from surefix.engine.estimators.radiomap.signals import SIGNALS

NEVER = np.iinfo(np.int32).max
MIN_POINTS = 4  # fewer could all be multipath
MAX_PAIR_DISTANCE_M = 3.0  # points of two surveys this close should read alike
CHANGE_RATIO, UNCHANGED_QUANTILE = 3, 0.4  # a changed AP differs three times as much as a typical one
LOUD_DBM = -65.0  # an AP this loud cannot be missed a few steps away
AUDIBLE_DBM, AUDIBLE_RANGE_M = -75.0, 15.0  # nor can this one, at the same point on another day
MAX_MISSED_SHARE = 0.5  # of a fixed AP next to its loud points, beyond the share that all APs miss there
CARRIED_SPAN_M = 12.0  # a fixed AP does not read the same over this distance
CARRIED_RANGE_SPREAD_M, CARRIED_MIN_DBM = 1.5, -50.0  # of a hotspot in the surveyor's pocket
MAX_COMPARISONS = 12  # of surveys on one floor; more are compared in groups


def find_first_surveys(survey: Scans) -> Ints:
    """Per AP, the oldest survey whose readings of it count, or NEVER."""
    first = np.zeros(len(survey.aps), np.int64)
    floors = [survey.take(survey.floor == number) for number in np.unique(survey.floor)]
    for floor in floors:
        numbers = np.unique(floor.survey)
        starts = [int(group[0]) for group in np.array_split(numbers, min(len(numbers), MAX_COMPARISONS))]
        for start, end in zip(starts[1:], [*starts[2:], NEVER], strict=False):
            current = drop_outdated_readings(floor, first)
            older = summarise_floor(current.take(floor.survey < start), first)
            newer = summarise_floor(current.take((floor.survey >= start) & (floor.survey < end)), first)
            first[_find_changed(older, newer)] = start
    is_mobile, loudest_dbm = np.zeros(len(first), np.bool_), np.full(len(first), -np.inf)
    for floor in floors:
        # The floor where an AP is loudest decides, since it comes and goes through the ceiling of another.
        points = summarise_floor(drop_outdated_readings(floor, first), first)
        proximity = rank_proximity(points.range.centre, points.rssi.centre).max(axis=1)
        is_louder = proximity > loudest_dbm[points.aps]
        loudest_dbm[points.aps[is_louder]] = proximity[is_louder]
        is_mobile[points.aps[is_louder]] = (_find_transient(points) | _find_carried(points))[is_louder]
    first[is_mobile] = NEVER
    return first


def drop_outdated_readings(survey: Scans, first_survey: Ints) -> Scans:
    return survey.keep_readings(survey.survey[survey.scan] >= first_survey[survey.ap])


def _find_changed(older: ReferencePoints, newer: ReferencePoints) -> Ints:
    """APs that read differently, are gone or are new, where two surveys overlap."""
    distance_m, old = KDTree(older.xy_m).query(newer.xy_m)
    new = np.flatnonzero(distance_m <= MAX_PAIR_DISTANCE_M)
    old = old[new]
    common, in_older, in_newer = np.intersect1d(older.aps, newer.aps, return_indices=True)
    is_changed = np.zeros(len(common), np.bool_)
    for before, after, signal in zip(older.summaries, newer.summaries, SIGNALS, strict=True):
        difference = after.centre[np.ix_(in_newer, new)] - before.centre[np.ix_(in_older, old)]
        is_testable = np.isfinite(difference).sum(axis=1) >= MIN_POINTS
        if is_testable.any():
            device_offset = np.median(np.nanmedian(difference[is_testable], axis=1))
            change = np.nanmedian(np.abs(difference[is_testable] - device_offset), axis=1)
            limit = max(signal.change_threshold, CHANGE_RATIO * np.quantile(change, UNCHANGED_QUANTILE))
            is_changed[is_testable] |= change > limit
    gone, added = _find_exclusive(older, old, newer, new), _find_exclusive(newer, new, older, old)
    return np.concatenate([common[is_changed], gone, added])


def _find_exclusive(one: ReferencePoints, points: Ints, other: ReferencePoints, other_points: Ints) -> Ints:
    """APs that are audible in one survey, and never heard in another that scanned at the same points."""
    is_audible = (one.rssi.centre[:, points] > AUDIBLE_DBM) | (one.range.centre[:, points] < AUDIBLE_RANGE_M)
    was_scanned = other.trial_count.min(axis=0, initial=np.inf)[other_points] > 0
    is_exclusive = ((is_audible & was_scanned).sum(axis=1) >= MIN_POINTS) & ~np.isin(one.aps, other.aps)
    if not other.rssi.count.any():  # then it may only have skipped the APs that do not range
        is_exclusive &= one.range.count.any(axis=1)
    return np.compress(is_exclusive, one.aps)


def _find_transient(points: ReferencePoints) -> Bools:
    """APs that are loud at some points and often absent from the points next to those."""
    if len(points.xy_m) <= 2 * MIN_POINTS:
        return np.zeros(len(points.aps), np.bool_)
    distance_m, neighbours = KDTree(points.xy_m).query(points.xy_m, range(2, 2 * MIN_POINTS + 2))
    is_close = distance_m <= 2 * np.minimum(measure_spacing(points.xy_m), MAX_PAIR_DISTANCE_M)[:, None]
    ap, point = np.nonzero(points.rssi.centre > LOUD_DBM)
    was_scanned = (points.trial_count[ap[:, None], neighbours[point]] > 0) & is_close[point]
    was_missed = was_scanned & (points.heard_count[ap[:, None], neighbours[point]] == 0)
    scanned, missed = (
        np.bincount(ap, flags.sum(axis=1), len(points.aps)) for flags in (was_scanned, was_missed)
    )
    usual_share = np.median(missed[scanned > 0] / scanned[scanned > 0]) if scanned.any() else 0.0
    limit = usual_share + MAX_MISSED_SHARE * (1 - usual_share)
    is_transient: Bools = missed > np.maximum(MIN_POINTS, limit * scanned)
    return is_transient


def _find_carried(points: ReferencePoints) -> Bools:
    """APs that stay close by while the surveyor moves on."""

    def measure_span_m(is_measured: Bools) -> float:
        if is_measured.sum() < 2 * MIN_POINTS:
            return 0.0
        return float(np.hypot(*np.ptp(points.xy_m[is_measured], axis=0)))

    def is_carried(range_m: Floats, rssi_dbm: Floats) -> bool:
        is_ranged, is_heard = ~np.isnan(range_m), ~np.isnan(rssi_dbm)
        if measure_span_m(is_ranged) > CARRIED_SPAN_M:
            low_m, high_m = np.quantile(range_m[is_ranged], [0.1, 0.9])
            return bool(high_m - low_m < CARRIED_RANGE_SPREAD_M and high_m < CARRIED_SPAN_M / 2)
        return measure_span_m(is_heard) > CARRIED_SPAN_M and bool(
            np.quantile(rssi_dbm[is_heard], 0.1) > CARRIED_MIN_DBM
        )

    return np.array(list(map(is_carried, points.range.centre, points.rssi.centre, strict=True)), np.bool_)
