import pytest

from surefix.simulator import readings_of
from tests.api.sites.control_points import GEOREFERENCE, create_box_zone, to_wgs84

HQ = "/v1/sites/hq"


def create_request(building, x_m, y_m):
    return {"readings": readings_of(building.scan_at(0, [(x_m, y_m)]), 0)}


def test_fixes_follow_the_zones_as_they_change(shared_server, building):
    def get_zone(x_m):
        return shared_server.admin.post(f"{HQ}/locate", json=create_request(building, x_m, 8)).json()["zone"]

    drawn = [create_box_zone("West", -5, -5, 14, 20), create_box_zone("East", 14, -5, 35, 20)]
    west, east = shared_server.admin.post(f"{HQ}/zones", json={"zones": drawn}).json()
    assert (west["area_m2"], get_zone(5), get_zone(23)) == (475, "West", "East")
    shared_server.admin.put(f"{HQ}/zones/{west['id']}", json=drawn[0] | {"name": "Lab"})
    shared_server.admin.delete(f"{HQ}/zones/{east['id']}")
    assert (get_zone(5), get_zone(23)) == ("Lab", None)


def test_zones_are_stored_atomically_and_replaced_only_on_request(shared_server, site):
    def add_zones(*zones, **params):
        return shared_server.admin.post(f"{site}/zones", json={"zones": zones}, params=params)

    lab, _, hall = add_zones(
        create_box_zone("Lab", 0, 0, 2, 2),
        create_box_zone("Lab", 0, 0, 2, 2, floor=1),
        create_box_zone("Hall", 2, 0, 4, 2),
    ).json()
    before = shared_server.admin.get(f"{site}/zones").json()
    new = create_box_zone("New", 0, 0, 1, 1)
    assert add_zones(new, create_box_zone("Lab", 0, 0, 3, 3)).status_code == 409
    assert 'Zone "Flat"' in add_zones(new, create_box_zone("Flat", 0, 0, 5, 0)).json()["detail"]
    assert "both named" in add_zones(new, new).json()["detail"]
    assert (
        shared_server.admin.put(
            f"{site}/zones/{hall['id']}", json=create_box_zone("Lab", 0, 0, 1, 1)
        ).status_code
        == 409
    )
    assert shared_server.admin.delete(f"{HQ}/zones/{hall['id']}").status_code == 404
    assert shared_server.admin.get(f"{site}/zones").json() == before
    (reshaped,) = add_zones(create_box_zone("Lab", 0, 0, 3, 3), replace=True).json()
    assert (reshaped["id"], reshaped["area_m2"]) == (lab["id"], 9)


def test_zones_round_trip_as_geojson_with_a_georeference(shared_server, site):
    (zone,) = shared_server.admin.post(
        f"{site}/zones", json={"zones": [create_box_zone("Café", 1, 2, 7, 6, floor=2)]}
    ).json()
    assert shared_server.admin.get(f"{site}/zones.geojson").status_code == 409
    assert shared_server.admin.put(f"{site}/georeference", json=GEOREFERENCE).json()[
        "stretch"
    ] == pytest.approx(1)
    exported = shared_server.admin.get(f"{site}/zones.geojson")
    assert exported.headers["content-type"] == "application/geo+json"
    corner = exported.json()["features"][0]["geometry"]["coordinates"][0][0]
    assert corner == pytest.approx([to_wgs84(1, 2)["lon_deg"], to_wgs84(1, 2)["lat_deg"]], abs=1e-8)
    shared_server.admin.delete(f"{site}/zones/{zone['id']}")
    (back,) = shared_server.admin.post(f"{site}/zones.geojson", content=exported.content).json()
    assert (back["name"], back["floor"], back["area_m2"]) == ("Café", 2, pytest.approx(24, abs=0.01))


def test_invalid_control_points_keep_the_previous_georeference(shared_server, site):
    before = shared_server.admin.put(f"{site}/georeference", json=GEOREFERENCE).json()
    far = {"points": [GEOREFERENCE["points"][0], GEOREFERENCE["points"][1] | {"lat_deg": 0.01}]}
    assert "apart on Earth" in shared_server.admin.put(f"{site}/georeference", json=far).json()["detail"]
    assert shared_server.admin.get(f"{site}/georeference").json() == before
    shared_server.admin.delete(f"{site}/georeference")
    assert shared_server.admin.get(f"{site}/georeference").json() is None


