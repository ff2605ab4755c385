"""The whole path in Firefox, over HTTPS, through the load balancer to two replicas on PostgreSQL."""

import shutil
from contextlib import ExitStack
from urllib.parse import parse_qs, urlsplit

import pytest

from surefix.simulator import readings_of
from surefix.simulator.picture import floor_plan
from tests.console.driver import FIND_LAYOUT_FAULTS, MARKUP
from tests.console.firefox import open_firefox
from tests.console.test_whole_path import SITE, to_plan_fractions
from tests.operations.cluster import Cluster
from tests.servers import to_survey_csv


@pytest.fixture
def tab(tmp_path):
    if not (executable := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("firefox-esr is not on PATH")
    with open_firefox(executable, tmp_path / "profile") as opened_tab:
        yield opened_tab
        assert opened_tab.errors == []


@pytest.fixture
def cluster(tmp_path, postgres, broker):
    with ExitStack() as stack:
        yield Cluster(tmp_path / "data", postgres.create_database(), broker.url, stack.enter_context)


def click_position(tab, x_m, y_m):
    tab.click_element("img.plan", "", *to_plan_fractions(x_m, y_m))


def check_layout(tab, name):
    tab.save_screenshot(name)
    assert tab.call_function(FIND_LAYOUT_FAULTS) == []


def create_site(tab, cluster):
    tab.open_url(cluster.url)
    tab.type_text("Admin key", cluster.replicas[0].key)
    tab.press_button("Sign in")
    tab.press_button("New site")
    tab.type_text("Name", MARKUP)
    tab.type_text("Site id", "hq")
    tab.press_button("Create site")
    tab.wait_for_text("Four steps")


def add_plan(tab, building):
    tab.open_page("Floors")
    tab.drop_file("plan.png", floor_plan(building.layout, 0))
    click_position(tab, 0, 0)
    click_position(tab, 28, 0)
    tab.type_text("Distance from A to B", 28)
    tab.press_button("Set scale")
    tab.press_button("Align")
    click_position(tab, 0, 0)
    tab.press_button("Align")
    tab.press_button("Save plan")
    tab.wait_for_text("Adjust")


def draw_zone(tab):
    tab.open_page("Zones")
    tab.press_button("Draw a zone")
    for corner in ((0, 0), (14, 0), (14, 16), (0, 16)):
        click_position(tab, *corner)
    tab.type_text("Name", "West wing")
    check_layout(tab, "zone")
    tab.press_button("Save zone")
    tab.wait_for_text("1 zone")


def import_and_train(tab, building):
    tab.open_page("Surveys")
    tab.drop_file("monday.csv", to_survey_csv(building.survey(2, 3)))
    tab.press_button("Save survey")
    tab.wait_for_text("1 survey")
    tab.open_page("Models")
    tab.press_button("Train")
    tab.wait_for_text("All models", timeout_s=240)
    for title in ("Models", "Accuracy", "Access points"):
        tab.open_page(title)
        check_layout(tab, title)


def pair_phone(tab, cluster):
    tab.open_page("Phones and keys")
    tab.press_button("Pair a phone")
    tab.press_button("Show QR code")
    tab.click_element("input", "Pairing link")
    query = parse_qs(urlsplit(tab.call_function("() => document.activeElement.value")).query)
    assert query["url"] == [cluster.url] and "fp" in query
    redemption = {"code": query["code"][0], "name": "Pixel"}
    key = cluster.replicas[0].admin.post("/v1/pairings/redeem", json=redemption).json()["key"]
    tab.wait_for_text("Pixel is paired.")
    return {"Authorization": f"Bearer {key}"}


def watch_both_replicas(tab, cluster, phone_headers, building):
    tab.open_page("Live")
    for index, replica in enumerate(cluster.replicas):
        scan = {
            "readings": readings_of(building.scan_at(0, [(6, 4 + 6 * index)]), 0),
            "share_as": f"Cart {index}",
        }
        fix = replica.admin.post(f"{SITE}/locate", json=scan, headers=phone_headers).json()
        assert fix["zone"] == "West wing"
        tab.wait_for_text(f"Cart {index}")
    assert tab.call_function("() => document.querySelectorAll('.fix-dot').length") == 2
    check_layout(tab, "live")


def test_whole_path_in_firefox_over_https_on_two_replicas(tab, cluster, building):
    create_site(tab, cluster)
    add_plan(tab, building)
    plan = cluster.admin.get(SITE).json()["floors"][0]["plan"]
    placement = (plan["width_px"] * plan["m_per_px"], plan["origin_x_m"], plan["origin_y_m"])
    assert placement == pytest.approx((30, -1, -1), abs=0.15)
    draw_zone(tab)
    import_and_train(tab, building)
    watch_both_replicas(tab, cluster, pair_phone(tab, cluster), building)
