import json

import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from pyproj import Transformer

from surefix.errors import InputError
from surefix.formats.geo import geojson
from surefix.formats.geo.georeference import ControlPoint, Georeference
from surefix.formats.geo.outlines import Outline, to_shape

# The check on the geodesy is a projection that the code does not use: UTM zone 30 north.
UTM = Transformer.from_crs("EPSG:32630", "EPSG:4326")


def compute_true_wgs84(x_m, y_m):
    """A site whose y axis points due east."""
    return UTM.transform(500_000 + y_m, 5_630_000 - x_m)


def create_control_point(x_m, y_m):
    return ControlPoint(x_m, y_m, *compute_true_wgs84(x_m, y_m))


EARTH = Georeference([create_control_point(0, 0), create_control_point(60, 25)])
HALL = Outline("Hall", 1, [[[(0, 0), (0, 10), (10, 10), (10, 0)], [(4, 4), (6, 4), (6, 6), (4, 6)]]])


def test_points_far_from_the_control_points_agree_with_utm():
    assert EARTH.to_wgs84(-300, 450) == pytest.approx(compute_true_wgs84(-300, 450), abs=1e-7)
    assert EARTH.y_bearing_deg == pytest.approx(90, abs=0.01)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.floats(-89, 89), st.floats(-180, 180), st.floats(-2000, 2000), st.floats(-2000, 2000))
def test_coordinates_round_trip_at_any_latitude(lat_deg, lon_deg, x_m, y_m):
    georeference = Georeference(
        [ControlPoint(5, 5, lat_deg, lon_deg), ControlPoint(5, 116, lat_deg + 0.001, lon_deg)]
    )
    assert georeference.to_site(*georeference.to_wgs84(x_m, y_m)) == pytest.approx((x_m, y_m), abs=1e-4)


@pytest.mark.parametrize(
    ("control_points", "reason"),
    [
        ([create_control_point(0, 0)], "two points"),
        (
            [create_control_point(0, 0), ControlPoint(30, 0, *compute_true_wgs84(60, 0))],
            "30.0 m apart on the plan but 60.0",
        ),
        ([ControlPoint(x, -y, *compute_true_wgs84(x, y)) for x, y in [(0, 0), (60, 0), (0, 30)]], "mirrored"),
        ([create_control_point(0, 0), ControlPoint(9, 9, 95, 0)], "no place on Earth"),
    ],
)
def test_inconsistent_control_points_are_rejected(control_points, reason):
    with pytest.raises(InputError, match=reason):
        Georeference(control_points)


def read_features(*features, floor=None):
    zones = geojson.read_zones(json.dumps(geojson.to_feature_collection(features)).encode(), EARTH, floor)
    return [zone.normalize() for zone in zones]


def test_zones_follow_rfc_7946_and_round_trip():
    feature = geojson.to_zone_feature(EARTH, HALL)
    outside, hole = feature["geometry"]["coordinates"]
    assert outside[0] == outside[-1] == pytest.approx(compute_true_wgs84(0, 0)[::-1])
    assert shapely.LinearRing(outside).is_ccw and not shapely.LinearRing(hole).is_ccw
    (back,) = read_features(feature)
    assert (back.name, back.floor) == ("Hall", 1)
    assert to_shape(back.polygons_m).symmetric_difference(to_shape(HALL.polygons_m)).area < 0.01


@pytest.mark.parametrize("properties", [{"Name": " Hall", "FLOOR": 1.0}, {"name": "Hall", "level": "1"}])
def test_properties_as_other_programs_write_them(properties):
    (zone,) = read_features(geojson.to_zone_feature(EARTH, HALL) | {"properties": properties}, floor=7)
    assert (zone.name, zone.floor) == ("Hall", 1)


def test_features_of_one_name_are_one_zone():
    annex = Outline("Hall", 1, [[[(8, 0), (20, 0), (20, 10), (8, 10)]]])
    (zone,) = read_features(geojson.to_zone_feature(EARTH, HALL), geojson.to_zone_feature(EARTH, annex))
    assert to_shape(zone.polygons_m).area == pytest.approx(196, abs=0.01)


def create_polygon(*corners):
    return {"geometry": {"type": "Polygon", "coordinates": [corners]}}


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"properties": None}, 'Feature 1: it needs a "name"'),
        ({"properties": {"name": "Hall"}}, 'no "floor"'),
        ({"properties": {"name": "Hall", "level": "0;1"}}, "not a whole number"),
        ({"geometry": {"type": "Point", "coordinates": [0, 0]}}, "must be a Polygon"),
        (
            create_polygon(compute_true_wgs84(0, 0), compute_true_wgs84(9, 0), compute_true_wgs84(0, 9)),
            "longitude first",
        ),
        (create_polygon([500_000, 5_630_000]), "EPSG:4326"),
        (create_polygon(["a", "b"]), "not rings"),
        (create_polygon(), "three corners"),
        (
            create_polygon(*(compute_true_wgs84(*p)[::-1] for p in [(0, 0), (9, 9), (9, 0), (0, 9)])),
            "crosses itself",
        ),
    ],
)
def test_a_bad_feature_is_refused_with_the_reason(change, reason):
    with pytest.raises(InputError, match=reason):
        read_features(geojson.to_zone_feature(EARTH, HALL) | change)
