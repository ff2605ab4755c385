"""The default method against random forests, on single scans at places that the survey left out or on later
walks. Every site has the same settings and is fitted on its survey alone. Errors are 2-D RMSE in metres, and
ratios are geometric means over sites.
"""

import math
from collections.abc import Iterator
from statistics import fmean

import numpy as np

from benchmarks import peers, sites
from benchmarks.cache import train_cached
from benchmarks.tables import (
    Cell,
    Table,
    Target,
    compute_column_means,
    compute_mean_ratio,
    format_percent,
    tabulate_targets,
)
from surefix.engine.data.groups import sample_groups_evenly
from surefix.engine.data.places import compute_place_centres, find_places
from surefix.engine.data.scans import Scans
from surefix.engine.estimators.radiomap import RadioMap
from surefix.engine.evaluation.metrics import Run
from surefix.engine.evaluation.runs import run_replay

_SPARSE_SITES = ("room", "apartment", "theatre", "building")
_SPARSE_DRAWS, _SPARSE_SCANS = 5, 10

Result = tuple[Table, list[Target]]


def _compute_rmse(run: Run) -> float:
    return run.compute_errors()["rmse_m"]


def _compute_peer_rmse(site: str, peer: peers.Peer = "forest") -> float:
    return peers.compute_rmse(sites.load_scans(site, "survey"), sites.load_scans(site, "test"), peer)


def _measure_error() -> Result:
    names = sites.RTT_SITES
    forest = [_compute_peer_rmse(site) for site in names]
    tuned = [min(_compute_peer_rmse(site, peer) for peer in peers.TUNED) for site in names]
    ours = [_compute_rmse(sites.replay_test(site)) for site in names]
    rows: list[list[Cell]] = [
        [site, f, t, o, f / o, t / o, format_percent(1 - sites.replay_test(site).answered_share)]
        for site, f, t, o in zip(names, forest, tuned, ours, strict=True)
    ]
    table = Table(
        "Error",
        ["site", "forest", "best tuned forest", "ours", "forest / ours", "tuned / ours", "refused"],
        rows,
        "The forest has scikit-learn's defaults. The tuned one is the better, on each test file, of "
        "`max_features=0.7` and extra trees. A refused scan gets no point, so it is not in our error.",
    )
    return table, [
        Target("RMSE on the ten RTT sites, forest / ours", compute_mean_ratio(forest, ours), 2.05),
        Target("the same at the worst site", min(f / o for f, o in zip(forest, ours, strict=True)), 1.25),
        Target("best tuned forest / ours", compute_mean_ratio(tuned, ours), 1.8),
    ]


def _measure_area() -> Result:
    rows: list[list[Cell]] = []
    forest_m2, ours_m2 = [], []
    for site in sites.GRIDS:
        survey, test = sites.load_scans(site, "survey"), sites.load_scans(site, "test")
        held_out = peers.hold_out_forest(survey)
        radius_m = held_out.compute_conformal_bound(held_out.error_m, 0.9)
        held = float(np.mean(peers.make_run(test, peers.predict(survey, test)).error_m <= radius_m))
        ours = sites.replay_test(site).compute_coverage(0.9)
        assert ours, f"{site} has no 90% regions"
        forest_m2.append(math.pi * radius_m**2)
        ours_m2.append(ours["circle_area_m2"])
        rows.append(
            [
                site,
                forest_m2[-1],
                format_percent(held),
                ours_m2[-1],
                format_percent(ours["circle"]),
                forest_m2[-1] / ours_m2[-1],
            ]
        )
    table = Table(
        "Mean area of the 90% circle",
        ["site", "forest (m²)", "held", "ours (m²)", "held", "forest / ours"],
        rows,
        "The forest is calibrated on ten folds by place.",
    )
    return table, [
        Target(
            "90% circle's area on the five grids, forest / ours", compute_mean_ratio(forest_m2, ours_m2), 5
        )
    ]


def sample_quarter(survey: Scans, seed: int) -> Scans:
    """A quarter of the points, each the farthest from those before it, with ten scans of each."""
    place = find_places(survey)
    xy_m, _ = compute_place_centres(survey, place)
    chosen = [int(np.random.default_rng(seed).integers(len(xy_m)))]
    while len(chosen) < round(len(xy_m) / 4):
        chosen.append(int(np.linalg.norm(xy_m[:, None] - xy_m[chosen], axis=2).min(axis=1).argmax()))
    return survey.take(np.isin(place, chosen) & sample_groups_evenly(place, _SPARSE_SCANS))


