"""
Whether the 90% circle holds the truth in ordinary use. Of the answered scans, *held* is the share whose
circle and floors hold it. Of all scans, *misled* is the share that got a circle which missed. *Size* is the
median radius over the 90th percentile of the errors. Tracked cases are under Movement.
"""

from collections.abc import Iterator
from statistics import geometric_mean

from benchmarks import coverage_cases as cases
from benchmarks import sites
from benchmarks.best_knn import run_best_knn
from benchmarks.coverage_cases import Outcome, measure_outcome
from benchmarks.tables import Cell, Table, Target, format_percent, tabulate_targets

RSSI_SITES = ("plaza", "campus", "dsi", "tut1", "tut3", "tut5", "tut6", "stacks", "syl", "flat")
RSSI_CREDIT = (
    "Data: plaza from the Indoor Location Competition 2.0 (XYZ10 and Microsoft Research); campus is "
    "UJIIndoorLoc (Torres-Sospedra et al., IPIN 2014); dsi and the tut sites are DSI1, TUT1, TUT3, TUT5 and "
    "TUT6 of Minho and Tampere, as collected by Quezada-Gaibor et al.; stacks is UJI Library (Mendoza-Silva "
    "et al., Data 3(1):3, 2018); syl is SODIndoorLoc (Bi et al., Satellite Navigation 3:25, 2022); flat is "
    "by M. Kolakowski."
)


def _measure_site(site: str) -> Outcome:
    return measure_outcome(sites.train_model(site), sites.load_scans(site, "test"))


def _tabulate_sites() -> Iterator[Table]:
    outcomes = {site: _measure_site(site) for site in RSSI_SITES}
    knn_m = {
        site: float(
            run_best_knn(sites.load_scans(site, "survey"), sites.load_scans(site, "test")).error_m.mean()
        )
        for site in RSSI_SITES
    }
    ratios = {site: knn_m[site] / outcome.mean_error_m for site, outcome in outcomes.items()}
    rssi, campus = outcomes.values(), outcomes["campus"]
    yield tabulate_targets(
        [
            Target("RSSI sites: held, at the worst", min(one.held for one in rssi), 0.85, style=".1%"),
            Target("refused, at the worst", max(one.refused for one in rssi), at_most=0.02, style=".1%"),
            Target("size, geometric mean", geometric_mean(one.size for one in rssi), at_most=1.3),
            Target("size, at the worst", max(one.size for one in rssi), at_most=1.8),
            Target("mean error, best kNN / ours", geometric_mean(ratios.values()), 1.2),
            Target("the same at the worst", min(ratios.values()), 1.0),
            Target("floors listed in a fix, at the worst", max(one.floor_count for one in rssi), at_most=1.3),
            Target("campus: right floor, with refusals as wrong", campus.right_floor, 0.955, style=".1%"),
            Target("campus: mean error in metres", campus.mean_error_m, at_most=6.2),
            Target(
                "ranging sites: held, at the worst",
                min(_measure_site(s).held for s in sites.RTT_SITES),
                0.85,
                style=".1%",
            ),
        ]
    )
    yield Table(
        "Sites without ranging",
        [
            "site",
            "mean error (m)",
            "best kNN / ours",
            "held",
            "refused",
            "size",
            "right floor",
            "floors listed",
        ],
        [
            [
                site,
                one.mean_error_m,
                ratios[site],
                format_percent(one.held),
                format_percent(one.refused),
                one.size,
                format_percent(one.right_floor),
                one.floor_count,
            ]
            for site, one in outcomes.items()
        ],
        "The best kNN is the best on each test file of 1-NN with Manhattan distance, and weighted 5-NN with "
        f"Sorensen or cosine distance.\n\n{RSSI_CREDIT}",
    )


def _list_misleading_cases() -> Iterator[tuple[str, Outcome, float]]:
    """Each case, its outcome, and the share of its scans that may be misled."""
    yield "theatre surveyed on y = 2.4 m, over 0.5 m off", cases.measure_beside_line("theatre", 2.4), 0.15
    yield "apartment surveyed for x > 4 m, likewise", cases.measure_beyond_edge("apartment", min_x_m=4), 0.15
    yield "building surveyed for x < 45 m, likewise", cases.measure_beyond_edge("building", max_x_m=45), 0.15
    for site in ("stacks", "tut6"):
        yield f"{site}, on its unsurveyed top floor", cases.measure_top_floor(site), 0.2
    for name, keep_loudest in (("its loudest", True), ("a random", False)):
        for count in (1, 3):
            scans = cases.truncate_scans(sites.load_scans("campus", "test"), count, keep_loudest=keep_loudest)
            yield (
                f"campus, each scan cut to {name} {count}",
                measure_outcome(sites.train_model("campus"), scans),
                0.15,
            )
    for site in ("building", "campus"):
        scans = cases.create_relocated_scans(sites.train_model(site).aps)
        yield f"a router of {site} in another town", measure_outcome(sites.train_model(site), scans), 0.15
    day2 = measure_outcome(sites.train_model("auditorium"), sites.load_scans("auditorium", "day2"))
    yield "auditorium with three APs moved, in file order", day2, 0.15


def _tabulate_hard_cases() -> Iterator[Table]:
    rows: list[list[Cell]] = [
        [
            *Target(name, outcome.misled, at_most=limit, style=".1%").format_row(),
            format_percent(outcome.refused),
        ]
        for name, outcome, limit in _list_misleading_cases()
    ]
    yield Table("Hard cases", ["case", "target", "misled", "met", "refused"], rows)
    targets = []
    for site in sites.RTT_SITES:
        outcome = measure_outcome(
            sites.train_model(site), cases.add_scan_offsets(sites.load_scans(site, "test"))
        )
        targets.append(Target(site, outcome.misled + outcome.refused, at_most=0.15, style=".1%"))
    note = "Missed or refused. The offsets have standard deviations of 0.8 m and 5 dB."
    yield tabulate_targets(targets, "No device name, and each scan with its own offsets", note)
    room = sites.load_scans("room", "test")
    refused = max(
        measure_outcome(sites.train_model("room"), cases.switch_off_ap(room, ap)).refused
        for ap in range(len(room.aps))
    )
    day2 = measure_outcome(sites.train_model("auditorium"), sites.load_scans("auditorium", "day2"))
    yield tabulate_targets(
        [
            Target("room with any one AP switched off", refused, at_most=0.02, style=".1%"),
            Target("auditorium with three APs moved, in file order", day2.refused, at_most=0.05, style=".1%"),
        ],
        "Refusals after APs have changed",
    )


def create_tables() -> Iterator[Table]:
    yield from _tabulate_sites()
    yield from _tabulate_hard_cases()
