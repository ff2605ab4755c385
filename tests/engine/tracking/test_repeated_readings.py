from dataclasses import replace

import numpy as np
import pytest

from surefix.engine.data.readings import READING
from surefix.engine.locator import Locator
from surefix.engine.tracking.repeated_readings import NO_MEMORY, recognise_repeats
from surefix.simulator import Phone
from tests.engine.support import is_in_circle


def create_readings(rssi_dbm, age_s=np.nan):
    readings = np.zeros(len(rssi_dbm), READING)
    readings["ap"], readings["rtt_m"] = np.arange(len(rssi_dbm)), np.nan
    readings["rssi_dbm"], readings["age_s"] = rssi_dbm, age_s
    return readings


def send_in_order(*scans):
    """The result for the last of `scans`, which are 2 s apart."""
    memory = NO_MEMORY
    for scan in scans:
        readings, memory, novelty = recognise_repeats(scan, memory, 2.0)
    return readings["age_s"], novelty


@pytest.mark.parametrize("count", [5, 600])
@pytest.mark.parametrize("age_s", [np.nan, 0.0])
def test_an_identical_scan_ages_whatever_the_client_says(count, age_s):
    scan = create_readings(-40 - np.arange(count) % 50, age_s)
    ages_s, novelty = send_in_order(scan, scan, scan)
    assert novelty.passive_share == 0
    assert ages_s[:5].tolist() == [4.0] * 5


def test_only_the_cached_readings_of_a_mixed_scan_age():
    first, second = create_readings([-50, -60, -70, -80, -55]), create_readings([-50, -60, -70, -80, -58])
    ages_s, novelty = send_in_order(first, second)
    np.testing.assert_array_equal(ages_s, [2, 2, 2, 2, np.nan])
    assert 0.2 < novelty.passive_share < 0.4


def test_a_few_equal_values_are_chance():
    first, second = create_readings([-50, -60, -70, -80, -55]), create_readings([-50, -60, -71, -82, -58])
    ages_s, novelty = send_in_order(first, second)
    assert np.isnan(ages_s).all()
    assert novelty.passive_share == 1


@pytest.mark.parametrize("has_ages", [True, False])
def test_a_scan_that_is_repeated_for_30_s_keeps_the_promise(model, building, has_ages):
    walks = building.walk(120, [Phone(passive_every_s=30)] * 10)
    walks = walks if has_ages else replace(walks, age_s=walks.age_s * np.nan)
    assert is_in_circle(Locator(model).locate_all(walks, ranged=0, track=True), walks).mean() > 0.85


@pytest.mark.parametrize("ranged", [None, 0])
@pytest.mark.parametrize("interval_s", [0.0, 0.01])
def test_scans_that_arrive_in_a_burst_keep_the_promise(model, building, ranged, interval_s):
    walks = building.walk(120, [Phone()] * 6, rate_hz=0.5)
    walks = replace(walks, t_s=walks.t_s * interval_s)
    assert is_in_circle(Locator(model).locate_all(walks, ranged=ranged, track=True), walks).mean() > 0.87
