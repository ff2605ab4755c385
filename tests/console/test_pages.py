"""Side paths: signing in, files that go wrong, the keyboard, and moving a site."""

import io
import json

import pytest
from PIL import Image
from playwright.sync_api import expect

from surefix.formats.geo.plan_image import MAX_PLAN_BYTES
from surefix.simulator.picture import floor_plan
from tests.api.sites.control_points import to_wgs84
from tests.console.driver import MARKUP
from tests.formats.geo.test_plan_image import create_png_header


def test_the_policy_allows_nothing_inline_or_remote(shared_server):
    for path in ("/", "/console/index.html", "/console/main.js"):
        policy = shared_server.create_client().get(path).raise_for_status().headers["content-security-policy"]
        sources = {source for rule in policy.split(";") for source in rule.split()[1:]}
        assert policy.startswith("default-src 'none'") and sources == {"'none'", "'self'", "blob:", "data:"}


def test_only_a_valid_admin_key_stays_signed_in(console, shared_server, admin):
    console.page.goto(shared_server.url)
    for key, reason in (
        ("nonsense", "wrong, revoked or expired"),
        (shared_server.create_key("locator"), "needs an admin key"),
    ):
        console.fill_field("Admin key", key)
        console.press("Sign in")
        expect(console.page.get_by_role("alert")).to_contain_text(reason)
    own = admin.post("/v1/keys", json={"role": "admin"}).json()
    console.page.goto(f"{shared_server.url}/#key={own['key']}")
    expect(console.page.get_by_role("heading", name="Sites")).to_be_visible()
    assert own["key"] not in console.page.url
    admin.delete(f"/v1/keys/{own['id']}")
    console.page.reload()
    expect(console.main).to_contain_text("no longer valid")
    assert console.page.evaluate("sessionStorage.length + localStorage.length") == 0


def test_a_broken_or_oversized_picture_is_refused_and_the_plan_stays(console, visit, admin, site, building):
    before = admin.get(site).json()
    visit("Floors")
    for data, reason in (
        (floor_plan(building.layout, 0)[:3000], "damaged or cut short"),
        (create_png_header(50_000, 50_000), "50000 x 50000 pixels"),
        (b"<svg/>", "not a PNG"),
        (bytes(MAX_PLAN_BYTES + 1), "limit"),
    ):
        console.choose_file("Replace", "plan.png", data)
        expect(console.toast).to_contain_text(reason)
    console.check_layout("bad-picture")
    assert admin.get(site).json() == before


def test_a_pdf_page_replaces_a_plan_only_after_a_warning(console, visit, admin, site):
    pdf = io.BytesIO()
    Image.new("L", (400, 40), 255).save(
        pdf, "PDF", save_all=True, append_images=[Image.new("L", (400, 100), 200)]
    )
    before = admin.get(site).json()
    visit("Floors")
    console.choose_file("Replace", "plans.pdf", pdf.getvalue())
    console.fill_field("Page of the PDF", 2)
    console.page.keyboard.press("Tab")
    expect(console.page.locator("img.plan")).to_have_js_property("naturalHeight", 1024)
    console.click_plan(0.25, 0.5)
    console.click_plan(0.75, 0.5)
    console.fill_field("Distance from A to B", 10)
    console.press("Set scale")
    expect(console.main).to_contain_text("surveyed points fall outside the picture")
    console.press("Save plan")
    expect(console.dialog).to_contain_text("This floor has 1 survey")
    console.check_layout("plan-warning")
    assert admin.get(site).json() == before
    console.press("Change plan")
    expect(console.toast).to_have_text("Plan saved.")
    plan = admin.get(site).json()["floors"][0]["plan"]
    assert (plan["height_px"], plan["width_px"] * plan["m_per_px"]) == (1024, pytest.approx(20, abs=0.3))