def test_fixes_and_aps_are_returned_in_wgs84(shared_server, building):
    def check_feature(feature):
        expected = to_wgs84(feature["properties"]["x_m"], feature["properties"]["y_m"])
        assert feature["geometry"]["coordinates"] == pytest.approx(
            [expected["lon_deg"], expected["lat_deg"]], abs=1e-8
        )

    scan = create_request(building, 9, 5)
    fix = shared_server.admin.post(f"{HQ}/locate", json=scan).json()
    assert fix["wgs84"] == pytest.approx(to_wgs84(fix["point"]["x_m"], fix["point"]["y_m"]), abs=1e-8)
    feature = shared_server.admin.post(f"{HQ}/locate.geojson", json=scan | {"share_as": "Ada"}).json()
    (live,) = shared_server.admin.get(f"{HQ}/live.geojson").json()["features"]
    assert (live["properties"]["name"], live["geometry"]) == ("Ada", feature["geometry"])
    assert feature["properties"]["radius_m"] > 0
    aps = shared_server.admin.get(f"{HQ}/aps.geojson").json()["features"]
    assert sorted(ap["properties"]["ap"] for ap in aps) == sorted(building.aps)
    for each in (feature, *aps):
        check_feature(each)
    lost = shared_server.admin.post(f"{HQ}/locate.geojson", json={"readings": []}).json()
    assert (lost["geometry"], lost["properties"]["status"]) == (None, "no_known_ap")


def test_the_id_of_a_deleted_zone_is_never_reused(shared_server, site):
    admin, body = shared_server.admin, {"zones": [create_box_zone("Lab", 0, 0, 2, 2)]}
    (deleted,) = admin.post(f"{site}/zones", json=body).json()
    admin.delete(f"{site}/zones/{deleted['id']}")
    (created,) = admin.post(f"{site}/zones", json=body).json()
    assert created["id"] > deleted["id"]
    assert admin.put(f"{site}/zones/{deleted['id']}", json=body["zones"][0]).status_code == 404


def test_a_zone_adds_a_floor_only_on_request_or_to_a_site_without_floors(shared_server, site):
    admin, attic = shared_server.admin, create_box_zone("Attic", 0, 0, 2, 2, floor=7)
    (lab,) = admin.post(f"{site}/zones", json={"zones": [create_box_zone("Lab", 0, 0, 2, 2)]}).json()
    for response in (
        admin.post(f"{site}/zones", json={"zones": [attic]}),
        admin.put(f"{site}/zones/{lab['id']}", json=attic),
    ):
        assert (response.status_code, response.json()["code"]) == (409, "unknown_floor")
    assert [floor["floor"] for floor in admin.get(site).json()["floors"]] == [0]
    admin.post(f"{site}/zones", json={"zones": [attic]}, params={"create_floors": True})
    assert [floor["floor"] for floor in admin.get(site).json()["floors"]] == [0, 7]


def test_an_export_of_no_zones_can_be_imported(shared_server, site):
    shared_server.admin.put(f"{site}/georeference", json=GEOREFERENCE)
    exported = shared_server.admin.get(f"{site}/zones.geojson").content
    assert shared_server.admin.post(f"{site}/zones.geojson", content=exported).json() == []


@pytest.mark.parametrize(
    ("zone", "expected"),
    [
        (7, "zones[1]: "),
        ({"name": "A", "polygons_m": [[[[0, "x"]]]]}, "zones[1].polygons_m[0][0][0][1]: "),
        ({"name": "A", "polygons_m": [[[[]] * 100_000]]}, "2,000 corners at most"),
        ({"name": "A", "polygons_m": [[[[0, 0], [2, 2], [2, 0], [0, 2]]]]}, "itself near x 1.0 m, y 1.0 m."),
        ({"name": "A", "polygons_m": [[[[0, 0], [1, 0], [2, 0]]]]}, "has no area"),
        ({"name": "A", "polygons_m": [[[[0, 0], [1, 0], [0, 1]], [[5, 5], [6, 5], [5, 6]]]]}, "a hole"),
    ],
)
def test_validation_stops_at_the_first_invalid_zone_and_explains_it(shared_server, site, zone, expected):
    zones = [create_box_zone("Lab", 0, 0, 2, 2), zone, zone]
    problem = shared_server.admin.post(f"{site}/zones", json={"zones": zones}).json()
    assert expected in problem["detail"] and len(problem.get("errors", [])) <= 1
