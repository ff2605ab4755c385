"""The prior of one floor's map: reference points that hold the range model's predictions.

They are placed only where no scan was taken, so they give way to a survey as it grows.
"""

from dataclasses import dataclass, replace

import numpy as np
import shapely
from scipy.spatial import KDTree

from surefix.engine.data.arrays import Bools, Floats, Ints
from surefix.engine.estimators.radiomap.fit.layout.adjustment import count_patches
from surefix.engine.estimators.radiomap.fit.layout.area import project_onto_area
from surefix.engine.estimators.radiomap.fit.reference_points import ReferencePoints, Summary
from surefix.engine.estimators.radiomap.fit.surveyed_area import (
    EDGE_DOF,
    MARGIN_DECAY_M,
    MARGIN_LOG_DENSITY,
    Cells,
    find_margin,
    find_surveyed_area,
    list_cells_near,
)
from surefix.engine.estimators.radiomap.grid_tree import TILE_CELLS
from surefix.engine.estimators.radiomap.signals import SIGNAL_COUNT

MIN_SPACING_M, MAX_POINT_COUNT = 2.0, 400  # the predictions are smooth, and a fit costs the cube of the count
MIN_GAP_M = 2.0  # from the nearest scan; about the distance over which multipath is alike
VISITED_PATCH_M = 1.5
UNVISITED_PATCHES = 0.5  # the density of the unvisited area is 1 / (1 + visited patches / this)
MIN_UNVISITED_LOG_DENSITY = -5.0  # a few good ranges must still outweigh the prior
AREA_EDGE_M = 0.5  # the prior falls over this width outside the area
AUDIBILITY = np.float32(0.7)  # of an AP within ranging distance; the walls in between are unknown

_EMPTY_TABLE, _NO_INDICES = np.empty((0, 0), np.float32), np.empty(0, np.int32)
NO_POINTS = ReferencePoints(
    xy_m=np.empty((0, 2)),
    device=_NO_INDICES,
    aps=_NO_INDICES,
    summaries=(Summary(*[_EMPTY_TABLE] * 4),) * SIGNAL_COUNT,
    heard_count=_EMPTY_TABLE,
    trial_count=_EMPTY_TABLE,
    is_outdated=_EMPTY_TABLE > 0,
)


@dataclass(frozen=True)
class FloorPrior:
    """Positions are in the site's frame. The tables are by signal, AP and point, and NaN where inaudible."""

    area: shapely.Geometry
    xy_m: Floats
    spacing_m: float
    aps: tuple[str, ...]
    mean: Floats
    sd: Floats

    def translate(self, offset_m: Floats) -> FloorPrior:
        area = shapely.transform(self.area, lambda xy_m: xy_m + offset_m)
        shapely.prepare(area)
        return replace(self, area=area, xy_m=self.xy_m + offset_m)


def add_prior_points(measured: ReferencePoints, prior: FloorPrior, prior_aps: Ints) -> ReferencePoints:
    """`measured`, followed by the prior's points in its gaps. `prior_aps` has the indices of its APs."""
    is_used = KDTree(measured.xy_m).query(prior.xy_m)[0] > MIN_GAP_M
    mean, sd = prior.mean[..., is_used], prior.sd[..., is_used]
    is_heard = ~np.isnan(mean).all(axis=0)
    has_row = is_heard.any(axis=1)
    aps = np.union1d(measured.aps, prior_aps[has_row])
    first = len(measured.xy_m)

    def join_tables(own: Floats | Bools, added: Floats, fill: float) -> Floats:
        table = np.full((len(aps), first + added.shape[1]), fill, np.float32)
        table[np.searchsorted(aps, measured.aps), :first] = own
        table[np.searchsorted(aps, prior_aps[has_row]), first:] = added[has_row]
        return table

    summaries = []
    for signal, (own, is_predicted) in enumerate(zip(measured.summaries, ~np.isnan(mean), strict=True)):
        summaries.append(
            Summary(
                count=join_tables(own.count, is_predicted.astype(np.float32), 0),
                centre=join_tables(own.centre, mean[signal], np.nan),
                scatter=join_tables(own.scatter, np.where(is_predicted, sd[signal] ** 2, 0), 0),
                weight=join_tables(own.weight, np.where(is_predicted, 1.0, np.nan), np.nan),
            )
        )
    xy_m, zeros = prior.xy_m[is_used], np.zeros(is_heard.shape, np.float32)
    return ReferencePoints(
        xy_m=np.vstack([measured.xy_m, xy_m]),
        device=np.full(first + len(xy_m), -1),
        aps=aps,
        summaries=tuple(summaries),
        heard_count=join_tables(measured.heard_count, is_heard * AUDIBILITY, 0),
        trial_count=join_tables(measured.trial_count, zeros + 1, 0),
        is_outdated=join_tables(measured.is_outdated, zeros, 0) > 0,
    )


def hide_prior_points(points: ReferencePoints, measured: ReferencePoints) -> ReferencePoints:
    """`points` with readings only where `measured` has them. The prior is too smooth to select a kernel."""
    is_measured = np.arange(len(points.xy_m)) < len(measured.xy_m)
    return replace(
        points, summaries=tuple(replace(one, count=one.count * is_measured) for one in points.summaries)
    )


def create_cells(visited_m: Floats, prior: FloorPrior, cell_m: float) -> tuple[Cells, Cells]:
    """The cells of the area and of its margin. Where scans were taken, phones are more likely to be."""
    unvisited = max(
        MIN_UNVISITED_LOG_DENSITY, -np.log1p(count_patches(visited_m, VISITED_PATCH_M) / UNVISITED_PATCHES)
    )
    xy_m = list_cells_near(prior.xy_m, prior.spacing_m + 3 * AREA_EDGE_M, cell_m)
    beyond_m = np.hypot(*(project_onto_area(prior.area, xy_m) - xy_m).T)
    edge = -EDGE_DOF * np.log1p((beyond_m / max(AREA_EDGE_M, cell_m / 2)) ** 2 / EDGE_DOF)
    log_prior = unvisited + np.maximum(edge, MARGIN_LOG_DENSITY - beyond_m / MARGIN_DECAY_M)
    keep = np.repeat(
        (beyond_m < max(3 * AREA_EDGE_M, cell_m)).reshape(-1, TILE_CELLS).any(axis=1), TILE_CELLS
    )
    area = Cells(xy_m[keep], log_prior[keep], beyond_m[keep], cell_m)
    if len(visited_m):
        area = _overlay_cells(area, find_surveyed_area(visited_m, cell_m))
    margin = find_margin(np.vstack([visited_m, prior.xy_m]), area)
    return area, replace(margin, log_prior=margin.log_prior + unvisited)


def _overlay_cells(area: Cells, visited: Cells) -> Cells:
    """The union of two sets of tiles of one lattice, with the higher prior in each cell."""
    distance_m, cell = KDTree(area.xy_m).query(visited.xy_m)
    is_shared = distance_m < area.size_m / 2
    log_prior, beyond_m, shared = area.log_prior.copy(), area.beyond_m.copy(), cell[is_shared]
    log_prior[shared] = np.maximum(log_prior[shared], visited.log_prior[is_shared])
    beyond_m[shared] = np.minimum(beyond_m[shared], visited.beyond_m[is_shared])
    return Cells(
        np.vstack([area.xy_m, visited.xy_m[~is_shared]]),
        np.append(log_prior, visited.log_prior[~is_shared]),
        np.append(beyond_m, visited.beyond_m[~is_shared]),
        area.size_m,
    )
