"""From each floor's leaf tiles to the grid tree: summarise tiles level by level, and quantise the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from surefix.engine.data.arrays import Floats, Ints, Records
from surefix.engine.estimators.radiomap.fit.fingerprints import FingerprintIndex
from surefix.engine.estimators.radiomap.fit.surveyed_area import Cells
from surefix.engine.estimators.radiomap.grid_tree import (
    ANY_FLOOR,
    LOG_PROBABILITY_STEP,
    MIN_HEARD_PROBABILITY,
    PRESENCE_ROW,
    SIGNAL_ROW,
    TILE,
    TILE_CELLS,
    UNUSED_LOG_PRIOR,
    GridTree,
    create_presence_rows,
)
from surefix.engine.estimators.radiomap.signals import NOISE_MODELS

MAX_ROOTS = 4  # this many tiles are searched sooner than one more level above them
MIN_SUMMARY_AUDIBILITY = 1e-4  # keeps the weights of a summary positive


@dataclass(frozen=True)
class Rows:
    """What APs look like on tiles, before quantisation. The last axis runs over a tile's cells."""

    tile: Ints
    ap: Ints
    audibility: Floats  # the probability that a scan lists the AP
    mean: Floats  # by row, signal and cell
    inverse_scale: Floats


@dataclass(frozen=True)
class Level:
    """Tiles of one height. Their children are counted within the level below."""

    tiles: Records
    rows: Rows


def create_leaf_tiles(floor: int, cells: Cells) -> Records:
    tiles = np.zeros(len(cells.xy_m) // TILE_CELLS, TILE)
    columns = {
        "log_prior": cells.log_prior,
        "x_m": cells.xy_m[:, 0],
        "y_m": cells.xy_m[:, 1],
        "beyond_m": cells.beyond_m,
    }
    for name, values in columns.items():
        tiles[name] = values.reshape(-1, TILE_CELLS)
    tiles["variance_m2"], tiles["child"], tiles["floor"] = cells.size_m**2 / 12, -1, floor
    return tiles


def join_rows(parts: Sequence[Rows]) -> Rows:
    return Rows(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in vars(parts[0])})


def build_tree(
    floors: Sequence[Level], aps: Records, index: FingerprintIndex, settings: Records, origin_m: Floats
) -> GridTree:
    """Put the floors' leaves under their summaries. Above the first of those, floors share tiles."""
    levels = list(floors)
    top = levels
    while sum(len(level.tiles) for level in top) > MAX_ROOTS:
        if len(levels) == len(floors):
            top = [_summarise_level(level, is_one_floor=True) for level in floors]
        else:
            top = [_summarise_level(join_levels(top), is_one_floor=False)]
        levels = levels + top

    tiles = _join_tiles(levels)
    row_count, signal_count = sum(len(level.rows.ap) for level in levels), floors[0].rows.mean.shape[1]
    presence_rows, signal_rows = (
        np.empty(row_count, PRESENCE_ROW),
        np.empty((row_count, signal_count), SIGNAL_ROW),
    )
    row_index = np.full((len(tiles), len(aps)), -1, np.int32)
    first_tile = first_row = 0
    for level in levels:
        rows, end_row = level.rows, first_row + len(level.rows.ap)
        row_index[first_tile + rows.tile, rows.ap] = np.arange(first_row, end_row)
        _store_rows(rows, presence_rows[first_row:end_row], signal_rows[first_row:end_row])
        log_missed = presence_rows["log_missed"][first_row:end_row] * LOG_PROBABILITY_STEP
        np.add.at(tiles["log_all_missed"], first_tile + rows.tile, log_missed)
        first_tile, first_row = first_tile + len(level.tiles), end_row
    root_count = sum(len(level.tiles) for level in top)
    return GridTree(
        tiles,
        presence_rows,
        signal_rows,
        row_index,
        aps,
        index.fingerprints,
        index.postings,
        settings,
        root_count,
        *origin_m.tolist(),
    )


def _store_rows(rows: Rows, presence_rows: Records, signal_rows: Records) -> None:
    """Quantise `rows` into the two tables."""

    def quantise(values: Floats, step: float) -> Floats:
        steps: Floats = np.clip(np.rint(values / step), -32767, 32767)
        return steps

    log_heard = np.log(MIN_HEARD_PROBABILITY + (1 - MIN_HEARD_PROBABILITY) * rows.audibility)
    presence_rows[:] = create_presence_rows(quantise(log_heard, float(LOG_PROBABILITY_STEP)).astype(np.int16))
    for signal, noise in enumerate(NOISE_MODELS[: signal_rows.shape[1]]):
        signal_rows["location"][:, signal] = quantise(rows.mean[:, signal], noise.mean_step)
        signal_rows["inverse_scale"][:, signal] = quantise(
            rows.inverse_scale[:, signal], noise.inverse_scale_step
        )


