"""Building the ranging plan: cluster places by passive RSSI, rank each cluster's APs, and price them.

The clusters follow Gonzalez Diaz, Zola and Martin-Escalona, Technologies 12(10):172, 2024.
"""

import warnings
from dataclasses import replace

import numpy as np
from scipy.cluster.vq import kmeans2

from surefix.engine.data.arrays import Bools, Floats, Ints, Records
from surefix.engine.data.groups import compute_group_means
from surefix.engine.data.places import compute_place_centres
from surefix.engine.data.scans import Scans
from surefix.engine.estimators.radiomap.likelihood_map import LikelihoodMap
from surefix.engine.ranging.plan import CANDIDATE, CANDIDATE_COUNT, RangingPlan
from surefix.engine.ranging.selection import predict_first_gains

MIN_PLACES_PER_CLUSTER = 6  # for a steady ranking
UNHEARD_DBM = -100.0  # just below what a phone hears
AP_HEIGHT_M, STOREY_HEIGHT_M = 1.0, 3.0  # typical; they only shorten the direction to an AP overhead
NO_RSSI_VARIANCE_M2 = 9.0  # assumed before the first range, on a site without RSSI
MAX_EVEN_SHARES = 1.1  # the cap on one AP's share of the requests
MAX_PRICE = 1.0  # where the cap cannot be met, an AP that is alone in its corner is still asked
MIN_SUCCESS_RATE = 0.05  # below this a request is wasted airtime
PROXIMITY_SCALE_M = 5.0  # APs nearer than this rank about equally
PRICE_STEP_COUNT, PRICE_STEP = 60, 0.2  # the shares have settled by then
_COVARIANCE_FIELDS = ("variance_x_m2", "covariance_m2", "variance_y_m2")


def build_ranging_plan(likelihood: LikelihoodMap, sample: Scans, place: Ints) -> RangingPlan | None:
    """The plan for a map, from a few scans of each place. None if no AP answers ranging."""
    tree = likelihood.tree
    if not tree.ranging_aps.any():
        return None
    centres_m, floors = compute_place_centres(sample, place)
    readings = likelihood.encode_scans(sample)
    place_cluster = _cluster_places(
        readings, place[sample.scan], centres_m, floors, int(tree.ranging_aps.sum())
    )
    scan_cluster = place_cluster[place]
    posteriors, passive_covariance_m2 = _locate_before_ranging(likelihood, sample, scan_cluster)
    candidates = _list_candidates(likelihood, sample, readings["ap"], scan_cluster)

    is_located = posteriors["ap_count"] > 0
    scan_cluster = scan_cluster[is_located]
    gains = predict_first_gains(tree, candidates[scan_cluster], posteriors[is_located])
    aps = candidates["ap"][scan_cluster]
    price, share = _fit_prices(gains, aps, len(tree.aps))
    for cluster in np.unique(scan_cluster):
        order = np.argsort(-(gains - price[aps])[scan_cluster == cluster].mean(axis=0), kind="stable")
        candidates[cluster] = candidates[cluster, order]
    plan = RangingPlan(
        aps=likelihood.names.aps,
        place_floor=floors,
        place_xy_m=centres_m,
        place_cluster=place_cluster,
        cell_cluster=place_cluster[:0],
        candidates=candidates,
        passive_covariance_m2=passive_covariance_m2,
        price=price,
        share=share,
    )
    return plan.assign_cells(tree)


def _locate_before_ranging(
    likelihood: LikelihoodMap, sample: Scans, scan_cluster: Ints
) -> tuple[Records, Floats]:
    """Each scan's posterior without its ranges, and each cluster's mean covariance.

    A scan without RSSI gets its position from its ranges, and a default covariance.
    """
    unmeasured = np.full_like(sample.rtt_m, np.nan)
    posteriors = likelihood.infer_scans(replace(sample, rtt_m=unmeasured, age_s=unmeasured))
    lacks_rssi = posteriors["ap_count"] == 0
    posteriors[lacks_rssi] = likelihood.infer_scans(sample.take(lacks_rssi))
    cluster_means = []
    for name, default_m2 in zip(
        _COVARIANCE_FIELDS, (NO_RSSI_VARIANCE_M2, 0, NO_RSSI_VARIANCE_M2), strict=True
    ):
        column = posteriors["position"][name]
        column[lacks_rssi] = default_m2
        cluster_means.append(compute_group_means(scan_cluster, column, int(scan_cluster.max()) + 1))
        column[lacks_rssi] = cluster_means[-1][scan_cluster[lacks_rssi]]
    return posteriors, np.column_stack(cluster_means)


