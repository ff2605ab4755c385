"""What happens to the georeference when a plan changes."""

import pytest

from surefix.simulator import readings_of
from surefix.simulator.picture import floor_plan
from tests.api.sites.control_points import GEOREFERENCE, to_wgs84

CONFIRM = {"confirm": True}


@pytest.fixture
def admin(shared_server):
    return shared_server.admin


@pytest.fixture
def plan_path(admin, site, plan_image):
    admin.put(f"{site}/floors/0/plan", params={"width_m": 30}, content=plan_image).raise_for_status()
    return f"{site}/floors/0/plan"


def pin_site(admin, site, **fields):
    points = [point | fields for point in GEOREFERENCE["points"]]
    admin.put(f"{site}/georeference", json={"points": points}).raise_for_status()


def get_pin_xs(admin, site):
    georeference = admin.get(f"{site}/georeference").json()
    return georeference and pytest.approx([point["x_m"] for point in georeference["points"]])


def test_pins_move_and_scale_with_their_picture(admin, site, plan_path):
    pin_site(admin, site)
    admin.patch(plan_path, json={"origin_x_m": 62, "width_m": 31.5}).raise_for_status()
    assert get_pin_xs(admin, site) == [62, 62 + 28 * 1.05]


def test_fixes_use_the_moved_pins_at_once(admin, building, plan_image):
    site = "/v1/sites/hq"
    admin.put(f"{site}/floors/0/plan", params={"width_m": 30}, content=plan_image)
    pin_site(admin, site, floor=0)
    admin.patch(f"{site}/floors/0/plan", json={"origin_x_m": 10}, params=CONFIRM).raise_for_status()
    fix = admin.post(
        f"{site}/locate", json={"readings": readings_of(building.scan_at(0, [(9, 5)]), 0)}
    ).json()
    assert fix["wgs84"] == pytest.approx(to_wgs84(fix["point"]["x_m"] - 10, fix["point"]["y_m"]), abs=1e-8)


@pytest.mark.parametrize("fields", [{"floor": 1}, {"follows_plan": False}])
def test_pins_that_do_not_belong_to_the_plan_stay(admin, site, plan_path, fields):
    pin_site(admin, site, **fields)
    admin.patch(plan_path, json={"origin_x_m": 62}).raise_for_status()
    assert get_pin_xs(admin, site) == [0, 28]


def test_pins_that_predate_the_plan_stay(admin, site, plan_image):
    pin_site(admin, site)
    admin.put(f"{site}/floors/0/plan", params={"width_m": 30}, content=plan_image)
    admin.patch(f"{site}/floors/0/plan", json={"origin_x_m": 62}).raise_for_status()
    assert get_pin_xs(admin, site) == [0, 28]


@pytest.mark.parametrize("change", ["scale", "picture", "unknown floor"])
def test_pins_that_cannot_follow_are_removed_after_confirmation(
    admin, site, plan_path, building, plan_image, change
):
    if change == "unknown floor":
        admin.put(f"{site}/floors/1/plan", params={"width_m": 30}, content=plan_image)
    pin_site(admin, site)
    image = floor_plan(building.layout, 1) if change == "picture" else plan_image
    params = {"width_m": 60} if change == "scale" else {"width_m": 30, "origin_x_m": 5}
    response = admin.put(plan_path, params=params, content=image)
    assert (response.status_code, "will be removed" in response.text) == (409, True)
    assert get_pin_xs(admin, site) == [0, 28]
    admin.put(plan_path, params=params | CONFIRM, content=image).raise_for_status()
    assert get_pin_xs(admin, site) is None