def test_a_bad_file_is_explained_and_a_failed_training_too(console, visit, admin, site):
    visit("Surveys")
    console.drop_file("typo.csv", "scan_id,x_m,y_m,ap,rssi_dbm\n1,0,0,a,<b>loud</b>\n")
    expect(console.page.get_by_role("alert").first).to_contain_text("rssi_dbm")
    console.check_layout("bad-csv")
    console.press("Back")
    console.page.get_by_label("Train on Monday").uncheck()
    expect(console.main).to_contain_text("Left out")
    assert admin.get(f"{site}/coverage").json()["places"] == 0
    console.open_page("Models")
    expect(console.main).to_contain_text("Nothing to train on")
    admin.post(
        f"{site}/imports", content="scan_id,x_m,y_m,ap,rtt_m,rtt_mode\n1,0,0,a,9,one_sided\n"
    ).raise_for_status()
    console.page.reload()
    console.press("Train")
    expect(console.main).to_contain_text("The last training failed")
    console.check_layout("failed-training")


def test_a_file_that_names_no_unit_is_asked_for_one(console, visit, admin, site):
    visit("Surveys")
    console.drop_file("grid.csv", "X,Y,AP1 RTT(mm),AP1 RSS(dBm)\n2,4,3100,-50\n6,4,4200,-55\n")
    console.fill_field("Metres between grid points", 0.5)
    console.press("Read again")
    console.press("Save survey")
    expect(console.toast).to_have_text("Saved 2 scans.")
    saved = admin.get(f"{site}/surveys").json()[-1]
    points = admin.get(f"{site}/surveys/{saved['id']}").json()["points"]
    assert (saved["name"], [point["x_m"] for point in points]) == ("grid", [1, 3])


def test_a_zone_can_be_drawn_with_the_keyboard_alone(console, visit, admin, site):
    visit("Zones")
    keys = console.page.keyboard
    console.page.get_by_role("button", name="Draw a zone").press("Enter")
    metre = console.get_plan_box()["width"] / 30
    for arrow in ("ArrowRight", "ArrowUp", "ArrowLeft"):
        keys.press("Enter")
        keys.press(f"Shift+{arrow}")
    keys.press("Enter")
    for _ in range(12):
        if console.page.evaluate("document.activeElement.name") != "name":
            keys.press("Tab")
    keys.type("Square\n")
    expect(console.toast).to_have_text("Saved Square.")
    (zone,) = admin.get(f"{site}/zones").json()
    assert zone["area_m2"] == pytest.approx((72 / metre) ** 2, rel=0.05)


def test_pinning_then_zones_from_geojson_then_moving_the_site(console, visit, admin, site):
    visit("Floors")
    console.press("Pin to latitude and longitude")
    for letter, (x_m, y_m) in zip("AB", [(0, 0), (28, 16)], strict=True):
        console.click_plan((x_m + 1) / 30, (y_m + 1) / 18)
        console.fill_field(f"Point {letter}", "{lat_deg:.7f}, {lon_deg:.7f}".format(**to_wgs84(x_m, y_m)))
    console.check_layout("pinning")
    console.press("Pin site")
    expect(console.main).to_contain_text("0° clockwise from north")

    console.open_page("Zones")
    ring = [list(to_wgs84(*corner).values())[::-1] for corner in [(0, 0), (10, 0), (10, 5), (0, 5), (0, 0)]]
    zone = {
        "type": "Feature",
        "properties": {"name": MARKUP},
        "geometry": {"type": "Polygon", "coordinates": [ring]},
    }
    console.choose_file("Import", "zones.geojson", json.dumps(zone).encode())
    expect(console.page.get_by_role("listitem")).to_have_text(f"{MARKUP}50 m²")
    exported = json.loads(console.download("Export"))

    console.open_page("Settings")
    console.check_layout("settings")
    archive = console.download("Site archive")
    console.press("Delete this site")
    console.fill_field("to confirm", site.rpartition("/")[2])
    console.press("Delete site")
    console.choose_file("Import archive", "moved.surefix.zip", archive)
    console.fill_field("Site id", "moved")
    console.dialog.get_by_role("button", name="Import site").click()
    expect(console.page.get_by_role("img", name="Done")).to_have_count(2)
    assert admin.get(site).status_code == 404
    assert admin.get("/v1/sites/moved/zones.geojson").json() == exported
    console.page.get_by_role("link", name="Surefix").click()
    expect(console.main).to_contain_text("Not trained yet")
    console.check_layout("sites")
