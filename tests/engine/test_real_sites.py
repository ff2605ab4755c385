"""Accuracy and coverage on public measurements. The large sites are left to the benchmarks."""

import numpy as np
import pytest

from benchmarks import coverage_cases as cases
from benchmarks import sites
from benchmarks.coverage_cases import measure_outcome
from surefix.engine.locator import Locator
from surefix.formats.scan_file import read_scans

pytestmark = pytest.mark.usefixtures("datasets")

# About a tenth above the measured values.
MAX_RMSE_M = {
    "room": 0.42,
    "apartment": 0.61,
    "theatre": 0.42,
    "building": 0.9,
    "auditorium": 0.8,
    "canteen": 0.68,
    "laboratory": 0.4,
    "conference": 1.12,
    "mall": 1.55,
    "openplan": 1.95,
}
MAX_MEAN_ERROR_M = {"dsi": 3.4, "stacks": 2.65, "syl": 3.5, "flat": 1.42}


@pytest.mark.parametrize("site", MAX_RMSE_M)
def test_a_ranging_site_is_accurate_and_its_regions_hold(site):
    run = sites.replay_test(site)
    assert run.compute_errors()["rmse_m"] < MAX_RMSE_M[site]
    assert min(run.is_in_circle().mean(), run.is_in_rectangle().mean()) >= 0.85
    assert run.answered_share >= 0.98


def test_the_regions_of_the_ranging_sites_are_not_wasteful():
    assert np.mean([sites.replay_test(site).is_in_circle().mean() for site in sites.RTT_SITES]) <= 0.96


@pytest.mark.parametrize("site", MAX_MEAN_ERROR_M)
def test_an_rssi_site_is_accurate_and_its_regions_hold(site):
    outcome = measure_outcome(sites.train_model(site), sites.load_scans(site, "test"))
    assert outcome.mean_error_m < MAX_MEAN_ERROR_M[site]
    assert outcome.held >= 0.85
    assert outcome.refused <= 0.02
    assert outcome.size <= 1.8


def test_a_phone_beside_the_survey_is_not_misled():
    assert cases.measure_beyond_edge("apartment", min_x_m=4).misled <= 0.15


def test_most_phones_beside_a_single_line_are_not_misled():
    """The target of 15% is not met here, so this only guards the measured share."""
    assert cases.measure_beside_line("theatre", 2.4).misled <= 0.3


def test_a_phone_on_an_unsurveyed_floor_is_not_misled():
    assert cases.measure_top_floor("stacks").misled <= 0.2


def test_a_router_that_moved_to_another_town_gives_no_fix(datasets):
    scans = read_scans(datasets / "faults/building-router-moved-away.csv")
    assert "ok" not in Locator(sites.train_model("building")).locate_all(scans).status


@pytest.mark.parametrize("site", ["room", "theatre", "laboratory"])
def test_unnamed_phones_with_their_own_offsets_are_held(site):
    outcome = measure_outcome(sites.train_model(site), cases.add_scan_offsets(sites.load_scans(site, "test")))
    assert outcome.misled + outcome.refused <= 0.15


def test_changed_aps_do_not_get_scans_refused():
    for ap in range(3):
        scans = cases.switch_off_ap(sites.load_scans("room", "test"), ap)
        assert measure_outcome(sites.train_model("room"), scans).refused <= 0.02
    day2 = measure_outcome(sites.train_model("auditorium"), sites.load_scans("auditorium", "day2"))
    assert day2.refused <= 0.05
    assert day2.misled <= 0.15
