"""Cleaning of raw readings before they are mapped. The stored survey is never changed."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from surefix.engine.data.arrays import Bools, Floats
from surefix.engine.data.groups import compute_group_means, compute_group_medians
from surefix.engine.data.places import stack_floors
from surefix.engine.data.scans import Scans

MAX_WALKING_AGE_S = 5.0  # on a walk, an older passive reading was taken metres away
MIN_RANGE_M, MAX_RANGE_M = -20.0, 300.0  # beyond these a range is a glitch, whatever its std says
MIN_SCANS_TO_DROP_APS = 50  # in a smaller survey, an AP may well be heard only once
MAX_PAIR_DISTANCE_M = 2.0  # differences of position average out over pairs this close
MIN_GAP_PAIRS = 10  # with fewer pairs of RSSIs, an AP gets the site's median gap


def drop_passing_aps(survey: Scans) -> Scans:
    """Without the APs that a single scan heard by RSSI alone. Most of them are passers-by."""
    if len(survey) < MIN_SCANS_TO_DROP_APS:
        return survey
    evidence = np.bincount(survey.ap, np.where(np.isnan(survey.rtt_m), 1, 2), len(survey.aps))
    return survey.keep_readings(evidence[survey.ap] > 1)


def estimate_rssi_gaps(survey: Scans) -> Floats:
    """Per AP, how much stronger the RSSI of a ranging result is than that of a passive scan."""
    gap_db = np.where(_find_stale(survey), np.nan, survey.rtt_rssi_dbm - survey.rssi_dbm)
    is_pair = ~np.isnan(gap_db)
    site_gap_db = np.median(gap_db[is_pair]) if is_pair.any() else 0.0
    ap_gap_db = compute_group_medians(survey.ap[is_pair], gap_db[is_pair], len(survey.aps))
    pair_count = np.bincount(survey.ap[is_pair], minlength=len(ap_gap_db))
    return np.where(pair_count >= MIN_GAP_PAIRS, ap_gap_db, site_gap_db)


def _find_stale(survey: Scans) -> Bools:
    is_stale: Bools = (survey.age_s > MAX_WALKING_AGE_S) & (survey.walk >= 0)[survey.scan]
    return is_stale


def clean_readings(survey: Scans, rssi_gaps_db: Floats) -> Scans:
    """One RSSI per reading and no impossible range. Afterwards only passive readings have an age."""
    is_passive = ~np.isnan(survey.rssi_dbm) & ~_find_stale(survey)
    rssi_dbm = np.where(is_passive, survey.rssi_dbm, survey.rtt_rssi_dbm - rssi_gaps_db[survey.ap]).astype(
        np.float32
    )
    rtt_m = np.where((survey.rtt_m > MIN_RANGE_M) & (survey.rtt_m < MAX_RANGE_M), survey.rtt_m, np.nan)
    rtt_m = _align_protocols(survey, rtt_m)
    age_s = np.where(is_passive, 0, np.nan).astype(np.float32)
    survey = replace(survey, rtt_m=rtt_m, rssi_dbm=rssi_dbm, age_s=age_s)
    return survey.keep_readings(~np.isnan(rssi_dbm) | ~np.isnan(rtt_m))


def _align_protocols(survey: Scans, rtt_m: Floats) -> Floats:
    """Shift each AP's ranges of its rarer protocol, az or mc, by the median difference at nearby points."""
    is_range = ~np.isnan(rtt_m)
    az_share = compute_group_means(survey.ap[is_range], survey.rtt_az[is_range], len(survey.aps))
    for ap in np.flatnonzero((az_share > 0) & (az_share < 1)):
        own = np.flatnonzero(is_range & (survey.ap == ap))
        points = stack_floors(survey.xy_m[survey.scan[own]], survey.floor[survey.scan[own]])
        is_rarer = survey.rtt_az[own] != (az_share[ap] > 0.5)
        distance_m, nearest = KDTree(points[~is_rarer]).query(points[is_rarer])
        difference_m = (rtt_m[own[is_rarer]] - rtt_m[own[~is_rarer][nearest]])[
            distance_m < MAX_PAIR_DISTANCE_M
        ]
        if len(difference_m) >= MIN_GAP_PAIRS:
            rtt_m[own[is_rarer]] -= np.median(difference_m)
    return rtt_m
