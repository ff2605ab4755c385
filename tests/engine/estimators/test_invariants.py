"""What every estimator must satisfy."""

from dataclasses import replace

import numpy as np
import pytest

from surefix.engine.data.scans import Scans
from surefix.engine.estimators.methods import METHODS, create_estimator
from surefix.engine.locator import Locator
from surefix.engine.training import train
from surefix.formats.model_file import dump_model, parse_model
from surefix.simulator import Building, readings_of
from tests.engine.support import is_in_circle, scan_random_points

BUILDING = Building(5, floors=2, aps=8, size_m=(14.0, 9.0))
SURVEY, TEST = BUILDING.survey(2, 3), scan_random_points(BUILDING, 150)


@pytest.fixture(scope="module", params=METHODS)
def model(request):
    return train(SURVEY, create_estimator(request.param, **{"forest": {"trees": 10}}.get(request.param, {})))


def test_estimates_are_finite_and_better_than_the_centre(model):
    estimates = model.estimator.estimate(TEST)
    assert estimates.known.all()
    assert (estimates.spread_m > 0).all()
    assert set(estimates.floor) == {0, 1}
    errors_m = [np.hypot(*(xy_m - TEST.xy_m).T).mean() for xy_m in (estimates.xy_m, SURVEY.xy_m.mean(axis=0))]
    assert errors_m[0] < 0.7 * errors_m[1]


def test_an_estimate_depends_only_on_its_own_readings(model):
    order = np.random.default_rng(0).permutation(len(TEST))[:40]
    unlabelled = replace(TEST.take(order), xy_m=np.full((40, 2), np.nan), floor=np.zeros(40, np.int32))
    assert model.estimator.estimate(unlabelled).xy_m == pytest.approx(
        model.estimator.estimate(TEST).xy_m[order]
    )


def test_empty_scans_and_unknown_aps_give_no_estimate(model):
    scans = Scans.of(["unknown"], [0, 0, 1], [0], rssi_dbm=[-50])
    assert not model.estimator.estimate(scans).known.any()
    assert Locator(model).locate_all(scans).status.tolist() == ["no_known_ap"] * 2
    assert len(Locator(model).locate_all(scans.take(np.arange(0)))) == 0


def test_a_refit_leaves_the_estimator_unchanged(model):
    before = model.estimator.estimate(TEST).xy_m
    assert set(model.estimator.refit(SURVEY.take(SURVEY.floor == 0)).estimate(TEST).floor) == {0}
    assert np.array_equal(model.estimator.estimate(TEST).xy_m, before)


def test_one_fix_equals_a_batch_and_a_loaded_model(model):
    scans = replace(TEST.take(np.arange(20)), device=np.full(20, -1, np.int32))
    locator = Locator(parse_model(dump_model(model)))
    state = locator.create_device_state(None)
    singles = [locator.locate(readings_of(scans, i), 0.8, device_state=state) for i in range(len(scans))]
    frame = Locator(model).locate_all(scans, 0.8).to_frame()
    assert frame["floors"].to_list() == [fix.floors for fix in singles]
    for name in ("x_m", "y_m", "radius_m"):
        assert frame[name].to_list() == pytest.approx([getattr(fix, name) for fix in singles], abs=0.02)


def test_the_regions_hold(model):
    assert is_in_circle(Locator(model).locate_all(TEST, 0.8), TEST).mean() > 0.7
