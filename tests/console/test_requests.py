"""What every page shares: outages, timeouts, cancelling, list refreshes and formatting."""

import pytest
from playwright.sync_api import expect

SLOW_UPLOAD = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 200_000}


def test_an_outage_is_shown_and_a_failed_page_recovers(console, visit):
    visit("Settings")
    banner = console.page.locator("#connection")
    console.page.route("**/v1/**", lambda route: route.fulfill(status=503, body="<h1>No server</h1>"))
    console.page.get_by_role("link", name="Zones").click()
    expect(console.main).to_contain_text("The server did not respond")
    expect(banner).to_contain_text("The server has not responded since")
    console.check_layout("outage")
    console.page.unroute("**/v1/**")
    expect(console.main).to_contain_text("No zones on this floor")
    expect(banner).to_be_empty()


def test_a_request_that_hangs_times_out_on_an_idle_page(console, visit):
    console.page.clock.install()
    visit("Settings")
    routes = console.hold_requests("**/v1/me")
    console.wait_until(lambda: console.page.clock.run_for(1000) or routes)
    console.page.clock.run_for(6001)
    expect(console.page.locator("#connection")).to_contain_text("has not responded")


def test_polling_survives_an_exception(console, visit):
    visit("Settings")
    call_count = console.page.evaluate("""async () => {
        const { poll } = await import("./console/lib/api.js");
        addEventListener("error", (event) => event.preventDefault(), { once: true });
        let callCount = 0;
        await poll(new AbortController().signal, 1, () => (++callCount === 1 ? null.field : false));
        return callCount;
    }""")
    assert call_count == 2


def test_a_submitted_dialog_cannot_be_dismissed(console, visit):
    visit("Phones and keys")
    console.press("New key")
    console.fill_field("Name", "Kiosk")
    routes = console.hold_requests("**/v1/keys")
    console.press("Create key")
    expect(console.dialog.get_by_role("button", name="Cancel")).to_be_disabled()
    for _ in range(3):
        console.page.keyboard.press("Escape")
    console.page.evaluate("location.hash = '#/'")
    expect(console.toast).to_contain_text("Wait until the server has responded")
    console.wait_until(lambda: routes)
    routes[0].continue_()
    expect(console.dialog).to_contain_text("Copy the key now")


def test_an_upload_shows_progress_and_can_be_cancelled(console, shared_server, admin, site):
    archive = admin.get(f"{site}/archive").content
    console.page.goto(f"{shared_server.url}/#key={shared_server.admin_key}")
    console.choose_file("Import archive", "large.zip", bytes(4_000_000) + archive)
    console.fill_field("Site id", "cancelled")
    console.page.context.new_cdp_session(console.page).send("Network.emulateNetworkConditions", SLOW_UPLOAD)
    console.press("Import site")
    console.wait_until(lambda: 0 < console.page.get_by_role("progressbar").evaluate("(bar) => bar.value") < 1)
    console.check_layout("upload")
    console.press("Cancel upload")
    expect(console.toast).to_have_text("Cancelled. Nothing was stored.")
    expect(console.dialog.get_by_role("button", name="Cancel", exact=True)).to_be_enabled()
    assert admin.get("/v1/sites/cancelled").status_code == 404


@pytest.mark.parametrize("device", ["keyboard", "mouse"])
def test_a_list_that_refreshes_keeps_the_focus_and_the_press(console, visit, device):
    visit("Settings")
    console.page.evaluate("""async () => {
        const { h, refill } = await import("./console/lib/dom.js");
        const list = h("div");
        document.querySelector("main").prepend(list);
        window.clickCount = 0;
        const onclick = () => clickCount++;
        window.refreshList = (text) => refill(list, h("button", { onclick }, "Row"), text);
        refreshList("");
    }""")
    row = console.page.get_by_role("button", name="Row")
    row.focus()
    row.hover()
    console.page.evaluate("refreshList('')")
    expect(row).to_be_focused()
    input_device, keys = getattr(console.page, device), ["Space"] if device == "keyboard" else []
    input_device.down(*keys)
    console.page.evaluate("refreshList('refreshed')")
    input_device.up(*keys)
    expect(console.main).to_contain_text("refreshed")
    assert console.page.evaluate("clickCount") == 1


def test_percentages_never_round_to_all_or_nothing(console, visit):
    visit("Settings")
    expected = {0: "0%", 0.001: "<1%", 0.9: "90%", 0.95: "95%", 0.995: "99.5%", 0.99999: "99.9%", 1: "100%"}
    script = """async (shares) => shares.map((await import("./console/lib/format.js")).percent)"""
    assert console.page.evaluate(script, list(expected)) == list(expected.values())


def test_validation_errors_name_the_field_in_words(console, visit, admin, site):
    visit("Settings")
    point = {"x_m": 0, "y_m": 0, "lat_deg": 95, "lon_deg": 0}
    problem = admin.put(f"{site}/georeference", json={"points": [point, point]}).json()
    script = """async (body) => (await import("./console/lib/problems.js")).describeProblem(422, body)"""
    assert console.page.evaluate(script, problem) == "Latitude must be at most 90."


def test_a_blank_name_is_refused(console, visit, admin, site):
    expected = admin.get(site).json()
    visit("Settings")
    console.fill_field("Site name", "   ")
    console.press("Rename")
    expect(console.page.locator("input:invalid")).to_be_focused()
    assert admin.get(site).json() == expected
