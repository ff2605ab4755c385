"""The pages that need a trained site: models, accuracy and access points."""

import uuid

import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from surefix.store.tables.training import StoredModel
from tests.console.driver import MARKUP
from tests.servers import to_survey_csv


@pytest.fixture(scope="module")
def trained_archive(shared_server, building):
    """A site whose model 1 is active. Model 2 is its twin, and model 3 uses another method."""
    shared_server.add_site("source", building.survey(3, 2))
    shared_server.train("source")
    for method in ("radiomap", "knn"):
        assert shared_server.train("source", method=method, activate="never")["state"] == "succeeded"
    return shared_server.admin.get("/v1/sites/source/archive").content


@pytest.fixture
def site(admin, trained_archive):
    path = f"/v1/sites/{uuid.uuid4().hex[:8]}"
    admin.post(f"{path}/archive", content=trained_archive).raise_for_status()
    return path


def import_survey(admin, site, scans, **params):
    admin.post(f"{site}/imports", params=params, content=to_survey_csv(scans)).raise_for_status()


def update_model(server, site, number, **values):
    with server.backend.db.write() as session:
        site_id = site.rpartition("/")[2]
        session.execute(update(StoredModel).filter_by(site_id=site_id, number=number).values(**values))


def test_the_models_page_says_why_to_retrain(console, visit, shared_server, admin, site, building):
    import_survey(admin, site, building.survey(5, 1), name=MARKUP)
    update_model(shared_server, site, 1, format_version=1)
    update_model(shared_server, site, 2, held_back="It loses floor 1.")
    visit("Models")
    note = console.main.locator(".note.warn")
    expect(note).to_contain_text(f"New survey: {MARKUP}")
    expect(note).to_contain_text("retraining improves it")
    console.page.get_by_text("Trained on 1 survey, changed since").first.click()
    expect(console.page.get_by_role("row", name="Model 2 Held back")).to_contain_text("It loses floor 1.")
    console.check_layout("retraining")
    console.press("Delete model 2")
    console.press("Delete model")
    expect(console.page.get_by_role("row", name="Model 2 Held back")).to_have_count(0)
    assert [model["number"] for model in admin.get(f"{site}/models").json()] == [3, 1]


def test_a_slow_response_never_fills_the_comparison_of_another_model(console, visit, admin, site):
    visit("Models")
    median_m = admin.get(f"{site}/models/3").json()["report"]["errors"]["median_m"]
    cell = console.page.get_by_role("row", name="Half of fixes within").get_by_role("cell").last
    routes = console.hold_requests("**/models/2")
    console.page.get_by_label("Second model").select_option("2")
    expect(cell).to_have_text("…")
    console.page.get_by_label("Second model").select_option("3")
    expect(cell).to_contain_text(f"{median_m:.2f}")
    console.wait_until(lambda: routes)
    with console.page.expect_request_finished(lambda request: request.url.endswith("/models/2")):
        routes[0].continue_()
    console.page.wait_for_timeout(100)
    assert f"{median_m:.2f}" in cell.text_content()


def test_test_walks_grade_each_model_against_the_target(console, visit, admin, site, building):
    import_survey(admin, site, building.survey(5, 1), test_walk=True)
    visit("Accuracy")
    expect(console.main).to_contain_text("checked on test walks")
    console.press("Target: 3 m")
    console.fill_field("Target in metres", 0.2)
    console.press("Save target")
    expect(console.main.locator(".note.bad")).to_contain_text("0.2 m")
    console.check_layout("test-walks")
    assert b"<html" in console.download("Full report")
    console.page.get_by_label("Measured on").select_option("held_out")
    expect(console.main).to_contain_text("checked at places")
    console.open_page("Models")
    expect(console.page.get_by_text("90% within")).to_have_count(3)


def test_aps_are_sorted_replaced_and_excluded(console, visit, admin, site, building):
    first_ap, second_ap, *_, last_ap = sorted(building.aps)
    visit("Access points")
    expect(console.main.get_by_text("No recent data", exact=True)).to_have_count(len(building.aps))
    console.press(f"Replace or exclude {first_ap}")
    console.page.get_by_label("Change", exact=False).and_(console.page.locator("select")).select_option(
        "exclude"
    )
    console.press("Save")
    items = console.page.locator(".panel > .list > li")
    expect(items.last).to_contain_text(f"{first_ap}Excluded")
    console.page.get_by_label("Sort by").select_option("name")
    expect(items.last).to_contain_text(last_ap)
    console.press(f"Replace or exclude {second_ap}")
    console.fill_field("BSSID of the new AP", "58CB.52D7.B4D9")
    console.check_layout("replace-ap")
    console.press("Save")
    expect(console.main).to_contain_text(f"58:cb:52:d7:b4:d9Replaces {second_ap}")
    console.check_layout("overrides")
    console.press(f"Undo the change of {first_ap}")
    expect(console.main).to_contain_text("Replaced and excluded (1)")
    assert [override["replaces"] for override in admin.get(f"{site}/ap-overrides").json()] == [second_ap]


def test_every_unhealthy_state_is_explained(console, visit, admin, site):
    states = [
        ({"health": "overloaded", "airtime": 1.59}, "Overloaded"),
        ({"health": "not_ranging"}, "Not ranging"),
        ({"health": "moved", "clients": 1}, "Moved?"),
        ({"health": "offset", "clients": 1, "confirmed": True}, "1 key reports this"),
        ({"health": "dead", "clients": 3, "confirmed": True}, "No fix uses it"),
    ]
    aps = admin.get(f"{site}/aps").json()
    for ap, (changes, _) in zip(aps, states, strict=False):
        ap.update(changes, detail="the reason")
    console.page.route("**/v1/sites/*/aps", lambda route: route.fulfill(json=aps))
    visit("Access points")
    expect(console.main).to_contain_text("5need a look")
    for ap, (_, expected) in zip(aps, states, strict=False):
        expect(console.page.get_by_role("listitem").filter(has_text=ap["ap"])).to_contain_text(expected)
    console.check_layout("ap-faults")
