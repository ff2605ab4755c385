import numpy as np
import shapely
from hypothesis import given
from hypothesis import strategies as st

from surefix.engine import zone_geometry
from surefix.engine.data.fixes import Fix
from surefix.engine.zone_geometry import MIN_REACH_SDS, SAMPLE_COUNT, Polygons, measure_overlaps
from surefix.engine.zones import Zone, Zones


def create_polygons(rng, origin_m):
    """A box, a star, a polygon with a hole, and one of two parts."""
    angles = np.sort(rng.uniform(0, 2 * np.pi, 12))
    star = shapely.make_valid(
        shapely.Polygon(rng.uniform(1, 6, (12, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])),
        method="structure",
    )
    ring = shapely.Point(rng.normal(0, 2, 2)).buffer(5) - shapely.Point(rng.normal(0, 1, 2)).buffer(2)
    pair = shapely.MultiPolygon([shapely.box(-6, -2, -1, 2), shapely.box(1, -2, 6, 2)])
    return shapely.transform([shapely.box(0, 0, *rng.uniform(1, 5, 2)), star, ring, pair], origin_m.__add__)


@given(seed=st.integers(0, 2**32), origin_m=st.sampled_from([0.0, 5e6]), sd_m=st.floats(0.05, 8))
def test_overlaps_equal_those_of_shapely(seed, origin_m, sd_m):
    rng = np.random.default_rng(seed)
    geometries = create_polygons(rng, np.full(2, origin_m))
    polygons, (x_m, y_m) = Polygons.from_geometries(geometries), origin_m + rng.normal(0, 4, 2)
    radius_m = sd_m * rng.uniform(1, 3)
    count = measure_overlaps(polygons, x_m, y_m, sd_m, radius_m)

    distance_m = shapely.distance(geometries, shapely.Point(x_m, y_m))
    nearby = np.flatnonzero(distance_m <= max(radius_m, MIN_REACH_SDS * sd_m))
    offsets_m = sd_m * np.array([zone_geometry._SAMPLE_X, zone_geometry._SAMPLE_Y], float)[:, :SAMPLE_COUNT]
    contains = shapely.contains_xy(geometries[nearby, None], x_m + offsets_m[0], y_m + offsets_m[1])
    is_first = contains & (contains.cumsum(axis=0) == 1)
    expected = nearby, contains.sum(axis=1), is_first.sum(axis=1), distance_m[nearby] <= radius_m
    assert polygons.overlaps[:count].tolist() == list(zip(*expected, strict=True))


def test_the_smaller_of_nested_zones_is_named_and_both_are_certain():
    zones = Zones([Zone("hall", 0, shapely.box(0, 0, 20, 20)), Zone("desk", 0, shapely.box(2, 2, 8, 8))])
    inside, outside = (Fix("ok", 0.9, 0.99, 0, x_m, 5.0, 1.0, floors=[0]) for x_m in (5.0, 40.0))
    for fix in (inside, outside):
        zones.name_zones(fix, 0.5, None)
    assert (inside.zone, inside.zones) == ("desk", ["desk", "hall"])
    assert inside.zone_probabilities == {"desk": 1, "hall": 1}
    assert (outside.zone, outside.zones, outside.zone_probabilities) == (None, [], {})
