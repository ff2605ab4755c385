from collections import Counter

import numpy as np
import pytest

from surefix.engine.estimators.baselines.forest import Forest
from surefix.engine.locator import Locator
from surefix.engine.training import train
from surefix.simulator import Phone, readings_of
from tests.engine.support import compute_rmse, is_in_circle, scan_random_points


def test_more_ranges_give_better_fixes_and_each_number_keeps_the_promise(model, building):
    test, errors = scan_random_points(building, 800), []
    for count in range(4):
        fixes = Locator(model).locate_all(test, ranged=count)
        assert max(map(len, fixes.ranged)) == count
        # Regions without ranges allow for a later day, which this building does not have.
        assert 0.87 < is_in_circle(fixes, test).mean() < (0.98 if count else 0.999)
        errors.append(compute_rmse(fixes, test))
    assert errors == sorted(errors, reverse=True)


def test_ranges_that_were_not_asked_cannot_matter(model, building):
    test = scan_random_points(building, 50)
    fixes = Locator(model).locate_all(test, ranged=1)
    unasked = [test.aps[ap] not in fixes.ranged[i] for i, ap in zip(test.scan, test.ap, strict=True)]
    test.rtt_m[unasked] += 7
    test.rtt_rssi_dbm[unasked] -= 20
    assert np.array_equal(Locator(model).locate_all(test, ranged=1).xy_m, fixes.xy_m, equal_nan=True)


def test_airtime_is_shared_and_an_ap_that_never_answers_is_not_asked(model, building):
    asked = Counter(
        ap
        for aps in Locator(model).locate_all(scan_random_points(building, 2000), ranged=1).ranged
        for ap in aps
    )
    assert set(asked) == set(building.aps[:-1]) == set(model.ranging_plan.get_shares())
    assert max(asked.values()) < 2000 / 7 / 0.8


def test_a_crowd_in_one_corner_is_spread_and_the_load_fades(model, building):
    now = [0.0]
    locator, scan = (
        Locator(model, clock=lambda: now[0]),
        readings_of(building.scan_at(0, (3, 3)), 0, ranged=()),
    )
    asked = [locator.locate(scan, ranges=1).range_next[0] for _ in range(1500)]
    assert max(Counter(asked).values()) < 1500 / 3
    assert locator.take_request_counts() == Counter(asked)
    now[0] = 300.0
    locator.locate(scan, ranges=1)
    assert locator.locate(scan, ranges=1).range_next == asked[:1]
    locator.add_request_counts({asked[0]: 500})
    assert locator.locate(scan, ranges=1).range_next != asked[:1]


def test_the_next_ap_takes_the_turn_of_one_unheard_or_failing(model, building):
    locator, scan = Locator(model), readings_of(building.scan_at(0, (12, 7)), 0, ranged=())
    (best,) = locator.locate(scan, ranges=1).range_next
    others = [one for one in scan if one["ap"] != best]
    assert best not in locator.locate(others, ranges=3).range_next
    phone = locator.create_device_state(None)
    failed = [
        *others,
        {
            "ap": best,
            "rssi_dbm": next(one["rssi_dbm"] for one in scan if one["ap"] == best),
            "rtt_failed": True,
        },
    ]
    for heard in (failed, scan):
        chosen = locator.locate(heard, device_state=phone, ranges=3).range_next
        assert len(chosen) == 3
        assert best not in chosen
    assert [locator.locate(scan, device_state=phone, ranges=1).range_next for _ in range(12)][-1] == [best]


def test_a_radius_is_reached_with_as_few_ranges_as_it_needs(model, building):
    locator, test = Locator(model), scan_random_points(building, 100)
    counts = {}
    for radius_m in (30, 2.5, 1.5):
        asked = [
            locator.locate(readings_of(test, i, ()), radius_m=radius_m).range_next for i in range(len(test))
        ]
        reached = [
            locator.locate(readings_of(test, i, aps)).radius_m or np.inf for i, aps in enumerate(asked)
        ]
        assert np.median(reached) <= radius_m
        counts[radius_m] = np.mean([len(aps) for aps in asked])
    assert 0 == counts[30] < counts[2.5] < counts[1.5]


def test_not_asked_is_not_unheard(model, building):
    test = scan_random_points(building, 200)
    three = test.keep_readings(np.isin(test.ap, (0, 1, 2)))
    three.rssi_dbm[:] = np.nan
    fixes = Locator(model).locate_all(three)
    assert (fixes.status == "ok").mean() > 0.97
    assert is_in_circle(fixes, three).mean() > 0.82
    assert not fixes.views[0]["faults"]


def test_a_file_of_ranges_alone_is_asked_only_for_what_it_has(model, building):
    walk = building.walk(60)
    walk = walk.keep_readings(np.isfinite(walk.rtt_m) & ((walk.ap + walk.scan) % 2 == 0))
    walk.rssi_dbm[:] = walk.rtt_rssi_dbm[:] = np.nan
    fixes = Locator(model).locate_all(walk, ranged=2, track=True)
    for i, asked in enumerate(fixes.ranged):
        assert asked
        assert set(asked) <= {one["ap"] for one in readings_of(walk, i)}


def test_a_stale_scan_does_not_drag_the_fix_back(model, building):
    then = [
        {"ap": one["ap"], "rssi_dbm": one["rssi_dbm"], "age_s": 25}
        for one in readings_of(building.scan_at(0, (3, 3)), 0)
    ]
    now = [
        {"ap": one["ap"], "rtt_m": one.get("rtt_m")}
        for one in readings_of(building.scan_at(0, (18, 10)), 0)
        if one.get("rtt_m")
    ][:3]
    fix = Locator(model).locate(then + now)
    assert np.hypot(fix.x_m - 18, fix.y_m - 10) < 2


@pytest.mark.parametrize("track", [False, True])
@pytest.mark.parametrize("count", range(4))
def test_the_promise_holds_for_walkers_with_stale_scans(model, building, count, track):
    walks = building.walk(60, [Phone(passive_every_s=30)] * 20)
    assert is_in_circle(Locator(model).locate_all(walks, ranged=count, track=track), walks).mean() > 0.85


def test_the_published_methods_do_not_see_unasked_ranging_results_either(building):
    locator, test = Locator(train(building.survey(3, 3), Forest(trees=10))), scan_random_points(building, 50)
    test.rssi_dbm[test.ap < 3] = np.nan  # missed by the passive scan, so only ranging could hear them
    fixes = locator.locate_all(test, ranged=0)
    test.rtt_rssi_dbm[:] -= 20
    assert np.array_equal(locator.locate_all(test, ranged=0).xy_m, fixes.xy_m, equal_nan=True)
