import numpy as np
import pytest

from surefix.engine.data.scans import Scans
from surefix.engine.estimators.baselines.knn import Knn
from surefix.engine.evaluation.knn_study import Fold, run_knn_study, score_points
from surefix.simulator import Building


def make_scans(x_m, rtt_m):
    """Scans along the x axis with one range each."""
    count = len(x_m)
    xy_m = np.column_stack([x_m, np.zeros(count)])
    return Scans.of(["a"], np.arange(count + 1), np.zeros(count), xy_m=xy_m, rtt_m=rtt_m)


def test_precision_recall_and_rmse_of_each_point():
    survey = make_scans(np.repeat([0, 4], 5), np.repeat([0, 4], 5))
    test = make_scans([0, 0, 4, 4], [0, 4, 4, 4])
    accuracy, (first, second) = score_points([Fold(Knn().fit(survey), test)], survey)
    assert accuracy == 0.75
    assert (first["precision"], first["recall"], first["rmse_m"]) == pytest.approx((1, 0.5, 8**0.5), abs=1e-3)
    assert (second["precision"], second["recall"], second["rmse_m"]) == pytest.approx((2 / 3, 1, 0), abs=1e-3)


def test_testing_at_surveyed_points_is_optimistic():
    study = run_knn_study(Building(5).survey(4, 10))
    assert study["surveyed"]["rmse_m"][0][0] is None
    assert 2 * study["surveyed"]["rmse_m"][3][0] < study["unseen"]["rmse_m"][3][0]
    assert sum(study["share"].values()) == pytest.approx(1, abs=0.01)
    assert study["phones"] == int(30 / max(study["share"].values()))
