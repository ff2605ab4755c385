"""Placing APs on the plan, and training without a survey."""

import pytest
from playwright.sync_api import expect

from tests.console.test_zones import SQUARE, click_position
from tests.servers import to_survey_csv


@pytest.fixture
def site(admin, planned_site, building):
    """A site with a plan, and scans whose positions were dropped."""
    csv = to_survey_csv(building.survey(3, 2))
    admin.post(f"{planned_site}/imports", params={"unlabelled": True}, content=csv).raise_for_status()
    return planned_site


def get_positions(admin, site):
    return {
        each["ap"]: (each["x_m"], each["y_m"], each["z_m"])
        for each in admin.get(f"{site}/ap-positions").json()
    }


def drag_to_position(console, source, x_m, y_m):
    box = console.get_plan_box()
    source.hover()
    console.page.mouse.down()
    target = (box["x"] + (x_m + 1) / 30 * box["width"], box["y"] + (17 - y_m) / 18 * box["height"])
    console.page.mouse.move(*target, steps=4)
    console.page.mouse.up()


def test_aps_are_dragged_clicked_and_typed_onto_the_plan(console, visit, admin, site, building):
    first_ap, second_ap, *_ = sorted(building.aps)
    visit("AP positions")
    drag_to_position(console, console.main.get_by_text(first_ap), 5, 4)
    expect(console.main).to_contain_text("1 AP placed")
    console.press(f"Place {second_ap}")
    click_position(console, 20, 12)
    console.press(f"Edit the position of {second_ap}")
    console.fill_field("Height above the floor", 2.5)
    console.press("Save position")
    expect(console.main).to_contain_text("2.5 m high")
    with console.page.expect_response("**/ap-positions/*"):
        drag_to_position(console, console.page.locator(".pin", has_text=second_ap[-5:]), 24, 10)
    assert get_positions(admin, site) == {
        first_ap: pytest.approx((5, 4, None), abs=0.15),
        second_ap: pytest.approx((24, 10, 2.5), abs=0.15),
    }
    console.check_layout("ap-positions")
    response = admin.patch(f"{site}/floors/0/plan", json={"origin_x_m": 3})
    assert (response.status_code, "2 AP positions" in response.text) == (409, True)


def test_an_outline_is_drawn(console, visit, admin, site):
    visit("AP positions")
    console.press("Draw outline")
    for corner in SQUARE:
        click_position(console, *corner)
    console.press("Save outline")
    expect(console.main.get_by_role("button", name="Edit outline")).to_be_visible()
    (outline,) = admin.get(f"{site}/outlines").json()
    assert outline["polygons_m"][0][0] == [pytest.approx(corner, abs=0.1) for corner in SQUARE]


def test_training_without_a_survey_names_a_misplaced_ap(console, visit, admin, site, building):
    true_positions = dict(zip(building.aps, building.transmitters.xy_m.tolist(), strict=True))
    misplaced_ap = building.aps[0]
    true_x_m, true_y_m = true_positions[misplaced_ap]
    stated_positions = true_positions | {misplaced_ap: (true_x_m + (10 if true_x_m < 14 else -10), true_y_m)}
    rows = ["ap,floor,x_m,y_m", *(f"{ap},0,{x_m},{y_m}" for ap, (x_m, y_m) in stated_positions.items())]
    visit("AP positions")
    console.choose_file("Import CSV", "aps.csv", "\n".join(rows).encode())
    expect(console.main).to_contain_text("6 APs placed")
    console.press("Train")
    expect(console.main).to_contain_text("Model 1 is not calibrated on a survey", timeout=180_000)
    expect(console.main).to_contain_text(misplaced_ap)
    console.check_layout("uncalibrated-model")
    console.open_page("Accuracy")
    expect(console.main).to_contain_text("Expected, not measured")
    console.check_layout("expected-accuracy")
    console.open_page("AP positions")
    console.check_layout("misplaced-ap")
    console.press(f"Apply the correction of {misplaced_ap}")
    expect(console.main.locator(".note.warn")).to_have_count(0)
    assert get_positions(admin, site)[misplaced_ap][:2] == pytest.approx((true_x_m, true_y_m), abs=2)
