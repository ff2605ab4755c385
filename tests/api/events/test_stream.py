"""The event stream of one server."""

import socket
from datetime import UTC, datetime

import pytest

from surefix.service.events import reader, streams
from surefix.simulator import Phone, readings_of
from tests.api.events.support import SITE, TIMEOUT_S, open_stream, share_fix, summarize_events
from tests.servers import wait_until


def test_viewer_receives_the_events_of_real_fixes(trained, building):
    halves = {"West": (0, 8), "East": (8, 16)}
    zones = [
        {"name": name, "floor": 0, "polygons_m": [[[[x0, -2], [x1, -2], [x1, 12], [x0, 12]]]]}
        for name, (x0, x1) in halves.items()
    ]
    trained.admin.post(f"{SITE}/zones", json={"zones": zones}).raise_for_status()
    cart, viewer = (trained.create_client(trained.create_key(role)) for role in ("locator", "viewer"))
    with open_stream(viewer) as stream:
        for x_m in [3] * 5 + [13] * 5:
            readings = readings_of(building.scan_at(0, [x_m, 5]), 0)
            cart.post(f"{SITE}/locate", json={"readings": readings, "share_as": "cart"}).raise_for_status()
        events = stream.wait_for_events(3)
    assert summarize_events(events) == [("enter", "West"), ("exit", "West"), ("enter", "East")]
    assert stream.response.headers["content-type"].startswith("text/event-stream")
    assert stream.ids == [str(event["id"]) for event in events]
    (live,) = viewer.get(f"{SITE}/live").json()
    expected = {"device": "cart", "device_id": live["id"], "name": "cart", "floor": 0, "site": "a"}
    assert events[0].items() >= expected.items()
    assert events[0]["at"].endswith("Z")
    assert datetime.fromisoformat(events[0]["at"]) <= datetime.now(UTC)
    assert live["zone"] == "East"


def test_only_admins_receive_faults_and_model_changes(trained, building):
    viewer = trained.create_client(trained.create_key("viewer"))
    x_m, y_m = building.transmitters.xy_m[0]
    moved = building.moved(building.aps[0], [(x_m + 8) % 16, (y_m + 5) % 10])
    with open_stream(trained.admin, types="model,ap_fault") as admin_stream, open_stream(viewer) as stream:
        trained.train("a", activate="always")
        (change,) = admin_stream.wait_for_events(1)
        for _ in range(5):
            scans = moved.scan_at(*moved.random_points(300), phone=Phone("witness"))
            batch = [{"readings": readings_of(scans, index), "device": "witness"} for index in range(300)]
            trained.create_client(trained.create_key("locator")).post(
                f"{SITE}/locate/batch", json={"scans": batch}
            )
        fault = admin_stream.wait_for_events(2)[1]
    assert (change["type"], change["model"], change["previous_model"]) == ("model", 2, 1)
    assert (fault["type"], fault["ap"]) == ("ap_fault", building.aps[0])
    assert {event["type"] for event in stream.events} <= {"lost"}
    assert viewer.get(f"{SITE}/events", params={"types": "model"}).status_code == 403


def test_positions_are_sent_on_request_and_only_for_the_site(site_server):
    site_server.add_site("b")
    with open_stream(site_server.admin, types="position,enter") as stream:
        share_fix(site_server, "elsewhere", "Lab", site="b")
        share_fix(site_server, "data: 1\u00e9", "Lab", count=2)
        events = stream.wait_for_events(3)
    assert summarize_events(events) == [("enter", "Lab"), ("position", "Lab"), ("position", "Lab")]
    assert {event["device"] for event in events} == {"data: 1\u00e9"}
    assert events[1]["fix"]["point"] == {"x_m": 1, "y_m": 2, "floor": 0}


