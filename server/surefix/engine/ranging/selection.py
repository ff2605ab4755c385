"""The greedy selection among a cluster's APs.

A range from direction u with variance v turns the position's covariance C into C - Cuu'C / (u'Cu + v).
Each step takes the AP with the largest fall in log trace(C), times its success rate, less its price.
"""

from dataclasses import dataclass

import numpy as np

from surefix.engine.compiled import Record, Struct, compiled, inlined
from surefix.engine.data.arrays import Floats, Ints, Records
from surefix.engine.data.posterior import Gaussian
from surefix.engine.estimators.radiomap.grid_tree import GridTree, get_distribution, is_audible
from surefix.engine.estimators.radiomap.signals import RANGE, SIGNALS

INAUDIBLE_RANGE_SD_M = 10.0  # so that an AP without a row is selected last
MIN_AP_DISTANCE_M = 0.5  # the direction to a nearer AP is not known
_RANGE_SCALE_PER_SD = SIGNALS[RANGE].scale_per_sd


@dataclass(frozen=True, eq=False)
class Selection(Struct):
    aps: Ints  # best first
    variances_m2: Floats  # along x and y, expected once an AP and those before it have answered


@inlined
def predict_gain(tree: GridTree, candidate: Record, cell: int, position: Gaussian) -> tuple[float, Gaussian]:
    """The expected gain from ranging one candidate, and the position's distribution afterwards."""
    floor, x_m, y_m, xx, xy, yy = position
    sd_m = INAUDIBLE_RANGE_SD_M
    if is_audible(tree, cell, candidate.ap):
        sd_m = 1 / (_RANGE_SCALE_PER_SD * get_distribution(tree, cell, candidate.ap, RANGE)[1])
    dx, dy = x_m - candidate.x_m, y_m - candidate.y_m
    distance_m = np.sqrt(dx * dx + dy * dy + candidate.height_m**2 + MIN_AP_DISTANCE_M**2)
    ux, uy = dx / distance_m, dy / distance_m
    cx, cy = xx * ux + xy * uy, xy * ux + yy * uy
    radial_m2 = ux * cx + uy * cy
    curvature_m2 = 0.5 * ((xx + yy - radial_m2) / distance_m) ** 2  # near an AP a range is a ring, not a line
    total_m2 = radial_m2 + sd_m**2 + curvature_m2
    after = Gaussian(
        floor, x_m, y_m, xx - cx * cx / total_m2, xy - cx * cy / total_m2, yy - cy * cy / total_m2
    )
    return candidate.success_rate * np.log((xx + yy) / (after.variance_x_m2 + after.variance_y_m2)), after


@inlined
def is_worth_asking(ap: int, readings: Records) -> bool:
    """False for an AP that has just failed, or is missing from a scan that lists all that it heard."""
    is_heard = has_failed = lists_all_heard = False
    for reading in readings:
        is_heard |= reading.ap == ap
        has_failed |= reading.ap == ap and reading.rtt_failed
        is_unasked = np.isnan(reading.rtt_m) and not reading.rtt_failed
        lists_all_heard |= is_unasked or not np.isnan(reading.rssi_dbm)
    return ap >= 0 and not has_failed and (is_heard or not lists_all_heard)


@inlined
def select_aps(
    tree: GridTree,
    candidates: Records,
    prices: Floats,
    cell: int,
    position: Gaussian,
    max_count: int,
    selection: Selection,
) -> int:
    """Fill `selection`, and return the number of its APs. A candidate with an infinite price is left out.

    `position` is what will be known without the ranges. If `cell` is -1, nothing is known.
    """
    for count in range(max_count):
        best, best_score, best_position = -1, -np.inf, position
        for k in range(len(candidates)):
            if prices[k] < np.inf:
                gain, after = candidates[k].success_rate, position
                if cell >= 0:
                    gain, after = predict_gain(tree, candidates[k], cell, position)
                if gain - prices[k] > best_score:
                    best, best_score, best_position = k, gain - prices[k], after
        if best < 0:
            return count
        prices[best], position, selection.aps[count] = np.inf, best_position, candidates[best].ap
        selection.variances_m2[count, 0] = position.variance_x_m2
        selection.variances_m2[count, 1] = position.variance_y_m2
    return max_count


@compiled
def predict_first_gains(tree: GridTree, candidates: Records, posteriors: Records) -> Floats:
    """For each `POSTERIOR` record and each of its own candidates, the gain from that one range."""
    gains = np.full(candidates.shape, -np.inf)
    for i in range(len(posteriors)):
        p = posteriors[i].position
        position = Gaussian(p.floor, p.x_m, p.y_m, p.variance_x_m2, p.covariance_m2, p.variance_y_m2)
        for k in range(candidates.shape[1]):
            if candidates[i, k].ap >= 0:
                gains[i, k] = predict_gain(tree, candidates[i, k], posteriors[i].cell, position)[0]
    return gains
