"""Fitting the clustered nearest-neighbour method: K-means on passive RSSI, then each cluster's AP ranking."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.spatial.distance import cdist

from surefix.engine.data.arrays import Bools, Floats, Ints
from surefix.engine.data.places import compute_place_centres, find_places
from surefix.engine.data.scans import Column, Scans
from surefix.engine.estimators.baselines.fingerprints import (
    MAX_TABLE_CELLS,
    build_fingerprints,
    compute_scan_limit,
    sample_places_evenly,
)

Strategy = Literal["rssi", "range", "separate"]
# Just below what a phone hears. At -200 dBm, K-means would sort scans by their dropouts and not by area.
NOT_HEARD: dict[Column, float] = {"rtt_m": 100.0, "rtt_std_m": 0.0, "rssi_dbm": -100.0}
MIN_MEMBER_SHARE = 0.1  # as in the paper, a point belongs to each cluster with this share of its scans
RANKING_TREE_COUNT = 30  # more do not change the order of the leading APs
MAX_RANKING_SCANS = 1000  # of one cluster; more cost time and only reorder APs that are equally good


@dataclass(frozen=True)
class FittedKnn:
    survey: Scans
    range_aps: tuple[str, ...]
    rssi_aps: tuple[str, ...]
    scan_point: Ints
    point_xy_m: Floats
    point_floor: Ints
    centres: Floats  # per cluster, the RSSI of `rssi_aps`
    is_member: Bools  # by cluster and point
    range_order: Ints  # per cluster, indices into `range_aps`, best first
    rssi_order: Ints  # likewise into `rssi_aps`


def fit_knn(survey: Scans, cluster_count: int, strategy: Strategy, seed: int) -> FittedKnn:
    place = find_places(survey)
    kept = sample_places_evenly(place, compute_scan_limit(survey))
    survey, point = survey.take(kept), np.unique(place[kept], return_inverse=True)[1]
    range_aps, rssi_aps = survey.list_aps_with("rtt_m"), survey.list_aps_with("rssi_dbm")
    rssi_dbm = build_fingerprints(survey, [("rssi_dbm", rssi_aps)], NOT_HEARD)
    centres, is_member = _find_clusters(rssi_dbm, point, cluster_count, seed)
    cluster = find_nearest(rssi_dbm, centres, 1)[:, 0]
    range_order, rssi_order = (np.empty((len(centres), len(aps)), np.int32) for aps in (range_aps, rssi_aps))
    for k in range(len(centres)):
        rows = np.flatnonzero(is_member[k, point] & (cluster == k))
        rows = rows[sample_places_evenly(point[rows], MAX_RANKING_SCANS)]
        by_range = by_rssi = None
        if strategy != "rssi" or not rssi_aps:
            by_range = _compute_importance(survey.take(rows), point[rows], "rtt_m", seed)
        if strategy != "range" or not range_aps:
            by_rssi = _compute_importance(survey.take(rows), point[rows], "rssi_dbm", seed)
        range_order[k] = _rank_aps(range_aps, by_range or by_rssi or {})
        rssi_order[k] = _rank_aps(rssi_aps, by_rssi or by_range or {})
    point_xy_m, point_floor = compute_place_centres(survey, point)
    return FittedKnn(
        survey,
        range_aps,
        rssi_aps,
        point,
        point_xy_m,
        point_floor,
        centres,
        is_member,
        range_order,
        rssi_order,
    )


def find_nearest(rows: Floats, others: Floats, count: int) -> Ints:
    """For each row, the indices of its `count` nearest `others`, nearest first."""
    blocks = np.array_split(rows, len(rows) * len(others) // MAX_TABLE_CELLS + 1)
    return np.vstack(
        [cdist(block, others, "sqeuclidean").argsort(axis=1)[:, :count].copy() for block in blocks]
    )


def _find_clusters(rssi_dbm: Floats, point: Ints, cluster_count: int, seed: int) -> tuple[Floats, Bools]:
    from sklearn.cluster import KMeans

    cluster_count = min(cluster_count, len({row.tobytes() for row in rssi_dbm}))
    if cluster_count > 1:
        centres = KMeans(cluster_count, n_init=3, random_state=seed).fit(rssi_dbm).cluster_centers_
    else:
        centres = rssi_dbm.mean(axis=0, keepdims=True)
    scan_counts = np.zeros((len(centres), point.max() + 1))
    np.add.at(scan_counts, (find_nearest(rssi_dbm, centres, 1)[:, 0], point), 1)
    is_member = (scan_counts > MIN_MEMBER_SHARE * scan_counts.sum(axis=0)) | (
        scan_counts == scan_counts.max(axis=0)
    )
    has_members = is_member.any(axis=1)  # a cluster of stray scans has no point to name
    return centres[has_members], is_member[has_members]


def _rank_aps(aps: tuple[str, ...], importance: dict[str, float]) -> list[int]:
    return sorted(range(len(aps)), key=lambda i: -importance.get(aps[i], -1.0))


def _compute_importance(scans: Scans, point: Ints, column: Column, seed: int) -> dict[str, float]:
    """How much each AP's `column` helps extra trees to tell the points apart."""
    from sklearn.tree import ExtraTreeClassifier

    aps = scans.list_aps_with(column)
    if not aps:
        return {}
    # Each scan goes in twice: with about one scan a point, scikit-learn warns that this is no classification.
    copy_count = 2 if len(np.unique(point)) > len(point) // 2 else 1
    table = np.tile(build_fingerprints(scans, [(column, aps)], NOT_HEARD), (copy_count, 1))
    labels, random = np.tile(point, copy_count), np.random.RandomState(seed)
    # One tree at a time, since each holds a value for every node and point.
    trees = (ExtraTreeClassifier(random_state=random).fit(table, labels) for _ in range(RANKING_TREE_COUNT))
    importance = np.sum([tree.feature_importances_ for tree in trees], axis=0)
    return dict(zip(aps, importance.tolist(), strict=True))
