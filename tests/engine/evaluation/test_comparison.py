"""Which new models are held back from activation."""

import re
from dataclasses import replace

import numpy as np
import pytest

from surefix.engine.evaluation.comparison import compare_models
from surefix.formats.scan_file import read_surveys
from surefix.service.training.fitting import fit_model
from surefix.simulator import Building


def train_and_compare(active, survey, **options):
    return compare_models(active, fit_model(survey, **options), survey)


def test_retraining_on_the_same_survey_is_not_worse(model, survey):
    comparison = compare_models(model, model, survey)
    assert not comparison.clearly_worse
    assert f"{model.report['survey']['places']} held-out places" in comparison.reason


def test_the_active_model_is_not_scored_on_its_training_data(survey):
    forest = fit_model(survey, "forest", {"trees": 10})
    training_error_m = np.linalg.norm(forest.estimator.estimate(survey).xy_m - survey.xy_m, axis=1).mean()
    assert training_error_m < forest.report["errors"]["mean_m"] / 2
    assert not compare_models(forest, forest, survey).clearly_worse


def test_an_active_model_with_a_strict_split_is_not_scored_on_its_training_data(survey):
    forest = fit_model(survey, "forest", {"trees": 10}, split=True)
    assert not train_and_compare(forest, survey, method="forest", settings={"trees": 10}).clearly_worse


def test_a_weaker_method_is_worse_and_a_stronger_one_is_not(model, survey):
    knn = fit_model(survey, "knn")
    assert compare_models(model, knn, survey).clearly_worse
    assert not compare_models(knn, model, survey).clearly_worse


def test_a_larger_surveyed_area_is_not_worse(model, survey):
    half = fit_model(survey.take(survey.xy_m[:, 0] < 14))
    assert not compare_models(half, model, survey).clearly_worse


def test_a_survey_with_wrong_coordinates_is_worse_at_the_shared_places(model, building):
    floor, xy_m = building.grid(2)
    both = building.scan_at(np.tile(floor, 2), np.vstack([xy_m, xy_m]), 5)
    xy_m = both.xy_m.copy()
    xy_m[len(both) // 2 :, 0] += 40
    assert train_and_compare(model, replace(both, xy_m=xy_m)).clearly_worse


def test_at_new_places_the_active_model_is_run(model):
    between = Building(7).scan_at(0, [(x, y) for x in range(2, 28, 4) for y in range(2, 16, 4)], 5)
    comparison = train_and_compare(model, between, method="knn")
    assert comparison.clearly_worse
    assert "28 held-out places" in comparison.reason


def test_wrong_floors_count():
    survey = Building(2, floors=2, aps=8).survey(3, 3)
    mislabelled = replace(survey, floor=(np.arange(len(survey)) // 3 % 2).astype(np.int32))
    assert train_and_compare(fit_model(survey), mislabelled).clearly_worse


@pytest.mark.parametrize("places", [4, 8])
def test_losing_the_regions_is_worse(model, survey, places):
    comparison = train_and_compare(model, survey.take(np.arange(5 * places)))
    assert comparison.clearly_worse
    assert "too few places" in comparison.reason


@pytest.mark.parametrize("keeps_old_survey", [True, False])
def test_a_resurvey_after_aps_have_moved_wins(datasets, keeps_old_survey):
    day1, day2 = (datasets / f"auditorium/{name}.csv.gz" for name in ("survey", "day2"))
    active = fit_model(read_surveys([day1]))
    comparison = train_and_compare(active, read_surveys([day1, day2] if keeps_old_survey else [day2]))
    new_m, old_m = map(float, re.findall(r"([\d.]+) m\b", comparison.reason))
    assert not comparison.clearly_worse
    assert new_m < 0.7 * old_m
