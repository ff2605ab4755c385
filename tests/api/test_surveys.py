"""Uploads, imports and exports."""

import asyncio
import gzip
import hashlib
import json
import threading
from types import SimpleNamespace
from unittest.mock import AsyncMock

import polars as pl
import pytest
from fastapi import Response
from fastapi.concurrency import run_in_threadpool

from surefix.api.app import create_api
from surefix.api.routers import imports as imports_router
from surefix.formats.scan_file import read_scans
from surefix.service.sites.uploads import pack_scans
from tests.servers import start_server, to_survey_csv


@pytest.fixture(scope="module")
def admin(tmp_path_factory):
    server = start_server(tmp_path_factory.mktemp("data"))
    yield server.admin
    server.stop()


@pytest.fixture
def site(admin):
    admin.put("/v1/sites/a", json={})
    yield "/v1/sites/a"
    admin.delete("/v1/sites/a")


def create_batch(first=0, count=3):
    reading = {"ap": "AA:BB:CC:00:00:01", "rssi_dbm": -60, "rtt_m": -0.4, "rtt_std_m": 0, "rtt_mode": "mc"}
    scans = [
        {
            "scan_id": str(i),
            "floor": 2,
            "x_m": i,
            "y_m": 1,
            "readings": [reading, {"ap": "=1+1", "rtt_failed": True}],
        }
        for i in range(first, first + count)
    ]
    return json.loads(json.dumps({"name": "East wing", "device": "Pixel", "scans": scans}))


def test_batch_upload_is_idempotent(admin, site):
    responses = [
        admin.put(f"{site}/surveys/s/batches/{n}", json=create_batch(3 * n)).json() for n in (0, 1, 0)
    ]
    assert [response["duplicate"] for response in responses] == [False, False, True]
    assert admin.put(f"{site}/surveys/s/batches/0", json=create_batch(9)).status_code == 409
    stored = admin.get(f"{site}/surveys/s").json()
    assert (stored["name"], stored["scans"], stored["readings"], len(stored["points"])) == (
        "East wing",
        6,
        12,
        6,
    )
    assert admin.get(site).json()["floors"] == [{"floor": 2, "name": "Floor 2", "plan": None}]
    coverage = admin.get(f"{site}/coverage").json()
    assert (coverage["places"], coverage["needed_for_90"], coverage["needed_for_95"]) == (6, 3, 13)


@pytest.mark.parametrize(
    ("field", "value", "expected_message"),
    [
        ("x_m", None, ["scans[1].x_m"]),
        ("x_m", float("nan"), ["scans[1].x_m", "finite"]),
        ("y_m", float("inf"), ["scans[1].y_m", "finite"]),
        ("x_m", 123456, ["scans[1]", "x_m", "mistyped"]),
        ("scan_id", "0", ["scans[1].scan_id", "scans[0]"]),
        ("scan_id", "a\0", ["scans[1].scan_id"]),
        ("scan_id", "\ud800", ["malformed", "byte"]),
        ("readings", [{"ap": "a", "rssi": -60}], ["scans[1].readings[0].rssi"]),
        ("readings", [{"ap": "a", "rssi_dbm": 100}], ["scans[1].readings[0]", "rssi_dbm"]),
        ("readings", [{"ap": "a", "rssi_dbm": -60}] * 4097, ["scans[1].readings", "4096"]),
    ],
)
def test_invalid_batch_is_rejected_with_row_and_field(admin, site, field, value, expected_message):
    upload = create_batch()
    upload["scans"][1][field] = value
    response = admin.put(f"{site}/surveys/s/batches/1", content=json.dumps(upload))
    assert (response.status_code, response.headers["content-type"]) == (422, "application/problem+json")
    assert all(word in response.json()["detail"] for word in expected_message), response.text
    assert admin.get(f"{site}/surveys").json() == []


