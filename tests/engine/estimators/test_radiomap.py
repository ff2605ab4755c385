from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from surefix.engine.data.scans import MEASUREMENTS, Scans
from surefix.engine.estimators.radiomap import RadioMap
from surefix.engine.locator import Locator
from surefix.engine.training import train
from surefix.errors import InputError
from surefix.simulator import Building, Phone, readings_of
from tests.engine.support import compute_rmse, is_in_circle, join_scans, scan_random_points


def drop_columns(scans, *signals):
    return replace(scans, **{name: np.full_like(scans.rtt_m, np.nan) for name in signals})


def add_ap(scans, name, where, **signals):
    """`scans` with one more AP, heard in the scans that `where` marks."""
    at = scans.start[1:][where]
    added = {"ap": len(scans.aps), "rtt_failed": False, "rtt_az": False} | signals
    fields = ("ap", "rtt_failed", "rtt_az", *MEASUREMENTS)
    columns = {field: np.insert(getattr(scans, field), at, added.get(field, np.nan)) for field in fields}
    return replace(
        scans, aps=(*scans.aps, name), start=scans.start + np.append(0, np.cumsum(where)), **columns
    )


def test_fixes_are_accurate_and_aps_are_found_where_they_stand(model, building):
    test = scan_random_points(building, 400)
    assert compute_rmse(Locator(model).locate_all(test), test) < 0.8
    found = model.estimator.get_ap_positions()
    apart = [
        np.hypot(*(xy - found[ap][1:]))
        for ap, xy in zip(building.aps, building.transmitters.xy_m, strict=True)
    ]
    assert np.median(apart) < 1


@pytest.mark.parametrize(
    ("missing", "bound_m"),
    [
        (("rssi_dbm", "rtt_rssi_dbm"), 0.9),
        (("rssi_dbm",), 0.9),
        (("rtt_std_m",), 0.9),
        (("rtt_m", "rtt_std_m", "rtt_rssi_dbm"), 3.0),
    ],
)
def test_any_subset_of_signals_will_do(building, missing, bound_m):
    test = drop_columns(scan_random_points(building, 300), *missing)
    fixes = Locator(train(drop_columns(building.survey(2, 4), *missing))).locate_all(test)
    assert compute_rmse(fixes, test) < bound_m
    assert is_in_circle(fixes, test).mean() > 0.8


def test_a_walk_with_stale_scans_is_a_survey(building):
    model = train(building.walk(500, [Phone(passive_every_s=30)], rate_hz=2))
    test = building.walk(200)
    assert compute_rmse(Locator(model).locate_all(test), test) < 1.2


def test_the_floor_is_named_and_promised():
    building = Building(1, floors=3, aps=15, size_m=(20.0, 12.0))
    test = scan_random_points(building, 400)
    fixes = Locator(train(building.survey(2, 3))).locate_all(test)
    assert (fixes.floor == test.floor).mean() > 0.98
    assert is_in_circle(fixes, test).mean() > 0.85


def test_map_coordinates_lose_no_precision(building):
    survey, test, far = building.survey(2, 3), scan_random_points(building, 50), np.array([-7.6e6, 4.8e6])
    near = RadioMap().fit(survey).estimate(test).xy_m
    assert RadioMap().fit(replace(survey, xy_m=survey.xy_m + far)).estimate(test).xy_m - far == pytest.approx(
        near, abs=0.1
    )


def test_a_stray_coordinate_costs_little_and_a_wild_one_is_refused(building):
    survey = building.survey(2, 3)
    plain = RadioMap().fit(survey).likelihood.tree.signal_rows.nbytes
    survey.xy_m[0] = 4000, 4000
    assert train(survey).estimator.likelihood.tree.signal_rows.nbytes < 2 * plain
    survey.xy_m[0] = 1e6, 0
    with pytest.raises(InputError, match=r"x_m runs from .* mistyped"):
        train(survey)


