"""The error by position, and the positions at which more surveying would help."""

import numpy as np

from surefix.engine.data.arrays import Floats, Ints
from surefix.engine.data.groups import compute_group_means, label_rows
from surefix.engine.evaluation.metrics import Run
from surefix.engine.evaluation.schema import ErrorMapEntry, SurveySuggestion, make_position

MAX_MAP_POINTS = 1200  # over all floors; bounds the report's size, and more would overlap when drawn
MAX_SUGGESTIONS = 6  # about one more visit's work
_FIRST_CELL_M = 1.0  # about the spacing of a dense survey
_CELL_GROWTH = 1.4  # about halves the number of cells in each round
_WEAK_ERROR_RATIO = 1.25  # times the site's mean error; a smaller excess is not worth a second visit
_NEIGHBOUR_COUNT = 4  # the adjacent points of a grid
_NEIGHBOUR_SLACK_M = 0.5  # added to twice the nearest distance, so that a doubled point keeps its neighbours
_SUGGESTION_SPACING_RATIO = 1 / MAX_SUGGESTIONS  # of the site's diagonal, which spreads them over the site
_MIN_MEAN_ERROR_M = 0.01  # avoids a division by zero


def _average_rows(group: Ints, rows: Floats) -> Floats:
    index = label_rows(group)
    return np.column_stack([compute_group_means(index, column, 0) for column in rows.T])


def build_error_map(run: Run) -> list[ErrorMapEntry]:
    """The mean error at each place, or in each cell of a grid if there are over MAX_MAP_POINTS places."""
    if not len(run):
        return []
    places = _average_rows(run.place, np.column_stack([run.truth_floor, run.truth_xy_m, run.error_m]))
    place_floor, place_xy_m = places[:, 0], places[:, 1:3]
    points, cell_m = places, _FIRST_CELL_M
    while len(points) > max(MAX_MAP_POINTS, len(np.unique(place_floor))):
        cell = np.column_stack([place_floor, (place_xy_m - place_xy_m.min(axis=0)) // cell_m])
        points = _average_rows(np.unique(cell, axis=0, return_inverse=True)[1], places)
        cell_m *= _CELL_GROWTH
    return [
        ErrorMapEntry(**make_position(round(floor), x_m, y_m), error_m=round(error_m, 3))
        for floor, x_m, y_m, error_m in points.tolist()
    ]


def suggest_survey_points(error_map: list[ErrorMapEntry], *, is_surveyed: bool) -> list[SurveySuggestion]:
    """The local maxima of the error, largest first, by non-maximum suppression.

    Each point's error is averaged with that of its neighbours, so that one outlier is no weak area. More
    scans at a surveyed place hardly help, so with `is_surveyed` the widest gap beside it is suggested.
    """
    if len(error_map) <= _NEIGHBOUR_COUNT:
        return []
    floor, x_m, y_m, error_m = np.array([(p["floor"], p["x_m"], p["y_m"], p["error_m"]) for p in error_map]).T
    xy_m = np.column_stack([x_m, y_m])
    distance_m = np.hypot(x_m[:, None] - x_m, y_m[:, None] - y_m)
    distance_m[floor[:, None] != floor] = np.inf
    np.fill_diagonal(distance_m, np.inf)
    nearest = np.argpartition(distance_m, _NEIGHBOUR_COUNT, axis=1)[:, :_NEIGHBOUR_COUNT]
    nearest_m = np.take_along_axis(distance_m, nearest, axis=1)
    max_neighbour_m = 2 * nearest_m.min(axis=1, keepdims=True) + _NEIGHBOUR_SLACK_M
    is_neighbour = np.isfinite(nearest_m) & (nearest_m <= max_neighbour_m)
    smoothed_m = (error_m + np.where(is_neighbour, error_m[nearest], error_m[:, None]).mean(axis=1)) / 2
    mean_error_m = max(float(error_m.mean()), _MIN_MEAN_ERROR_M)
    suppression_radius_m = _SUGGESTION_SPACING_RATIO * np.hypot(np.ptp(x_m), np.ptp(y_m))
    is_candidate = smoothed_m > _WEAK_ERROR_RATIO * mean_error_m
    suggestions: list[SurveySuggestion] = []
    while is_candidate.any() and len(suggestions) < MAX_SUGGESTIONS:
        worst = int(np.where(is_candidate, smoothed_m, -1).argmax())
        neighbours = nearest[worst, is_neighbour[worst] & is_surveyed]
        midpoints_m = (xy_m[[*neighbours, worst]] + xy_m[worst]) / 2
        gap_m = np.linalg.norm(midpoints_m[:, None] - xy_m[floor == floor[worst]], axis=2).min(axis=1)
        position = make_position(floor[worst], *midpoints_m[gap_m.argmax()])
        reason = (
            f"Fixes around here are off by {smoothed_m[worst]:.1f} m, "
            f"{smoothed_m[worst] / mean_error_m:.1f} times the site's mean."
        )
        suggestions.append(SurveySuggestion(**position, reason=reason))
        is_candidate &= distance_m[worst] > suppression_radius_m
        is_candidate[worst] = False
    return suggestions
