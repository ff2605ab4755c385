"""Surefix's `forest` and `knn` beside the figures that their authors published: Feng, Nguyen and Luo, Sensors
26(1):284, 2026, and Gonzalez Diaz, Zola and Martin-Escalona, Technologies 12(10):172, 2024.
"""

from collections.abc import Iterator
from functools import cache
from statistics import geometric_mean

import numpy as np

from benchmarks import peers, sites
from benchmarks.tables import Cell, Table, compute_column_means, format_percent
from surefix.engine.data.arrays import Floats
from surefix.engine.data.scans import Scans
from surefix.engine.estimators.baselines.forest import Forest, Signals
from surefix.engine.estimators.baselines.knn import Knn, Strategy
from surefix.engine.evaluation import knn_study
from surefix.engine.evaluation.metrics import Run
from surefix.engine.evaluation.per_axis import evaluate_axis_intervals
from surefix.engine.ranging.airtime import compute_phone_capacity
from surefix.formats.scan_file import read_table
from surefix.formats.scans.table import join_surveys, to_scans

_TABLE_5: dict[str, dict[Signals, float]] = {
    "room": {"both": 0.38, "ranges": 0.40, "rssi": 0.63},
    "apartment": {"both": 0.59, "ranges": 0.59, "rssi": 1.27},
}
_TABLES_6_AND_7 = {"room": (0.8944, 0.9333, 0.8407, 0.9056), "apartment": (0.8943, 0.8943, 0.8052, 0.9052)}
# Clusters, strategy, ranges, RSSIs, and the RMSE that the paper's text gives for that mix without std.
_KNN_MIXES: list[tuple[int, Strategy, int, int, str]] = [
    (1, "rssi", 1, 0, "2.71"),
    (1, "rssi", 1, 1, "1.17"),
    (1, "rssi", 2, 0, "under 1"),
    (1, "rssi", 3, 0, "0.16"),
    (1, "range", 2, 0, "under 1"),
    (1, "range", 1, 1, "under 1.5"),
    (1, "separate", 1, 1, "under 1.5"),
    (5, "rssi", 1, 0, "over 1"),
    (5, "rssi", 1, 1, "under 1"),
]
_PHONES_BY_CLUSTERS = {1: 30, 2: 52, 4: 88, 5: 107, 7: 116}


@cache
def _predict_forest(site: str, signals: Signals) -> Floats:
    return Forest(signals).fit(sites.load_scans(site, "survey")).estimate(sites.load_scans(site, "test")).xy_m


def _tabulate_forest_error() -> Table:
    rows: list[list[Cell]] = []
    for site, published in _TABLE_5.items():
        for signals, published_m in published.items():
            by_axis_m = np.sqrt(
                np.square(_predict_forest(site, signals) - sites.load_scans(site, "test").xy_m).mean(0)
            )
            rows.append([site, signals, published_m, float(by_axis_m.mean()), float(np.hypot(*by_axis_m))])
    return Table(
        "forest: the paper's Table 5",
        ["site", "signals", "published", "measured", "as 2-D RMSE"],
        rows,
        "The paper's metric is the mean of the x and y RMSEs, in metres. It tuned its forests; this one has "
        "scikit-learn's defaults.",
    )


def _compute_coverage(calibration: Run, scored: Run) -> list[float]:
    """Coverage at 90% of each axis's interval, of both together, and of the circle."""
    axes = evaluate_axis_intervals(calibration, scored, 0.9)
    assert axes, "too few places"
    circle = scored.compute_mean(
        scored.error_m <= calibration.compute_conformal_bound(calibration.error_m, 0.9)
    )
    return [axes["x"], axes["y"], axes["both"], circle]