def test_export_then_import_loses_nothing(admin, site, survey):
    admin.post(f"{site}/imports", content=to_survey_csv(survey))
    admin.put(f"{site}/surveys/s/batches/1", json=create_batch())
    exported = admin.get(f"{site}/export").content
    assert b",=1+1" not in exported
    admin.put("/v1/sites/copy", json={})
    assert admin.post("/v1/sites/copy/imports", content=exported).status_code == 201
    assert admin.get("/v1/sites/copy/export").content == exported
    assert [each["scans"] for each in admin.get("/v1/sites/copy/surveys").json()] == [len(survey), 3]


def test_file_import_is_idempotent_across_encodings(admin, site, survey):
    file = to_survey_csv(survey)
    preview = admin.post(f"{site}/imports?preview=true", content=file).json()
    assert (preview["id"], preview["scans"], len(preview["points"])) == (None, len(survey), 40)
    assert admin.get(f"{site}/surveys").json() == []
    responses = [
        admin.post(f"{site}/imports", content=gzip.compress(file), headers={"Content-Encoding": "gzip"}),
        admin.post(f"{site}/imports", content=gzip.compress(file)),
        admin.post(f"{site}/imports", content=file),
    ]
    assert [response.status_code for response in responses] == [201, 200, 200]
    assert len(admin.get(f"{site}/surveys").json()) == 1


def test_a_bad_file_is_refused_by_row_and_field(admin, site):
    response = admin.post(f"{site}/imports", content="scan_id,x_m,y_m,ap,rtt_m\n1,0,0,a,3\n2,1,0,a,far\n")
    assert response.status_code == 422
    assert response.json()["detail"].startswith("row 3, rtt_m")
    assert admin.post(f"{site}/imports", files={"file": b"scan_id"}).status_code == 415
    assert admin.post("/v1/sites/missing/imports", content="").status_code == 404


def test_a_published_file_needs_its_grid_size(admin, site, datasets):
    file = (datasets / "published/database_office_test.csv").read_bytes()
    assert "grid" in admin.post(f"{site}/imports", content=file).json()["detail"]
    assert admin.post(f"{site}/imports?grid_m=0.455", content=file).json()["aps"] == 3


def test_surveys_can_be_excluded_and_deleted(admin, site):
    admin.put(f"{site}/surveys/s/batches/1", json=create_batch())
    assert admin.patch(f"{site}/surveys/s", json={"included": False}).json()["included"] is False
    assert admin.get(f"{site}/coverage").json()["places"] == 0
    assert len(admin.get(f"{site}/export").text.splitlines()) == 7
    assert admin.delete(f"{site}/floors/2").status_code == 409
    assert admin.delete(f"{site}/surveys/s").status_code == 204
    assert admin.get(f"{site}/surveys/s").status_code == 404
    assert admin.delete(f"{site}/floors/2").status_code == 204
    assert len(admin.get(f"{site}/export").text.splitlines()) == 1


@pytest.mark.parametrize(
    ("method", "path"), [("POST", "locate"), ("PUT", "surveys/s/batches/1"), ("POST", "imports")]
)
def test_gzip_bombs_and_broken_gzip_are_refused(admin, site, method, path):
    good = gzip.compress(json.dumps(create_batch()).encode())
    for body, status in (
        (gzip.compress(b" " * 20_000_000), 413),
        (good[:-9], 400),
        (good * 2, 400),
        (b"{}", 400),
    ):
        response = admin.request(method, f"{site}/{path}", content=body, headers={"Content-Encoding": "gzip"})
        assert (response.status_code, response.json()["status"]) == (status, status)


@pytest.mark.parametrize(
    ("scans", "expected_message"),
    [
        ([{"readings": []}] * 10_001, "10,000 scans"),
        ([{"readings": [{"ap": "a"}] * 500}] * 1001, "500,000 readings"),
    ],
)
def test_batch_past_a_limit_is_refused(admin, site, scans, expected_message):
    assert expected_message in admin.post(f"{site}/locate/batch", json={"scans": scans}).json()["detail"]
    upload = {"scans": [scan | {"scan_id": "1"} for scan in scans]}
    assert expected_message in admin.put(f"{site}/surveys/s/batches/1", json=upload).json()["detail"]


