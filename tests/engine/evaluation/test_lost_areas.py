import numpy as np
import pytest

from surefix.engine.evaluation.comparison import compare_models
from surefix.engine.evaluation.lost_areas import find_lost_areas
from surefix.formats.scan_file import read_scans
from surefix.service.training.fitting import fit_model
from surefix.simulator import Building


def test_half_of_the_site_is_named_by_its_bounds(model, survey):
    (area,) = find_lost_areas(model, survey.take(survey.xy_m[:, 0] < 14))
    assert 0.35 < area.share < 0.6
    assert 14 < area.x_range_m[0] < 18
    assert area.x_range_m[1] == survey.xy_m[:, 0].max()
    assert area.y_range_m == (survey.xy_m[:, 1].min(), survey.xy_m[:, 1].max())


def test_both_ends_of_the_site_are_separate_areas(model, survey):
    areas = find_lost_areas(model, survey.take(np.abs(survey.xy_m[:, 0] - 14) < 6))
    assert sorted(area.x_range_m[0] > 14 for area in areas) == [False, True]


@pytest.mark.parametrize("spacing_m", [1, 3, 5])
def test_a_resurvey_on_another_grid_loses_nothing(model, building, spacing_m):
    assert find_lost_areas(model, building.survey(spacing_m, 1)) == []


def test_a_candidate_without_a_floor_is_held_back_by_the_floors_name():
    survey = Building(2, floors=2, aps=8).survey(4, 3)
    ground_floor = survey.take(survey.floor == 0)
    comparison = compare_models(fit_model(survey), fit_model(ground_floor), ground_floor, {1: "Gallery"})
    assert comparison.clearly_worse
    assert comparison.reason == "Its surveys leave out all of Gallery, which the active model covers."


def test_repeated_walks_along_the_same_lines_lose_nothing(datasets):
    first_run, later_runs = (read_scans(datasets / f"openplan/{part}.csv.gz") for part in ("survey", "test"))
    assert find_lost_areas(fit_model(first_run), later_runs) == []
