import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from surefix.engine.data.scans import Scans
from surefix.engine.estimators.baselines.regressor import Regressor
from surefix.engine.evaluation.runs import run_replay
from surefix.engine.locator import Locator
from surefix.engine.training import train
from surefix.errors import InputError
from surefix.formats.model_file import save_model
from surefix.simulator import Building


@pytest.fixture(scope="module")
def scans():
    """A survey and a test at exchangeable places on two floors, in map coordinates."""
    building = Building(3, floors=2, aps=8)
    parts = building.scan_at(*building.random_points(300), 2), building.scan_at(*building.random_points(600))
    return [replace(part, xy_m=part.xy_m + 5e6) for part in parts]


@pytest.fixture(scope="module")
def knn_model(scans):
    return train(scans[0], Regressor(KNeighborsRegressor(), floor_classifier=KNeighborsClassifier()))


@pytest.mark.parametrize("regressor", [KNeighborsRegressor(), make_pipeline(StandardScaler(), SVR(C=10))])
def test_regions_have_nominal_coverage(scans, regressor):
    survey, test = scans
    run = run_replay(train(survey, Regressor(regressor, floor_classifier=KNeighborsClassifier())), test)
    assert 0.85 < run.compute_coverage()["circle"] < 0.96
    assert run.compute_errors()["median_m"] < 4
    assert not hasattr(regressor, "n_features_in_")


def test_the_default_classifier_finds_the_floor(scans):
    survey, test = scans
    assert np.mean(Regressor(KNeighborsRegressor()).fit(survey).estimate(test).floor == test.floor) > 0.9


def test_a_refit_leaves_the_estimator_unchanged(scans, knn_model):
    survey, test = scans
    expected_xy_m = knn_model.estimator.estimate(test).xy_m
    knn_model.estimator.refit(survey.take(np.arange(20)))
    np.testing.assert_array_equal(knn_model.estimator.estimate(test).xy_m, expected_xy_m)


def test_unknown_aps_and_empty_input_give_no_fix(knn_model):
    assert Locator(knn_model).locate([{"ap": "unknown", "rssi_dbm": -50}]).status == "no_known_ap"
    assert knn_model.estimator.estimate(Scans.of([], [0], [])).xy_m.shape == (0, 2)


def test_saving_is_refused_but_the_model_can_be_pickled(scans, knn_model, tmp_path):
    with pytest.raises(InputError, match="pickle"):
        save_model(knn_model, tmp_path / "site.model")
    assert list(tmp_path.iterdir()) == []
    restored, original = (
        Locator(m).locate_all(scans[1]) for m in (pickle.loads(pickle.dumps(knn_model)), knn_model)
    )
    np.testing.assert_array_equal(restored.radius_m, original.radius_m)


@pytest.mark.parametrize("regressor", [SVR, LogisticRegression(), StandardScaler(), None])
def test_only_a_regressor_instance_is_accepted(regressor):
    with pytest.raises(InputError, match="instance of a scikit-learn regressor"):
        Regressor(regressor)
