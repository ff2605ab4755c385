"""From an empty server to a live dot, with markup in every name."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from surefix.simulator import readings_of
from surefix.simulator.picture import floor_plan
from tests.console.driver import MARKUP
from tests.servers import to_survey_csv

SITE = "/v1/sites/hq"
PLAN_M = (30, 18)  # the building with a metre of paper all round


def to_plan_fractions(x_m, y_m):
    return (x_m + 1) / PLAN_M[0], (y_m + 1) / PLAN_M[1]


def create_site(console, server):
    console.page.goto(server.url)
    console.fill_field("Admin key", server.admin_key)
    console.check_layout("sign-in")
    console.press("Sign in")
    expect(console.main).to_contain_text("Create your first site")
    console.check_layout("no-sites")
    console.press("New site")
    console.fill_field("Name", MARKUP)
    console.fill_field("Site id", "hq")
    console.check_layout("new-site")
    console.press("Create site")
    expect(console.main).to_contain_text("Four steps to a live dot")
    console.check_layout("first-steps")


def add_plan(console, server, building):
    console.open_page("Floors")
    console.press("Add floor")
    console.fill_field("Name", MARKUP)
    console.press("Add floor")
    expect(console.main.get_by_role("heading", name=MARKUP)).to_be_visible()
    console.check_layout("no-plan")
    console.choose_file("Add a floor plan", "plan.png", floor_plan(building.layout, 0))
    console.click_plan(*to_plan_fractions(0, 0))
    console.click_plan(*to_plan_fractions(28, 0))
    console.fill_field("Distance from A to B", 28)
    console.check_layout("scale")
    console.press("Set scale")
    console.press("Align")
    console.click_plan(*to_plan_fractions(0, 0))
    console.press("Align")
    console.check_layout("check-plan")
    console.press("Save plan")
    expect(console.toast).to_have_text("Plan saved.")
    plan = server.admin.get(SITE).json()["floors"][0]["plan"]
    placed = (plan["width_px"] * plan["m_per_px"], plan["origin_x_m"], plan["origin_y_m"])
    assert placed == pytest.approx((30, -1, -1), abs=0.15)


def draw_zone(console):
    console.open_page("Zones")
    console.check_layout("no-zones")
    console.press("Draw a zone")
    for corner in ((0, 0), (14, 0), (14, 16), (0, 16)):
        console.click_plan(*to_plan_fractions(*corner))
    console.fill_field("Name", MARKUP)
    console.check_layout("drawing")
    console.press("Save zone")
    expect(console.main).to_contain_text(re.compile(r"22\d m²"))
    console.check_layout("zones")


def import_survey(console, server, building):
    console.open_page("Surveys")
    console.check_layout("no-surveys")
    scans = building.survey(2, 3)
    console.drop_file("monday.csv", to_survey_csv(scans).decode().replace(building.aps[0], "<b>ap</b>"))
    expect(console.main).to_contain_text(f"{len(scans) // 3}places")
    assert server.admin.get(f"{SITE}/surveys").json() == []
    console.fill_field("Survey name", MARKUP)
    console.check_layout("preview")
    console.press("Save survey")
    expect(console.main).to_contain_text("enough for 95% regions")
    console.page.get_by_role("listitem").get_by_text(MARKUP).click()
    expect(console.main).to_contain_text("This survey")
    console.check_layout("surveys")


def train_model(console):
    console.open_page("Models")
    console.press("Train")
    expect(console.page.get_by_role("progressbar")).to_be_visible()
    expect(console.toast).to_have_text("Model 1 is answering.", timeout=180_000)
    console.open_page("Accuracy")
    expect(console.main).to_contain_text("9 fixes in 10 are within")
    console.check_layout("accuracy")
    console.open_page("Access points")
    console.page.get_by_label("Show the ranging plan's clusters").check()
    expect(console.main).to_contain_text("Cluster 1")
    console.press("<b>ap</b>")
    expect(console.page.get_by_role("tooltip")).to_contain_text("<b>ap</b>No recent data")
    console.check_layout("aps")


def pair_phone(console, server):
    console.open_page("Phones and keys")
    console.press("Pair a phone")
    console.fill_field("Phone's name", MARKUP)
    console.press("Show QR code")
    link = console.page.get_by_role("textbox", name="Pairing link").input_value()
    assert console.page.locator("img.qr").evaluate("(image) => image.decode().then(() => image.naturalWidth)")
    console.check_layout("pairing")
    code = parse_qs(urlsplit(link).query)["code"][0]
    key = server.create_client().post("/v1/pairings/redeem", json={"code": code}).json()["key"]
    expect(console.page.get_by_role("row").filter(has_text=MARKUP)).to_contain_text("surveyor")
    console.check_layout("keys")
    return server.create_client(key)


def watch_live_view(console, phone, building):
    console.open_page("Live")
    expect(console.main).to_contain_text("Nobody is sharing")
    console.check_layout("nobody")
    scan = {"readings": readings_of(building.scan_at(0, [(6, 4)]), 0), "share_as": MARKUP}
    fix = phone.post(f"{SITE}/locate", json=scan).json()
    expect(console.page.locator(".device-name")).to_have_text(MARKUP)
    expect(console.page.get_by_role("listitem").first).to_contain_text(f"{MARKUP}{MARKUP} · {MARKUP}")

    plan = console.get_plan_box()
    metre = plan["width"] / PLAN_M[0]
    drawn = """(shape) => {
        const { x, y, width, height } = shape.getBoundingClientRect();
        return [x + width / 2, y + height / 2, width];
    }"""
    dot, circle, box = (
        console.page.locator(f".fix-{part}").evaluate(drawn) for part in ("dot", "circle", "rectangle")
    )
    shown_m = ((dot[0] - plan["x"]) / metre - 1, PLAN_M[1] - 1 - (dot[1] - plan["y"]) / metre)
    assert shown_m == pytest.approx((fix["point"]["x_m"], fix["point"]["y_m"]), abs=0.25)
    assert shown_m == pytest.approx((6, 4), abs=2)
    assert circle[2] / metre == pytest.approx(2 * fix["circle"]["radius_m"], abs=0.2)
    assert box[2] / metre == pytest.approx(fix["rectangle"]["x_max_m"] - fix["rectangle"]["x_min_m"], abs=0.2)
    console.check_layout("live")


def retrain_and_roll_back(console, server):
    console.open_page("Models")
    console.press("Retrain")
    expect(console.toast).to_have_text("Model 2 is answering.", timeout=60_000)
    expect(console.page.get_by_role("row", name="Half of fixes within")).to_have_text(
        re.compile(r"(\d\.\d\d\sm){2}")
    )
    console.check_layout("models")
    console.press("Roll back: model 1")
    console.press("Roll back")
    expect(console.page.get_by_role("button", name="Activate: model 2")).to_be_visible()
    assert server.admin.get(SITE).json()["active_model"] == 1


def revoke_key(console, phone):
    console.open_page("Phones and keys")
    console.press(f"Revoke {MARKUP}")
    console.press("Revoke key")
    expect(console.main).to_contain_text("Revoked")
    assert phone.get("/v1/me").status_code == 401


def test_from_an_empty_server_to_a_live_dot(console, server, building):
    create_site(console, server)
    add_plan(console, server, building)
    draw_zone(console)
    import_survey(console, server, building)
    train_model(console)
    phone = pair_phone(console, server)
    watch_live_view(console, phone, building)
    retrain_and_roll_back(console, server)
    revoke_key(console, phone)