def test_one_at_a_time_equals_a_file(model, building):
    test, locator = scan_random_points(building, 60, phone=Phone("mine", 0.8, -3)), Locator(model)
    phone, fixes = locator.create_device_state("mine"), locator.locate_all(test)
    singly = [locator.locate(readings_of(test, i), device_state=phone) for i in range(len(test))]
    assert [fix.status for fix in singly] == fixes.status.tolist()
    found = np.array([(fix.x_m, fix.y_m, fix.radius_m, fix.half_y_m) for fix in singly], float)
    expected = np.column_stack([fixes.xy_m, fixes.radius_m, fixes.half_m[:, 1]])
    assert found == pytest.approx(expected, abs=0.01, nan_ok=True)


def test_odd_readings_are_ordinary_input(model, building):
    scan, locator = readings_of(building.scan_at(0, (12, 7)), 0), Locator(model)
    plain = locator.locate(scan)
    shouted = [one | {"ap": one["ap"].upper()} for one in scan] + [{"ap": "stranger", "rtt_m": 1}]
    assert locator.locate(shouted).x_m == plain.x_m
    for rtt_m in (-300.0, 4000.0):
        fix = locator.locate([scan[0] | {"rtt_m": rtt_m, "rtt_std_m": 0.0}, *scan[1:]])
        assert np.hypot(fix.x_m - 12, fix.y_m - 7) < 1.5


@pytest.mark.parametrize("heard", [[], [{"ap": "stranger", "rssi_dbm": -40}]])
def test_no_known_ap_gives_no_point(model, heard):
    fix = Locator(model).locate(heard)
    assert (fix.status, fix.x_m, fix.radius_m) == ("no_known_ap", None, None)


def test_outside_the_survey_there_is_no_point():
    building = Building(2, aps=10, size_m=(60.0, 12.0))
    survey, test = building.survey(2, 3), scan_random_points(building, 500)
    fixes = Locator(train(survey.take(survey.xy_m[:, 0] < 30))).locate_all(test)
    assert (fixes.status[test.xy_m[:, 0] > 42] != "ok").mean() > 0.95
    assert (fixes.status[test.xy_m[:, 0] < 29] != "ok").mean() < 0.02
    assert np.isnan(fixes.xy_m[fixes.status == "outside"]).all()


def test_a_range_or_two_do_not_overrule_a_passive_scan_from_outside(model, building):
    far = building.scan_at(0, (50, 7), 100)
    for age_s in (0, 20):
        far.age_s[:] = age_s
        fixes = Locator(model).locate_all(far, ranged=2)
        assert (fixes.status != "ok").mean() > 0.9
        assert not fixes.views[0]["faults"]


def test_one_loud_ap_alone_gives_a_vague_fix(model, building):
    scan, locator = readings_of(building.scan_at(0, (12, 7)), 0), Locator(model)
    alone = locator.locate([max(scan, key=lambda one: one["rssi_dbm"])])
    assert alone.radius_m > 2 * locator.locate(scan).radius_m


values = st.none() | st.floats(width=32, allow_nan=False)


@given(st.lists(st.tuples(st.integers(0, 7), values, values, values, values), max_size=12))
def test_any_numbers_give_a_status_or_a_point_on_the_map(model, rows):
    scan = [
        {"ap": model.aps[k], "rtt_m": a, "rtt_std_m": b, "rssi_dbm": c, "age_s": d} for k, a, b, c, d in rows
    ]
    fix = Locator(model).locate(scan)
    assert fix.status != "ok" or (-8 < fix.x_m < 32 and -8 < fix.y_m < 22 and fix.radius_m > 0)


tiny_scan = st.tuples(
    st.tuples(st.integers(0, 4), st.integers(0, 3)),
    st.integers(0, 1),
    st.integers(-1, 1),
    st.integers(0, 2),
    st.dictionaries(
        st.integers(0, 3), st.tuples(st.none() | st.floats(-2, 40), st.none() | st.floats(-95, -30))
    ),
)


