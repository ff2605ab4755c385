"""The log likelihood of a scan and the log prior at arbitrary points, as a particle filter needs them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from surefix.engine.compiled import Struct, compiled
from surefix.engine.compiled.vectors import store_vector
from surefix.engine.data.arrays import Ints, Records
from surefix.engine.data.posterior import NO_PRIOR
from surefix.engine.estimators.radiomap.grid_tree import TILE_CELLS, TILE_SIDE, UNUSED_LOG_PRIOR, GridTree
from surefix.engine.estimators.radiomap.infer.likelihood import add_prior, score_tile
from surefix.engine.estimators.radiomap.infer.neighbours import find_neighbours
from surefix.engine.estimators.radiomap.infer.observations import count_observations

LAYER = np.dtype(
    [
        ("floor", np.int64),
        *((name, np.float64) for name in ("x_m", "y_m", "cell_m")),  # the lowest corner, in the tree's frame
        ("log_prior_offset", np.float64),  # turns a cell's log prior into a density relative to the highest
        ("first", np.int64),  # the layer's slice of `LeafIndex.keys`
        ("end", np.int64),
    ],
    align=True,
)
MAX_TILES_PER_AXIS = 1 << 20  # a tile's key is its column times this, plus its row


@dataclass(frozen=True, eq=False)
class LeafIndex(Struct):
    """Finds the leaf tile at a point. A layer is the leaves of one floor and cell size, on one lattice."""

    layers: Records  # LAYER, the finest first
    keys: Ints  # ascending within each layer
    tiles: Ints  # by key

    @classmethod
    def from_tree(cls, tree: GridTree) -> Self:
        leaves = np.flatnonzero(tree.tiles["child"].max(axis=1) < 0)
        floor, cell_m = tree.tiles["floor"][leaves], np.sqrt(12.0 * tree.tiles["variance_m2"][leaves, 0])
        cell_m = np.maximum(cell_m.astype(np.float64), 1e-3)
        corner_m = np.column_stack([tree.tiles[axis][leaves, 0] - cell_m / 2 for axis in ("x_m", "y_m")])
        max_log_density = (tree.tiles["log_prior"][leaves].max(axis=1) - 2 * np.log(cell_m)).max()
        layers, keys, tiles, first = [], [], [], 0
        for size_m, number in sorted(set(zip(cell_m.tolist(), floor.tolist(), strict=True))):
            members = np.flatnonzero((cell_m == size_m) & (floor == number))
            lowest_m = corner_m[members].min(axis=0)
            lattice = np.rint((corner_m[members] - lowest_m) / (size_m * TILE_SIDE)).astype(np.int64)
            layer_keys, order = np.unique(lattice @ [MAX_TILES_PER_AXIS, 1], return_index=True)
            offset = -2 * np.log(size_m) - max_log_density
            layers.append((number, *lowest_m, size_m, offset, first, first + len(order)))
            keys.append(layer_keys)
            tiles.append(leaves[members[order]])
            first += len(order)
        return cls(np.array(layers, LAYER), np.concatenate(keys), np.concatenate(tiles))


@compiled
def _find_cell(tree: GridTree, index: LeafIndex, floor: int, x_m: float, y_m: float) -> tuple[int, float]:
    """The finest cell at a point of the tree's frame and its log prior density, or -1 outside the map."""
    for layer in index.layers:
        if layer.floor != floor:
            continue
        x, y = (x_m - layer.x_m) / layer.cell_m, (y_m - layer.y_m) / layer.cell_m
        if not (0 <= x < MAX_TILES_PER_AXIS and 0 <= y < MAX_TILES_PER_AXIS):
            continue
        (tile_column, column), (tile_row, row) = divmod(int(x), TILE_SIDE), divmod(int(y), TILE_SIDE)
        key, low, count = tile_column * MAX_TILES_PER_AXIS + tile_row, layer.first, layer.end - layer.first
        while count > 1:  # a binary search without branches, which would be mispredicted
            half = count // 2
            low, count = low + half * (index.keys[low + half] <= key), count - half
        if index.keys[low] == key:
            tile, cell = index.tiles[low], column * TILE_SIDE + row
            log_prior = tree.tiles[tile].log_prior[cell]
            if log_prior > UNUSED_LOG_PRIOR / 2:
                return tile * TILE_CELLS + cell, log_prior + layer.log_prior_offset
    return -1, -np.inf


@compiled
def score_points(
    tree: GridTree, index: LeafIndex, observations: Records, is_complete: bool, floor: int, points: Records
) -> None:
    """Fill in `cell`, `log_prior` and `log_likelihood` of records that have `x_m` and `y_m`.

    The prior is a density relative to its maximum. A point outside the map has the cell -1, a log prior of
    minus infinity, and the lowest likelihood of the other points.
    """
    slot_by_tile = np.full(len(tree.tiles), -1, np.int32)
    scores = np.empty((min(len(points), len(tree.tiles)), TILE_CELLS), np.float32)
    uses_neighbours = is_complete and not count_observations(observations, 0).range_count
    neighbours = find_neighbours(tree, observations) if uses_neighbours else NO_PRIOR
    slot_count, lowest = 0, np.inf
    for point in points:
        x_m, y_m = point.x_m - tree.origin_x_m, point.y_m - tree.origin_y_m
        point.cell, point.log_prior = _find_cell(tree, index, floor, x_m, y_m)
        if point.cell < 0:
            continue
        tile = point.cell // TILE_CELLS
        if slot_by_tile[tile] < 0:
            own = score_tile(tree, tile, observations, is_complete)
            store_vector(scores[slot_count], add_prior(tree, tile, neighbours, own))
            slot_by_tile[tile] = slot_count
            slot_count += 1
        point.log_likelihood = scores[slot_by_tile[tile], point.cell % TILE_CELLS]
        lowest = min(lowest, point.log_likelihood)
    for point in points:
        if point.cell < 0:
            point.log_likelihood = lowest if slot_count else 0.0
