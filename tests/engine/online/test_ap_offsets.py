from dataclasses import replace

import numpy as np

from surefix.engine.estimators.radiomap import RadioMap
from surefix.engine.locator import Locator
from surefix.simulator import readings_of
from tests.engine.support import compute_rmse, scan_random_points


def locate_changed(locator, scans, changed_aps, change):
    """The RMSE of the second half of the scans, the last fix, and the device's faults."""
    state, errors_m = locator.create_device_state(None), []
    for i in range(len(scans)):
        readings = [change(one) if one["ap"] in changed_aps else one for one in readings_of(scans, i)]
        fix = locator.locate(readings, device_state=state, ranges=10)
        errors_m.append(np.hypot(*(scans.xy_m[i] - (fix.x_m, fix.y_m))) if fix.status == "ok" else np.nan)
    return np.sqrt(np.nanmean(np.square(errors_m[len(scans) // 2 :]))), fix, state.create_view()["faults"]


def shift_range(reading, offset_m):
    return reading | {"rtt_m": reading["rtt_m"] + offset_m} if reading.get("rtt_m") is not None else reading


def test_a_replacement_keeps_the_map_and_its_offset_is_learnt(model, building):
    locator, scans, old = Locator(model), scan_random_points(building, 200), building.aps[0]
    expected_m, _, _ = locate_changed(locator, scans, (), None)
    locator.set_ap_replacements({"new": old})
    rmse_m, fix, faults = locate_changed(
        locator, scans, [old], lambda one: shift_range(one, 2.5) | {"ap": "new"}
    )
    assert rmse_m < 1.1 * expected_m
    assert not faults
    assert "new" in fix.range_next
    assert old not in fix.range_next


def test_ranges_by_another_protocol_get_offsets_of_their_own(model, building):
    locator, scans, aps = Locator(model), scan_random_points(building, 200), building.aps[:3]
    expected_m, _, _ = locate_changed(locator, scans, (), None)
    pooled_m, _, _ = locate_changed(locator, scans, aps, lambda one: shift_range(one, -0.9))
    rmse_m, _, faults = locate_changed(
        locator, scans, aps, lambda one: shift_range(one, -0.9) | {"rtt_mode": "az"}
    )
    assert rmse_m < 1.15 * expected_m < pooled_m
    assert not faults


def test_a_client_that_never_ranges_adds_no_load(model, building):
    locator = Locator(model)
    assert locator.locate(readings_of(building.scan_at(0, (12, 7)), 0), count_load=False).range_next
    assert not locator.take_request_counts()


def test_a_survey_by_both_protocols_maps_one_range(building):
    survey, test = building.survey(1.7, 5), scan_random_points(building, 200)
    is_az = (survey.scan % 5 < 2) & (survey.ap < 4)
    mixed = replace(survey, rtt_m=survey.rtt_m + 1.5 * is_az.astype(np.float32), rtt_az=is_az)
    expected_m, rmse_m = (
        compute_rmse(RadioMap().fit(scans).estimate(test), test) for scans in (survey, mixed)
    )
    assert rmse_m < 1.1 * expected_m
