"""The figures of the stored report."""

import json
from dataclasses import replace

import numpy as np
import pytest
from pydantic import TypeAdapter

from surefix.engine.evaluation.report import build_report, build_test_report
from surefix.engine.evaluation.schema import Report, get_headline_coverage
from surefix.engine.locator import Locator
from surefix.errors import InputError
from surefix.formats.model_file import dump_model, parse_model


def test_the_report_is_strict_json_and_is_stored_with_the_model(model):
    text = json.dumps(model.report, allow_nan=False)
    assert TypeAdapter(Report).validate_json(text, strict=True) == model.report
    assert parse_model(dump_model(model)).report == model.report


def test_held_out_figures_predict_those_of_new_scans(model, building, survey):
    test = building.scan_at(*building.random_points(600))
    test_report = build_report(model, survey, test=test)
    assert (model.report["basis"], test_report["basis"]) == ("folds", "test")
    assert model.report["errors"]["median_m"] == pytest.approx(test_report["errors"]["median_m"], rel=0.35)
    assert 0.85 < get_headline_coverage(model.report)["circle"] < 0.96

    error_m = np.linalg.norm(Locator(model).locate_all(test).xy_m - test.xy_m, axis=1)
    assert test_report["errors"]["rmse_m"] == pytest.approx(np.sqrt(np.nanmean(error_m**2)), abs=1e-3)


def test_a_stored_model_is_scored_on_a_test_walk_without_its_survey(model, building, survey):
    walk = building.walk(60)
    report = build_test_report(model, walk, need_m=5)
    assert report == build_report(model, survey, test=walk, need_m=5)
    assert report["verdict"]["need_m"] == 5


def test_test_scans_require_positions(model, survey):
    with pytest.raises(InputError, match="needs x_m and y_m"):
        build_test_report(model, replace(survey, xy_m=survey.xy_m * np.nan))


def test_the_report_describes_the_ranging_plan(model, building):
    ranging = model.report["ranging"]
    rmse_m = [row["errors"]["rmse_m"] for row in ranging["by_ranges"]]
    assert [row["ranges"] for row in ranging["by_ranges"]] == [0, 1, 2, 3]
    assert rmse_m[0] > rmse_m[1] > rmse_m[3]
    assert sum(ranging["share"].values()) == pytest.approx(1, abs=0.02)
    assert 30 < ranging["phones"] <= ranging["ideal_phones"] == 30 * len(building.aps)
    assert all(cluster["aps"] and cluster["points"] for cluster in ranging["clusters"])
    assert {ap["ap"] for ap in model.report["aps"]} == set(building.aps)