def test_a_large_body_is_refused_with_the_limit(admin, site):
    for body in (b" " * 2_100_000, iter([b" " * 2_100_000])):
        response = admin.post(f"{site}/locate", content=body)
        assert response.status_code == 413
        assert "2,097,152 bytes" in response.json()["detail"]


def test_a_batch_stored_by_version_0_1_0_keeps_its_digest():
    table = pl.DataFrame({"scan_id": ["a"], "x_m": 1.0, "y_m": 2.0, "ap": "A", "rssi_dbm": -50.0})
    released_csv = (
        "scan_id,walk_id,t_s,device,floor,x_m,y_m,ap,rtt_m,rtt_std_m,rssi_dbm,age_s,rtt_rssi_dbm,rtt_failed,"
        "frequency_mhz,rtt_mode,rtt_successes,rtt_attempts\na,,,,,1.0,2.0,A,,,-50.0,,,,,,,\n"
    )
    assert pack_scans(table).digest == hashlib.sha256(released_csv.encode()).hexdigest()


def test_movement_and_the_protocol_are_stored(admin, site):
    upload = create_batch()
    upload["scans"][0]["readings"][0] |= {"rtt_mode": "az"}
    upload["scans"][1] |= {"east_m": 1.5, "north_m": -2, "steps": 3, "readings": []}
    assert admin.put(f"{site}/surveys/s/batches/1", json=upload).status_code == 200
    scans = read_scans(admin.get(f"{site}/export").content)
    assert (scans.start.tolist(), scans.rtt_az.tolist()) == ([0, 2, 2, 4], [True, False, False, False])
    assert (scans.east_m[1], scans.north_m[1], scans.steps[1]) == (1.5, -2, 3)


def create_unlabelled_batch():
    upload = create_batch()
    for scan in upload["scans"]:
        del scan["x_m"], scan["y_m"]
        scan["walk_id"] = "w"
    return upload


def test_unlabelled_scans_are_stored_apart_from_the_survey(admin, site):
    assert admin.put(f"{site}/surveys/u/batches/1", json=create_unlabelled_batch()).status_code == 200
    assert admin.put(f"{site}/surveys/u/batches/2", json=create_batch(5)).status_code == 409
    assert admin.patch(f"{site}/surveys/u", json={"test_walk": True}).status_code == 409
    stored = admin.get(f"{site}/surveys/u").json()
    assert (stored["unlabelled"], stored["scans"], stored["floors"], stored["points"]) == (True, 3, [2], [])
    assert admin.get(f"{site}/coverage").json()["places"] == 0
    assert admin.put(f"{site}/surveys/far/batches/1", json=create_batch(10**6)).status_code == 200


def test_a_file_without_positions_is_unlabelled_only_if_that_is_unambiguous(admin, site):
    walk = "scan_id,walk_id,floor,ap,rtt_m\n1,w,0,a,3\n"
    assert admin.post(f"{site}/imports", content=walk).json()["unlabelled"] is True
    for file in ("scan_id,ap,rtt_m\n1,a,4\n", "scan_id,walk_id,u,v,ap,rtt_m\n1,w,0,0,a,5\n"):
        assert "needs the position" in admin.post(f"{site}/imports", content=file).json()["detail"]
        assert admin.post(f"{site}/imports?unlabelled=true", content=file).status_code == 201
    assert [each["unlabelled"] for each in admin.get(f"{site}/surveys").json()] == [True] * 3


