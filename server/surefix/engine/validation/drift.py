"""What a model takes from the scenario of a later day: wider regions, its outlier limit, and its floors.

Held-out places share their day with the map, so their errors are smaller than those of live scans.
"""

from collections.abc import Sequence

import numpy as np

from surefix.engine.data.posterior import Estimates
from surefix.engine.model import HeldOut
from surefix.engine.online.solver import Solutions

MIN_OUTLIER_LIMIT = 0.28  # a tidy survey must not make a model refuse ordinary scans
MAX_OUTLIER_LIMIT = 0.9  # a score of 1 is always refused
OUTLIER_QUANTILE, OUTLIER_MARGIN = 0.9, 1.4  # a higher quantile of a few hundred scans is unsteady
RANGING_QUANTILE = 0.99
MIN_FLOOR_SHARE = 0.01  # the search resolves no smaller share
MAX_OTHER_FLOORS = 0.2  # per fix, on average; a longer list would say little
ERROR_FLOOR_SHARE = 0.2  # of the median error; it keeps lucky fixes from dominating a mean of logarithms
RANGING_DRIFT_EXPONENT = 0.3  # the scenario's RSSI drift is severe, and a range limits what it can do
RSSI_DRIFT_FACTOR = 1.2  # real drift is correlated between APs, and so moves a fix further than noise does


def select_outlier_limit(replays: Sequence[Solutions]) -> float:
    """Ranges have rare gross errors, so the limit also lies above nearly all scans with ranges."""
    limit = MIN_OUTLIER_LIMIT
    for replay in replays:
        is_scored = replay.estimates.known & (replay.outlier_score < 1)
        for rows, quantile in (
            (is_scored, OUTLIER_QUANTILE),
            (is_scored & (replay.range_count > 0), RANGING_QUANTILE),
        ):
            if rows.any():
                limit = max(limit, OUTLIER_MARGIN * float(np.quantile(replay.outlier_score[rows], quantile)))
    return min(limit, MAX_OUTLIER_LIMIT)


def select_min_floor_share(estimates: Estimates) -> float:
    """The lowest threshold at which a fix lists at most MAX_OTHER_FLOORS further floors on average."""
    shares = np.sort(estimates.other_floor_shares, axis=None)[::-1]
    allowed_count = int(MAX_OTHER_FLOORS * len(estimates.known))
    return max(MIN_FLOOR_SHARE, float(shares[allowed_count]) if len(shares) else 0.0)


def measure_drift_factor(same_day: HeldOut, later_day: Estimates, has_ranges: bool) -> float:
    """How much the later day raises the errors of the same scans, as the ratio of their geometric means."""
    is_known, ratio = same_day.estimates.known & later_day.known, 1.0
    if is_known.any():
        before_m, after_m = (
            np.hypot(*(estimates.xy_m - same_day.truth_xy_m)[is_known].T)
            for estimates in (same_day.estimates, later_day)
        )
        floor_m = ERROR_FLOOR_SHARE * np.median(before_m) + 1e-6
        ratio = max(1.0, float(np.exp(np.log((after_m + floor_m) / (before_m + floor_m)).mean())))
    return ratio**RANGING_DRIFT_EXPONENT if has_ranges else RSSI_DRIFT_FACTOR * ratio
