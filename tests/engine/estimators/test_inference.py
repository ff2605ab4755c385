from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.coverage_cases import truncate_scans
from surefix.api.schemas.fixes import Reading
from surefix.engine.data.readings import AGE_RESOLUTION_S, READING, compute_passive_age
from surefix.engine.data.scans import Scans
from surefix.engine.estimators.radiomap import RadioMap
from surefix.engine.locator import Locator
from surefix.engine.training import train
from surefix.errors import InputError
from surefix.simulator import Building, readings_of
from tests.engine.support import is_in_circle, scan_random_points


def drop_ranges(scans):
    unmeasured = np.full_like(scans.rtt_m, np.nan)
    return replace(scans, rtt_m=unmeasured, rtt_rssi_dbm=unmeasured)


@given(st.lists(st.floats(0, 100, width=32), min_size=1, max_size=30))
def test_the_age_of_a_scan_is_the_lower_quartile(ages_s):
    readings = np.zeros(len(ages_s), READING)
    readings["age_s"] = ages_s
    expected_s = np.quantile(ages_s, 0.25, method="inverted_cdf")
    assert compute_passive_age(readings) == pytest.approx(expected_s, abs=AGE_RESOLUTION_S + 1e-4)


def test_one_old_reading_does_not_make_a_scan_stale(model, building):
    locator, scan = Locator(model), readings_of(building.scan_at(0, (12, 7)), 0, ranged=())
    fresh, mixed = locator.locate(scan[1:]), locator.locate([scan[0] | {"age_s": 100}, *scan[1:]])
    assert (mixed.x_m, mixed.y_m, mixed.radius_m) == (fresh.x_m, fresh.y_m, fresh.radius_m)
    stale = locator.locate([scan[0], *(one | {"age_s": 25} for one in scan[1:])])
    assert stale.radius_m > 2 * locator.locate(scan).radius_m


def test_a_fix_lists_the_floors_that_it_cannot_tell_apart():
    building = Building(1, floors=3, aps=9, size_m=(16.0, 10.0))
    locator, test = (
        Locator(train(drop_ranges(building.survey(2, 2)))),
        drop_ranges(scan_random_points(building, 300)),
    )
    whole, cut = (locator.locate_all(scans) for scans in (test, truncate_scans(test, 1, keep_loudest=False)))
    assert np.isfinite(whole.floors).sum(axis=1).mean() < 1.3 < np.isfinite(cut.floors).sum(axis=1).mean()
    is_answered = cut.status == "ok"
    assert np.array_equal(cut.floors[is_answered, 0], cut.floor[is_answered])
    assert is_in_circle(cut, test)[is_answered].mean() > 0.85
    assert all(len(set(floors)) == len(floors) for floors in cut.to_frame()["floors"].to_list())


def test_a_phone_beside_the_survey_gets_a_wider_circle_that_holds(model, building):
    inside, beside = (building.scan_at(0, [(x_m, y_m) for y_m in np.linspace(1, 13, 60)]) for x_m in (22, 26))
    fixes = [Locator(model).locate_all(scans) for scans in (inside, beside)]
    assert np.nanmedian(fixes[1].radius_m) > 1.3 * np.nanmedian(fixes[0].radius_m)
    assert (is_in_circle(fixes[1], beside) | (fixes[1].status != "ok")).mean() > 0.85


def test_a_fixed_ap_that_scans_often_miss_is_mapped_and_a_passer_by_is_not(building):
    survey = drop_ranges(building.survey(1.5, 1))
    survey = survey.keep_readings(np.random.default_rng(0).random(len(survey.ap)) > 0.35)
    first = survey.start[:-1][np.diff(survey.start) > 0]
    ap = survey.ap.copy()
    ap[first[::10]] = len(survey.aps) + np.arange(len(first[::10]))
    names = (*survey.aps, *(f"passer-by {number}" for number in range(len(first[::10]))))
    crowded = Scans.of(names, survey.start, ap, rssi_dbm=survey.rssi_dbm, xy_m=survey.xy_m)
    assert set(RadioMap().fit(crowded).get_ap_positions()) == set(building.aps)


@pytest.mark.parametrize("angle_rad", [0, 0.4, 1.3])
def test_a_survey_along_one_line_puts_its_aps_on_one_side(angle_rad):
    along_m, ap_along_m = np.arange(0, 20, 0.5), np.array([2, 7, 12, 18])
    range_m = np.hypot(along_m[:, None] - ap_along_m, [5, 4, 6, 5])
    direction = np.array([np.cos(angle_rad), np.sin(angle_rad)])
    survey = Scans.of(
        list("abcd"),
        np.arange(0, range_m.size + 1, 4),
        np.tile(range(4), len(along_m)),
        rtt_m=range_m.ravel(),
        xy_m=along_m[:, None] * direction,
    )
    positions = RadioMap().fit(survey).get_ap_positions().values()
    across_m = np.array([y_m * direction[0] - x_m * direction[1] for _, x_m, y_m in positions])
    assert (across_m > 3).all() or (across_m < -3).all()


@pytest.mark.parametrize(
    ("reading", "message"),
    [
        ({"ap": "a", "rssi": -50}, "rssi_dbm"),
        ({"rtt_m": 1}, "needs the key ap"),
        ({"ap": "a", "rtt_m": "far"}, "numbers"),
        ({"ap": "a", "rtt_m": 10**400}, "numbers"),
        ({"ap": 7, "rtt_m": 1}, "ap with a string"),
        ("a", "needs the key ap"),
    ],
)
def test_a_malformed_reading_is_refused_with_the_reason(model, reading, message):
    with pytest.raises(InputError, match=message):
        Locator(model).locate([reading])


def test_a_reading_may_have_every_field_of_the_http_api(model, building):
    readings = readings_of(building.scan_at(0, (12, 7)), 0)
    complete = [Reading(**reading).model_dump() for reading in readings]
    assert Locator(model).locate(complete) == Locator(model).locate(readings)


def test_a_path_in_place_of_scans_is_refused_with_the_remedy(model):
    with pytest.raises(TypeError, match="read_scans"):
        Locator(model).locate_all("scans.csv")


@pytest.mark.parametrize(
    "unusable", [{"rtt_failed": True, "rtt_m": -0.001}, {"rtt_mode": "one_sided", "rtt_m": 2400}]
)
def test_a_failed_or_one_sided_range_is_ignored(model, building, unusable):
    first, *others = readings_of(building.scan_at(0, (12, 7)), 0)
    passive = {"ap": first["ap"], "rssi_dbm": first["rssi_dbm"]}
    assert (
        Locator(model).locate([passive | unusable, *others]).x_m
        == Locator(model).locate([passive, *others]).x_m
    )
