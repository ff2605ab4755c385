"""Training time, model size and the time of a fix on scans as phones record them: hundreds of BSSIDs each,
many of them from passers-by.
"""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from sklearn.neighbors import KNeighborsRegressor

from benchmarks import peers, sites, timing
from benchmarks.processes import SUREFIX
from benchmarks.tables import Table, Target, tabulate_targets
from surefix.engine.data.scans import Scans
from surefix.formats.model_file import load_model
from surefix.formats.scan_file import read_table, write_csv

_PASSER_BY_DBM = -80.0  # a phone's hotspot some metres away


def measure_fit(survey_path: Path, model_path: Path) -> timing.CommandUsage:
    return timing.measure_command([*SUREFIX, "fit", survey_path, "--output", model_path])


def add_passers_by(table: pl.DataFrame) -> pl.DataFrame:
    """One more reading in each scan, from a BSSID that no other scan has."""
    scan_columns = ["scan_id", "x_m", "y_m", "floor", "t_s", "walk_id", "device"]
    scans = table.select(scan_columns).unique("scan_id", maintain_order=True)
    bssids = [(0x02 << 40 | index).to_bytes(6).hex(":") for index in range(len(scans))]
    readings = scans.with_columns(ap=pl.Series(bssids, dtype=table["ap"].dtype), rssi_dbm=_PASSER_BY_DBM)
    joined = pl.concat([table, readings], how="diagonal_relaxed")
    return joined.sort(pl.int_range(pl.len()).min().over("scan_id"), maintain_order=True)


def _measure_forest_fit_s(survey: Scans) -> float:
    features, start_s = peers.build_features(survey, survey), time.process_time()
    peers.create_regressor().fit(features, survey.xy_m)
    return time.process_time() - start_s


def _prepare_knn_predict(survey: Scans, test: Scans) -> timing.Call:
    """scikit-learn's kNN with its defaults, on rows that were made beforehand."""
    knn: Any = KNeighborsRegressor().fit(peers.build_features(survey, survey), survey.xy_m)
    sample = test.take(np.arange(0, len(test), max(1, len(test) // timing.REQUEST_COUNT)))
    return timing.cycle_arguments(knn.predict, list(peers.build_features(survey, sample)[:, None]))


def create_tables(
    site: str = "plaza", forest_site: str = "building", small_site: str = "theatre"
) -> Iterator[Table]:
    with tempfile.TemporaryDirectory(prefix="surefix-real-scans-") as directory:
        model_path, crowded_path = Path(directory, "site.model"), Path(directory, "crowded.csv")
        small_path = sites.get_path(small_site, "survey")
        crowded_path.write_bytes(write_csv(add_passers_by(read_table(small_path, survey=True))))
        measure_fit(small_path, model_path)  # fills the kernel cache
        plain_fit, crowded_fit = measure_fit(small_path, model_path), measure_fit(crowded_path, model_path)
        site_fit = measure_fit(sites.get_path(site, "survey"), model_path)
        model, model_mb = load_model(model_path), model_path.stat().st_size / 1e6
    forest_s = _measure_forest_fit_s(sites.load_scans(forest_site, "survey"))
    survey, test = sites.load_scans(site, "survey"), sites.load_scans(site, "test")
    fix_s = timing.time_in_turn(
        {"ours": timing.prepare_fix(model, test), "kNN": _prepare_knn_predict(survey, test)}
    )
    yield Table(
        "Beside the peers",
        ["measure", "Surefix", "peer", "the peer is"],
        [
            [
                f"`surefix fit` on `{site}`, CPU s",
                site_fit.cpu_s,
                forest_s,
                f"one fit of the forest on `{forest_site}`",
            ],
            [
                f"`surefix fit` on `{small_site}` with a passing BSSID in each scan, CPU s",
                crowded_fit.cpu_s,
                plain_fit.cpu_s,
                "the same without them",
            ],
            [
                f"one fix on `{site}`, µs",
                round(fix_s["ours"] * 1e6),
                round(fix_s["kNN"] * 1e6),
                "scikit-learn's kNN on the same survey",
            ],
        ],
        f"A command's time includes its start and reading the file. The fit on `{site}` takes "
        f"{site_fit.wall_s:.0f} s on the clock and {site_fit.peak_mb:,.0f} MB.",
    )
    yield tabulate_targets(
        [
            Target(f"fit on `{site}`, in fits of the forest", site_fit.cpu_s / forest_s, at_most=5),
            Target("its model file, MB", model_mb, at_most=40, style=".0f"),
            Target(
                "fit with passing BSSIDs, against without", crowded_fit.cpu_s / plain_fit.cpu_s, at_most=1.5
            ),
            Target(
                f"one fix on `{site}`, times faster than kNN", fix_s["kNN"] / fix_s["ours"], 10, style=".1f"
            ),
        ]
    )
