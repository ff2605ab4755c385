"""Whether the surveyed places of a model with known AP positions can calibrate it, and where to add more."""

from collections.abc import Mapping

import numpy as np
from scipy.spatial import KDTree

from surefix.engine.data.arrays import Bools, Floats
from surefix.engine.data.places import compute_place_centres, find_places, stack_floors
from surefix.engine.data.scans import Scans
from surefix.engine.data.site_layout import CheckPoint
from surefix.engine.estimators.radiomap.fit.layout.prior_points import FloorPrior

MIN_CHECK_POINTS = 10  # K places support a confidence of K / (K + 1), and 90% is the default
MIN_CHECK_POINTS_PER_FLOOR = 3
MIN_SPREAD_RATIO = 0.5  # of the places' extent to that of the walks; a cluster says nothing of the rest
ENOUGH_CLUSTERED_PLACES = 100  # so many are a survey of their own area, whatever was walked besides


def suggest_check_points(
    survey: Scans, walked: Scans, priors: Mapping[int, FloorPrior], min_count: int
) -> list[CheckPoint]:
    """The places that `survey` still lacks, on the `walked` positions or else anywhere in a floor's area.

    It lacks none if it has `min_count` places, and a few on each floor that spread as the walks do.
    """
    centres_m, place_floor = (
        compute_place_centres(survey, find_places(survey)) if len(survey) else (survey.xy_m, survey.floor)
    )
    parts = [
        walked.xy_m[walked.floor == floor] if floor in walked.floor else prior.xy_m
        for floor, prior in priors.items()
    ]
    xy_m, floors = np.vstack(parts), np.repeat(list(priors), [len(part) for part in parts])
    candidates, surveyed = stack_floors(xy_m, floors), stack_floors(centres_m, place_floor)
    suggested: list[int] = []

    def add_points(is_allowed: Bools, count: int) -> None:
        """By farthest-point sampling."""
        for _ in range(count):
            gap_m = KDTree(np.vstack([surveyed, candidates[suggested]])).query(candidates)[0]
            suggested.append(int(np.where(is_allowed, gap_m, -1).argmax()))

    for floor, part in zip(priors, parts, strict=True):
        own_m = centres_m[place_floor == floor]
        count = MIN_CHECK_POINTS_PER_FLOOR - len(own_m)
        if count <= 0 and len(own_m) < ENOUGH_CLUSTERED_PLACES and floor in walked.floor:
            count = MIN_CHECK_POINTS_PER_FLOOR * (
                _measure_spread(own_m) < MIN_SPREAD_RATIO * _measure_spread(part)
            )
        add_points(floors == floor, count)
    add_points(np.ones(len(xy_m), np.bool_), min_count - len(surveyed) - len(suggested))
    return [CheckPoint(int(floors[index]), *xy_m[index].tolist()) for index in suggested]


def _measure_spread(xy_m: Floats) -> float:
    """The RMS distance from the centroid."""
    return float(np.sqrt(xy_m.var(axis=0).sum()))