@pytest.mark.parametrize(("export", "restore"), [("export", "imports"), ("archive", "archive")])
def test_the_status_of_surveys_moves_with_a_site(admin, site, export, restore):
    for index, name in enumerate("abc"):
        admin.put(f"{site}/surveys/{name}/batches/1", json=create_batch(10 * index))
    admin.put(f"{site}/surveys/d/batches/1", json=create_unlabelled_batch())
    admin.patch(f"{site}/surveys/a", json={"included": False})
    renamed = admin.patch(f"{site}/surveys/b", json={"test_walk": True, "name": "Check"}).json()
    assert (renamed["name"], admin.get(f"{site}/coverage").json()["places"]) == ("Check", 3)
    copy = f"/v1/sites/from-{export}"
    if export == "export":
        admin.put(copy, json={})
    response = admin.post(f"{copy}/{restore}", content=admin.get(f"{site}/{export}").content)
    assert response.status_code == 201, response.text
    statuses = [
        (each["included"], each["test_walk"], each["unlabelled"])
        for each in admin.get(f"{copy}/surveys").json()
    ]
    assert statuses == [(False, False, False), (True, True, False), (True, False, False), (True, False, True)]


def test_an_export_of_uploaded_scans_is_a_duplicate(admin, site):
    for survey, index, first in (("s", 0, 0), ("s", 1, 3), ("t", 0, 2)):
        upload = create_batch(first)
        for scan in upload["scans"]:
            scan["y_m"] = ord(survey)
        admin.put(f"{site}/surveys/{survey}/batches/{index}", json=upload)
    single, whole = (admin.get(f"{site}/export{query}").text for query in ("?survey=s", ""))
    admin.put(f"{site}/surveys/s/batches/2", json=create_batch(6))
    for file, survey in (
        (single, "s"),
        (whole, "t"),
        (single.replace("AA:BB:CC:00:00:01", "aabbcc000001"), "s"),
    ):
        response = admin.post(f"{site}/imports", content=file)
        assert (response.status_code, response.json()["duplicate"], response.json()["id"]) == (
            200,
            True,
            survey,
        )
    extended = single + single.splitlines()[1].replace("0,", "new,", 1).replace("115.0", "9") + "\n"
    assert admin.post(f"{site}/imports", content=extended).json()["notes"] == [
        "left out 6 scans that the site already has."
    ]
    assert [each["scans"] for each in admin.get(f"{site}/surveys").json()] == [9, 3, 1]


def test_an_ambiguous_file_gets_a_question_that_column_answers(admin, site):
    file = "scan_id,deck,x_m,y_m,ap,rtt_m,note\n1,4,0,0,a,3,\n"
    problem = admin.post(f"{site}/imports", content=file).json()
    assert problem["detail"] == f"{problem['question']} (column=floor=deck or column=deck=ignore)"
    assert (problem["parameter"], problem["columns"][1]) == ("column", {"heading": "deck", "example": "4"})
    result = admin.post(f"{site}/imports", params={"column": ["floor=deck"]}, content=file).json()
    assert result["floors"] == [4]
    assert [column["heading"] for column in result["columns"] if not column["field"]] == ["note"]


def test_imports_that_wait_hold_no_thread(monkeypatch):
    """More imports wait than the thread pool has threads, and another call still gets one."""
    release = threading.Event()
    monkeypatch.setattr(imports_router.sites, "get_site", lambda *_: None)
    monkeypatch.setattr(
        imports_router.imports, "import_file", lambda *_: SimpleNamespace(duplicate=release.wait(30))
    )

    async def stream_body():
        yield b"scans"

    async def start_imports():
        request = SimpleNamespace(
            app=create_api(), headers={}, stream=stream_body, is_disconnected=AsyncMock(return_value=False)
        )
        async with asyncio.TaskGroup() as group:
            for _ in range(60):
                group.create_task(imports_router.import_file("a", request, Response(), None))
            async with asyncio.timeout(20):
                while not request.is_disconnected.await_count:
                    await asyncio.sleep(0.01)
                await asyncio.sleep(0.5)
                assert request.is_disconnected.await_count == 1
                await run_in_threadpool(release.set)

    asyncio.run(start_imports())
