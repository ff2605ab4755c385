"""Decides whether a candidate model is clearly worse than the active one.

Both are scored at the candidate's held-out places, on the newest survey of each place.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from surefix.engine.conformal.bins import MAIN_BIN
from surefix.engine.data.arrays import Floats, Ints
from surefix.engine.data.groups import compute_group_means, sample_groups_evenly
from surefix.engine.data.places import find_places, stack_floors
from surefix.engine.data.posterior import Estimates
from surefix.engine.data.scans import Scans
from surefix.engine.evaluation.formatting import FloorNames
from surefix.engine.evaluation.lost_areas import find_lost_areas
from surefix.engine.evaluation.schema import HEADLINE_CONFIDENCE
from surefix.engine.model import HeldOut, Model

_SAME_PLACE_M = 0.5  # a model trained on a point this near has an unfair advantage at the place
_MIN_WORSE_RATIO = 1.2  # other folds alone move the mean error by up to a tenth
_MIN_WORSE_M = 0.1  # a smaller difference is not noticeable
_FLOOR_PENALTY_M = 4.0  # per floor of error: a typical storey height
_MAX_ERROR_M = 50.0  # the cost of a scan with no fix, and a cap, so that no outlier decides the mean
_MIN_PLACE_COUNT = 3  # fewer give no usable standard error
_MAX_SCANS_PER_PLACE = 10  # scans of one place are highly correlated, so more add only time
_MAX_NAMED_AREAS = 3  # keeps the reason to one sentence


@dataclass(frozen=True)
class Comparison:
    clearly_worse: bool
    reason: str


def compare_models(
    active: Model, candidate: Model, survey: Scans, floor_names: FloorNames | None = None
) -> Comparison:
    """Compare `candidate`, which was trained on `survey`, with `active`.

    The candidate is clearly worse if it loses the 90% regions, loses an area, or has a clearly larger mean
    error. The places that both models know are also compared alone: a survey with wrong coordinates gives
    the active model large errors at the new places, which must not hide the harm done at the old ones.
    """
    if candidate.max_confidence < HEADLINE_CONFIDENCE <= active.max_confidence:
        return Comparison(
            True, "Unlike the active model it gives no 90% regions: too few places, or wrong floors."
        )
    if lost_areas := find_lost_areas(active, survey):
        names = " and ".join(area.describe(floor_names) for area in lost_areas[:_MAX_NAMED_AREAS])
        more = ", among other areas" if len(lost_areas) > _MAX_NAMED_AREAS else ""
        return Comparison(True, f"Its surveys leave out {names}{more}, which the active model covers.")
    place = find_places(survey)
    place_count = int(place.max()) + 1
    newest_survey = np.zeros(place_count, np.int64)
    np.maximum.at(newest_survey, place, survey.survey)
    held_out = candidate.held_out[MAIN_BIN]
    held_out = held_out.take(held_out.survey == newest_survey[held_out.place])
    new_m = compute_group_means(held_out.place, _compute_held_out_errors(held_out), place_count)

    rows = np.flatnonzero((survey.survey == newest_survey[place]) & np.isfinite(new_m)[place])
    rows = rows[sample_groups_evenly(place[rows], _MAX_SCANS_PER_PLACE)]
    scans = survey.take(rows)
    error_m = _compute_errors(active.estimator.estimate(scans), scans.xy_m, scans.floor)
    replayed_m = compute_group_means(place[rows], error_m, place_count)
    stored_m = _get_stored_errors(active.held_out[MAIN_BIN], held_out, place_count)
    old_m = _choose_fair_errors(stored_m, replayed_m, newest_survey, _is_held_out_everywhere(active))

    at_shared_places = _test_difference(np.where(np.isnan(stored_m), np.nan, old_m), new_m)
    return at_shared_places if at_shared_places.clearly_worse else _test_difference(old_m, new_m)


def _choose_fair_errors(
    stored_m: Floats, replayed_m: Floats, newest_survey: Ints, is_complete: bool
) -> Floats:
    """The active model's error at each place, or NaN if no fair figure exists.

    `replayed_m` is too small if the model was trained on those scans. `stored_m`, its held-out error, is too
    small if the site has changed since. So for each survey the one with the larger mean counts. A place with
    no stored error is new to the model if `is_complete`.
    """
    error_m = np.where(np.isnan(stored_m) & is_complete, replayed_m, stored_m)
    is_shared = np.isfinite(stored_m) & np.isfinite(replayed_m)
    for number in np.unique(newest_survey[is_shared]):
        in_survey = is_shared & (newest_survey == number)
        if replayed_m[in_survey].mean() > stored_m[in_survey].mean():
            error_m[in_survey] = replayed_m[in_survey]
    return error_m


def _is_held_out_everywhere(model: Model) -> bool:
    """If not, as after a strict split or on a large site, its other training places are unknown."""
    surveyed_place_count: float = model.report["survey"]["places"] if model.report else np.inf
    return len(np.unique(model.held_out[MAIN_BIN].place)) >= surveyed_place_count


def _compute_errors(estimates: Estimates, truth_xy_m: Floats, truth_floor: Ints) -> Floats:
    error_m = np.linalg.norm(estimates.xy_m - truth_xy_m, axis=1)
    error_m += _FLOOR_PENALTY_M * np.abs(estimates.floor - truth_floor)
    return np.where(estimates.known, np.minimum(error_m, _MAX_ERROR_M), _MAX_ERROR_M)


def _compute_held_out_errors(held_out: HeldOut) -> Floats:
    return _compute_errors(held_out.estimates, held_out.truth_xy_m, held_out.truth_floor)


def _get_stored_errors(old: HeldOut, new: HeldOut, place_count: int) -> Floats:
    """The old model's held-out error at each of the new model's places; NaN where it has none."""
    if not len(old.place) or not len(new.place):
        return np.full(place_count, np.nan)
    old_place_error_m = compute_group_means(old.place, _compute_held_out_errors(old), 0)
    points, first_scan = np.unique(stack_floors(old.truth_xy_m, old.truth_floor), axis=0, return_index=True)
    distance_m, nearest = KDTree(points).query(stack_floors(new.truth_xy_m, new.truth_floor))
    is_shared = distance_m <= _SAME_PLACE_M
    error_m = old_place_error_m[old.place[first_scan[nearest[is_shared]]]]
    return compute_group_means(new.place[is_shared], error_m, place_count)


def _test_difference(old_m: Floats, new_m: Floats) -> Comparison:
    """A paired test over places: worse by a margin that matters, and by over two standard errors."""
    is_paired = np.isfinite(old_m) & np.isfinite(new_m)
    if is_paired.sum() < _MIN_PLACE_COUNT:
        return Comparison(False, "The two models have too few held-out places in common to be compared.")
    old_m, new_m = old_m[is_paired], new_m[is_paired]
    standard_error_m = float(np.std(new_m - old_m, ddof=1) / np.sqrt(len(old_m)))
    margin_m = max((_MIN_WORSE_RATIO - 1) * float(old_m.mean()), _MIN_WORSE_M, 2 * standard_error_m)
    return Comparison(
        bool(new_m.mean() - old_m.mean() > margin_m),
        f"At the same {len(old_m)} held-out places its mean error is {new_m.mean():.2f} m, "
        f"and the active model's is {old_m.mean():.2f} m.",
    )
