"""The benchmarks' shared arithmetic."""

import importlib.util
import math

import numpy as np
import pytest

from benchmarks import peers
from benchmarks.__main__ import SECTIONS
from benchmarks.accuracy import sample_quarter
from benchmarks.cache import train_cached
from benchmarks.real_scans import add_passers_by
from benchmarks.tables import (
    Target,
    compute_column_means,
    compute_mean_ratio,
    replace_section,
    tabulate_targets,
)
from surefix.engine.estimators.baselines.knn import Knn
from surefix.formats.scan_file import read_scans, write_csv
from surefix.formats.scans.table import from_scans
from surefix.simulator import Building


@pytest.fixture(scope="module")
def survey():
    return Building(7).survey(2, 5)


def test_a_missed_target_stands_out():
    targets = [Target("a", 1.998, 2), Target("b", 0.9, 0.88, 0.96, ".0%"), Target("c", math.nan, at_most=1)]
    assert tabulate_targets(targets).format_markdown().splitlines()[4:] == [
        "| a | at least 2.00 | 1.998 | **no** |",
        "| b | 88% to 96% | 90% | yes |",
        "| c | at most 1.00 | nan | **no** |",
    ]


def test_means():
    assert compute_mean_ratio([8, 1], [1, 2]) == pytest.approx(2)
    assert compute_column_means([[1, math.nan], [3, 5]]) == [2, 5]


def test_a_peer_is_cached_by_its_data_and_settings(survey, tmp_path, monkeypatch):
    monkeypatch.setenv("SUREFIX_BENCH_CACHE", str(tmp_path))
    some, others = survey.take(np.arange(50)), survey.take(np.arange(50, 100))
    np.testing.assert_array_equal(peers.predict(some, others), peers.predict(some, others))
    peers.predict(others, some)
    peers.predict(some, others, "extra trees")
    assert len(list(tmp_path.iterdir())) == 3


def test_a_quarter_of_the_points_is_spread_over_the_site(survey):
    points, kept = (np.unique(scans.xy_m, axis=0) for scans in (survey, sample_quarter(survey, 0)))
    assert len(kept) == round(len(points) / 4)
    assert np.linalg.norm(points[:, None] - kept, axis=2).min(axis=1).max() <= 4


def test_a_model_is_cached_by_its_survey_and_estimator(survey, tmp_path, monkeypatch):
    monkeypatch.setenv("SUREFIX_BENCH_CACHE", str(tmp_path))
    first_scans = survey.take(np.arange(100))
    for scans, cluster_count in [(first_scans, 1), (first_scans, 1), (first_scans, 2), (survey, 1)]:
        assert train_cached(scans, Knn(cluster_count)).estimator.clusters == cluster_count
    assert len(list(tmp_path.iterdir())) == 3


def test_a_section_is_replaced_or_appended():
    document = "# Benchmarks\n\n## Speed\n\n### Old\n\n## Size\n\nkept\n"
    updated = replace_section(replace_section(document, "## Speed\n\nnew\n"), "## Soak\n\nadded\n")
    assert updated == "# Benchmarks\n\n## Speed\n\nnew\n\n## Size\n\nkept\n\n## Soak\n\nadded\n"


def test_each_scan_gets_a_passing_bssid_of_its_own(survey):
    crowded = read_scans(write_csv(add_passers_by(from_scans(survey))))
    assert (len(crowded), len(crowded.aps)) == (len(survey), len(survey.aps) + len(survey))
    np.testing.assert_array_equal(np.diff(crowded.start), np.diff(survey.start) + 1)


@pytest.mark.parametrize("name", SECTIONS)
def test_each_section_has_a_module(name):
    assert importlib.util.find_spec(f"benchmarks.{name}")
