"""AP positions, floor outlines and heard APs."""

import math

from surefix.engine.data.site_layout import FloorArea
from surefix.service.training.inputs import query_site_data
from surefix.simulator import readings_of
from surefix.simulator.picture import floor_plan
from tests.api.sites.control_points import GEOREFERENCE, to_wgs84

SITE = "/v1/sites/a"
TRIANGLE = [[[[0, 0], [9, 0], [9, 9]]]]


def upload_walk(server, building, scan_count, **fields):
    walk = building.walk(scan_count)
    scans = [
        {"scan_id": str(i), "walk_id": "w", "t_s": walk.t_s[i], "readings": readings_of(walk, i)}
        for i in range(len(walk))
    ]
    server.admin.put(f"{SITE}/surveys/walk/batches/1", json={"scans": scans} | fields).raise_for_status()


def get_layout(server):
    with server.backend.db.read() as session:
        return query_site_data(session, "a").layout


def test_heard_aps_have_counts_and_plausible_suggestions(server, building):
    server.add_site("a")
    assert server.admin.get(f"{SITE}/heard-aps").json() == []
    near, far = building.aps[:2]
    locations = [{"ap": near.upper(), **to_wgs84(3, 4)}, {"ap": far, "lat_deg": 0, "lon_deg": 0}]
    upload_walk(server, building, 20, ap_locations=locations)
    server.admin.put(f"{SITE}/georeference", json=GEOREFERENCE).raise_for_status()
    heard = {each["ap"]: each for each in server.admin.get(f"{SITE}/heard-aps").json()}
    assert heard.keys() == set(building.aps) and 0 < heard[near]["ranged_scans"] <= heard[near]["scans"] <= 20
    assert [round(value, 2) for value in heard[near]["suggested"].values()] == [3, 4]
    assert heard[far]["suggested"] is None


def test_area_is_the_outline_or_else_the_plan(server, building):
    server.add_site("a")
    server.admin.put(f"{SITE}/ap-positions/58CB52D7B4D9", json={"x_m": 1, "y_m": 2}).raise_for_status()
    assert get_layout(server).aps == [("58:cb:52:d7:b4:d9", 0, 1, 2, None)] and not get_layout(server).areas
    server.admin.put(f"{SITE}/floors/0/plan?width_m=18&origin_x_m=-1", content=floor_plan(building.layout, 0))
    server.admin.put(f"{SITE}/floors/0/outline", json={"polygons_m": TRIANGLE}).raise_for_status()
    assert get_layout(server).areas == {0: FloorArea(TRIANGLE[0])}
    server.admin.delete(f"{SITE}/floors/0/outline").raise_for_status()
    assert {round(x_m, 6) for x_m, _ in get_layout(server).areas[0].rings[0]} == {-1, 17}
    server.admin.delete(f"{SITE}/floors/0?confirm=true").raise_for_status()
    assert server.admin.get(f"{SITE}/ap-positions").json() == []


def test_layout_follows_the_ap_overrides(server):
    server.add_site("a")
    for x_m, ap in enumerate(("old", "new", "excluded")):
        server.admin.put(f"{SITE}/ap-positions/{ap}", json={"x_m": x_m, "y_m": 0})
    server.admin.put(f"{SITE}/ap-overrides/new", json={"replaces": "old"})
    server.admin.put(f"{SITE}/ap-overrides/excluded", json={"excluded": True})
    assert [(position.ap, position.x_m) for position in get_layout(server).aps] == [("old", 1)]
    mistyped = server.admin.put(f"{SITE}/ap-positions/far", json={"x_m": 1e6, "y_m": 0})
    assert (mistyped.status_code, "mistyped" in mistyped.text) == (422, True)


def test_site_is_trained_from_ap_positions_and_then_from_a_survey(server, building, survey, scan):
    server.add_site("a")
    upload_walk(server, building, 120)
    assert "positions" in server.train("a")["error"]
    rows = (
        f"{ap},0,{x_m},{y_m}" for ap, (x_m, y_m) in zip(building.aps, building.transmitters.xy_m, strict=True)
    )
    imported = server.admin.post(f"{SITE}/ap-positions", content="\n".join(["ap,floor,x_m,y_m", *rows]))
    assert len(imported.raise_for_status().json()) == len(building.aps)
    server.admin.put(
        f"{SITE}/floors/0/outline", json={"polygons_m": [[[[0, 0], [16, 0], [16, 10], [0, 10]]]]}
    )
    job = server.train("a")
    assert job["activated"], job
    fix = server.admin.post(f"{SITE}/locate", json=scan).json()
    assert fix["calibration"] == "model" and math.dist((fix["point"]["x_m"], fix["point"]["y_m"]), (7, 4)) < 3
    model = server.admin.get(f"{SITE}/models/1").json()
    assert (model["calibration"], model["rmse_m"], len(model["surveys"])) == ("model", None, 1)
    assert server.admin.get(f"{SITE}/models/1/report.html").is_success
    assert server.admin.get(f"{SITE}/training").json()["retraining_reasons"] == []
    server.admin.delete(f"{SITE}/ap-positions/{building.aps[0]}")
    assert "AP positions" in server.admin.get(f"{SITE}/training").json()["retraining_reasons"][0]
    server.add_site("a", survey)
    assert server.train("a")["activated"]
    assert server.admin.post(f"{SITE}/locate", json=scan).json()["calibration"] == "survey"