def _measure_sparse_survey() -> Result:
    rows: list[list[Cell]] = []
    forest, ours = [_compute_peer_rmse(site) for site in _SPARSE_SITES], []
    for site, forest_m in zip(_SPARSE_SITES, forest, strict=True):
        survey, test = sites.load_scans(site, "survey"), sites.load_scans(site, "test")
        parts = [sample_quarter(survey, seed) for seed in range(_SPARSE_DRAWS)]
        runs = [run_replay(train_cached(part), test, [0.9]) for part in parts]
        ours.append(fmean(map(_compute_rmse, runs)))
        refused = format_percent(1 - fmean(run.answered_share for run in runs))
        rows.append([site, len(survey), forest_m, len(parts[0]), ours[-1], forest_m / ours[-1], refused])
    table = Table(
        "A quarter of the points, ten scans each",
        ["site", "forest's scans", "forest", "our scans", "ours", "forest / ours", "refused"],
        rows,
        f"Each point is the farthest from those before it. Ours averages {_SPARSE_DRAWS} random starts.",
    )
    return table, [
        Target("forest with the whole survey / ours with a quarter", compute_mean_ratio(forest, ours), 1.3)
    ]


def _compute_coverage(run: Run, confidence: float) -> list[float]:
    coverage = run.compute_coverage(confidence)
    return [coverage["circle"], coverage["rectangle"]] if coverage else [math.nan, math.nan]


def _compute_coverage_by_size(run: Run) -> list[float]:
    """Coverage at 90% of the smallest and the largest quarter of the circles, then of the rectangles."""
    radius_m, half_m, _ = run.regions[0.9]
    found = []
    for size, inside in ((radius_m, run.is_in_circle(0.9)), (half_m.prod(axis=1), run.is_in_rectangle(0.9))):
        low, high = np.nanquantile(size, [0.25, 0.75])
        found += [float(inside[size <= low].mean()), float(inside[size >= high].mean())]
    return found


def _tabulate_shares(title: str, headings: list[str], rows: list[list[float]], note: str) -> Table:
    named = zip([*sites.RTT_SITES, "mean"], [*rows, compute_column_means(rows)], strict=True)
    return Table(title, ["site", *headings], [[site, *map(format_percent, row)] for site, row in named], note)


def _measure_coverage() -> Result:
    rows = [
        _compute_coverage(sites.replay_test(site), 0.9) + _compute_coverage(sites.replay_test(site), 0.95)
        for site in sites.RTT_SITES
    ]
    headings = ["90% circle", "90% rectangle", "95% circle", "95% rectangle"]
    bounds = [(0.88, 0.96), (0.88, 0.96), (0.93, None), (0.93, None)]
    return _tabulate_shares(
        "Coverage", headings, rows, "A dash marks a survey with too few places for that confidence."
    ), [
        Target(f"mean coverage of the {heading}", mean, *bound, style=".1%")
        for heading, mean, bound in zip(headings, compute_column_means(rows), bounds, strict=True)
    ]


def _measure_coverage_by_size() -> Result:
    rows = [_compute_coverage_by_size(sites.replay_test(site)) for site in sites.RTT_SITES]
    headings = ["smallest circles", "largest circles", "smallest rectangles", "largest rectangles"]
    note = (
        "Each column is a quarter of a site's fixes. The guarantee covers fixes as a whole, not each quarter."
    )
    return _tabulate_shares("Coverage at 90%, by the size of the region", headings, rows, note), [
        Target(f"mean coverage at 90% of the {heading}", mean, 0.88, style=".1%")
        for heading, mean in zip(headings, compute_column_means(rows), strict=True)
    ]


def _measure_conference() -> Result:
    test, rows = sites.load_scans("conference", "test"), []
    for walk in np.unique(test.walk):
        scans = test.take(test.walk == walk)
        run = run_replay(sites.train_model("conference"), scans, [0.9])
        phone, heard = scans.devices[scans.device[0]], len(scans.ap) / len(scans)
        rows.append([phone, heard, _compute_rmse(run), format_percent(_compute_coverage(run, 0.9)[0])])
    note = "The survey is one earlier run by each phone, which cannot show how runs differ."
    headings = ["phone", "APs a scan", "RMSE", "90% circle"]
    return Table("The later runs of `conference`", headings, sorted(rows), note), []


def _measure_std_ablation() -> Result:
    rows: list[list[Cell]] = []
    without, ours = [], [_compute_rmse(sites.replay_test(site)) for site in sites.WALKS_WITH_STD]
    for site, ours_m in zip(sites.WALKS_WITH_STD, ours, strict=True):
        model = train_cached(sites.load_scans(site, "survey"), RadioMap(use_std=False))
        without.append(_compute_rmse(run_replay(model, sites.load_scans(site, "test"), [0.9])))
        rows.append([site, without[-1], ours_m, without[-1] / ours_m])
    rows.append(["geometric mean", None, None, compute_mean_ratio(without, ours)])
    headings = ["site", "without std", "with std", "without / with"]
    return Table(
        "What the range std buys", headings, rows, f"Only these walks record it.\n\n{sites.CREDIT}"
    ), []


def create_tables() -> Iterator[Table]:
    results = [
        measure()
        for measure in (
            _measure_error,
            _measure_area,
            _measure_sparse_survey,
            _measure_coverage,
            _measure_coverage_by_size,
            _measure_conference,
            _measure_std_ablation,
        )
    ]
    yield tabulate_targets(target for _, targets in results for target in targets)
    yield from (table for table, _ in results)
