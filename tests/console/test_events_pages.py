"""The pages Live, Devices and History."""

import csv
import io

import pytest

from surefix.simulator import readings_of
from surefix.simulator.picture import floor_plan
from tests.console.driver import MARKUP

expect = pytest.importorskip("playwright.sync_api").expect
SITE = "/v1/sites/hq"
STREAM = "**/events?*"


@pytest.fixture(scope="module")
def trained_server(shared_server, building):
    """Its site `hq` has a model, a plan, and the zones West and MARKUP, which meet at x = 14 m."""
    shared_server.add_site("hq", building.survey(3, 2))
    shared_server.train("hq")
    frame = {"width_m": 30, "origin_x_m": -1, "origin_y_m": -1}
    shared_server.admin.put(f"{SITE}/floors/0/plan", params=frame, content=floor_plan(building.layout, 0))
    depth_m = building.size_m[1]
    zones = [
        {"name": name, "floor": 0, "polygons_m": [[[[x0, 0], [x1, 0], [x1, depth_m], [x0, depth_m]]]]}
        for name, x0, x1 in (("West", 0, 14), (MARKUP, 14, 28))
    ]
    shared_server.admin.post(f"{SITE}/zones", json={"zones": zones}).raise_for_status()
    return shared_server


@pytest.fixture
def walk(trained_server, building):
    """Shares a fix at each of `xs_m`. The devices and their history are deleted after the test."""
    admin = trained_server.admin

    def share_fixes(name, xs_m, y_m=6):
        for x_m in xs_m:
            request = {"readings": readings_of(building.scan_at(0, [(x_m, y_m)]), 0), "share_as": name}
            admin.post(f"{SITE}/locate", json=request).raise_for_status()

    yield share_fixes
    admin.delete(f"{SITE}/devices", params={"key_id": admin.get("/v1/me").json()["id"]}).raise_for_status()
    admin.put(f"{SITE}/history", json={"history_days": None})


def test_viewer_sees_pushed_positions_and_events_and_stale_dots(console, trained_server, walk):
    page = console.page
    page.clock.install()
    page.goto(f"{trained_server.url}/#key={trained_server.create_key('viewer')}&site=hq")
    expect(console.main).to_contain_text("Nobody is sharing")
    expect(console.main.get_by_role("link")).to_have_count(0)
    console.hold_requests("**/live")  # from here on, only the stream can bring news
    walk(MARKUP, [5] * 3 + [22] * 4)
    walk("Cart", [8] * 3, y_m=3)
    expect(page.locator(".panel .badge")).to_have_text(["Entered", "Entered", "Left", "Entered"])
    expect(page.locator(".fix-dot")).to_have_count(2)
    page.clock.fast_forward(6000)
    walk("Cart", [8], y_m=3)
    expect(page.locator(".fix-dot.stale")).to_have_count(1)
    expect(console.main).to_contain_text("s ago")
    page.unroute_all(behavior="ignoreErrors")
    console.check_layout("live-events")


def test_live_reports_a_hang_and_a_refusal_and_recovers(console, trained_server, walk):
    page, status = console.page, console.page.locator("header [role=status]")
    page.clock.install()
    walk("Cart", [5])
    held = console.hold_requests(STREAM)
    console.open(trained_server, "hq")
    console.wait_until(lambda: held)
    expect(status).to_have_text("Connecting")
    page.clock.fast_forward(13_000)
    expect(status).to_contain_text("No connection")
    page.route(STREAM, lambda route: route.fulfill(status=403, json={"detail": "Only for another site."}))
    expect(status).to_contain_text("Not permitted")
    expect(console.main).to_contain_text("Only for another site.")
    page.unroute_all(behavior="ignoreErrors")
    expect(status).to_have_text("Connected")
    expect(console.main).to_contain_text("1 device sharing")
    held = console.hold_requests(STREAM)
    page.clock.fast_forward(13_000)  # as if the open stream had been silent for this long
    expect(status).to_contain_text("No connection")
    expect(console.main).to_contain_text("1 device last seen")
    expect(page.locator(".fix-dot.stale")).to_have_count(1)


def test_device_is_renamed_and_forgotten(console, trained_server, walk):
    walk("Cart", [5] * 3)
    walk("Badge 7", [22] * 3)
    console.open(trained_server, "hq", "Devices")
    console.press("Rename: Cart")
    console.fill_field("Name", MARKUP)
    console.press("Rename")
    expect(console.main).to_contain_text("Shares as Cart")
    assert {device["name"] for device in trained_server.admin.get(f"{SITE}/live").json()} == {
        MARKUP,
        "Badge 7",
    }
    console.check_layout("devices")
    console.fill_field("Filter", "badge")
    expect(console.main).to_contain_text("Showing 1 of 2 devices")
    console.press("Forget: Badge 7")
    console.press("Forget device")
    expect(console.main).to_contain_text("Showing 0 of 1 device")


def test_history_is_turned_on_shown_exported_and_deleted(console, trained_server, walk):
    page = console.page
    console.open(trained_server, "hq", "History")
    console.check_layout("history-off")
    console.fill_field("Days to keep", 7)
    console.press("Turn on history")
    expect(console.main).to_contain_text("No positions were stored")
    walk(MARKUP, range(3, 26, 2))
    walk("Cart", [5, 8, 11], y_m=2)
    console.open_page("Devices")
    console.press(f"History: {MARKUP}")
    expect(page.locator("path.history-path")).to_have_count(1)
    expect(page.locator(".panel li").filter(has_text="West")).to_contain_text("1 device")
    console.check_layout("history")
    rows = list(csv.DictReader(io.StringIO(console.download("Download CSV").decode())))
    assert {row["device"] for row in rows} == {MARKUP}

    console.press("Delete")
    console.press("Delete history")
    expect(console.main).to_contain_text("No positions were stored")
    page.locator("select[name=device_id]").select_option("")
    expect(page.locator(".panel li").filter(has_text="West")).to_contain_text("1 device")
    page.locator("select[name=period]").select_option("custom")
    page.locator("input[name=to]").fill("2001-01-01T00:00")
    expect(console.main).to_contain_text("No positions were stored")
    console.press("Turn off")
    console.press("Turn off and delete")
    expect(console.main).to_contain_text("History is off")
