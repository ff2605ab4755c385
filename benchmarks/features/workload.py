"""The inputs that all interfaces share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from benchmarks.timing import Call, time_call
from surefix.engine.data.scans import Scans
from surefix.formats.scan_file import write_csv
from surefix.formats.scans.table import MOVEMENT, from_scans
from surefix.simulator import Building, Phone, get_movement_fields, readings_of

type Timings = Iterator[tuple[str, float]]  # a feature and its time in seconds

MAX_HISTORY_DEVICES = 100  # each has the whole walk as its history


@dataclass(frozen=True)
class Workload:
    """`directory` has survey.csv, aps.csv, and the walk as walk.csv, movement.csv and unlabelled.csv."""

    directory: Path
    building: Building
    survey_scan_count: int
    walk: Scans
    requests: list[dict[str, Any]]  # the walk as locate requests, without movement
    movements: list[dict[str, float]]  # the movement fields of each request
    device_count: int

    @property
    def area(self) -> tuple[float, float, float, float]:
        return 0, 0, *self.building.size_m

    def describe_size(self) -> str:
        point_count = min(self.device_count, MAX_HISTORY_DEVICES) * len(self.walk)
        return (
            f"The survey has {self.survey_scan_count:,} scans of {len(self.building.aps)} APs. The walk has "
            f"{len(self.walk):,} scans, and is also the unlabelled data for training without a survey. "
            f"{self.device_count:,} devices share their position, and history holds {point_count:,} points."
        )


def create_workload(
    directory: Path, building: Building, scans_per_place: int, walk_s: int, device_count: int
) -> Workload:
    survey, walk = building.survey(2, scans_per_place), building.walk(walk_s, [Phone("phone")], movement=True)
    walk_table, transmitters = from_scans(walk), building.transmitters
    for name, table in {
        "survey.csv": from_scans(survey),
        "walk.csv": walk_table.drop(MOVEMENT),
        "movement.csv": walk_table,
        "unlabelled.csv": walk_table.drop("x_m", "y_m"),
    }.items():
        (directory / name).write_bytes(write_csv(table))
    x_m, y_m = transmitters.xy_m.T
    aps = pl.DataFrame({"ap": building.aps, "floor": transmitters.floor, "x_m": x_m, "y_m": y_m})
    aps.write_csv(directory / "aps.csv")
    indices = range(len(walk))
    requests = [{"readings": readings_of(walk, i), "device": "phone", "t_s": i} for i in indices]
    movements = [get_movement_fields(walk, i) for i in indices]
    return Workload(directory, building, len(survey), walk, requests, movements, device_count)


def time_calls(calls: Mapping[str, Call]) -> Timings:
    return ((feature, time_call(call)) for feature, call in calls.items())
