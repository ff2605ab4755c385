"""Fixes from the few APs that the plan chooses, on the five grids. Each test file is replayed in its own
order, as `surefix locate --ranged N` does. Passive RSSI in these files is as fresh as the ranges, which
flatters few ranges; the simulated crowd has stale scans.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from statistics import fmean
from types import SimpleNamespace
from typing import Any

import numpy as np

from benchmarks import peers, sites
from benchmarks.cache import train_cached
from benchmarks.tables import Cell, Table, Target, compute_mean_ratio, format_percent, tabulate_targets
from surefix.engine.data.scans import Scans
from surefix.engine.estimators.baselines.knn import Knn
from surefix.engine.evaluation.metrics import Run
from surefix.engine.evaluation.runs import run_replay
from surefix.engine.locator import Locator
from surefix.engine.model import Model
from surefix.engine.ranging.airtime import RANGES_PER_AP_PER_S, compute_traffic_share
from surefix.engine.tracking.track import Track
from surefix.simulator import Building, Phone, readings_of

_COUNTS = (0, 1, 2, 3)
_PHONES, _SECONDS, _SCAN_EVERY_S = 200, 90, 30


@cache
def _run_ranged(site: str, ranges: int) -> Run:
    return run_replay(sites.train_model(site), sites.load_scans(site, "test"), [0.9], ranged=ranges)


def _compute_capacity(site: str, run: Run) -> float:
    return 1 / len(sites.train_model(site).aps) / max(compute_traffic_share(run.ranged_aps).values())


def _compute_coverage(run: Run) -> float:
    return run.compute_mean(run.is_in_circle(0.9))


def _tabulate_grids() -> Iterator[Table]:
    grids = sites.GRIDS
    knn = [
        run_replay(
            train_cached(sites.load_scans(site, "survey"), Knn()),
            sites.load_scans(site, "test"),
            [0.9],
            ranged=1,
        )
        for site in grids
    ]
    knn_m = [run.compute_errors()["rmse_m"] for run in knn]
    forest_m = [
        peers.compute_rmse(sites.load_scans(site, "survey"), sites.load_scans(site, "test")) for site in grids
    ]
    ours_m = {n: [_run_ranged(site, n).compute_errors()["rmse_m"] for site in grids] for n in _COUNTS}
    capacity = [_compute_capacity(site, _run_ranged(site, 1)) for site in grids]
    yield tabulate_targets(
        [
            Target("one range: RMSE of knn / ours", compute_mean_ratio(knn_m, ours_m[1]), 2.2),
            Target("in the same run, share of ideal capacity", fmean(capacity), 0.85),
            Target("forest with every range / ours with two", compute_mean_ratio(forest_m, ours_m[2]), 1.35),
            *(
                Target(
                    f"coverage at 90%, {n} ranged",
                    fmean(_compute_coverage(_run_ranged(s, n)) for s in grids),
                    0.88,
                    0.97,
                    ".1%",
                )
                for n in _COUNTS
            ),
        ]
    )
    yield Table(
        "RMSE in metres by number of ranges",
        ["site", *map(str, _COUNTS), "forest, all", "knn, 1", "our capacity", "knn's capacity"],
        [
            [
                s,
                *(ours_m[n][i] for n in _COUNTS),
                forest_m[i],
                knn_m[i],
                capacity[i],
                _compute_capacity(s, knn[i]),
            ]
            for i, s in enumerate(grids)
        ],
        "Capacity is 1 / APs / the busiest AP's share, at one range. knn has five clusters and reads "
        "one range and one RSSI.",
    )


def _simulate_crowd(model: Model, crowd: Scans, ranges: int, tracked: bool) -> list[Cell]:
    """Every phone follows the live protocol: it ranges what its last fix named."""
    now = SimpleNamespace(s=0.0)
    locator = Locator(model, clock=lambda: now.s)
    phones = [locator.create_device_state(name) for name in crowd.devices]
    tracks = [Track() if tracked else None for _ in phones]
    requested_aps: dict[int, list[str]] = {}
    load: Counter[str] = Counter()
    errors_m, held = [], []

    def locate(i: int, k: int) -> Any:
        heard = readings_of(crowd, i, ranged=requested_aps.get(k, []))
        fix = locator.locate(heard, device_state=phones[k], track=tracks[k], t_s=now.s, ranges=ranges)
        requested_aps[k] = fix.range_next
        return fix

    for i in np.argsort(crowd.t_s, kind="stable").tolist():
        k, now.s = int(crowd.device[i]), float(crowd.t_s[i])
        if k not in requested_aps:
            locate(i, k)
        load.update(requested_aps[k])
        if (fix := locate(i, k)).status == "ok":
            errors_m.append(np.hypot(*(crowd.xy_m[i] - (fix.x_m, fix.y_m))))
            held.append(errors_m[-1] <= (fix.radius_m or 0) and fix.floor == crowd.floor[i])
    busiest = max(load.values(), default=0) / _SECONDS
    fair = _PHONES * ranges / len(model.aps)
    rmse_m = float(np.sqrt(np.mean(np.square(errors_m))))
    refused = format_percent(1 - len(held) / len(crowd))
    return [ranges, "yes" if tracked else "no", rmse_m, format_percent(fmean(held)), refused, busiest, fair]


def _tabulate_crowd() -> Table:
    building = Building(4, aps=16, size_m=(48, 30))
    model = train_cached(building.survey(spacing_m=2, scans_each=5))
    crowd = building.walk(
        _SECONDS, [Phone(f"phone {k}", passive_every_s=_SCAN_EVERY_S) for k in range(_PHONES)]
    )
    return Table(
        f"A simulated crowd of {_PHONES} walking phones",
        [
            "ranges",
            "tracked",
            "RMSE (m)",
            "90% circle held",
            "refused",
            "busiest AP (ranges/s)",
            "even share",
        ],
        [_simulate_crowd(model, crowd, n, tracked) for n in _COUNTS for tracked in (False, True)],
        f"48 by 30 m with {len(model.aps)} APs, a fix a second, and passive scans up to "
        f"{_SCAN_EVERY_S} s old. An AP can answer about {RANGES_PER_AP_PER_S} ranges a second.",
    )


def create_tables() -> Iterator[Table]:
    yield from _tabulate_grids()
    yield _tabulate_crowd()