@settings(max_examples=120)
@given(st.lists(tiny_scan, min_size=1, max_size=14))
def test_any_tiny_survey_trains_or_is_refused_with_a_reason(rows):
    xy_m, floor, walk, number, heard = zip(*rows, strict=True)
    rtt_m, rssi_dbm = np.array([pair for scan in heard for pair in scan.values()], float).reshape(-1, 2).T
    start, ap = np.cumsum([0, *map(len, heard)]), [k for scan in heard for k in scan]
    per_scan = {
        "xy_m": xy_m,
        "floor": floor,
        "walk": walk,
        "survey": number,
        "device": np.subtract(number, 1),
    }
    survey = Scans.of("abcd", start, ap, "pq", rtt_m=rtt_m, rssi_dbm=rssi_dbm, **per_scan)
    try:
        locator = Locator(train(survey))
    except InputError:
        return
    for options in ({}, {"ranged": 1, "track": True}):
        fixes = locator.locate_all(survey, 0.5, **options)
        assert (np.isfinite(fixes.xy_m).all(axis=1) == (fixes.status == "ok")).all()


def test_phones_of_one_survey_are_aligned(building):
    floor, xy_m = building.grid(1.7)
    west, other = xy_m[:, 0] < 12, Phone("b", 1.5, -6)
    survey = join_scans(
        building.scan_at(floor[west], xy_m[west], 4, Phone("a")),
        building.scan_at(floor[~west], xy_m[~west], 4, other),
    )
    model = train(survey)
    apart = np.subtract(*(Locator(model).create_device_state(name).offsets for name in "ba"))
    assert apart[0] == pytest.approx(1.5, abs=0.4)
    assert apart[1] == pytest.approx(-6, abs=2.5)
    test = scan_random_points(building, 200, phone=other)
    assert compute_rmse(Locator(model).locate_all(test), test) < 0.8


def test_a_newer_survey_wins_for_a_moved_ap_and_a_removed_one(building):
    moved, removed = building.aps[:2]
    far_side = np.subtract(building.size_m, building.transmitters.xy_m[0])
    after = building.moved(moved, far_side).switched_off(removed)
    radiomap = RadioMap().fit(join_scans(building.survey(1.5, 4), after.survey(3, 4)))
    assert np.hypot(*(far_side - radiomap.get_ap_positions()[moved][1:])) < 2
    assert set(radiomap.get_ap_positions()) == set(building.aps) - {removed}


def test_hotspots_are_left_out(building):
    survey = building.survey(2, 4)
    survey = add_ap(survey, "pocket", np.ones(len(survey), bool), rssi_dbm=-35)
    survey = add_ap(survey, "passer-by", np.arange(len(survey)) // 12 == 10, rssi_dbm=-48)
    assert set(RadioMap().fit(survey).get_ap_positions()) == set(building.aps)


def test_bssids_of_one_radio_count_once(building):
    def add_twin(scans):
        rssi = scans.to_table("rssi_dbm", building.aps[:1])[:, 0]
        return add_ap(scans, twin, np.isfinite(rssi), rssi_dbm=rssi[np.isfinite(rssi)] + 1)

    twin = "06" + building.aps[0][2:]
    survey, test = building.survey(2, 4), scan_random_points(building, 30)
    radiomap = RadioMap().fit(add_twin(survey))
    assert radiomap.aps == tuple(sorted(building.aps))
    assert radiomap.estimate(add_twin(test)).xy_m == pytest.approx(radiomap.estimate(test).xy_m, abs=0.1)
    lookalike = replace(survey, aps=(survey.aps[0], twin, *survey.aps[2:]))
    assert len(RadioMap().fit(lookalike).aps) == len(building.aps)


@pytest.mark.parametrize("replaced", [False, True])
def test_resurveying_only_around_a_moved_or_replaced_ap_is_enough(replaced):
    building = Building(2, aps=10, size_m=(60.0, 12.0))
    ap = building.aps[int(building.transmitters.xy_m[:, 0].argmin())]
    after = building.moved(ap, (12, 10)) if not replaced else building
    floor, xy_m = building.grid(2.6)
    near = xy_m[:, 0] < 18
    newer, test = after.scan_at(floor[near], xy_m[near], 4), scan_random_points(after, 600)
    if replaced:
        newer, test = (replace(s, aps=tuple("new" if a == ap else a for a in s.aps)) for s in (newer, test))
    model = train(join_scans(building.survey(2, 4), newer))
    assert set(model.estimator.get_ap_positions()) == set(test.aps)
    fixes = Locator(model).locate_all(test)
    assert not fixes.views[0]["faults"]
    assert (fixes.status == "ok").mean() > 0.98
    assert is_in_circle(fixes, test).mean() > 0.85
