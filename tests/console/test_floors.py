"""Floors, plans and pins: no work is lost, and none goes to the wrong floor."""

import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.api.sites.control_points import to_wgs84

COORDINATES = {
    "51.5, -0.12": (51.5, -0.12),
    "(51.5° \N{MINUS SIGN}0.12°)": (51.5, -0.12),
    "51.5° N, 0.12° W": (51.5, -0.12),
    "51°30\N{PRIME}N 0°7.2\N{PRIME}W": (51.5, -0.12),
    "33°51'36\"S 151°12'36\"E": (-33.86, 151.21),
    "N 51° 30.000' W 000° 07.200'": (51.5, -0.12),
    "51 30 0 n 0 7 12 w": (51.5, -0.12),
    "51° 30', -0° 7.2'": (51.5, -0.12),
    "0.12W 51.5N": (51.5, -0.12),
    "51,5; -0,12": (51.5, -0.12),
    "51.5": None,
    "51.5 N, 0.12 S": None,
    "-51.5 S, 0.12 W": None,
    "51°75'N 0°7'W": None,
    "151.2, -33.8": None,
}


def create_pdf(heights_px):
    first_page, *other_pages = (Image.new("L", (400, height_px), 200) for height_px in heights_px)
    output = io.BytesIO()
    first_page.save(output, "PDF", save_all=True, append_images=other_pages)
    return output.getvalue()


def set_scale(console, distance_m):
    console.click_plan(0.25, 0.5)
    console.click_plan(0.75, 0.5)
    console.fill_field("Distance from A to B", distance_m)
    console.press("Set scale")


def save_plan_under_survey(console):
    console.press("Save plan")
    console.dialog.get_by_role("button", name="Change plan").click()
    console.page.get_by_role("button", name="Adjust").wait_for()


def get_plan(admin, site, floor_index=0):
    return admin.get(site).json()["floors"][floor_index]["plan"]


def pin_site(admin, site):
    points = [{"x_m": x_m, "y_m": y_m, **to_wgs84(x_m, y_m)} for x_m, y_m in [(0, 0), (28, 16)]]
    return admin.put(f"{site}/georeference", json={"points": points}).raise_for_status().json()["points"]


@pytest.mark.parametrize("saves_in_between", [False, True])
def test_the_aligned_point_survives_a_change_of_scale(console, visit, admin, site, saves_in_between):
    visit("Floors")
    console.press("Adjust")
    console.press("Align")
    console.click_plan(0.5, 0.5)
    console.fill_field("x in metres", 14)
    console.fill_field("y in metres", 8)
    console.press("Align")
    if saves_in_between:
        console.press("Save plan")
        console.page.locator("dialog[open], .toast").wait_for()
        if console.dialog.count():  # the click is accurate to a pixel, so the plan may have moved
            console.press("Change plan")
        console.main.get_by_role("button", name="Adjust").click()
    console.press("Set scale")
    set_scale(console, 30)
    save_plan_under_survey(console)
    plan = get_plan(admin, site)
    assert (plan["origin_x_m"], plan["origin_y_m"]) == pytest.approx((14 - 30, 8 - 18), abs=0.3)


def test_pins_follow_an_aligned_plan(console, visit, admin, site):
    pin_site(admin, site)
    visit("Floors")
    console.press("Adjust")
    console.press("Align")
    console.click_plan(1 / 30, 1 / 18)
    console.fill_field("x in metres", 10)
    console.press("Align")
    save_plan_under_survey(console)
    points = admin.get(f"{site}/georeference").json()["points"]
    assert [point["x_m"] for point in points] == pytest.approx([10, 38], abs=0.1)


def test_coincident_marks_give_no_scale(console, visit):
    visit("Floors")
    console.press("Adjust")
    console.press("Set scale")
    console.click_plan(0.25, 0.5)
    console.click_plan(0.75, 0.5)
    console.page.locator(".pin", has_text="B").drag_to(console.page.locator(".pin", has_text="A"), steps=3)
    console.fill_field("Distance from A to B", 100)
    console.press("Set scale")
    expect(console.page.get_by_role("alert")).to_contain_text("too close together")


