import io
import json
import zipfile

import polars as pl
import pytest
from sqlalchemy import update

from surefix.service.sites import uploads
from surefix.simulator import readings_of
from surefix.store.tables.training import StoredModel
from tests.api.sites.control_points import GEOREFERENCE, create_box_zone, to_wgs84

SOURCE = "/v1/sites/source"
BATCH = {
    "name": "=Walk <1>",
    "device": "Pixel",
    "scans": [
        {
            "scan_id": "s1",
            "floor": 1,
            "x_m": 1 / 3,
            "y_m": 2,
            "readings": [{"ap": " A,b", "rtt_failed": True}],
        }
    ],
}


@pytest.fixture(scope="module")
def archive(shared_server, building, plan_image):
    admin, location = shared_server.admin, {"ap": building.aps[0], **to_wgs84(3, 4)}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(uploads, "_ROWS_PER_SLICE", 500)  # slices that cut through scans, as in a large file
        shared_server.add_site("source", building.survey(3, 3))
    assert [shared_server.train("source", activate="always")["model"] for _ in range(2)] == [1, 2]
    for response in (
        admin.post(f"{SOURCE}/models/1/activate"),
        admin.put(SOURCE, json={"name": "Bâtiment 7"}),
        admin.put(f"{SOURCE}/floors/3", json={"name": "Roof"}),
        admin.put(f"{SOURCE}/floors/0/plan", params={"width_m": 30, "origin_y_m": -1}, content=plan_image),
        admin.put(f"{SOURCE}/georeference", json=GEOREFERENCE),
        admin.post(f"{SOURCE}/zones", json={"zones": [create_box_zone("Lab", 0, 0, 14, 16)]}),
        admin.put(f"{SOURCE}/surveys/walk/batches/1", json=BATCH | {"ap_locations": [location]}),
        admin.patch(f"{SOURCE}/surveys/walk", json={"included": False, "test_walk": True}),
        admin.patch(f"{SOURCE}/floors/0/plan", json={"anchor_px": [3, 4]}),
        admin.put(f"{SOURCE}/ap-positions/lobby", json={"floor": 3, "x_m": 1, "y_m": 2, "z_m": 2.5}),
        admin.put(f"{SOURCE}/floors/3/outline", json={"polygons_m": [[[[0, 0], [6, 0], [6, 4]]]]}),
        admin.patch(f"{SOURCE}/training", json={"accuracy_target_m": 1.5}),
        admin.put(f"{SOURCE}/ap-overrides/spare", json={"replaces": "retired", "excluded": True}),
    ):
        response.raise_for_status()
    return admin.get(f"{SOURCE}/archive").content


def edit_archive(archive, edit):
    """`edit` changes the manifest and the dictionary of members in place."""
    with zipfile.ZipFile(io.BytesIO(archive)) as source:
        members = {name: source.read(name) for name in source.namelist()}
    manifest = json.loads(members.pop("site.json"))
    edit(manifest, members)
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as target:
        for name, data in (members | {"site.json": json.dumps(manifest)}).items():
            target.writestr(f"zipped again/{name}", data)
    return out.getvalue()


def test_archive_round_trips_to_another_server(shared_server, archive, server, building):
    assert server.admin.post(f"{SOURCE}/archive", content=archive).status_code == 201
    for path in (
        "",
        "/surveys",
        "/export",
        "/models",
        "/training",
        "/ap-overrides",
        "/ap-positions",
        "/outlines",
        "/heard-aps",
        "/models/2",
        "/georeference",
        "/zones.geojson",
        "/floors/0/plan",
    ):
        assert (
            server.admin.get(SOURCE + path).content
            == shared_server.admin.get(SOURCE + path).raise_for_status().content
        )
    scan = {"readings": readings_of(building.scan_at(0, [(5, 5)]), 0), "ranges": 0}
    here, there = (each.admin.post(f"{SOURCE}/locate", json=scan).json() for each in (shared_server, server))
    assert (there, there["model"], there["zone"]) == (here, 1, "Lab")
    assert server.admin.put(f"{SOURCE}/surveys/walk/batches/1", json=BATCH).json()["duplicate"]
    assert server.admin.put(f"{SOURCE}/surveys/walk/batches/2", json=BATCH).status_code == 409


def test_an_existing_site_is_never_overwritten(shared_server, archive, site):
    assert shared_server.admin.post(f"{site}/archive", content=archive).status_code == 409
    assert shared_server.admin.get(f"{site}/surveys").json() == []


def test_empty_site_round_trips(shared_server, site):
    copy = shared_server.admin.post(
        "/v1/sites/blank/archive", content=shared_server.admin.get(f"{site}/archive").content
    )
    assert copy.json() == shared_server.admin.get(site).json() | {"id": "blank"}


def test_export_skips_a_damaged_model(shared_server, archive):
    shared_server.admin.post(
        "/v1/sites/hurt/archive", content=edit_archive(archive, lambda *_: None)
    ).raise_for_status()
    with shared_server.backend.db.write() as session:
        session.execute(update(StoredModel).filter_by(site_id="hurt", number=1).values(file=b"rot"))
    moved = shared_server.admin.post(
        "/v1/sites/healed/archive", content=shared_server.admin.get("/v1/sites/hurt/archive").content
    )
    assert moved.json()["active_model"] == 2


def get_walk_member(manifest):
    return manifest["surveys"][1]["batches"][0]["files"][0]


def insert_nan(manifest, members):
    out = io.BytesIO()
    pl.read_parquet(members[get_walk_member(manifest)]).with_columns(x_m=float("nan")).write_parquet(out)
    members[get_walk_member(manifest)] = out.getvalue()


DAMAGE = {
    "newer Surefix": lambda manifest, _: manifest.update(version=3, floors="reshaped"),
    "floors.0.floor": lambda manifest, _: manifest["floors"][0].update(floor=10**6),
    "survey 'walk' twice": lambda manifest, _: manifest["surveys"].append(manifest["surveys"][1]),
    "not a valid id": lambda manifest, _: manifest["surveys"][1].update(id="a/b"),
    "lacks its active model": lambda manifest, _: manifest.update(active_model=9),
    "has no plans/0.png": lambda _, members: members.pop("plans/0.png"),
    "not a plan": lambda _, members: members.update({"plans/0.png": b"<html>"}),
    "models/2.model": lambda _, members: members.update({"models/2.model": b"rot"}),
    "not a scan table": lambda manifest, members: members.update({get_walk_member(manifest): b"rot"}),
    "row 1, x_m": insert_nan,
    "too large": lambda manifest, _: manifest.update(padding=" " * (65 << 20)),
}


@pytest.mark.parametrize("reason", DAMAGE)
def test_invalid_archive_is_rejected_with_the_reason(shared_server, archive, reason):
    response = shared_server.admin.post(
        "/v1/sites/refused/archive", content=edit_archive(archive, DAMAGE[reason])
    )
    assert (response.status_code, reason in response.json()["detail"]) == (422, True), response.text
    assert shared_server.admin.get("/v1/sites/refused").status_code == 404


def test_corrupt_download_is_rejected(shared_server, archive):
    flipped = archive[:500] + bytes([archive[500] ^ 1]) + archive[501:]
    assert "cut short" in shared_server.admin.post("/v1/sites/refused/archive", content=archive[:-200]).text
    assert "damaged" in shared_server.admin.post("/v1/sites/refused/archive", content=flipped).text