def _cluster_places(
    readings: Records, place: Ints, centres_m: Floats, floors: Ints, ranging_ap_count: int
) -> Ints:
    """K-means on each place's mean RSSI, floor by floor; on position where a floor has no RSSI."""
    rssi_dbm = np.fmax(readings["rssi_dbm"], readings["rtt_rssi_dbm"])
    is_heard = (readings["ap"] >= 0) & ~np.isnan(rssi_dbm)
    cluster = np.zeros(len(floors), np.int64)
    for floor in np.unique(floors):
        places = np.flatnonzero(floors == floor)
        rows = is_heard & (floors[place] == floor)
        aps, column = np.unique(readings["ap"][rows], return_inverse=True)
        slot = np.searchsorted(places, place[rows]) * len(aps) + column
        table = compute_group_means(slot, rssi_dbm[rows], len(places) * len(aps)).reshape(
            len(places), len(aps)
        )
        features = np.nan_to_num(table, nan=UNHEARD_DBM) if len(aps) else centres_m[places]
        count = min(
            round(ranging_ap_count * len(places) / len(floors)), len(places) // MIN_PLACES_PER_CLUSTER
        )
        labels = np.zeros(len(places), np.int64)
        if count > 1:
            with warnings.catch_warnings(action="ignore"):  # an empty cluster is dropped below
                labels = kmeans2(features, count, minit="points", rng=0)[1]
        cluster[places] = np.unique(labels, return_inverse=True)[1] + (cluster.max() + 1)
    return cluster - 1


def _list_candidates(likelihood: LikelihoodMap, sample: Scans, ap: Ints, scan_cluster: Ints) -> Records:
    """Per cluster, and last for the whole site, the APs that answer there; nearest and surest first."""
    is_ranged = (ap >= 0) & ~np.isnan(sample.rtt_m)
    shape = (int(scan_cluster.max()) + 1, len(likelihood.tree.aps))
    slot = scan_cluster[sample.scan] * shape[1] + ap

    def sum_by_cluster(rows: Bools, values: Floats | None = None) -> Floats:
        table = np.bincount(slot[rows], values, shape[0] * shape[1]).reshape(shape).astype(np.float64)
        return np.vstack([table, table.sum(axis=0)])

    # A scan with no range at all may come from a phone that cannot range.
    is_attempt = (ap >= 0) & (np.bincount(sample.scan, is_ranged, len(sample)) > 0)[sample.scan]
    success_rate = (
        sum_by_cluster(is_ranged) / np.maximum(sum_by_cluster(is_attempt), 1) * likelihood.tree.ranging_aps
    )
    proximity = sum_by_cluster(is_ranged, 1 / (PROXIMITY_SCALE_M + np.abs(sample.rtt_m[is_ranged])))
    proximity *= success_rate >= MIN_SUCCESS_RATE
    best = np.argsort(-proximity, axis=1, kind="stable")[:, :CANDIDATE_COUNT]
    cluster_floor = np.append(sample.floor[np.unique(scan_cluster, return_index=True)[1]], 0)[:, None]
    candidates = np.empty(best.shape, CANDIDATE)
    candidates["ap"] = np.where(np.take_along_axis(proximity, best, 1) > 0, best, -1)
    candidates["success_rate"] = np.take_along_axis(success_rate, best, 1)
    candidates["x_m"], candidates["y_m"] = np.nan_to_num(likelihood.ap_xy_m.T[:, best])
    floors_apart = np.abs(likelihood.ap_floor[best] - cluster_floor)
    candidates["height_m"] = np.nan_to_num(AP_HEIGHT_M + STOREY_HEIGHT_M * floors_apart)
    return candidates


def _fit_prices(gains: Floats, aps: Ints, ap_count: int) -> tuple[Floats, Floats]:
    """Prices and shares by dual ascent on: maximise the gain, subject to no AP's share exceeding the cap."""
    is_candidate = np.bincount(aps[aps >= 0], minlength=ap_count) > 0
    has_candidate = (aps >= 0).any(axis=1)
    gains, aps = gains[has_candidate], aps[has_candidate]
    price, share = np.zeros(ap_count), np.zeros(ap_count)
    cap = MAX_EVEN_SHARES / max(1, int(is_candidate.sum()))
    for step in range(PRICE_STEP_COUNT):
        selected = np.take_along_axis(aps, (gains - price[aps]).argmax(axis=1)[:, None], 1)[:, 0]
        share = np.bincount(selected, minlength=ap_count) / max(1, len(selected))
        price = np.clip(price + np.clip(share / cap - 1, -1, 2) * PRICE_STEP / (2 + step), 0, MAX_PRICE)
    return price, np.where(is_candidate, share, np.nan)
