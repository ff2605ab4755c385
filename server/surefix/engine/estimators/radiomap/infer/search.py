"""The posterior over a radio map's cells, by a beam search down the grid tree."""

from typing import NamedTuple

import numpy as np

from surefix.engine.compiled import compiled, create_stack_array, inlined, prefetch
from surefix.engine.compiled.vectors import (
    Vector,
    count_bits,
    fill_vector,
    find_lowest_bit,
    load_vector,
    max_lanes,
    pack_mask,
    select,
    store_vector,
    sum_lanes,
)
from surefix.engine.data.arrays import Floats, Ints, Records
from surefix.engine.data.posterior import NO_OTHER_FLOORS, NO_PRIOR, Gaussian
from surefix.engine.estimators.radiomap.grid_tree import MAX_OPEN_TILES, TILE_CELLS, GridTree
from surefix.engine.estimators.radiomap.infer.likelihood import add_prior, score_tile
from surefix.engine.estimators.radiomap.infer.moments import SearchResult, move_centre, rank_floors
from surefix.engine.estimators.radiomap.signals import RANGE
from surefix.engine.fast_math import Float32, approximate_exp

f32 = np.float32
# A tile is opened if it scores within a beam of the best at its level. Summaries of summaries are rough.
LEAF_BEAM_NATS, UPPER_BEAM_NATS, UPPER_BEAM_NATS_PER_AP = f32(7), f32(8), f32(1.2)
MIN_BEAM_NATS = f32(0.01)  # tiles that tie are opened in their order
MAX_CACHED_ROWS = 5000  # a larger map does not fit the processor's cache, so its rows are prefetched
MARGIN_START_M = f32(0.5)  # nearer cells are as well mapped as the surveyed area
MARGIN_SD_PER_M = f32(0.5)  # an extrapolated map is itself displaced by about this much
# Of the posterior, for a phone to be outside. Gross range errors also fit the margin, so ranges need more.
MIN_MARGIN_SHARE, MIN_RANGED_MARGIN_SHARE = 0.7, 0.88
MARGIN_POINT_WEIGHT = f32(0.004)  # a few gross errors also fit the margin, whose variance is high


class Priors(NamedTuple):
    """What is known of the position besides the observations."""

    track: Gaussian
    stale_scan: Gaussian
    likelihood_weight: float  # below 1 if the observations partly repeat what `track` holds
    offset_probability: float = 0.0  # that the scan has a range offset of its own


NO_PRIORS = Priors(NO_PRIOR, NO_PRIOR, 1.0)


@compiled
def search_tree(
    tree: GridTree, observations: Records, is_complete: bool, priors: Priors, neighbours: Gaussian
) -> SearchResult:
    """If the scan `is_complete`, an AP without an observation was missed; otherwise it says nothing.

    `neighbours` is where the nearest fingerprints put the scan, and counts as part of the likelihood.
    """
    scores = create_stack_array((MAX_OPEN_TILES, TILE_CELLS), np.float32)
    tiles, children = (
        create_stack_array(MAX_OPEN_TILES, np.int32),
        create_stack_array(MAX_OPEN_TILES, np.int32),
    )
    count = tree.root_count
    for i in range(count):
        tiles[i] = len(tree.tiles) - count + i
    while True:
        for i in range(count if len(tree.presence_rows) > MAX_CACHED_ROWS else 0):
            _prefetch_rows(tree, tiles[i], observations)
        highest = fill_vector(-np.inf)
        for i in range(count):
            own = _score_posterior(tree, tiles[i], observations, is_complete, priors, neighbours)
            store_vector(scores[i], own)
            highest = max(own, highest)
        best, first_child = max_lanes(highest), tree.tiles[tiles[0]].child[0]
        if first_child < 0:
            break
        beam = UPPER_BEAM_NATS + UPPER_BEAM_NATS_PER_AP * f32(len(observations))
        if tree.tiles[first_child].child[0] < 0:
            beam = LEAF_BEAM_NATS
        child_count = _open_tiles(tree, tiles[:count], scores, best, beam, children)
        if not child_count:  # only a damaged map gets here
            break
        tiles, children, count = children, tiles, child_count
    min_margin_share = MIN_MARGIN_SHARE
    for observation in observations:
        if not np.isnan(observation.value[RANGE]):
            min_margin_share = MIN_RANGED_MARGIN_SHARE
    return _summarise_posterior(tree, tiles[:count], scores, best, min_margin_share)


@inlined
def _score_posterior(
    tree: GridTree, tile: int, observations: Records, is_complete: bool, priors: Priors, neighbours: Gaussian
) -> Vector:
    scores = score_tile(tree, tile, observations, is_complete)
    scores = add_prior(tree, tile, neighbours, scores) * priors.likelihood_weight
    scores += load_vector(tree.tiles[tile].log_prior)
    return add_prior(tree, tile, priors.stale_scan, add_prior(tree, tile, priors.track, scores))


