import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surefix.engine import training
from surefix.engine.conformal.calibrator import Calibration, Residuals
from surefix.engine.data.places import find_places
from surefix.engine.data.scans import Scans
from surefix.engine.locator import Locator
from surefix.engine.validation.folds import assign_folds
from surefix.errors import InputError
from surefix.simulator import Building, Phone, readings_of
from tests.engine.support import is_in_circle, is_in_rectangle, join_scans, scan_random_points

COVERAGE_LIMITS = (0.875, 0.95)


def create_residuals(error_m, place, wrong_floor=None):
    is_on_floor = np.ones(len(place), bool) if wrong_floor is None else ~wrong_floor
    return Residuals(place, error_m, np.ones_like(error_m), is_on_floor)


def measure_coverage(sites, **options):
    held = []
    for seed in range(sites):
        building = Building(seed, aps=5, size_m=(14.0, 9.0))
        model = training.train(scan_random_points(building, 36, scans_each=4), **options)
        test = scan_random_points(building, 200)
        fixes = Locator(model).locate_all(test)
        held.append([is_in_circle(fixes, test).mean(), is_in_rectangle(fixes, test).mean()])
    return np.mean(held, axis=0)


@pytest.mark.parametrize("split", [False, True])
def test_coverage_over_many_sites_is_neither_short_nor_wasteful(split):
    for share in measure_coverage(24, split=split):
        assert COVERAGE_LIMITS[0] <= share <= COVERAGE_LIMITS[1] + 0.02 * split


def test_holding_out_random_rows_would_break_the_promise(monkeypatch):
    monkeypatch.setattr(training, "find_places", lambda survey: np.arange(len(survey)))
    assert measure_coverage(8).max() < COVERAGE_LIMITS[0] - 0.05


@given(st.integers(0, 2**16), st.integers(2, 40), st.floats(0.05, 0.99))
def test_regions_hold_their_share_of_the_weight_and_grow_with_confidence(seed, places, confidence):
    rng = np.random.default_rng(seed)
    place = np.concatenate([np.arange(places), rng.integers(places, size=60)])
    error_m = rng.normal(size=(len(place), 2)) * (1, 5)
    calibration = Calibration.fit(create_residuals(error_m, place))
    radius_m, half_m = calibration.compute_regions(np.ones_like(error_m), confidence)
    assert np.isfinite(radius_m).all() == (confidence <= places / (places + 1) + 1e-9)
    weight = 1 / np.bincount(place)[place] / (places + 1)
    if np.isfinite(radius_m).all():
        assert weight @ (np.hypot(*error_m.T) <= radius_m + 1e-9) >= confidence - 1e-6
        assert weight @ (np.abs(error_m) <= half_m + 1e-9).all(axis=1) >= confidence - 1e-6
    assert calibration.compute_factors(confidence / 2)[0] <= calibration.compute_factors(confidence)[0]


def test_a_place_with_many_scans_counts_once():
    place = np.concatenate([np.arange(20), np.zeros(1000, int)])
    error_m = np.where(place[:, None] == 0, 0.1, 2.0) * (1, 0)
    assert Calibration.fit(create_residuals(error_m, place)).compute_regions(np.ones((1, 2)), 0.5)[
        0
    ] == pytest.approx(2)


def test_the_wrong_floor_is_a_miss():
    calibration = Calibration.fit(
        create_residuals(np.ones((19, 2)), np.arange(19), wrong_floor=np.arange(19) < 3)
    )
    assert calibration.max_confidence == pytest.approx(0.8)
    assert calibration.compute_factors(0.9)[0] == np.inf


@pytest.mark.parametrize(("places", "most"), [(1, 0), (2, 2 / 3), (8, 8 / 9), (9, 0.9)])
def test_too_few_places_give_a_point_and_the_confidence_to_be_had(building, places, most):
    survey = scan_random_points(building, places, scans_each=3)
    fix = Locator(training.train(survey)).locate(readings_of(survey, 0), 0.9)
    assert fix.status == "ok"
    assert fix.x_m is not None
    assert fix.max_confidence == pytest.approx(most)
    assert (fix.radius_m is None) == (places < 9)


@pytest.mark.parametrize("confidence", [0, 1, 90, float("nan")])
def test_a_confidence_must_be_a_probability(model, building, confidence):
    with pytest.raises(InputError, match="between 0 and 1"):
        Locator(model).locate(readings_of(scan_random_points(building, 1), 0), confidence)


def test_taps_a_hand_apart_are_one_place():
    xy_m = [[0.09, 0], [0.11, 0], [0.1, 0.05], [1, 0], [1, 0]]
    survey = Scans.of([], [0] * 6, [], xy_m=xy_m, floor=[0, 0, 0, 0, 1])
    assert find_places(survey).tolist() == [0, 0, 0, 1, 2]


def test_a_lone_walk_is_held_out_in_stretches_and_repeated_ones_whole(building):
    walk = building.walk(60, [Phone()], rate_hz=3)
    place = find_places(walk)
    assert 3 < len(walk) / (place.max() + 1) < 9
    assert len(np.unique(assign_folds(walk, place, 10))) == 10
    thrice = join_scans(walk, walk, walk)
    fold = assign_folds(thrice, find_places(thrice), 10)
    assert sorted(len(np.unique(fold[thrice.walk == k])) for k in range(3)) == [1, 1, 1]
    assert len(np.unique(fold)) == 3
