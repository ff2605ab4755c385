"""From one floor's reference points to its leaf tiles."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from surefix.engine.data.arrays import Floats, Ints
from surefix.engine.estimators.radiomap.fit.gaussian_process import (
    GaussianProcess,
    Kernel,
    PointSum,
    compute_bearings,
    fit_gaussian_process,
    measure_distances,
)
from surefix.engine.estimators.radiomap.fit.hyperparameters import Hyperparameters
from surefix.engine.estimators.radiomap.fit.propagation import Propagation
from surefix.engine.estimators.radiomap.fit.reference_points import ReferencePoints
from surefix.engine.estimators.radiomap.fit.surveyed_area import (
    Cells,
    find_margin,
    find_surveyed_area,
    measure_spacing,
)
from surefix.engine.estimators.radiomap.fit.tree_building import (
    Level,
    Rows,
    create_leaf_tiles,
    join_levels,
    join_rows,
    partition_tiles,
)
from surefix.engine.estimators.radiomap.grid_tree import TILE_CELLS, UNUSED_LOG_PRIOR
from surefix.engine.estimators.radiomap.signals import SIGNALS
from surefix.engine.parallel import map_in_threads

MAX_SD = 100.0  # keeps an inverse scale above the resolution of its 16 bits
SMOOTHING_SPACINGS = 1.6  # the noise level and the audibility are averaged over the neighbouring points
MIN_AUDIBILITY = 0.03  # a tile gets a row for an AP that is heard this often in any of its cells
OUTDATED_WEIGHT = 0.05  # of an even chance, where nobody has scanned since an AP changed
TILES_PER_BLOCK = 16  # a compact block has few APs and points within reach, and small temporary arrays
KERNEL_REACH_LENGTHS = 5.0  # the correlation is below 0.002 beyond this


@dataclass(frozen=True)
class FloorModel:
    """What is fitted on one floor. Arrays have a row per AP and a column per point."""

    points: ReferencePoints
    propagation: Propagation
    processes: list[GaussianProcess]  # per signal
    smoothing_kernel: Kernel
    heard_weight: Floats
    trial_weight: Floats


def tabulate_floor(
    floor: int,
    points: ReferencePoints,
    propagation: Propagation,
    hyperparameters: Hyperparameters,
    signal_count: int,
    cell_sets: Sequence[Cells] = (),
) -> Level:
    """The mean, scale and audibility of every AP in `cell_sets`, or in the surveyed area and its margin."""
    model = _fit_floor(points, propagation, hyperparameters, signal_count)
    if not cell_sets:
        area = find_surveyed_area(points.xy_m, hyperparameters.cell_m)
        cell_sets = area, find_margin(points.xy_m, area)
    levels = []
    for cells in cell_sets:
        tiles = create_leaf_tiles(floor, cells)
        blocks = partition_tiles(cells.xy_m[::TILE_CELLS], np.arange(len(tiles)), TILES_PER_BLOCK)
        if len(tiles):
            levels.append(
                Level(tiles, join_rows(map_in_threads(partial(_tabulate_block, model, cells), blocks)))
            )
    return join_levels(levels)


def _fit_floor(
    points: ReferencePoints, propagation: Propagation, hyperparameters: Hyperparameters, signal_count: int
) -> FloorModel:
    predicted, bearings = (
        propagation.predict(points.xy_m, signal_count),
        compute_bearings(propagation.xy_m, points.xy_m),
    )
    processes = [
        fit_gaussian_process(
            points.xy_m,
            bearings,
            points.summaries[k],
            predicted[:, k],
            hyperparameters.kernels[k],
            signal.min_sd,
        )
        for k, signal in enumerate(SIGNALS[:signal_count])
    ]
    trial_weight = np.sqrt(points.trial_count)  # many scans at one point are worth less than as many points
    heard_weight = np.minimum(points.heard_count, points.trial_count) / np.maximum(trial_weight, 1)
    trial_weight[points.is_outdated], heard_weight[points.is_outdated] = OUTDATED_WEIGHT, OUTDATED_WEIGHT / 2
    smoothing_kernel = Kernel(SMOOTHING_SPACINGS * max(1.0, float(np.median(measure_spacing(points.xy_m)))))
    return FloorModel(points, propagation, processes, smoothing_kernel, heard_weight, trial_weight)


def _find_points_in_reach(model: FloorModel, xy_m: Floats) -> Ints:
    """All points that a kernel can give weight in the cells at `xy_m`, by the triangle inequality."""
    centre_m = xy_m.mean(axis=0)
    radius_m, distance_m = np.hypot(*(xy_m - centre_m).T).max(), np.hypot(*(model.points.xy_m - centre_m).T)
    reach_m = max(
        distance_m.min() + radius_m + KERNEL_REACH_LENGTHS * model.smoothing_kernel.length_m,
        *(KERNEL_REACH_LENGTHS * process.kernel.length_m for process in model.processes),
    )
    return np.flatnonzero(distance_m < radius_m + reach_m)


def _tabulate_block(model: FloorModel, cells: Cells, tiles: Ints) -> Rows:
    index = (tiles[:, None] * TILE_CELLS + np.arange(TILE_CELLS)).ravel()
    xy_m, is_used = cells.xy_m[index].astype(np.float32), cells.log_prior[index] > UNUSED_LOG_PRIOR
    candidates = _find_points_in_reach(model, xy_m)
    distance_m = measure_distances(model.points.xy_m[candidates], xy_m)
    # Far cells take the audibility and the noise level of their nearest points.
    excess_m = (distance_m - np.where(is_used, distance_m.min(axis=0), -np.inf)).min(axis=1)
    is_near = excess_m < KERNEL_REACH_LENGTHS * model.smoothing_kernel.length_m
    near, smoothing = candidates[is_near], model.smoothing_kernel.evaluate(distance_m[is_near])
    aps = np.flatnonzero(model.heard_weight[:, near].any(axis=1))
    heard_weight, trial_weight = (
        weight[np.ix_(aps, near)] for weight in (model.heard_weight, model.trial_weight)
    )
    audibility = (heard_weight @ smoothing) / (trial_weight @ smoothing + 1e-20) * is_used
    audibility = audibility.reshape(len(aps), len(tiles), TILE_CELLS)
    has_row = audibility.max(axis=2) > MIN_AUDIBILITY
    is_audible = has_row.any(axis=1)
    aps, (row_ap, row_tile) = aps[is_audible], np.nonzero(has_row[is_audible])

    def create_point_sum(points: Ints, weights: Floats) -> PointSum:
        shape = len(aps), len(tiles), TILE_CELLS
        return lambda table: (table[aps].take(points, axis=1) @ weights).reshape(shape)[row_ap, row_tile]

    row_aps, smooth, nearest_m = aps[row_ap], create_point_sum(near, smoothing), distance_m.min(axis=1)
    row_xy_m = xy_m.reshape(len(tiles), TILE_CELLS, 2)[row_tile]
    propagation = model.propagation.take(row_aps)
    mean = propagation.predict(row_xy_m, len(model.processes))
    bearings, inverse_scale = compute_bearings(propagation.xy_m, row_xy_m), np.empty_like(mean)
    # The mean is extrapolated beyond the surveyed area, and varies within a coarse cell.
    beyond_m = cells.beyond_m[index].reshape(len(tiles), TILE_CELLS)
    extrapolated_m2 = np.where(beyond_m > 0, beyond_m**2 + cells.size_m**2 / 12, 0).astype(np.float32)
    for k, (signal, process) in enumerate(zip(SIGNALS, model.processes, strict=False)):
        is_within = nearest_m < KERNEL_REACH_LENGTHS * process.kernel.length_m
        correlate = create_point_sum(candidates[is_within], process.kernel.evaluate(distance_m[is_within]))
        residual, variance = process.predict(row_aps, bearings, correlate, smooth)
        variance += np.minimum(
            signal.extrapolation_sd_per_m**2 * extrapolated_m2, signal.max_extrapolation_sd**2
        )[row_tile]
        mean[:, k] += residual
        inverse_scale[:, k] = 1 / (np.sqrt(np.minimum(variance, MAX_SD**2)) * signal.scale_per_sd)
        unmeasured = ~process.is_ap_measured[row_aps]
        mean[unmeasured, k] = signal.noise.inaudible_mean
        inverse_scale[unmeasured, k] = signal.noise.inaudible_inverse_scale
    return Rows(tiles[row_tile], model.points.aps[row_aps], audibility[has_row], mean, inverse_scale)
