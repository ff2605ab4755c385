"""How training grows with the number of readings. The surveys have one and ten copies of every walk. Each
copy has a new offset of its positions (sd 0.5 m) and new noise on its RSSIs (sd 2 dB).
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import sites
from benchmarks.real_scans import measure_fit
from benchmarks.tables import Cell, Table, Target, tabulate_targets
from surefix.formats.scan_file import read_table, stream_csv

_POSITION_SD_M, _RSSI_SD_DB = 0.5, 2.0


def repeat_survey(table: pl.DataFrame, repeat_count: int) -> Iterator[pl.DataFrame]:
    generator = np.random.default_rng(0)
    for index in range(repeat_count):
        x_offset_m, y_offset_m = generator.normal(0, _POSITION_SD_M, 2).round(2).tolist()
        yield table.with_columns(
            (pl.col("scan_id", "walk_id").cast(pl.String) + f"-{index}").cast(pl.Categorical),
            pl.col("x_m") + x_offset_m,
            pl.col("y_m") + y_offset_m,
            (pl.col("rssi_dbm") + generator.normal(0, _RSSI_SD_DB, len(table))).round().clip(-110, -1),
        )


def create_tables(site: str = "plaza", repeat_count: int = 10) -> Iterator[Table]:
    table, rows, usages = read_table(sites.get_path(site, "survey"), survey=True), list[list[Cell]](), []
    with tempfile.TemporaryDirectory(prefix="surefix-scaling-") as directory:
        survey_path, model_path = Path(directory, "survey.csv"), Path(directory, "site.model")
        measure_fit(sites.get_path("room", "survey"), model_path)  # fills the kernel cache
        for count in (1, repeat_count):
            with survey_path.open("wb") as file:
                file.writelines(stream_csv(table, repeat_survey(table, count)))
            usages.append(usage := measure_fit(survey_path, model_path))
            model_mb = round(model_path.stat().st_size / 1e6)
            rows.append(
                [f"{count * len(table):,}", usage.wall_s, usage.cpu_s, round(usage.peak_mb), model_mb]
            )
    yield Table(
        f"`surefix fit` on `{site}`", ["readings", "time, s", "CPU time, s", "peak MB", "model, MB"], rows
    )
    small, large = usages
    yield tabulate_targets(
        [
            Target("CPU time, larger against smaller", large.cpu_s / small.cpu_s, at_most=repeat_count),
            Target(
                "peak memory, larger against smaller", large.peak_mb / small.peak_mb, at_most=repeat_count
            ),
        ]
    )
