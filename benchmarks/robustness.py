"""What real buildings do to a model: walkers, other phones, APs that die or move, and ground that was
never surveyed. Errors are 2-D RMSE in metres unless named otherwise, and "held" is the 90% circle.
"""

from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

import numpy as np

from benchmarks import peers, sites
from benchmarks.cache import train_cached
from benchmarks.tables import Cell, Table, Target, compute_mean_ratio, format_percent, tabulate_targets
from surefix.engine.data.scans import Scans
from surefix.engine.evaluation.metrics import Run
from surefix.engine.evaluation.runs import run_replay
from surefix.engine.locator import Locator

_MOVED = "30:23:03:"

Result = tuple[list[list[Cell]], list[Target]]


def _shuffle_scans(scans: Scans) -> Scans:
    return scans.take(np.random.default_rng(0).permutation(len(scans)))


def _compute_rmse(run: Run) -> float:
    return run.compute_errors()["rmse_m"]


def _compute_coverage(run: Run) -> float:
    return run.compute_mean(run.is_in_circle(0.9))


def _make_row(case: str, site: str, against_m: float | None, run: Run) -> list[Cell]:
    return [
        case,
        site,
        against_m,
        _compute_rmse(run),
        format_percent(_compute_coverage(run)),
        format_percent(1 - run.answered_share),
    ]


def _compare_with_forest(
    case: str, tests: dict[str, Scans], track: bool
) -> tuple[list[list[Cell]], float, float]:
    forest_m = [peers.compute_rmse(sites.load_scans(site, "survey"), test) for site, test in tests.items()]
    ours = [run_replay(sites.train_model(site), test, [0.9], track=track) for site, test in tests.items()]
    rows = [_make_row(case, *row) for row in zip(tests, forest_m, ours, strict=True)]
    return rows, compute_mean_ratio(forest_m, map(_compute_rmse, ours)), fmean(map(_compute_coverage, ours))


def _measure_tracking() -> Result:
    rows, ratio, held = _compare_with_forest(
        "tracked", {s: sites.load_scans(s, "test") for s in sites.WALKS}, True
    )
    return rows, [
        Target("five walks, forest / ours tracked", ratio, 3.39),
        Target("their mean coverage", held, 0.88, style=".1%"),
    ]


def _measure_unseen_phone() -> Result:
    usual_m, ours = [_compute_rmse(sites.replay_test(site)) for site in sites.GRIDS], []
    for site in sites.GRIDS:
        test = _shuffle_scans(sites.load_scans(site, "test"))
        test = replace(test, rtt_m=test.rtt_m + 1.5, rssi_dbm=test.rssi_dbm - 6)
        ours.append(
            run_replay(
                sites.train_model(site), replace(test, devices=("unseen",), device=0 * test.device), [0.9]
            )
        )
    rows = [_make_row("unseen phone", *row) for row in zip(sites.GRIDS, usual_m, ours, strict=True)]
    ratio = compute_mean_ratio(map(_compute_rmse, ours), usual_m)
    return rows, [Target("an unseen phone at +1.5 m and -6 dB / the usual error", ratio, at_most=1.1)]


def _measure_dead_ap() -> Result:
    tests = {site: sites.load_scans(site, "test") for site in sites.GRIDS}
    tests = {
        site: test.keep_readings(test.ap != np.bincount(test.ap).argmax()) for site, test in tests.items()
    }
    rows, ratio, _ = _compare_with_forest("AP switched off", tests, False)
    return rows, [Target("the most-heard AP switched off, forest / ours", ratio, 3.5)]


def _find_faulty_aps(site: str, scans: Scans) -> set[str]:
    """The APs that any device holds faulty at the end of a file."""
    return {ap for view in Locator(sites.train_model(site)).locate_all(scans).views for ap in view["faults"]}


def _measure_moved_aps() -> Result:
    day2 = _shuffle_scans(sites.load_scans("auditorium", "day2"))
    run = run_replay(sites.train_model("auditorium"), day2, [0.9])
    moved = {ap for ap in day2.aps if ap.startswith(_MOVED)}
    alarms = sum(
        len(_find_faulty_aps(site, test) | _find_faulty_aps(site, _shuffle_scans(test)))
        for site in sites.RTT_SITES
        for test in [sites.load_scans(site, "test")]
    )
    forest_m = peers.compute_rmse(sites.load_scans("auditorium", "survey"), day2)
    return [_make_row("three APs moved", "auditorium", forest_m, run)], [
        Target("auditorium on day 2, RMSE", _compute_rmse(run), at_most=1.2),
        Target(
            "APs missed or wrongly named there",
            len(_find_faulty_aps("auditorium", day2) ^ moved),
            at_most=0,
            style="d",
        ),
        Target("false alarms on the ten RTT sites, in order and shuffled", alarms, at_most=0, style="d"),
    ]


def _measure_unsurveyed_area() -> Result:
    survey, test = sites.load_scans("building", "survey"), sites.load_scans("building", "test")
    model = train_cached(survey.take(survey.xy_m[:, 0] < 45))
    refused, x_m = Locator(model).locate_all(test).status != "ok", test.xy_m[:, 0]
    ordinary = max(1 - sites.replay_test(site).answered_share for site in sites.RTT_SITES)
    return [
        _make_row(
            "surveyed for x < 45 m, tested at x < 44 m",
            "building",
            None,
            run_replay(model, test.take(x_m < 44), [0.9]),
        )
    ], [
        Target(
            "building surveyed for x < 45 m: refused at x > 55 m", refused[x_m > 55].mean(), 0.95, style=".1%"
        ),
        Target("and refused at x < 44 m", refused[x_m < 44].mean(), at_most=0.02, style=".1%"),
        Target("ordinary scans refused, at the worst site", ordinary, at_most=0.02, style=".1%"),
    ]


def create_tables() -> Iterator[Table]:
    results = [
        measure()
        for measure in (
            _measure_tracking,
            _measure_unseen_phone,
            _measure_dead_ap,
            _measure_moved_aps,
            _measure_unsurveyed_area,
        )
    ]
    yield tabulate_targets(target for _, targets in results for target in targets)
    yield Table(
        "Cases",
        ["case", "site", "compared with", "ours", "held", "refused"],
        [row for rows, _ in results for row in rows],
        "The comparison is the forest on the same scans, except that the unseen phone is compared with our "
        "usual error. The walks were recorded slowly and retimed to four scans a second: nobody walked them "
        "at that pace, and the test runs repeat the surveyed lines.",
    )
