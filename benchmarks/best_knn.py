"""The best of three nearest-neighbour methods on RSSI, chosen on the test file itself."""

import numpy as np

from benchmarks.peers import make_run
from surefix.engine.data.arrays import Floats
from surefix.engine.data.scans import Scans
from surefix.engine.evaluation.metrics import Run

MAX_AGE_S = 5.0  # older readings are dropped
NOT_HEARD_DBM = -105.0
NEIGHBOUR_COUNT = 5


def _compute_levels(scans: Scans, aps: tuple[str, ...]) -> Floats:
    """A row per AP and a column per scan: 0 where it was not heard, and 1 at 0 dBm."""
    rssi_dbm = scans.keep_readings(~(scans.age_s > MAX_AGE_S)).to_table("rssi_dbm", aps)
    return np.ascontiguousarray(np.fmax(1 - rssi_dbm / np.float32(NOT_HEARD_DBM), 0).T)


def _average_nearest(distance: Floats, xy_m: Floats) -> Floats:
    nearest = np.argpartition(distance, NEIGHBOUR_COUNT)[:NEIGHBOUR_COUNT]
    average_m: Floats = np.average(
        xy_m[nearest], axis=0, weights=1 / (np.maximum(distance[nearest], 0) + 1e-6)
    )
    return average_m


def run_best_knn(survey: Scans, test: Scans) -> Run:
    """Of 1-NN Manhattan, and weighted 5-NN with Sorensen or cosine distance on the levels to the power e.

    Only a scan's own APs are visited, since sum |a - b| = sum a + sum b - 2 sum min(a, b).
    """
    aps = survey.list_aps_with("rssi_dbm")
    levels, xy_m = _compute_levels(survey, aps), np.empty((3, len(test), 2))
    powered = levels ** np.float32(np.e)
    level_sums, powered_sums, norms = levels.sum(axis=0), powered.sum(axis=0), np.linalg.norm(powered, axis=0)
    for index, scan in enumerate(_compute_levels(test, aps).T):
        heard = np.flatnonzero(scan)
        own, own_powered, rows = scan[heard, None], scan[heard, None] ** np.float32(np.e), powered[heard]
        manhattan = level_sums - 2 * np.minimum(levels[heard], own).sum(axis=0)
        sorensen = 1 - 2 * np.minimum(rows, own_powered).sum(axis=0) / (
            powered_sums + own_powered.sum() + 1e-12
        )
        cosine = 1 - own_powered[:, 0] @ rows / (norms * np.linalg.norm(own_powered) + 1e-12)
        xy_m[0, index] = survey.xy_m[manhattan.argmin()]
        xy_m[1:, index] = [_average_nearest(distance, survey.xy_m) for distance in (sorensen, cosine)]
    return min((make_run(test, estimate_m) for estimate_m in xy_m), key=lambda run: run.error_m.mean())
