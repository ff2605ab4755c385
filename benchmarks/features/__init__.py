"""The time of each feature on a small and a large simulated site, through each interface that has it."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import processes, size
from benchmarks.features import api, commands, console, library
from benchmarks.features.workload import Timings, Workload, create_workload
from benchmarks.tables import Table
from surefix.simulator import Building

_INTERFACES = ("library", "command", "HTTP", "browser")
_ENVIRONMENT = {"SUREFIX_LOST_AFTER_S": "3600"}  # a device that has shared one fix stays in the live view


def create_tables() -> Iterator[Table]:
    library.load_kernels()
    yield measure_site("A small site", Building(1), scans_per_place=5, walk_s=100, device_count=10)
    yield measure_site("A large site", size.create_campus(1), 50, walk_s=10_000, device_count=1000)


def measure_site(
    title: str, building: Building, scans_per_place: int, walk_s: int, device_count: int
) -> Table:
    with tempfile.TemporaryDirectory(prefix="surefix-features-") as directory:
        workload = create_workload(Path(directory), building, scans_per_place, walk_s, device_count)
        times_s: dict[str, dict[str, float]] = {}
        for interface, timings in _time_interfaces(workload):
            for feature, time_s in timings:
                times_s.setdefault(feature, {})[interface] = time_s
    return Table(
        f"{title}, in seconds",
        ["feature", *_INTERFACES],
        [
            [feature, *(f"{row[interface]:.3f}" if interface in row else None for interface in _INTERFACES)]
            for feature, row in times_s.items()
        ],
        f"{workload.describe_size()} Each feature is timed once. A command's time includes its start and "
        "reading its files, and a page's lasts from the navigation until its data is drawn.",
    )


def _time_interfaces(workload: Workload) -> Iterator[tuple[str, Timings]]:
    """The caller must exhaust each item before it takes the next, which depends on its results."""
    yield "library", library.time_features(workload)
    yield "command", commands.time_offline_commands(workload)
    with processes.Server(workload.directory / "data", _ENVIRONMENT) as server:
        yield "HTTP", api.time_features(workload, server)
        yield "browser", console.time_pages(workload, server)
    yield "command", commands.time_backup(workload)
