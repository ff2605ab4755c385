"""How a fix overlaps polygons. One call of Shapely costs more than a fix, and this would take five."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from surefix.engine.compiled import Record, Struct, compiled, fix_signature, inlined
from surefix.engine.compiled.vectors import LANE_COUNT, count_bits, load_vector, pack_mask
from surefix.engine.data.arrays import Floats, Records

SAMPLE_COUNT = 48  # gives a polygon's probability to within about 0.03
MIN_REACH_SDS = 2.0  # a polygon that is further away, and outside the circle, gets no probability

# A Fibonacci spiral of equally probable points of the standard normal distribution in the plane.
_ANGLES = np.arange(SAMPLE_COUNT) * np.pi * (3 - 5**0.5)
_RADII = np.sqrt(-2 * np.log((np.arange(SAMPLE_COUNT) + 0.5) / SAMPLE_COUNT))
# The lanes after the samples hold the centre.
_SAMPLE_X, _SAMPLE_Y = (
    np.pad(_RADII * axis, (0, LANE_COUNT - SAMPLE_COUNT)).astype(np.float32)
    for axis in (np.cos(_ANGLES), np.sin(_ANGLES))
)
_SAMPLE_LANES, _MAX_SAMPLE_SDS = 2**SAMPLE_COUNT - 1, float(_RADII.max())

_POLYGON = np.dtype(
    [
        *((name, np.float64) for name in ("min_x_m", "min_y_m", "max_x_m", "max_y_m")),
        *((name, np.int64) for name in ("first_edge", "end_edge")),
    ]
)
OVERLAP = np.dtype(
    [
        ("polygon", np.int32),
        ("sample_count", np.int32),
        ("vote_count", np.int32),  # of the samples that no earlier polygon contains
        ("is_touched", np.bool_),  # by the circle
    ],
    align=True,
)


@dataclass(frozen=True, eq=False)
class Polygons(Struct):
    bounds: Records
    edges_m: Floats  # a row per edge, with x and y of both ends
    overlaps: Records  # OVERLAP; the result of `measure_overlaps`

    @classmethod
    def from_geometries(cls, geometries: Sequence[Any]) -> Self:
        """From Shapely polygons, which may have holes and several parts."""
        import shapely  # a program without zones starts sooner

        parts, part_geometry = shapely.get_parts(geometries, return_index=True)
        rings, ring_part = shapely.get_rings(parts, return_index=True)
        corners_m, corner_ring = shapely.get_coordinates(rings, return_index=True)
        starts = np.flatnonzero(corner_ring[:-1] == corner_ring[1:])
        edge_geometry = part_geometry[ring_part[corner_ring[starts]]]
        limits = np.searchsorted(edge_geometry, np.arange(len(geometries) + 1))
        bounds = np.rec.fromarrays([*shapely.bounds(geometries).T, limits[:-1], limits[1:]], _POLYGON)
        edges_m = np.hstack([corners_m[starts], corners_m[starts + 1]])
        return cls(np.asarray(bounds, _POLYGON), edges_m, np.zeros(len(geometries), OVERLAP))


@fix_signature
@compiled
def measure_overlaps(polygons: Polygons, x_m: float, y_m: float, sd_m: float, radius_m: float) -> int:
    """Write an `OVERLAP` for each polygon near a normal distribution and its circle, and count them."""
    reach_m, count, free_samples = max(radius_m, MIN_REACH_SDS * sd_m), 0, _SAMPLE_LANES
    for index, bounds in enumerate(polygons.bounds):
        gap_m = max(bounds.min_x_m - x_m, x_m - bounds.max_x_m, bounds.min_y_m - y_m, y_m - bounds.max_y_m)
        if not gap_m <= reach_m:
            continue
        distance_m, samples = _measure_polygon(polygons, bounds, x_m, y_m, sd_m)
        if distance_m <= reach_m:
            overlap = polygons.overlaps[count]
            overlap.polygon, overlap.is_touched = index, distance_m <= radius_m
            overlap.sample_count, overlap.vote_count = count_bits(samples), count_bits(samples & free_samples)
            count, free_samples = count + 1, free_samples & ~samples
    return count


@inlined
def _measure_polygon(
    polygons: Polygons, bounds: Record, x_m: float, y_m: float, sd_m: float
) -> tuple[float, int]:
    """The distance to the polygon, and a bit for each sample inside it, by the even-odd rule."""
    sample_x, sample_y = sd_m * load_vector(_SAMPLE_X), sd_m * load_vector(_SAMPLE_Y)
    nearest_m2, inside = np.inf, 0
    for edge in polygons.edges_m[bounds.first_edge : bounds.end_edge]:
        x0, y0, x1, y1 = edge[0] - x_m, edge[1] - y_m, edge[2] - x_m, edge[3] - y_m
        dx, dy = x1 - x0, y1 - y0
        share = min(max(-(x0 * dx + y0 * dy) / (dx * dx + dy * dy + 1e-30), 0.0), 1.0)
        nearest_m2 = min(nearest_m2, (x0 + share * dx) ** 2 + (y0 + share * dy) ** 2)
        if min(y0, y1) <= _MAX_SAMPLE_SDS * sd_m and max(y0, y1) >= -_MAX_SAMPLE_SDS * sd_m:
            is_level = pack_mask(sample_y >= y0) ^ pack_mask(sample_y >= y1)
            inside ^= is_level & pack_mask(x0 + (sample_y - y0) * (dx / dy) > sample_x)
    return 0.0 if inside >> SAMPLE_COUNT else np.sqrt(nearest_m2), inside & _SAMPLE_LANES