def _compute_mixture_moments(weight: Floats, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """The mean and the variance of a mixture along the last axis."""
    weight = weight / weight.sum(axis=-1, keepdims=True)
    centre = (weight * mean).sum(axis=-1)
    return centre, (weight * (variance + (mean - centre[..., None]) ** 2)).sum(axis=-1)


def partition_tiles(xy_m: Floats, members: Ints, size: int) -> list[Ints]:
    """Halve `members` along the longer side until no group has more than `size`."""
    if len(members) <= size:
        return [members]
    order = members[np.argsort(xy_m[members, np.ptp(xy_m[members], axis=0).argmax()], kind="stable")]
    half = -(-len(members) // (2 * size)) * size
    return partition_tiles(xy_m, order[:half], size) + partition_tiles(xy_m, order[half:], size)


def _summarise_level(below: Level, is_one_floor: bool) -> Level:
    """Tiles of one floor are grouped by position, and those of several floors in their order."""
    mass = np.exp(below.tiles["log_prior"])
    (x_m, variance_x), (y_m, variance_y) = (
        _compute_mixture_moments(mass, below.tiles[axis], below.tiles["variance_m2"])
        for axis in ("x_m", "y_m")
    )
    groups = partition_tiles(np.column_stack([x_m, y_m]) * is_one_floor, np.arange(len(x_m)), TILE_CELLS)
    parent, slot = np.empty((2, len(x_m)), np.int64)
    for tile, members in enumerate(groups):
        parent[members], slot[members] = tile, np.arange(len(members))
    tiles = np.zeros(len(groups), TILE)
    tiles["log_prior"], tiles["child"] = UNUSED_LOG_PRIOR, -1
    tiles["floor"] = below.tiles["floor"][0] if is_one_floor else ANY_FLOOR
    summaries = {
        "log_prior": np.log(mass.sum(axis=1)),
        "x_m": x_m,
        "y_m": y_m,
        "variance_m2": (variance_x + variance_y) / 2,
        "child": np.arange(len(x_m)),
    }
    for name, values in summaries.items():
        tiles[name][parent, slot] = values
    return Level(tiles, _summarise_rows(below.rows, mass, parent, slot))


def _summarise_rows(below: Rows, mass: Floats, parent: Ints, slot: Ints) -> Rows:
    """Each row becomes one cell, at `slot`, of its AP's row on the `parent` tile."""
    mass, slot = mass[below.tile], slot[below.tile]
    heard_mass = mass * (MIN_SUMMARY_AUDIBILITY + below.audibility)
    mean, variance = _compute_mixture_moments(heard_mass[:, None], below.mean, below.inverse_scale**-2)
    keys, row = np.unique(np.column_stack([parent[below.tile], below.ap]), axis=0, return_inverse=True)
    shape = (len(keys), mean.shape[1], TILE_CELLS)
    audibility = np.zeros((len(keys), TILE_CELLS), np.float32)
    rows = Rows(keys[:, 0], keys[:, 1], audibility, np.empty(shape, np.float32), np.empty(shape, np.float32))
    for signal, noise in enumerate(NOISE_MODELS[: shape[1]]):
        rows.mean[:, signal], rows.inverse_scale[:, signal] = (
            noise.inaudible_mean,
            noise.inaudible_inverse_scale,
        )
    rows.audibility[row, slot] = np.minimum(heard_mass.sum(axis=1) / mass.sum(axis=1), 1)
    rows.mean[row, :, slot], rows.inverse_scale[row, :, slot] = mean, variance**-0.5
    return rows


def _join_tiles(levels: Sequence[Level]) -> Records:
    """The tiles end to end. Every tile but a root is some tile's child, in the same order."""
    parts, first_child = [], 0
    for level in levels:
        tiles, has_child = level.tiles.copy(), level.tiles["child"] >= 0
        tiles["child"][has_child] += first_child
        first_child += int(has_child.sum())
        parts.append(tiles)
    return np.concatenate(parts, dtype=TILE)


def join_levels(levels: Sequence[Level]) -> Level:
    first_tiles = np.cumsum([0, *(len(level.tiles) for level in levels)])
    rows = [replace(level.rows, tile=level.rows.tile + first_tiles[k]) for k, level in enumerate(levels)]
    return Level(_join_tiles(levels), join_rows(rows))
