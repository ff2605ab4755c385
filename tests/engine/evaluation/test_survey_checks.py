from dataclasses import replace

import numpy as np
import pytest

from surefix.engine.data.places import find_places
from surefix.engine.evaluation.survey_checks import check_survey, screen_survey
from surefix.engine.evaluation.survey_checks.fingerprints import PlaceFingerprints
from surefix.engine.evaluation.survey_checks.transforms import AXIS_TRANSFORMS
from surefix.engine.locator import Locator
from surefix.engine.training import train
from surefix.errors import InputError
from surefix.formats.scan_file import read_scans, read_surveys
from surefix.simulator import Building
from tests.engine.support import join_scans

SITES = (
    "room apartment building theatre auditorium canteen laboratory conference mall openplan "
    "campus plaza dsi tut1 tut3 tut5 tut6 stacks syl flat"
)


@pytest.fixture(scope="module")
def building():
    return Building(2, size_m=(24, 14))


@pytest.fixture(scope="module")
def grid(building):
    return building.survey(spacing_m=2, scans_each=3)


def walk_line(building, y_m, *, backwards=False):
    xy_m = np.column_stack([np.linspace(1, 23, 60), np.full(60, y_m)])
    scans = building.scan_at(np.zeros(60, int), xy_m)
    return replace(scans, walk=np.zeros(60, np.int32), xy_m=xy_m[::-1] if backwards else xy_m)


def mistap_a_tenth(survey):
    place = find_places(survey)
    angle = np.random.default_rng(0).uniform(0, 2 * np.pi, place.max() + 1)[place]
    is_mistapped = place % 10 == 3
    offset_m = 8 * is_mistapped[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    return replace(survey, xy_m=survey.xy_m + offset_m), is_mistapped


def test_correct_surveys_have_no_findings(building, grid):
    assert check_survey(join_scans(grid, walk_line(building, 4), building.survey(3, 2))) == []
    assert check_survey(replace(grid, survey=(grid.xy_m[:, 0] > 12).astype(np.int32))) == []
    distance_m = np.hypot(*(grid.xy_m - grid.xy_m[0]).T)
    assert check_survey(grid.take((distance_m == 0) | (distance_m > 8))) == []
    assert check_survey(grid.take(np.arange(1))) == []


@pytest.mark.parametrize("transform", AXIS_TRANSFORMS)
@pytest.mark.parametrize("offset_m", [0, 24])
def test_a_survey_in_another_frame_is_named_with_its_transform(building, grid, transform, offset_m):
    other = building.survey(3, 2)
    other = replace(other, xy_m=other.xy_m @ np.transpose(AXIS_TRANSFORMS[transform]) + offset_m)
    [finding] = check_survey(join_scans(grid, other))
    assert (finding.survey, len(finding.scan_indices)) == (1, len(other))
    assert f"have {transform}," in finding.message


def test_the_majority_outvotes_an_older_survey(building, grid):
    mirrored = replace(grid, xy_m=grid.xy_m * (1, -1))
    findings = check_survey(join_scans(mirrored, building.survey(3, 2), building.survey(2.5, 2)))
    assert [finding.survey for finding in findings] == [0]


def test_a_reversed_walk_is_left_out_unless_it_is_trusted(building, grid):
    survey = join_scans(walk_line(building, 4, backwards=True), walk_line(building, 9), grid)
    survey = replace(survey, walk_ids=("south", "north"))
    findings = []
    assert len(screen_survey(survey, on_finding=findings.append)) == len(survey) - 60
    assert [(finding.kind, finding.name) for finding in findings] == [("reversed_walk", "south")]
    assert len(screen_survey(survey, ["south"])) == len(screen_survey(survey, "all")) == len(survey)


def test_mistapped_points_are_listed(grid):
    survey, is_mistapped = mistap_a_tenth(grid)
    [finding] = check_survey(survey)
    assert is_mistapped[finding.scan_indices].all()
    assert len(finding.scan_indices) >= 0.85 * is_mistapped.sum()
    assert "({:g}, {:g})".format(*finding.xy_m[0].round(2)) in finding.message


@pytest.mark.parametrize("site", SITES.split())
def test_real_surveys_raise_no_false_alarm(datasets, site):
    assert check_survey(read_scans(datasets / site / "survey.csv.gz")) == []


def test_two_walks_that_contradict_only_each_other_need_a_decision(datasets):
    survey = read_scans(datasets / "faults/laboratory-reversed-walk.csv.gz")
    with pytest.raises(InputError, match="'laboratory-1-M1' and 'laboratory-1-M2' contradict"):
        screen_survey(survey)
    assert set(screen_survey(survey, ["laboratory-1-M2"]).walk) == {1}


def test_a_mirrored_survey_is_found_although_aps_have_moved(datasets):
    survey = read_surveys([datasets / "auditorium/survey.csv.gz", datasets / "auditorium/day2.csv.gz"])
    assert check_survey(survey) == []
    mirrored = replace(survey, xy_m=np.where(survey.survey[:, None], survey.xy_m * (1, -1), survey.xy_m))
    [finding] = check_survey(mirrored)
    assert "day2.csv.gz' seems to have y mirrored" in finding.message
    assert len(screen_survey(mirrored, ["day2.csv.gz"])) == len(survey)


def test_mistapped_points_barely_widen_the_regions(datasets):
    survey, test = (read_scans(datasets / f"apartment/{name}.csv.gz") for name in ("survey", "test"))
    test = test.take(np.arange(0, len(test), 20))
    clean_m, screened_m = (
        np.nanmedian(Locator(train(each)).locate_all(test, 0.9).radius_m)
        for each in (survey, screen_survey(mistap_a_tenth(survey)[0]))
    )
    assert screened_m <= 1.3 * clean_m


@pytest.mark.parametrize("group_size", [1, 10, 70])
def test_the_shared_matches_equal_those_of_a_separate_search(group_size):
    places = PlaceFingerprints.from_scans(Building(2, size_m=(24, 14)).survey(2, 1))
    index = np.arange(len(places.floor))
    group, is_query = index // group_size, index % 7 > 0
    shared = places.find_matches(is_query, index >= 0, group, 3)
    for query in np.flatnonzero(is_query):
        expected = places.find_matches(index == query, group != group[query], group, 3)
        assert shared.dissimilarity[query] == pytest.approx(expected.dissimilarity[query], abs=1e-3)
    assert (shared.place[~is_query] == -1).all()
