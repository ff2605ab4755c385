import numpy as np
import pytest

from surefix.engine.evaluation.metrics import Regions
from surefix.engine.evaluation.per_axis import evaluate_axis_intervals
from tests.engine.evaluation.support import make_run


def test_places_have_equal_weight_whatever_their_scan_count():
    errors = make_run([(3, 4)] + [(0, 1)] * 9, place=[0] + [1] * 9).compute_errors()
    assert (errors["mean_m"], errors["p95_m"]) == (3, 5)
    assert errors["rmse_m"] == pytest.approx(13**0.5, abs=1e-4)


def test_a_region_covers_only_if_the_true_floor_is_listed():
    regions = {0.9: Regions(np.full(4, 1.2), np.ones((4, 2)), np.array([True, False, True, True]))}
    run = make_run([(0, 0), (0, 0), (1, 1), (0.9, 0.9)], floor=[1, 1, 0, 0], regions=regions)
    coverage = run.compute_coverage(0.9)
    assert (coverage["circle"], coverage["rectangle"]) == (0.25, 0.75)
    assert coverage["circle_area_m2"] == pytest.approx(np.pi * 1.44, 1e-4)
    assert coverage["rectangle_area_m2"] == 4


def test_axis_intervals_cover_separately_but_not_jointly():
    calibration, test = map(make_run, np.random.default_rng(0).normal(size=(2, 4000, 2)))
    intervals = evaluate_axis_intervals(calibration, test, 0.9)
    assert (intervals["x"], intervals["y"], intervals["both"]) == pytest.approx((0.9, 0.9, 0.81), abs=0.02)


def test_axis_intervals_at_90_percent_require_nine_places():
    test = make_run(np.ones((20, 2)))
    assert evaluate_axis_intervals(make_run(np.ones((8, 2))), test, 0.9) is None
    assert evaluate_axis_intervals(make_run(np.ones((9, 2))), test, 0.9)["half_x_m"] == 1