def test_a_pdf_goes_to_the_floor_that_it_was_chosen_for(console, visit, admin, site):
    admin.put(f"{site}/floors/1", json={"name": "Upstairs"})
    ground_plan = get_plan(admin, site)
    visit("Floors")
    console.press("Upstairs")
    routes = console.hold_requests("**/plan-previews*")
    console.choose_file("Add a floor plan", "plan.pdf", create_pdf([20]))
    console.wait_until(lambda: routes)
    console.press("Floor 0")
    routes[0].continue_()
    expect(console.page.locator("img.plan")).to_have_js_property("naturalWidth", 4096)
    set_scale(console, 10)
    console.press("Save plan")
    expect(console.toast).to_have_text("Plan saved.")
    assert (get_plan(admin, site), get_plan(admin, site, 1)["width_px"]) == (ground_plan, 4096)


def test_the_pdf_page_field_keeps_up_with_quick_presses(console, visit):
    visit("Floors")
    console.choose_file("Replace", "plans.pdf", create_pdf([10, 15, 20, 25]))
    page_field = console.page.get_by_label("Page of the PDF")
    page_field.focus()
    for _ in range(3):
        console.page.keyboard.press("ArrowUp")
    expect(console.page.locator("img.plan")).to_have_js_property("naturalHeight", 256)
    expect(page_field).to_have_value("4")
    expect(page_field).to_be_focused()


def test_several_pictures_are_refused_and_not_ignored(console, visit, admin, site):
    admin.delete(f"{site}/floors/0/plan", params={"confirm": True})
    visit("Floors")
    console.drop_files({"a.png": "", "b.png": ""})
    expect(console.toast).to_have_text("Drop one file here, not 2.")


def test_leaving_an_edited_plan_asks_first(console, visit):
    visit("Floors")
    console.press("Adjust")
    console.press("Set scale")
    set_scale(console, 20)
    for role, name in (("button", "Add floor"), ("link", "Zones"), ("button", "Sign out")):
        console.page.get_by_role(role, name=name).click()
        console.dialog.get_by_role("button", name="Keep editing").click()
        expect(console.main).to_contain_text("Check and save")
    assert console.page.url.endswith("/floors")
    console.page.get_by_role("link", name="Zones").click()
    console.dialog.get_by_role("button", name="Discard").click()
    expect(console.main).to_contain_text("No zones on this floor")


def test_pinning_again_starts_from_the_pins_and_survives_a_floor_switch(console, visit, admin, site):
    admin.put(f"{site}/floors/1", json={"name": "Upstairs"})
    expected = pin_site(admin, site)
    visit("Floors")
    console.press("Pin again")
    console.fill_field("Point A", "0° N, 30°00' E")
    console.press("Upstairs")
    console.press("Pin site")
    expect(console.toast).to_contain_text("Pinned.")
    assert admin.get(f"{site}/georeference").json()["points"] == [pytest.approx(point) for point in expected]


def test_coordinate_notations(console, visit):
    visit("Settings")
    script = """async (texts) => {
        const { parseCoordinates } = await import("./console/lib/coordinates.js");
        const parse = (text) => Promise.try(parseCoordinates, text).then(Object.values, () => null);
        return Promise.all(texts.map(parse));
    }"""
    actual = dict(zip(COORDINATES, console.page.evaluate(script, list(COORDINATES)), strict=True))
    assert actual == {text: expected and pytest.approx(expected) for text, expected in COORDINATES.items()}


def test_the_open_floor_is_visible_among_27(console, visit, admin, site):
    for floor in range(1, 27):
        admin.put(f"{site}/floors/{floor}")
    visit("Floors")
    console.page.get_by_role("combobox", name="Floor").select_option(label="Floor 26")
    console.open_page("Zones")
    expect(console.page.get_by_role("combobox", name="Floor")).to_have_value("26")
    console.check_layout("many-floors")


def test_a_floor_that_was_just_added_elsewhere_is_not_renamed(console, visit, admin, site):
    visit("Floors")
    console.press("Add floor")
    console.fill_field("Name", "Mine")
    admin.put(f"{site}/floors/1", json={"name": "Theirs"})
    console.press("Add floor")
    expect(console.dialog.get_by_role("alert")).to_contain_text("Floor 1 already exists")
    assert admin.get(site).json()["floors"][1]["name"] == "Theirs"
