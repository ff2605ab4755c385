"""The area that a survey covers and a margin around it, as tiles of cells, with a prior over the cells.

A phone beside the survey would otherwise be put on its edge, with a small circle. The margin lets the
posterior follow it, and has coarse cells, since the map is uncertain there.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from surefix.engine.data.arrays import Floats, Ints
from surefix.engine.estimators.radiomap.grid_tree import TILE_CELLS, TILE_SIDE, UNUSED_LOG_PRIOR

MAX_SPACING_M = 10.0  # points further apart are separate patches
CLOSING_SPACINGS, MIN_CLOSING_M = 1.5, 1.0  # gaps up to twice this wide count as surveyed
EDGE_SPACINGS, MIN_EDGE_M = 0.5, 0.25  # the width over which the prior falls past the outermost points
EDGE_DOF = 10.0  # the fall is a Student-t of about twice this many degrees of freedom
MAX_EDGE_WIDTHS = 3.0  # the prior has fallen to that of the margin here
MARGIN_LOG_DENSITY = -3.6  # relative to the surveyed area; people often stand beside a walked line
MARGIN_DECAY_M = 8.0  # the density falls by a factor of e over this distance
MARGIN_WIDTH_M = 16.0  # a scan from further away fits the outer margin, and is refused

_CELL_OFFSETS = np.stack(np.divmod(np.arange(TILE_CELLS), TILE_SIDE), axis=1)


@dataclass(frozen=True)
class Cells:
    """Cells of one size, tile after tile."""

    xy_m: Floats
    log_prior: Floats  # of the cell's whole area, in units of the finest cell
    beyond_m: Floats  # the distance from the surveyed area
    size_m: float


def measure_spacing(points_m: Floats) -> Floats:
    """How far apart the points lie around each point: the distance to its third neighbour, within bounds."""
    third_m = KDTree(points_m).query(points_m, [min(4, len(points_m))])[0][:, 0]
    typical_m = min(float(np.median(third_m)), MAX_SPACING_M)
    spacing_m: Floats = np.clip(third_m, typical_m, min(2 * typical_m, MAX_SPACING_M))
    return spacing_m


def find_surveyed_area(points_m: Floats, cell_m: float) -> Cells:
    """The prior is flat on the morphological closing of the points, and falls beyond it."""
    spacing_m = measure_spacing(points_m)
    closing_m = np.maximum(MIN_CLOSING_M, CLOSING_SPACINGS * spacing_m)
    edge_m = np.maximum(max(MIN_EDGE_M, cell_m / 2), EDGE_SPACINGS * spacing_m)
    xy_m = list_cells_near(
        points_m, max(closing_m.max(), MAX_EDGE_WIDTHS * edge_m.max()) + 2 * cell_m, cell_m
    )
    distance_m, point = KDTree(points_m).query(xy_m)
    past_closing_m = distance_m - closing_m[point]
    is_dilated = past_closing_m <= 0
    border_m = xy_m[~is_dilated & (past_closing_m < closing_m[point] + 2 * cell_m)]
    depth_m = KDTree(border_m).query(xy_m[is_dilated])[0]
    eroded_m = closing_m[point[is_dilated]] - depth_m + cell_m / 2
    distance_m[is_dilated] = np.clip(eroded_m, 0, distance_m[is_dilated])
    widths = distance_m / edge_m[point]
    log_prior = np.maximum(
        -EDGE_DOF * np.log1p(widths**2 / EDGE_DOF), _compute_margin_log_density(distance_m)
    )
    keep = np.repeat((widths < MAX_EDGE_WIDTHS).reshape(-1, TILE_CELLS).any(axis=1), TILE_CELLS)
    return Cells(xy_m[keep], log_prior[keep], np.maximum(distance_m - edge_m[point], 0)[keep], cell_m)


def find_margin(points_m: Floats, area: Cells) -> Cells:
    """Cells as large as a tile of `area`. Those that such a tile covers are unused."""
    cell_m = area.size_m * TILE_SIDE
    width_m = max(MARGIN_WIDTH_M, 2 * cell_m)
    xy_m = list_cells_near(points_m, width_m, cell_m)
    distance_m = KDTree(points_m).query(xy_m)[0]
    is_covered = KDTree(area.xy_m.reshape(-1, TILE_CELLS, 2).mean(axis=1)).query(xy_m)[0] < cell_m / 2
    is_used = ~is_covered & (distance_m < width_m)
    log_prior = np.where(
        is_used, _compute_margin_log_density(distance_m) + np.log(TILE_CELLS), UNUSED_LOG_PRIOR
    )
    keep = np.repeat(is_used.reshape(-1, TILE_CELLS).any(axis=1), TILE_CELLS)
    return Cells(xy_m[keep], log_prior[keep], distance_m[keep], cell_m)


def _compute_margin_log_density(distance_m: Floats) -> Floats:
    return MARGIN_LOG_DENSITY - distance_m / MARGIN_DECAY_M


def list_cells_near(points_m: Floats, reach_m: float, cell_m: float) -> Floats:
    """The cells of each tile near a point, so that a stray coordinate costs only a few tiles."""
    tile_m = cell_m * TILE_SIDE
    steps = np.arange(-np.ceil(reach_m / tile_m), np.ceil(reach_m / tile_m) + 1)
    neighbourhood = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    occupied = np.unique(np.floor(points_m / tile_m), axis=0)
    tiles: Ints = np.unique((occupied[:, None] + neighbourhood).reshape(-1, 2), axis=0).astype(np.int64)
    xy_m: Floats = ((tiles[:, None] * TILE_SIDE + _CELL_OFFSETS + 0.5) * cell_m).reshape(-1, 2)
    return xy_m
