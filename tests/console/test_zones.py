"""Editing and importing zones."""

import json

import pytest
from playwright.sync_api import expect

from tests.api.sites.control_points import to_wgs84
from tests.console.test_floors import pin_site

SQUARE = [[4, 3], [14, 3], [14, 13], [4, 13]]


def add_zone(admin, site, name):
    zones = [{"name": name, "floor": 0, "polygons_m": [[SQUARE]]}]
    return admin.post(f"{site}/zones", json={"zones": zones}).raise_for_status().json()[0]


def click_position(console, x_m, y_m):
    console.click_plan((x_m + 1) / 30, (y_m + 1) / 18)


def get_corners(console, admin, site):
    expect(console.toast).to_contain_text("Saved")
    return admin.get(f"{site}/zones").json()[0]["polygons_m"][0][0]


def create_geojson_upload(name, level):
    ring = [list(to_wgs84(*corner).values())[::-1] for corner in [*SQUARE, SQUARE[0]]]
    geometry = {"type": "Polygon", "coordinates": [ring]}
    feature = {"type": "Feature", "properties": {"name": name, "level": level}, "geometry": geometry}
    return {"name": f"{name}.geojson", "mimeType": "application/json", "buffer": json.dumps(feature).encode()}


@pytest.fixture
def zone(admin, site):
    return add_zone(admin, site, "Lab")


def test_a_click_on_an_edge_adds_a_corner_there_and_enter_saves(console, visit, admin, site, zone):
    visit("Zones")
    console.press("Edit Lab")
    click_position(console, 14, 8)
    console.check_layout("zone-editor")
    console.page.keyboard.press("Enter")
    expected = [*SQUARE[:2], [14, 8], *SQUARE[2:]]
    assert get_corners(console, admin, site) == [pytest.approx(corner, abs=0.1) for corner in expected]


def test_enter_in_edit_saves_without_adding_a_corner(console, visit, admin, site, zone):
    visit("Zones")
    console.press("Edit Lab")
    console.page.keyboard.press("End")
    console.page.keyboard.type(" 2\n")
    assert get_corners(console, admin, site) == SQUARE
    expect(console.toast).to_have_text("Saved Lab 2.")


def test_any_corner_can_be_moved_and_removed(console, visit, admin, site, zone):
    visit("Zones")
    console.press("Edit Lab")
    click_position(console, *SQUARE[0])
    console.press("Remove corner")
    expect(console.page.locator(".corner")).to_have_count(3)
    console.press("Undo")
    console.page.get_by_role("button", name="Corner 2").focus()
    for key in ("Delete", "Shift+ArrowRight", "Enter"):
        console.page.keyboard.press(key)
    assert get_corners(console, admin, site) == [[4, 3], [15, 13], [4, 13]]


def test_a_crossed_outline_is_explained(console, visit):
    visit("Zones")
    console.press("Draw a zone")
    for index in (0, 2, 1, 3):
        click_position(console, *SQUARE[index])
    console.fill_field("Name", "Bow")
    console.press("Save zone")
    expect(console.page.get_by_role("alert")).to_contain_text("crosses itself near x 9.0 m, y 8.0 m")


def test_a_stale_tab_cannot_delete_a_newer_zone(console, visit, admin, site, zone):
    visit("Zones")
    admin.delete(f"{site}/zones/{zone['id']}")
    newer_zone = add_zone(admin, site, "Kitchen")
    console.press("Delete Lab")
    console.press("Delete zone")
    expect(console.dialog.get_by_role("alert")).to_contain_text("no zone")
    assert admin.get(f"{site}/zones").json() == [newer_zone]


def test_each_file_is_imported_and_a_new_floor_needs_consent(console, visit, admin, site):
    pin_site(admin, site)
    visit("Zones")
    with console.page.expect_file_chooser() as chooser:
        console.press("Import")
    chooser.value.set_files([create_geojson_upload("Lab", 0), create_geojson_upload("Attic", 7)])
    expect(console.dialog).to_contain_text("no floor 7")
    assert len(admin.get(site).json()["floors"]) == 1
    console.press("Add floors")
    expect(console.toast).to_have_text("Imported Lab.geojson, Attic.geojson.")
    assert [zone["floor"] for zone in admin.get(f"{site}/zones").json()] == [0, 7]