@inlined
def _prefetch_rows(tree: GridTree, tile: int, observations: Records) -> None:
    for observation in observations:
        row = tree.row_index[tile, observation.ap]
        if row >= 0:
            prefetch(tree.presence_rows, row)
            prefetch(tree.signal_rows, row)


@inlined
def _open_tiles(
    tree: GridTree, tiles: Ints, scores: Floats, best: Float32, beam: Float32, children: Ints
) -> int:
    """Fill `children` with the tiles within the beam, which narrows until they fit, and count them."""
    while beam > MIN_BEAM_NATS:
        count = 0
        for i in range(len(tiles)):
            count += count_bits(pack_mask(load_vector(scores[i]) >= best - beam))
        if count <= len(children):
            break
        beam *= f32(0.8)
    count = 0
    for i in range(len(tiles)):
        cells = pack_mask(load_vector(scores[i]) >= best - beam)
        while cells and count < len(children):
            children[count] = tree.tiles[tiles[i]].child[find_lowest_bit(cells)]
            count, cells = count + (children[count] >= 0), cells & (cells - 1)
    return count


@inlined
def _find_best_cell(tiles: Ints, scores: Floats, best: Float32) -> int:
    for i in range(len(tiles)):
        cells = pack_mask(load_vector(scores[i]) >= best)
        if cells:
            return int(tiles[i] * TILE_CELLS + find_lowest_bit(cells))
    return int(tiles[0] * TILE_CELLS)


@inlined
def _summarise_posterior(
    tree: GridTree, tiles: Ints, scores: Floats, best: Float32, min_margin_share: float
) -> SearchResult:
    """The point is the mean with the margin discounted, and the second moments about it are not discounted.

    A weak scan thus keeps its point in the surveyed area, while its regions allow for the margin.
    """
    cell = _find_best_cell(tiles, scores, best)
    best_tile = tree.tiles[cell // TILE_CELLS]
    x0, y0, has_one_floor = best_tile.x_m[cell % TILE_CELLS], best_tile.y_m[cell % TILE_CELLS], True
    floors, masses = (
        create_stack_array(MAX_OPEN_TILES, np.int64),
        create_stack_array(MAX_OPEN_TILES, np.float64),
    )
    mass = x = y = xx = xy = yy = cell_variance = point_mass = point_x = point_y = beyond = f32(0)
    for i in range(len(tiles)):
        tile, weight = tree.tiles[tiles[i]], approximate_exp(load_vector(scores[i]) - best)
        dx, dy, beyond_m = load_vector(tile.x_m) - x0, load_vector(tile.y_m) - y0, load_vector(tile.beyond_m)
        tile_mass = sum_lanes(weight)
        mass, x, y = mass + tile_mass, x + sum_lanes(weight * dx), y + sum_lanes(weight * dy)
        xx, yy = xx + sum_lanes(weight * dx * dx), yy + sum_lanes(weight * dy * dy)
        xy, beyond = xy + sum_lanes(weight * dx * dy), beyond + sum_lanes(weight * beyond_m)
        cell_variance += MARGIN_SD_PER_M**2 * sum_lanes(weight * beyond_m * beyond_m)
        cell_variance += tile_mass * tile.variance_m2[0]
        weight = select(beyond_m > MARGIN_START_M, MARGIN_POINT_WEIGHT * weight, weight)
        point_mass += sum_lanes(weight)
        point_x, point_y = point_x + sum_lanes(weight * dx), point_y + sum_lanes(weight * dy)
        floors[i], masses[i] = tile.floor, tile_mass
        has_one_floor &= tile.floor == best_tile.floor
    floor, other_floors = np.int64(best_tile.floor), NO_OTHER_FLOORS
    if not has_one_floor:
        floor, other_floors = rank_floors(floors[: len(tiles)], masses[: len(tiles)])  # type: ignore[assignment]
    total, point_total = np.float64(mass), np.float64(point_mass)
    mean_x, mean_y = x / total, y / total
    position = Gaussian(
        floor,  # type: ignore[arg-type]
        tree.origin_x_m + x0 + mean_x,
        tree.origin_y_m + y0 + mean_y,
        (xx + cell_variance) / total - mean_x**2,
        xy / total - mean_x * mean_y,
        (yy + cell_variance) / total - mean_y**2,
    )
    position = move_centre(
        position, position.floor, point_x / point_total - mean_x, point_y / point_total - mean_y
    )
    is_beyond = point_mass < (1 - min_margin_share) * mass
    return SearchResult(
        position, other_floors, cell, best + np.log(total), beyond / total if is_beyond else 0.0
    )