def test_silent_device_is_lost_with_its_last_zone(serve_site):
    server = serve_site(lost_after_s=0.5)
    with open_stream(server.admin) as stream:
        share_fix(server, "cart", "Lab")
        assert summarize_events(stream.wait_for_events(2)) == [("enter", "Lab"), ("lost", "Lab")]


def test_stream_resumes_after_last_event_id(site_server):
    with open_stream(site_server.admin) as first:
        share_fix(site_server, "cart", "Lab")
        first.wait_for_events(1)
    share_fix(site_server, "cart", "Hall", count=3)
    with open_stream(site_server.admin, last_event_id=first.ids[-1]) as second:
        share_fix(site_server, "cart", None, count=3)
        events = second.wait_for_events(3)
    assert summarize_events(events) == [("exit", "Lab"), ("enter", "Hall"), ("exit", "Hall")]


def test_resuming_after_a_restart_reports_a_gap(serve_site):
    server = serve_site()
    with open_stream(server.admin) as first:
        share_fix(server, "cart", "Lab")
        first.wait_for_events(1)
        server.listener._server.should_exit = True
        first.wait_for_end()
    server.stop()
    server = serve_site()
    share_fix(server, "cart", "Lab")
    with open_stream(server.admin, last_event_id=first.ids[-1]) as second:
        assert summarize_events(second.wait_for_events(2)) == [("gap", None), ("enter", "Lab")]
    assert int(first.ids[-1]) < int(second.ids[0]) < int(second.ids[1])


@pytest.mark.parametrize(
    ("query", "headers", "cause"),
    [
        ({"types": "enter,teleport"}, {}, "types"),
        ({}, {"Last-Event-ID": "yesterday"}, "last-event-id"),
        ({}, {"Last-Event-ID": str(10**17)}, "last-event-id"),
    ],
)
def test_invalid_request_is_refused(trained, query, headers, cause):
    response = trained.admin.get(f"{SITE}/events", params=query, headers=headers)
    assert response.status_code == 422
    assert cause in response.text.lower()


def test_stream_ends_when_its_key_is_revoked_or_its_site_deleted(site_server):
    key = site_server.admin.post("/v1/keys", json={"role": "viewer"}).json()
    with (
        open_stream(site_server.create_client(key["key"])) as stream,
        open_stream(site_server.admin) as other,
    ):
        site_server.admin.delete(f"/v1/keys/{key['id']}").raise_for_status()
        share_fix(site_server, "cart", "Lab")
        stream.wait_for_end()
        other.wait_for_events(1)
        assert stream.events == []
        site_server.admin.delete(SITE).raise_for_status()
        other.wait_for_end()
    assert site_server.admin.get(f"{SITE}/events").status_code == 404


def test_streams_of_one_key_are_limited(site_server, monkeypatch):
    monkeypatch.setattr(streams, "MAX_READERS_PER_KEY", 1)
    with open_stream(site_server.admin):
        assert site_server.admin.get(f"{SITE}/events").status_code == 409
    wait_until(lambda: site_server.backend.events.streams.reader_count == 0, TIMEOUT_S)


def test_slow_reader_is_dropped_while_others_continue(site_server, monkeypatch):
    hub = site_server.backend.events.streams
    monkeypatch.setattr(reader, "MAX_BACKLOG_BYTES", 500_000)
    with open_stream(site_server.admin) as stream, socket.socket() as stalled:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        stalled.connect(("127.0.0.1", site_server.listener.port))
        headers = f"Host: localhost\r\nAuthorization: Bearer {site_server.admin_key}"
        stalled.sendall(f"GET {SITE}/events?types=position HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        wait_until(lambda: hub.reader_count == 2, TIMEOUT_S)

        def is_dropped():
            share_fix(site_server, "x" * 200, "Lab", count=500)
            return hub.reader_count == 1

        wait_until(is_dropped, TIMEOUT_S)
        share_fix(site_server, "cart", "Hall")
        assert summarize_events(stream.wait_for_events(2)) == [("enter", "Lab"), ("enter", "Hall")]
