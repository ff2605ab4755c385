"""Places whose recorded position is far from every place with a similar fingerprint."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from surefix.engine.data.arrays import Bools, Floats, Ints
from surefix.engine.evaluation.survey_checks.fingerprints import PlaceFingerprints

_NEIGHBOUR_COUNT = 3  # enough to outvote one neighbour that is mistapped too
_MIN_PLACES = 12  # with fewer, a place has no close neighbours to contradict it

_MIN_RANGED_APS = 3  # fewer ranges leave a position ambiguous
_MIN_RANGED_DISTANCE_M = 4.0  # a smaller mistake is within multipath, and barely widens the regions
_MIN_RANGE_SD_M = 0.5  # of ranges about the fitted cone, even in line of sight
_MIN_LOSS_PER_AP = 1.6  # the Cauchy loss of a residual of two standard deviations
_MAX_LOSS_RATIO = 0.8  # of the best position to the recorded one
_MAX_BEST_LOSS_PER_AP = 3.0  # ranges that are over four standard deviations off everywhere are wild
_MAX_POSITIONS = 1000  # that are tried for each candidate; bounds the cost on a large floor
_MIN_PLACES_PER_AP = 8  # twice the parameters of a cone
_MAX_PLACES_PER_AP = 200  # more would not improve four parameters
_AP_HEIGHT_M = 1.5  # above the phone
_PRIOR_SD = (5.0, 0.2)  # of a cone's offset in metres, and of its scale
_MAD_TO_SD = 1.4826  # for a normal distribution

# In any RSSI survey a few percent of the places match a distant one. So mistaps are reported only where RSSI
# resolves short distances, and distant matches are frequent enough to set a 90% radius.
_MIN_RSSI_DISTANCE_M = 4.5
_MAX_RSSI_UPPER_QUARTILE_M = 3.25
_RSSI_TAIL_M, _MIN_RSSI_TAIL_SHARE = 6.0, 0.07


class Mistaps(NamedTuple):
    places: Ints
    matched_xy_m: Floats


def find_mistaps(places: PlaceFingerprints, is_active: Bools) -> Mistaps:
    """Return the active places that are far from their best matches, and where they fit instead."""
    matches = places.find_matches(is_active, is_active, np.arange(len(is_active)), _NEIGHBOUR_COUNT).place
    is_matched = (matches >= 0).all(axis=1)
    distances_m = np.linalg.norm(places.xy_m[matches] - places.xy_m[:, None], axis=2)
    matched_xy_m = np.median(places.xy_m[matches], axis=1)
    is_ranged = np.diff(places.range_m.indptr) >= _MIN_RANGED_APS
    is_mistap = np.zeros(len(is_active), np.bool_)

    rssi_distance_m = distances_m[is_matched & ~is_ranged].min(axis=1)
    if (
        len(rssi_distance_m) >= _MIN_PLACES
        and np.quantile(rssi_distance_m, 0.75) <= _MAX_RSSI_UPPER_QUARTILE_M
        and np.mean(rssi_distance_m > _RSSI_TAIL_M) >= _MIN_RSSI_TAIL_SHARE
    ):
        is_mistap[is_matched & ~is_ranged] = rssi_distance_m > _MIN_RSSI_DISTANCE_M

    distance_m = np.median(distances_m, axis=1)
    is_candidate = is_matched & is_ranged & (distance_m > _MIN_RANGED_DISTANCE_M)
    for floor in np.unique(places.floor[is_candidate]):
        members = np.flatnonzero(is_matched & is_ranged & (places.floor == floor))
        if len(members) >= _MIN_PLACES:
            candidates = members[is_candidate[members]]
            # A remote candidate would pull the fit towards itself, so it takes no part in it.
            nearest_m = distances_m[members].min(axis=1)
            trusted = members[nearest_m <= _MIN_RANGED_DISTANCE_M + np.median(nearest_m) / 2]
            is_mistap[candidates], matched_xy_m[candidates] = _check_ranges(places, trusted, candidates)
    return Mistaps(np.flatnonzero(is_mistap), matched_xy_m[is_mistap])


def _check_ranges(places: PlaceFingerprints, trusted: Ints, candidates: Ints) -> tuple[Bools, Floats]:
    """Mark the candidates whose ranges fit a distant trusted place much better than their recorded position.

    Each AP's ranges are fitted by a cone, r = scale |x - ap| + offset, which also holds at a remote place
    that has no similar neighbour. The loss is the mean over the APs of log(1 + (residual / sd)^2). Also
    returns each candidate's position of least loss.
    """
    training, tested = places.range_m[trusted].tocsc(), places.range_m[candidates].tocsc()
    recorded_xy_m, other_xy_m = (
        places.xy_m[candidates],
        places.xy_m[trusted[:: len(trusted) // _MAX_POSITIONS + 1]],
    )
    losses = np.zeros((len(candidates), 1 + len(other_xy_m)))  # the recorded position, then the others
    ap_counts = np.zeros(len(candidates))
    for ap in np.flatnonzero((np.diff(training.indptr) >= _MIN_PLACES_PER_AP) & (np.diff(tested.indptr) > 0)):
        start, end = training.indptr[ap : ap + 2]
        known = slice(start, end, (end - start) // _MAX_PLACES_PER_AP + 1)
        cone, sd_m = _fit_cone(places.xy_m[trusted[training.indices[known]]], training.data[known])
        entries = slice(*tested.indptr[ap : ap + 2])
        rows, range_m = tested.indices[entries], tested.data[entries]
        losses[rows, 0] += np.log1p(((_predict_ranges(cone, recorded_xy_m[rows]) - range_m) / sd_m) ** 2)
        losses[rows, 1:] += np.log1p(((_predict_ranges(cone, other_xy_m) - range_m[:, None]) / sd_m) ** 2)
        ap_counts[rows] += 1
    best_xy_m = other_xy_m[losses[:, 1:].argmin(axis=1)]
    is_mistap = (
        (ap_counts >= _MIN_RANGED_APS)
        & (losses[:, 0] > _MIN_LOSS_PER_AP * ap_counts)
        & (
            losses[:, 1:].min(axis=1)
            < np.minimum(_MAX_LOSS_RATIO * losses[:, 0], _MAX_BEST_LOSS_PER_AP * ap_counts)
        )
        & (np.hypot(*(best_xy_m - recorded_xy_m).T) > _MIN_RANGED_DISTANCE_M)
    )
    return is_mistap, best_xy_m


def _fit_cone(xy_m: Floats, range_m: Floats) -> tuple[Floats, float]:
    """Return (ap_x, ap_y, offset, scale - 1), and the robust standard deviation of the residuals."""

    def compute_residuals(cone: Floats) -> Floats:
        return np.append(_predict_ranges(cone, xy_m) - range_m, cone[2:] / _PRIOR_SD)

    nearest = np.argsort(range_m)[:_NEIGHBOUR_COUNT]
    centre_m, reach_m = np.median(xy_m[nearest], axis=0), max(1.0, float(np.median(range_m[nearest])))
    starts = ([*(centre_m + reach_m * np.array(side)), 0, 0] for side in ((1, 0), (-1, 0), (0, 1), (0, -1)))
    fits = (least_squares(compute_residuals, start, loss="cauchy", max_nfev=20) for start in starts)
    best = min(fits, key=lambda fit: fit.cost)
    return best.x, max(_MIN_RANGE_SD_M, _MAD_TO_SD * float(np.median(np.abs(best.fun))))


def _predict_ranges(cone: Floats, xy_m: Floats) -> Floats:
    distance_m = np.sqrt(((xy_m - cone[:2]) ** 2).sum(axis=1) + _AP_HEIGHT_M**2)
    return np.asarray(distance_m * (1 + cone[3]) + cone[2])
