import numpy as np

from surefix.engine.evaluation.error_map import MAX_MAP_POINTS, build_error_map, suggest_survey_points
from tests.engine.evaluation.support import make_run


def test_the_map_of_a_large_site_is_bounded_and_keeps_its_weak_corner():
    truth_xy_m = np.stack(np.meshgrid(np.arange(200.0), np.arange(100.0)), axis=-1).reshape(-1, 2)
    is_weak = (truth_xy_m[:, 0] > 180) & (truth_xy_m[:, 1] < 20)
    error_map = build_error_map(make_run(np.where(is_weak[:, None], [6, 0], [1, 0]), truth_xy_m=truth_xy_m))
    assert MAX_MAP_POINTS / 3 < len(error_map) <= MAX_MAP_POINTS
    suggestions = suggest_survey_points(error_map, is_surveyed=True)
    assert suggestions
    assert all(point["x_m"] > 170 and point["y_m"] < 30 for point in suggestions)


def test_suggestions_avoid_surveyed_points(model, survey):
    suggested_xy_m = np.array([(point["x_m"], point["y_m"]) for point in model.report["survey_next"]])
    assert np.linalg.norm(suggested_xy_m[:, None] - survey.xy_m, axis=2).min() >= 0.9


def test_uniform_error_gives_no_suggestion():
    run = make_run(np.ones((30, 2)), truth_xy_m=np.column_stack([np.arange(30.0), np.zeros(30)]))
    assert suggest_survey_points(build_error_map(run), is_surveyed=True) == []
