"""Walks simulated from a radio map's own noise model, for sizing the regions of a model without check points.

Held-out scans cannot do that job here: their positions would be the model's own estimates, which share its
errors. The simulation adds those errors explicitly, by displacing each walk's truth from the map.
"""

import numpy as np
from scipy.spatial import KDTree
from scipy.special import ndtr, stdtrit

from surefix.engine.data.arrays import Floats, Ints
from surefix.engine.data.groups import rank_in_group
from surefix.engine.data.places import stack_floors
from surefix.engine.data.scans import Scans
from surefix.engine.estimators.radiomap.grid_tree import (
    LOG_PROBABILITY_STEP,
    MIN_MISSED_PROBABILITY,
    TILE_CELLS,
    GridTree,
)
from surefix.engine.estimators.radiomap.likelihood_map import LikelihoodMap
from surefix.engine.estimators.radiomap.signals import NOISE_MODELS, RANGE, RSSI
from surefix.engine.validation.scenarios import WALKING_SPEED_M_S

WALK_COUNT, WALK_SCAN_COUNT = 80, 8  # each walk has errors of its own, so many short ones are best
MAX_POOL_CELLS = 20_000  # the cells that walks may visit; a large site has one in every few square metres
STRIDE_M, TURN_SD_RAD = 1.2, 0.4  # between two scans
NOISE_FACTOR = 1.2  # a map understates the noise about positions that were estimated from the same scans
NOISE_CORRELATION = 0.6  # between successive scans, which share much of their multipath
DISPLACEMENT_DOF = 6.0  # the error of a map varies over the site
MAX_RANGES = 8  # the nearest APs; more would flatter a phone
MAX_Z = 4.0  # of the normal variates, so that the Student-t's tail stays finite
_MAPPED_SCALE_RATIO = 1.1  # an unmeasured signal has the inaudible scale, up to rounding


def simulate_walks(likelihood: LikelihoodMap, model_error_m: float) -> Scans:
    """Labelled scans along random walks. `model_error_m` is the RMS distance from map to truth."""
    tree, rng = likelihood.tree, np.random.default_rng(0)
    cell_xy_m, cell_floor = tree.compute_cell_centres()
    cell = _draw_paths(tree, stack_floors(cell_xy_m, cell_floor), rng)
    step_m = np.linalg.norm(np.diff(cell_xy_m[cell], axis=1, prepend=cell_xy_m[cell[:, :1]]), axis=2)
    spread = np.sqrt((DISPLACEMENT_DOF - 2) / rng.chisquare(DISPLACEMENT_DOF, (WALK_COUNT, 1, 1)))
    displacement_m = model_error_m * spread * _draw_directions(rng)[:, None]
    scan, ap, values = _draw_readings(tree, cell, rng)
    order = np.lexsort((values[RANGE], scan))
    scan, ap, values = scan[order], ap[order], values[:, order]
    values[RANGE, rank_in_group(scan) >= MAX_RANGES] = np.nan
    scans = Scans.of(
        likelihood.names.aps,
        np.searchsorted(scan, np.arange(cell.size + 1)),
        ap,
        rtt_m=values[RANGE],
        rssi_dbm=values[RSSI],
        rtt_rssi_dbm=np.where(np.isnan(values[RANGE]), np.nan, values[RSSI] + tree.aps["rssi_gap_db"][ap]),
        xy_m=(cell_xy_m[cell] + displacement_m).reshape(-1, 2),
        floor=cell_floor[cell.ravel()],
        walk=np.repeat(np.arange(WALK_COUNT), WALK_SCAN_COUNT),
        t_s=np.cumsum(np.maximum(step_m / WALKING_SPEED_M_S, 1), axis=1).ravel(),
    )
    return scans.keep_readings(~np.isnan(values).all(axis=0))


def _draw_directions(rng: np.random.Generator) -> Floats:
    """A vector per walk from a circular normal distribution, with a mean squared length of 1."""
    return rng.normal(0, 0.5**0.5, (WALK_COUNT, 2))


def _draw_paths(tree: GridTree, cell_points: Floats, rng: np.random.Generator) -> Ints:
    """The cell of each scan, by walk. A step goes to the nearest of many cells drawn from the prior."""
    is_inside = (tree.tiles["child"] < 0) & (tree.tiles["beyond_m"] <= 0)
    prior = (np.exp(tree.tiles["log_prior"].astype(np.float64)) * is_inside).ravel()
    pool = rng.choice(len(prior), min(MAX_POOL_CELLS, int(is_inside.sum())), p=prior / prior.sum())
    neighbours = KDTree(cell_points[pool])
    cell, heading = [rng.choice(pool, WALK_COUNT)], rng.uniform(0, 2 * np.pi, WALK_COUNT)
    while len(cell) < WALK_SCAN_COUNT:
        step_m = STRIDE_M * np.column_stack([np.cos(heading), np.sin(heading), np.zeros(WALK_COUNT)])
        miss_m, nearest = neighbours.query(cell_points[cell[-1]] + step_m)
        cell.append(pool[nearest])
        is_blocked = miss_m > STRIDE_M / 2  # by a wall
        heading += rng.normal(0, np.where(is_blocked, np.pi, TURN_SD_RAD))
    return np.column_stack(cell)


def _draw_readings(tree: GridTree, cell: Ints, rng: np.random.Generator) -> tuple[Ints, Ints, Floats]:
    """The scan and the AP of each reading, and its values by signal."""
    tile, slot = np.divmod(cell.ravel(), TILE_CELLS)
    scan, ap = np.nonzero(tree.row_index[tile] >= 0)
    row, slot = tree.row_index[tile[scan], ap], slot[scan]
    log_missed = tree.presence_rows["log_missed"][row, slot] * LOG_PROBABILITY_STEP
    is_heard = rng.random(len(row)) < -np.expm1(log_missed) / (1 - MIN_MISSED_PROBABILITY)
    scan, ap, row, slot = scan[is_heard], ap[is_heard], row[is_heard], slot[is_heard]
    track = np.unique(scan // WALK_SCAN_COUNT * len(tree.aps) + ap, return_inverse=True)[1]
    values, settings = np.full((len(NOISE_MODELS), len(row)), np.nan), tree.settings[0]
    for signal, noise in enumerate(NOISE_MODELS[: tree.signal_rows.shape[1]]):
        shared = rng.normal(size=track.max(initial=0) + 1)[track]
        z = NOISE_CORRELATION**0.5 * shared + (1 - NOISE_CORRELATION) ** 0.5 * rng.normal(size=len(row))
        dof = np.where(z > 0, settings["high_dof"][signal], settings["low_dof"][signal])
        mean = tree.signal_rows["location"][row, signal, slot] * noise.mean_step
        inverse_scale = tree.signal_rows["inverse_scale"][row, signal, slot] * noise.inverse_scale_step
        is_mapped = tree.aps["has_signal"][ap, signal] > 0
        if signal == RANGE:
            is_mapped &= inverse_scale > _MAPPED_SCALE_RATIO * noise.inaudible_inverse_scale
        error = NOISE_FACTOR * stdtrit(dof, ndtr(np.clip(z, -MAX_Z, MAX_Z))) / inverse_scale
        values[signal, is_mapped] = (mean + error)[is_mapped]
    return scan, ap, values
