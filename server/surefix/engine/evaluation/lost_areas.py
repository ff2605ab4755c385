"""Finds the areas that the active model covers and a candidate's survey does not."""

from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from surefix.engine.conformal.bins import MAIN_BIN
from surefix.engine.data.arrays import Floats
from surefix.engine.data.places import SEGMENT_M, compute_place_centres, find_places
from surefix.engine.data.scans import Scans
from surefix.engine.evaluation.formatting import FloorNames, format_floor, format_percent
from surefix.engine.model import Model

_MIN_REACH_M = 1.0  # a map extrapolates this far with little loss of accuracy
_REACH_PER_SPACING = 1.5  # a sparser grid of the same area has a point within 0.71 spacings, 1.41 at a corner
_MIN_LOST_SHARE = 0.1  # of a floor's places; a resurvey along other lines misses a few
_MIN_LOST_PLACES = 3  # one or two stray points are no area
_LINK_PER_SPACING = 4  # joins lost places across the gaps of a random sample


class LostArea(NamedTuple):
    """Adjacent places of one floor, and their bounding box."""

    floor: int
    share: float  # of the active model's places on that floor; 1 for a floor that is lost entirely
    x_range_m: tuple[float, float] | None = None  # None if the floor is lost entirely
    y_range_m: tuple[float, float] | None = None

    def describe(self, floor_names: FloorNames | None = None) -> str:
        floor = format_floor(self.floor, floor_names)
        if self.x_range_m is None or self.y_range_m is None:
            return f"all of {floor}"
        return (
            f"{format_percent(self.share)} of {floor} (x = {self.x_range_m[0]:.1f} to "
            f"{self.x_range_m[1]:.1f} m, y = {self.y_range_m[0]:.1f} to {self.y_range_m[1]:.1f} m)"
        )


def _measure_spacing(points_m: Floats) -> float:
    """The median distance to the nearest other point; 0 for a single point."""
    points_m = np.unique(points_m.round(2), axis=0)
    return float(np.median(KDTree(points_m).query(points_m, [2])[0])) if len(points_m) > 1 else 0.0


def _find_lost_areas_on_floor(
    floor: int, old_xy_m: Floats, new_xy_m: Floats, min_reach_m: float
) -> list[LostArea]:
    if not len(new_xy_m):
        return [LostArea(floor, 1.0)]
    reach_m = max(min_reach_m, _REACH_PER_SPACING * _measure_spacing(new_xy_m))
    lost_xy_m = old_xy_m[KDTree(new_xy_m).query(old_xy_m)[0] > reach_m]
    if len(lost_xy_m) < max(_MIN_LOST_PLACES, _MIN_LOST_SHARE * len(old_xy_m)):
        return []
    tree, link_m = KDTree(lost_xy_m), max(reach_m, _LINK_PER_SPACING * _measure_spacing(old_xy_m))
    area_count, area = connected_components(tree.sparse_distance_matrix(tree, link_m), directed=False)
    areas = []
    for xy_m in (lost_xy_m[area == number] for number in range(area_count)):
        (x_min, y_min), (x_max, y_max) = xy_m.min(axis=0).tolist(), xy_m.max(axis=0).tolist()
        areas.append(LostArea(floor, len(xy_m) / len(old_xy_m), (x_min, x_max), (y_min, y_max)))
    return areas


def find_lost_areas(active: Model, survey: Scans) -> list[LostArea]:
    """The areas of `active` that a model trained on `survey` would not cover, largest first.

    The held-out places of `active` are a random sample of its surveyed area. One of them is lost if it is
    farther from `survey` than both the model's median error and 1.5 times the spacing of `survey`.
    """
    held_out = active.held_out[MAIN_BIN]
    first_scan = np.unique(held_out.place, return_index=True)[1]
    old_xy_m, old_floor = held_out.truth_xy_m[first_scan], held_out.truth_floor[first_scan]
    new_xy_m, new_floor = compute_place_centres(survey, find_places(survey))
    min_reach_m = max(_MIN_REACH_M, active.median_error_m)
    if (survey.walk >= 0).any():  # repeated walks interleave their places, which hides their true spacing
        min_reach_m = max(min_reach_m, _REACH_PER_SPACING * SEGMENT_M)
    floors = active.report["survey"]["floors"] if active.report else np.unique(old_floor).tolist()
    areas = [
        area
        for floor in floors
        for area in _find_lost_areas_on_floor(
            floor, old_xy_m[old_floor == floor], new_xy_m[new_floor == floor], min_reach_m
        )
    ]
    return sorted(areas, key=lambda area: -area.share)
