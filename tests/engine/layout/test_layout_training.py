"""Training from known AP positions, with no survey, a few check points or a full survey."""

from dataclasses import replace

import numpy as np
import pytest

from surefix.engine.data.site_layout import FloorArea
from surefix.engine.estimators.methods import create_estimator
from surefix.engine.evaluation.runs import run_replay
from surefix.engine.locator import Locator
from surefix.engine.training import train
from surefix.errors import InputError
from surefix.formats.model_file import dump_model, load_model, save_model
from surefix.simulator import Building, Phone, readings_of
from tests.engine.layout.support import create_layout, remove_positions


def measure_rmse(model, scans):
    return run_replay(model, scans).compute_errors()["rmse_m"]


def measure_coverage(model, scans, **options):
    return run_replay(model, scans, **options).compute_coverage()["circle"]


def test_each_kind_of_data_lowers_the_error(building, walks, walked_model, test_scans):
    layout = create_layout(building)
    aps_only = train(None, layout=layout)
    surveyed = train(building.survey(2.0, 3), layout=layout, unlabelled=walks)
    errors_m = [measure_rmse(model, test_scans) for model in (aps_only, walked_model, surveyed)]
    assert 3 > errors_m[0] > errors_m[1] > errors_m[2]
    assert [model.calibration for model in (aps_only, walked_model, surveyed)] == ["model", "model", "survey"]
    assert measure_coverage(aps_only, test_scans) >= 0.85


@pytest.mark.parametrize("ranged", [None, 0, 1, 3])
@pytest.mark.parametrize("track", [False, True])
def test_regions_from_the_noise_model_are_cautious(building, walked_model, ranged, track):
    later = building.walk(40, [Phone(f"phone {number}") for number in range(10)], movement=True)
    assert measure_coverage(walked_model, later, ranged=ranged, track=track) >= 0.85


def test_every_fix_names_its_calibration_after_saving(walked_model, test_scans, tmp_path):
    save_model(walked_model, tmp_path / "site.model")
    locator = Locator(load_model(tmp_path / "site.model"))
    assert locator.locate(readings_of(test_scans, 0)).calibration == "model"
    assert locator.locate([{"ap": "unknown", "rssi_dbm": -50}]).calibration == "model"
    assert set(locator.locate_all(test_scans).to_frame()["calibration"]) == {"model"}


def test_positions_in_unlabelled_scans_are_never_read(building, walks, walked_model):
    model = train(None, layout=create_layout(building), unlabelled=remove_positions(walks))
    assert dump_model(model) == dump_model(walked_model)


def test_the_suggested_check_points_are_the_only_calibration_data(building, walks, walked_model):
    floor, *xy_m = np.array(walked_model.layout.check_points).T
    survey = building.scan_at(floor.astype(int), np.column_stack(xy_m), scans_each=3)
    model = train(survey, layout=create_layout(building), unlabelled=walks)
    assert (len(floor), model.calibration, model.layout.check_points) == (10, "survey", [])
    assert model.max_confidence == pytest.approx(10 / 11)
    for held_out in model.held_out.values():
        assert np.isin(held_out.truth_xy_m, survey.xy_m).all()


@pytest.mark.parametrize(
    ("xy_m", "needed_count"), [([(3, 3), (25, 3), (14, 14)], 7), (np.mgrid[2:6, 2:5].T, 3)]
)
def test_few_or_clustered_places_give_no_guarantee(building, walks, xy_m, needed_count):
    model = train(building.scan_at(0, xy_m), layout=create_layout(building), unlabelled=walks)
    assert (model.calibration, len(model.layout.check_points)) == ("model", needed_count)


def test_known_positions_give_accurate_fixes_beside_a_survey(building, test_scans):
    survey = building.survey(2.0, 3)
    survey, beside = survey.take(survey.xy_m[:, 0] < 10), test_scans.take(test_scans.xy_m[:, 0] > 14)
    with_layout, without = (
        run_replay(train(survey, layout=one), beside) for one in (create_layout(building), None)
    )
    assert with_layout.answered_share > max(0.98, without.answered_share)
    assert with_layout.compute_errors()["rmse_m"] < 2


def test_floors_are_found_for_scans_that_name_none():
    building = Building(seed=3, floors=2, aps=12)
    walks = remove_positions(building.walk(100, [Phone("a"), Phone("b")], floor=[0, 1]))
    model = train(None, layout=create_layout(building), unlabelled=walks)
    run = run_replay(model, building.scan_at(*building.random_points(300)))
    assert run.compute_errors()["right_floor"] > 0.95
    assert run.compute_coverage()["circle"] >= 0.85


def test_no_check_point_is_suggested_in_a_hole_of_the_area(building):
    hole = FloorArea.from_bounds(6, 4, 22, 12).rings
    layout = create_layout(building)
    layout = replace(layout, areas={0: FloorArea([*layout.areas[0].rings, *hole])})
    points_m = np.array(train(None, layout=layout).layout.check_points)[:, 1:]
    assert not ((np.abs(points_m - (14, 8)) < (7.9, 3.9)).all(axis=1)).any()


def test_inputs_that_need_a_layout_or_a_radio_map_are_refused(building, walks):
    with pytest.raises(InputError, match="only with known AP positions"):
        train(building.survey(4.0, 1), unlabelled=walks)
    with pytest.raises(InputError, match="need the method radiomap, not forest"):
        train(None, create_estimator("forest"), layout=create_layout(building))
