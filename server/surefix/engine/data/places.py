"""Places, the unit that is held out.

Scans at one point are near copies. Holding out some of them and training on the rest would
measure memory and not accuracy.
"""

import numpy as np

from surefix.engine.data.arrays import Floats, Ints
from surefix.engine.data.groups import compute_group_means, label_rows
from surefix.engine.data.scans import Scans

SAME_POINT_M = 0.2  # two taps this close mean one point
SEGMENT_M = 1.5  # of a walk; longer than multipath stays alike, and short enough to leave no hole in the map
FLOOR_SEPARATION_M = 1e4  # more than a site's extent


def stack_floors(xy_m: Floats, floor: Ints) -> Floats:
    """Points in three dimensions, with floors so far apart that no neighbour is on another."""
    return np.column_stack([xy_m, floor * FLOOR_SEPARATION_M])


def find_places(survey: Scans) -> Ints:
    """The place of each scan, from 0: one survey point, or one segment of a walk."""
    label = np.zeros(len(survey), np.int64)
    is_standing = survey.walk < 0
    label[is_standing] = _label_points(survey.xy_m[is_standing], survey.floor[is_standing])
    walking = np.flatnonzero(~is_standing)
    order = walking[np.argsort(survey.walk[walking], kind="stable")]
    for scans in np.split(order, np.flatnonzero(np.diff(survey.walk[order])) + 1):
        label[scans] = _label_segments(survey.xy_m[scans])
    return label_rows(survey.walk, survey.floor, label)


def _label_points(xy_m: Floats, floor: Ints) -> Ints:
    """Each point absorbs the later ones within SAME_POINT_M of it."""
    from scipy.spatial import KDTree  # locating imports this module, and must start without SciPy

    distinct = label_rows(floor, *np.round(xy_m.T * 100).astype(np.int64))
    first = np.unique(distinct, return_index=True)[1]
    points = stack_floors(xy_m[first], floor[first])
    tree, label = KDTree(points), np.arange(len(points))
    for i in np.flatnonzero(tree.query(points, [2])[0][:, 0] < SAME_POINT_M):
        if label[i] == i:
            neighbours = np.array(tree.query_ball_point(points[i], SAME_POINT_M))
            label[neighbours[(neighbours > i) & (label[neighbours] == neighbours)]] = i
    return label[distinct]


def _label_segments(xy_m: Floats) -> list[int]:
    """A segment ends SEGMENT_M from where it began, so pausing or swaying makes no new place."""
    labels, label, segment_start = [], 0, None
    for point in (xy_m[:, 0] + 1j * xy_m[:, 1]).tolist():
        if segment_start is None or abs(point - segment_start) >= SEGMENT_M:
            label, segment_start = label + 1, point
        labels.append(label)
    return labels


def compute_place_centres(survey: Scans, place: Ints) -> tuple[Floats, Ints]:
    """The mean position and the floor of each place."""
    first = np.unique(place, return_index=True)[1]
    centres = np.column_stack([compute_group_means(place, axis, len(first)) for axis in survey.xy_m.T])
    return centres, survey.floor[first]
