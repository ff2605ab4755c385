from dataclasses import replace

import pytest

from tests.console.driver import MARKUP
from tests.servers import to_survey_csv

expect = pytest.importorskip("playwright.sync_api").expect

GRID_FILE = "X,Y,AP1 RTT(mm),AP1 RSS(dBm)\n2,4,3100,-50\n6,4,4200,-55\n"


def get_last_survey(admin, site):
    return admin.get(f"{site}/surveys/{admin.get(f'{site}/surveys').json()[-1]['id']}").json()


def test_the_grid_size_typed_in_the_preview_is_saved(console, visit, admin, site):
    visit("Surveys")
    console.drop_file("grid.csv", GRID_FILE)
    expect(console.page.get_by_role("alert").first).to_contain_text("grid size")
    expect(console.main).not_to_contain_text("grid_m")
    console.fill_field("Metres between grid points", 0.5)
    console.press("Read again")
    expect(console.main).to_contain_text("2scans")
    console.fill_field("Metres between grid points", 2)
    console.press("Save survey")
    expect(console.toast).to_have_text("Saved 2 scans.")
    assert [point["x_m"] for point in get_last_survey(admin, site)["points"]] == [4, 12]


def test_columns_are_mapped_in_the_preview(console, visit, admin, site):
    visit("Surveys")
    rows = "".join(f"{index},7,{index},1,a,{3100 + index},x\n" for index in range(3))
    console.drop_file("ship.csv", "scan_id,deck,<b>across</b>,y_m,ap,rtt_m,remark\n" + rows)
    console.page.get_by_label("<b>across</b>").select_option(label="X position")
    console.check_layout("import-mapping")
    console.press("Read again")
    expect(console.page.get_by_role("alert").first).to_contain_text("'deck' is not a known heading")
    expect(console.main).not_to_contain_text("=")
    console.check_layout("import-question")
    console.press("Read it as floor")
    console.press("Millimetres")
    expect(console.main).to_contain_text("Ignored: remark.")
    console.check_layout("import-summary")
    console.press("Save survey")
    expect(console.toast).to_have_text("Saved 3 scans.")
    assert get_last_survey(admin, site)["floors"] == [7]
    assert ",3.102," in admin.get(f"{site}/export").text


def test_each_of_several_files_is_imported_or_skipped(console, visit, admin, site):
    visit("Surveys")
    header = "scan_id,x_m,y_m,ap,rssi_dbm\n"
    console.drop_files(
        {"a.csv": header + "1,0,0,a,-50\n", "b.csv": "%PDF-1.7", "c.csv": header + "1,1,1,a,-60\n"}
    )
    console.press("Save survey")
    expect(console.page.get_by_role("alert").first).to_contain_text("is it a floor plan?")
    console.press("Skip this file")
    expect(console.main).to_contain_text("File 3 of 3")
    console.page.get_by_label("Test walk").check()
    console.press("Save survey")
    expect(console.main).to_contain_text("3 surveys")
    stored = [(each["name"], each["test_walk"]) for each in admin.get(f"{site}/surveys").json()]
    assert stored == [("Monday", False), ("a", False), ("c", True)]


def test_cancelling_an_import_stores_nothing_and_restores_the_map(console, visit, admin, site):
    visit("Surveys")
    get_plan_box = console.get_plan_box()
    console.drop_file("far.csv", "scan_id,floor,x_m,y_m,ap,rssi_dbm\n1,9,900,900,a,-50\n")
    expect(console.main).to_contain_text("Not saved yet")
    console.press("Cancel")
    assert console.get_plan_box() == get_plan_box
    console.hold_requests("**/imports*")
    console.drop_file("slow.csv", GRID_FILE)
    expect(console.page.get_by_role("progressbar")).to_be_visible()
    console.page.get_by_role("button", name="Cancel upload").click()
    expect(console.page.get_by_role("progressbar")).to_be_hidden()
    expect(console.main).to_contain_text("1 survey")
    assert len(admin.get(f"{site}/surveys").json()) == 1


def test_a_survey_is_renamed_and_marked_as_a_test_walk(console, visit, admin, site):
    visit("Surveys")
    console.press("Edit Monday")
    console.fill_field("Survey name", MARKUP)
    console.page.get_by_label("Test walk").check()
    console.press("Save")
    expect(console.page.get_by_role("listitem").filter(has_text=MARKUP)).to_contain_text("Test walk")
    expect(console.main).to_contain_text("0 places surveyed")
    assert get_last_survey(admin, site)["test_walk"] is True


def test_a_mirrored_survey_is_shown_until_the_admin_decides(console, visit, admin, site, building):
    visit("Surveys")
    scans = building.survey(3, 1)
    mirrored = replace(scans, xy_m=scans.xy_m * (1, -1))
    console.drop_file("tuesday.csv", to_survey_csv(mirrored).decode())
    expect(console.main).to_contain_text("'tuesday' seems to have y mirrored")
    console.check_layout("import-finding")
    console.press("Save survey")
    console.press("Show on the map")
    expect(console.main).to_contain_text("Suspect places")
    console.check_layout("survey-finding")
    for button, trusted in (("It is right", True), ("Undo", None), ("Leave it out", False)):
        console.press(button)
        expect(console.main.get_by_role("button", name=button)).to_be_hidden()
        assert [each["trusted"] for each in admin.get(f"{site}/survey-findings").json()] == [trusted]


def test_mistapped_points_are_drawn_with_their_matches(console, visit, admin, site, building):
    scans = building.survey(2, 1)
    xy_m = scans.xy_m.copy()
    xy_m[[30, 45]] -= (0, 10)
    admin.post(f"{site}/imports?name=Wednesday", content=to_survey_csv(replace(scans, xy_m=xy_m)))
    visit("Surveys")
    expect(console.main).to_contain_text("2 points of the survey 'Wednesday' seem mistapped")
    expect(console.page.locator(".suspect-line")).to_have_count(2)
    console.check_layout("survey-mistaps")
