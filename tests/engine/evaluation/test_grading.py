from dataclasses import replace

import pytest

from surefix.engine.evaluation.grading import grade_report
from surefix.engine.evaluation.report import build_test_report
from surefix.errors import InputError
from surefix.service.training.fitting import fit_model
from surefix.simulator import Building


def join_advice(report):
    return " ".join(report["verdict"]["advice"])


def test_the_grade_follows_the_accuracy_target(model):
    p90_m = model.report["error_percentiles_m"][90]
    grades = [grade_report(model.report, p90_m * scale)["grade"] for scale in (1.1, 0.7, 0.3)]
    assert grades == ["good", "fair", "poor"]


@pytest.mark.parametrize("need_m", [0, -1, float("nan"), float("inf")])
def test_an_invalid_target_is_refused(model, need_m):
    with pytest.raises(InputError, match="need_m"):
        grade_report(model.report, need_m)


def test_undercoverage_is_never_graded_good(model, building):
    test = building.scan_at(*building.random_points(300))
    report = build_test_report(model, replace(test, xy_m=test.xy_m + 2), need_m=20)
    assert report["verdict"]["grade"] == "fair"
    assert "held the truth only" in join_advice(report)


def test_a_test_at_two_places_is_too_small(model, building):
    report = build_test_report(model, building.scan_at(0, [(10, 8), (14, 6)], 20))
    assert report["verdict"]["grade"] == "fair"
    assert "Test at 9 places or more" in join_advice(report)


def test_a_test_that_repeats_the_survey_stays_flagged_under_a_new_target(model, survey):
    grading = grade_report(build_test_report(model, survey), need_m=20)
    assert grading["grade"] == "fair"
    assert "taken at surveyed points" in grading["advice"][0]


def test_a_test_from_another_building_is_explained(model, survey):
    report = build_test_report(model, replace(survey, aps=tuple(f"other {ap}" for ap in survey.aps)))
    assert report["errors"] is None
    assert "name the same APs" in join_advice(report)


def test_advice_counts_the_missing_places(building):
    report = fit_model(building.scan_at(*building.random_points(6), 5)).report
    assert report["verdict"]["grade"] == "poor"
    assert "3 more for 90% regions, and 13 more for 95%" in join_advice(report)


def test_a_strict_split_requires_three_times_the_places(building):
    report = fit_model(building.scan_at(*building.random_points(18), 3), split=True).report
    assert "9 more for 90% regions, and 39 more for 95%" in join_advice(report)


def test_a_site_without_ranging_is_advised_to_add_it():
    report = fit_model(Building(1, aps=4, silent_aps=4).survey(3, 3)).report
    assert report["ranging"] is None
    assert "Wi-Fi RTT" in join_advice(report)
