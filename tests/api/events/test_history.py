"""History, on SQLite and on PostgreSQL."""

import csv
import io
import time
from datetime import UTC, datetime

import pytest
from sqlalchemy import func, select, update

from surefix.service.events import history
from surefix.store.tables.devices import HistoryPoint
from tests.api.events.support import SITE, share_fix

HISTORY = f"{SITE}/history"
DAY_S = 86_400


@pytest.fixture(params=["sqlite", "postgresql"])
def recording_server(request, serve_site):
    url = request.getfixturevalue("postgres").create_database() if request.param == "postgresql" else None
    server = serve_site(database_url=url)
    server.admin.put(HISTORY, json={"history_days": 7}).raise_for_status()
    return server


def count_points(server):
    server.admin.get(f"{HISTORY}/zones")  # flushes the recorder
    with server.backend.db.read() as session:
        return session.scalar(select(func.count()).select_from(HistoryPoint))


def test_only_fixes_after_it_is_turned_on_are_stored(site_server):
    admin = site_server.admin
    device_id = share_fix(site_server, "cart", "Lab")
    assert admin.get(f"{HISTORY}/zones").status_code == 409
    share_fix(site_server, "cart", "Lab", xy_m=(3, 3))  # still in transit
    assert admin.put(HISTORY, json={"history_days": 30}).json() == {"history_days": 30}
    assert site_server.create_client(site_server.create_key("locator")).get(SITE).json()["history_days"] == 30
    share_fix(site_server, "cart", "Lab", xy_m=(5, 5))
    points = admin.get(f"{HISTORY}/path", params={"device_id": device_id}).json()["points"]
    assert [(point["x_m"], point["zone"]) for point in points] == [(5, "Lab")]
    admin.put(HISTORY, json={"history_days": None})
    share_fix(site_server, "cart", "Lab", xy_m=(7, 7))
    assert count_points(site_server) == 0


def test_path_zone_times_heat_map_and_export_agree(recording_server, monkeypatch):
    server, admin, start_s = recording_server, recording_server.admin, round(time.time()) + 100
    clock = iter(range(start_s, start_s + 100))  # one fix a second, without the wait
    monkeypatch.setattr(server.backend.events, "_get_increasing_time_s", lambda: float(next(clock)))
    device_id = share_fix(server, "=cart", "@Lab", count=31, xy_m=(-2.2, 1.6))
    share_fix(server, "=cart", "Hall", count=11, floor=1, xy_m=(6.1, 3.9))
    share_fix(server, "other", None, count=6, xy_m=(-2.4, 1.2))
    zones = admin.get(f"{HISTORY}/zones").json()
    assert [(zone["floor"], zone["zone"], zone["duration_s"]) for zone in zones] == [
        (0, "@Lab", 30),
        (1, "Hall", 10),
        (0, None, 5),
        (1, None, 1),  # the first fix on the new floor, before `enter`
    ]
    cells = admin.get(f"{HISTORY}/heatmap", params={"cell_m": 2}).json()["cells"]
    assert [tuple(cell.values()) for cell in cells] == [(0, -2, 2, 35), (1, 6, 4, 11)]

    points = admin.get(f"{HISTORY}/path", params={"device_id": device_id}).json()["points"]
    assert [point["duration_s"] for point in points] == [0, 10, 10, 10, 1, 1, 9]
    period = {"from": points[1]["at"], "to": points[3]["at"]}
    assert admin.get(f"{HISTORY}/zones", params=period).json()[0]["duration_s"] == 20

    monkeypatch.setattr(history, "MAX_PATH_POINTS", 4)
    first = admin.get(f"{HISTORY}/path", params={"device_id": device_id}).json()
    second = admin.get(f"{HISTORY}/path", params={"device_id": device_id, "from": first["next_from"]}).json()
    assert (first["points"] + second["points"], second["next_from"]) == (points, None)
    rows = list(csv.DictReader(io.StringIO(admin.get(f"{HISTORY}.csv").text)))
    assert len(rows) == len(points) + 2
    assert (rows[0]["device"], rows[0]["zone"], rows[0]["x_m"]) == ("'=cart", "'@Lab", "-2.20")
    assert datetime.fromisoformat(rows[0]["at"]) == datetime.fromtimestamp(start_s, UTC)


def test_pages_of_a_path_omit_no_point(site_server, monkeypatch):
    site_server.admin.put(HISTORY, json={"history_days": 1})
    for x_m in range(30):
        device_id = share_fix(site_server, "cart", "Lab", xy_m=(2 * x_m, 0))
    monkeypatch.setattr(history, "MAX_PATH_POINTS", 1)
    query, points = {"device_id": device_id, "from": "2000-01-01T00:00:00Z"}, []
    while query["from"]:
        page = site_server.admin.get(f"{HISTORY}/path", params=query).json()
        query["from"], points = page["next_from"], points + page["points"]
    assert [point["x_m"] for point in points] == list(range(0, 60, 2))


def test_deletion_includes_fixes_in_transit(recording_server):
    server = recording_server
    device_id, _ = (share_fix(server, name, "Lab") for name in ("cart", "other"))
    assert count_points(server) == 2
    share_fix(server, "cart", "Lab", xy_m=(5, 5))
    assert server.admin.delete(f"{SITE}/devices/{device_id}/history").status_code == 204
    assert count_points(server) == 1
    share_fix(server, "new", "Lab")
    assert server.admin.delete(HISTORY).status_code == 204
    assert count_points(server) == 0
    share_fix(server, "cart", "Lab", xy_m=(9, 9))
    assert count_points(server) == 1
    assert server.admin.delete(SITE).status_code == 204
    assert count_points(server) == 0


def test_expired_points_are_hidden_and_deleted(recording_server):
    server = recording_server
    for x_m in (0, 3, 8):
        share_fix(server, "cart", "Lab", xy_m=(x_m, 0))
    assert count_points(server) == 3
    with server.backend.db.write() as session:  # x_m becomes the age in days
        session.execute(update(HistoryPoint).values(at_s=HistoryPoint.at_s - HistoryPoint.x_m * DAY_S))
    assert len(server.admin.get(f"{HISTORY}.csv").text.splitlines()) == 1 + 2
    history.delete_expired_history(server.backend.db)
    assert count_points(server) == 2
    server.admin.put(HISTORY, json={"history_days": 2})
    assert count_points(server) == 1


def test_invalid_requests_are_refused(site_server):
    admin = site_server.admin
    for body in ({}, {"history_days": 0}, {"history_days": True}, {"history_days": 10_000}):
        assert admin.put(HISTORY, json=body).status_code == 422
    admin.put(HISTORY, json={"history_days": 1})
    assert "device_id" in admin.get(f"{HISTORY}/path").json()["detail"]
    assert admin.get(f"{HISTORY}/path", params={"device_id": "0" * 16}).status_code == 404
    reversed_period = {"from": "2027-01-02T00:00:00Z", "to": "2027-01-01T00:00:00Z"}
    for query in (reversed_period, {"from": "2027-01-02T00:00:00"}, {"cell_m": 0}):
        assert admin.get(f"{HISTORY}/heatmap", params=query).status_code == 422
