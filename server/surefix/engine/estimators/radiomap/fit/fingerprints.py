"""The reference points as unit feature vectors, in an inverted index by AP."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from surefix.engine.data.arrays import Floats, Ints, Records
from surefix.engine.estimators.radiomap.fit.reference_points import ReferencePoints
from surefix.engine.estimators.radiomap.grid_tree import FINGERPRINT, POSTING
from surefix.engine.estimators.radiomap.infer.neighbours import (
    FEATURE_SCALE_DB,
    MAX_FEATURE_DBM,
    average_neighbours,
)

ERROR_SAMPLE_SIZE = 300  # fixes the median error to about a tenth
MIN_SEPARATION_M = 1.0  # nearer points are often of the same pass, and would flatter the error
SD_PER_MEDIAN_ERROR = 1.1  # 0.85 for a normal distribution in the plane, and a later day is worse
DEFAULT_SD_M = 5.0  # for a survey that is too small to measure it


class FingerprintIndex(NamedTuple):
    fingerprints: Records
    postings: Records
    posting_start: Ints  # per AP, and one more
    sd_m: float  # the error of the nearest neighbours along one axis


def index_fingerprints(
    floors: Sequence[ReferencePoints], ap_count: int, origin_m: Floats
) -> FingerprintIndex:
    features = sparse.vstack([_compute_features(points, ap_count) for points in floors]).tocsr()
    xy_m = np.concatenate([points.xy_m for points in floors]) + origin_m
    fingerprints = np.empty(len(xy_m), FINGERPRINT)
    fingerprints["x_m"], fingerprints["y_m"] = xy_m.T
    by_ap = features.tocsc()
    postings = np.empty(by_ap.nnz, POSTING)
    postings["fingerprint"], postings["feature"] = by_ap.indices, by_ap.data
    return FingerprintIndex(fingerprints, postings, by_ap.indptr, _measure_sd(features, fingerprints, xy_m))


def _compute_features(points: ReferencePoints, ap_count: int) -> sparse.csr_array:
    """A row per point. An AP counts in proportion to how often it was heard."""
    ap, point = np.nonzero(points.rssi.count)
    heard_share = np.minimum(1, points.rssi.count[ap, point] / np.maximum(points.trial_count[ap, point], 1))
    feature = heard_share * np.exp(
        np.minimum(points.rssi.centre[ap, point], MAX_FEATURE_DBM) / FEATURE_SCALE_DB
    )
    feature /= np.sqrt(np.bincount(point, feature**2))[point] + 1e-20
    return sparse.csr_array((feature, (point, points.aps[ap])), (len(points.xy_m), ap_count), np.float32)


def _measure_sd(features: sparse.csr_array, fingerprints: Records, xy_m: Floats) -> float:
    """By leaving out a sample of the points, one at a time."""
    sample = np.random.default_rng(0).permutation(len(xy_m))[:ERROR_SAMPLE_SIZE]
    errors_m = []
    for own, similarity in zip(sample, (features[sample] @ features.T).toarray(), strict=True):
        similarity[np.hypot(*(xy_m - xy_m[own]).T) < MIN_SEPARATION_M] = 0
        neighbours = average_neighbours(fingerprints, similarity, 1.0, np.float32(0))  # type: ignore[arg-type]
        if not np.isnan(neighbours.variance_x_m2):
            errors_m.append(np.hypot(*(xy_m[own] - (neighbours.x_m, neighbours.y_m))))
    return (
        SD_PER_MEDIAN_ERROR * max(MIN_SEPARATION_M, float(np.median(errors_m))) if errors_m else DEFAULT_SD_M
    )
