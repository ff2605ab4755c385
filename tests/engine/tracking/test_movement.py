from dataclasses import replace

import numpy as np
import pytest

from surefix.engine.data.readings import Movement
from surefix.engine.locator import Locator
from surefix.engine.tracking.track import Track
from surefix.engine.training import train
from surefix.formats.model_file import dump_model, parse_model
from surefix.simulator import Building, Phone, readings_of
from tests.engine.support import SITE, compute_rmse, is_in_circle
from tests.engine.tracking.support import locate_each, measure_error, scale_movement

STANDING = Movement(0.0, 0.0, 0)


def measure_angle(first_deg, second_deg):
    return abs((first_deg - second_deg + 180) % 360 - 180)


def track_walks(model, walks, ranged=None):
    return Locator(model).locate_all(walks, ranged=ranged, track=True)


@pytest.fixture(scope="module")
def walked_model():
    """Two floors, surveyed on walks with movement, and with north at 137 degrees."""
    building = Building(**SITE, floors=2, north_deg=137.0)
    survey = building.walk(150, [Phone()] * 6, floor=[0, 1] * 3, movement=True)
    return parse_model(dump_model(train(survey)))


@pytest.mark.parametrize(
    ("ranged", "passive_every_s", "max_ratio"), [(None, 0, 1.0), (2, 0, 0.95), (0, 0, 0.9), (0, 30, 0.7)]
)
def test_movement_lowers_the_error_and_is_calibrated(model, building, ranged, passive_every_s, max_ratio):
    walks = building.walk(120, [Phone(passive_every_s=passive_every_s)] * 10, movement=True)
    fused, without = (track_walks(model, scale_movement(walks, factor), ranged) for factor in (1, np.nan))
    assert compute_rmse(fused, walks) < max_ratio * compute_rmse(without, walks)
    assert is_in_circle(fused, walks).mean() > 0.87
    assert np.nanmedian(fused.radius_m) < 1.05 * np.nanmedian(without.radius_m)


@pytest.mark.parametrize("north_deg", [0.0, 90.0, 223.0])
def test_a_track_learns_north_and_the_stride(model, north_deg):
    building, north_errors_deg, strides = Building(**SITE, north_deg=north_deg), [], []
    for _ in range(7):
        fixes = locate_each(Locator(model), Track(), scale_movement(building.walk(90, movement=True), 0.8))
        assert fixes[0].north_deg is None
        if last := next((fix for fix in reversed(fixes) if fix.north_deg is not None), None):
            north_errors_deg.append(measure_angle(last.north_deg, north_deg))
            strides.append(last.stride_scale)
    assert len(strides) >= 6
    assert np.median(north_errors_deg) < 12
    assert 1.08 < np.median(strides) < 1.4


def test_the_north_of_the_survey_moves_a_new_track(walked_model, building):
    assert measure_angle(walked_model.estimator.likelihood.north_deg, 137) < 10
    locator, track = Locator(walked_model), Track()
    scan = Building(**SITE, floors=2).scan_at(0, (8, 7))
    first = locator.locate(readings_of(scan, 0), track=track, t_s=0)
    step_m = 4 * np.exp(-1j * np.radians(137))  # along +x
    fix = locator.locate([], track=track, t_s=4, movement=Movement(step_m.real, step_m.imag, 6))
    assert (fix.status, fix.floors[0]) == ("ok", 0)
    assert measure_error(fix, (first.x_m + 4, first.y_m)) < 1


def test_a_survey_without_movement_has_no_north(model):
    assert model.estimator.likelihood.north_deg is None


def test_a_change_of_floor_is_followed(walked_model):
    building, locator, track = Building(**SITE, floors=2), Locator(walked_model), Track()
    for floor in (0, 1):
        scans = building.scan_at(floor, (12, 7), 5)
        for i in range(len(scans)):
            fix = locator.locate(readings_of(scans, i), track=track, t_s=5 * floor + i, movement=STANDING)
        assert fix.floor == floor
        assert measure_error(fix, (12, 7)) < 2
    assert locator.locate([], track=track, t_s=10, movement=STANDING).floor == 1


@pytest.mark.parametrize("ranged", [None, 0])
@pytest.mark.parametrize("fault", ["cart", "pocket"])
def test_wrong_movement_costs_little(model, building, ranged, fault):
    walks = building.walk(90, [Phone()] * 8, movement=True)
    angles_rad = np.random.default_rng(0).uniform(0, 2 * np.pi, len(walks))[np.arange(len(walks)) // 30]
    fixes = track_walks(
        model, scale_movement(walks, 0 if fault == "cart" else np.exp(1j * angles_rad)), ranged
    )
    without = track_walks(model, scale_movement(walks, np.nan), ranged)
    assert compute_rmse(fixes, walks) < 1.25 * compute_rmse(without, walks)
    assert is_in_circle(fixes, walks).mean() > 0.85


def test_a_phone_carried_elsewhere_without_steps_is_found_at_once(model, building):
    locator, track = Locator(model), Track()
    for t_s, xy_m in enumerate([(3, 3)] * 10 + [(20, 11)]):
        fix = locator.locate(
            readings_of(building.scan_at(0, xy_m), 0), track=track, t_s=t_s, movement=STANDING
        )
    assert measure_error(fix, (20, 11)) < 2


def test_zero_steps_steady_the_fix_and_keep_its_circle(model, building):
    locator, jumps_m, held = Locator(model), {}, []
    for xy_m in building.random_points(30)[1]:
        scans = building.scan_at(0, xy_m, 30)
        for steps in (np.nan, 0.0):
            fixes = locate_each(locator, Track(), replace(scans, steps=np.full(30, steps)), ranged=())
            path_m = np.array([complex(fix.x_m, fix.y_m) for fix in fixes if fix.status == "ok"])
            jumps_m.setdefault(steps == 0, []).extend(np.abs(np.diff(path_m)))
        held += [measure_error(fix, xy_m) <= fix.radius_m for fix in fixes if fix.status == "ok"]
    assert np.mean(jumps_m[True]) < 0.7 * np.mean(jumps_m[False])
    assert np.mean(held) > 0.85


def test_dead_reckoning_grows_the_circle_and_then_stops(model, building):
    locator, track, step = Locator(model), Track(), Movement(1.0, 0.0, 1)
    assert locator.locate([], track=track, t_s=-1, movement=step).status == "no_known_ap"
    locator.locate(readings_of(building.scan_at(0, (12, 7)), 0), track=track, t_s=0)
    radii_m = [locator.locate([], track=track, t_s=t_s, movement=step).radius_m for t_s in range(1, 7)]
    assert radii_m == sorted(radii_m)
    statuses = [locator.locate([], track=track, t_s=t_s, movement=STANDING).status for t_s in (100, 130, 131)]
    assert statuses == ["ok", "no_known_ap", "no_known_ap"]


def test_movement_may_start_and_stop_within_a_track(model, building):
    walks = building.walk(60, [Phone()] * 4, movement=True)
    walks = scale_movement(walks, np.where(np.arange(len(walks)) % 20 < 7, np.nan, 1))
    assert is_in_circle(track_walks(model, walks), walks).mean() > 0.87