def _tabulate_axis_intervals() -> Table:
    rows: list[list[Cell]] = []
    for site, published in _TABLES_6_AND_7.items():
        test, xy_m = sites.load_scans(site, "test"), _predict_forest(site, "both")
        half = np.random.default_rng(0).permutation(len(test)) % 2 == 0
        measured = _compute_coverage(*(peers.make_run(test.take(part), xy_m[part]) for part in (half, ~half)))
        rows.append([site, "published", *map(format_percent, published)])
        rows.append([site, "half of the test scans", *map(format_percent, measured)])
    by_place, by_scan = [], []
    for site in sites.GRIDS:
        survey, test = sites.load_scans(site, "survey"), sites.load_scans(site, "test")
        by_place.append(
            _compute_coverage(
                peers.hold_out_forest(survey), peers.make_run(test, peers.predict(survey, test))
            )
        )
        held = np.random.default_rng(0).permutation(len(survey)) % 4 == 0
        training, parts = survey.take(~held), (survey.take(held), test)
        by_scan.append(
            _compute_coverage(*(peers.make_run(part, peers.predict(training, part)) for part in parts))
        )
    rows.append(
        ["five grids, mean", "held-out survey places", *map(format_percent, compute_column_means(by_place))]
    )
    rows.append(
        ["five grids, mean", "random survey scans", *map(format_percent, compute_column_means(by_scan))]
    )
    return Table(
        "forest: coverage at 90%, with one interval per axis",
        ["site", "calibrated on", "x", "y", "both", "circle"],
        rows,
        "The two intervals hold together less often than either alone, as the paper found. Calibrating on "
        "random scans of the survey fails outright at new places.",
    )


@cache
def _read_auditorium() -> Scans:
    """All 25 points, as in the paper."""
    parts = [read_table(sites.get_path("auditorium", part), survey=True) for part in ("survey", "test")]
    return to_scans(join_surveys(parts))


@cache
def _fit_folds(clusters: int, strategy: Strategy) -> tuple[list[knn_study.Fold], list[knn_study.Fold]]:
    protocols = (knn_study.fit_stratified_folds, knn_study.fit_place_folds)
    surveyed, unseen = (
        folds(_read_auditorium(), clusters=clusters, strategy=strategy) for folds in protocols
    )
    return surveyed, unseen


def _tabulate_mixes() -> Table:
    rows: list[list[Cell]] = []
    for clusters, strategy, ranges, rssis, published in _KNN_MIXES:
        surveyed, unseen = (
            knn_study.apply_mix(folds, ranges, rssis) for folds in _fit_folds(clusters, strategy)
        )
        accuracy = format_percent(knn_study.score_points(surveyed, _read_auditorium())[0])
        measured = [knn_study.compute_rmse(surveyed), accuracy, knn_study.compute_rmse(unseen)]
        rows.append([clusters, strategy, ranges, rssis, published, *measured])
    return Table(
        "knn: RMSE in the paper's auditorium",
        [
            "clusters",
            "APs ranked by",
            "ranges",
            "RSSIs",
            "published",
            "surveyed points",
            "right point",
            "unseen places",
        ],
        rows,
        "The paper tests on other scans of the surveyed points. The public files of its room hold no std.",
    )


def _tabulate_traffic() -> Table:
    rows: list[list[Cell]] = []
    for clusters, published in _PHONES_BY_CLUSTERS.items():
        # One model, as deployed: folds that each chose another AP would spread the load for free.
        share = knn_study.compute_ap_share(
            [knn_study.Fold(Knn(clusters).fit(_read_auditorium()), _read_auditorium())]
        )
        rows.append(
            [
                clusters,
                len(share),
                format_percent(max(share.values())),
                published,
                compute_phone_capacity(share),
            ]
        )
    headings = ["clusters", "APs asked", "busiest AP's share", "phones, published", "phones, measured"]
    return Table(
        "knn: phones served at one range a second",
        headings,
        rows,
        "The paper's even spread over more APs is not reproduced: several clusters rank the same AP first.",
    )


def _tabulate_std_gain() -> Table:
    rows: list[list[Cell]] = []
    for name, protocol in (
        ("surveyed points", knn_study.fit_stratified_folds),
        ("unseen places", knn_study.fit_place_folds),
    ):
        folds = [protocol(sites.load_scans(site, "survey"), clusters=1) for site in sites.WALKS_WITH_STD]
        for ranges in (1, 2):
            without, with_std = (
                geometric_mean(
                    knn_study.compute_rmse(knn_study.apply_mix(r, ranges, 0, std)) or np.nan for r in folds
                )
                for std in (False, True)
            )
            rows.append([name, ranges, without, with_std, format_percent(1 - with_std / without)])
    return Table(
        "knn: what the std buys on the four walks that record it",
        ["tested at", "ranges", "RMSE without", "RMSE with", "reduction"],
        rows,
        "Geometric means, with one cluster and no RSSI. On a walk, a point is a short stretch. "
        f"At its own points, the paper found a reduction of 36% with one range.\n\n{sites.CREDIT}",
    )


def create_tables() -> Iterator[Table]:
    for table in (
        _tabulate_forest_error,
        _tabulate_axis_intervals,
        _tabulate_mixes,
        _tabulate_traffic,
        _tabulate_std_gain,
    ):
        yield table()
