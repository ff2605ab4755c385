"""A simulated campus, imported and trained through a real server on SQLite.

Each floor is 100 m by 80 m, with 50 APs and 50 scans at every point of a 2 m grid.
"""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks import processes, sites, timing
from benchmarks.tables import Cell, Table, Target, tabulate_targets
from surefix.engine.evaluation.runs import run_replay
from surefix.formats.scan_file import stream_csv
from surefix.formats.scans.table import from_scans
from surefix.service.training.models import open_model
from surefix.simulator import Building

FLOORS = {"a tenth": 1, "full size": 10}
SITE = "campus"


@dataclass(frozen=True)
class Run:
    figures: dict[str, Cell]
    targets: list[Target]


def create_campus(floors: int) -> Building:
    return Building(1, floors, 50 * floors, (100, 80))


def write_survey(building: Building, path: Path) -> None:
    with path.open("wb") as file:
        file.writelines(stream_csv(from_scans(building.survey(spacing_m=2, scans_each=50))))


def measure_campus(floors: int, directory: Path) -> Run:
    building, file = create_campus(floors), directory / "survey.csv"
    write_survey(building, file)
    with processes.Server(directory / "data") as server:
        admin, memory = server.admin, server.measure_memory_mb
        import_s, import_mb = timing.time_with_peak(lambda: processes.import_file(admin, SITE, file), memory)
        train_s, train_mb = timing.time_with_peak(lambda: processes.train(admin, SITE), memory)
        serving_mb = memory()
        export_s, export_mb = timing.time_with_peak(lambda: _count_exported_bytes(server), memory)
        (survey,) = admin.get(f"/v1/sites/{SITE}/surveys").json()
        model = open_model(server.db, SITE, 1)
    test_scans = building.scan_at(*building.random_points(2000))
    fix_s = timing.time_in_turn(
        {
            SITE: timing.prepare_fix(model, test_scans),
            "building": timing.prepare_fix(
                sites.train_model("building"), sites.load_scans("building", "test")
            ),
        }
    )
    figures: dict[str, Cell] = {
        "floors": floors,
        "APs": len(building.aps),
        "scans": f"{survey['scans']:,}",
        "readings": f"{survey['readings']:,}",
        "CSV file, MB": round(file.stat().st_size / 1e6),
        "import, s": import_s,
        "import, peak MB": round(import_mb),
        "training, s": train_s,
        "training, peak MB": round(train_mb),
        "export, s": export_s,
        "export, peak MB": round(export_mb),
        "serving, MB": round(serving_mb),
        "database with the model, MB": round(
            sum(f.stat().st_size for f in directory.glob("data/*.db")) / 1e6
        ),
        "RMSE at new points, m": run_replay(model, test_scans, [0.9]).compute_errors()["rmse_m"],
        "one fix, µs": round(fix_s[SITE] * 1e6),
        "one fix on building, µs": round(fix_s["building"] * 1e6),
    }
    targets = [
        Target("import, s", import_s, at_most=120, style=".0f"),
        Target("training, s", train_s, at_most=300, style=".0f"),
        Target("peak memory, GB", max(import_mb, train_mb) / 1000, at_most=4),
        Target("cost of a fix, against building", fix_s[SITE] / fix_s["building"], at_most=2),
    ]
    return Run(figures, targets)


def _count_exported_bytes(server: processes.Server) -> int:
    with server.admin.stream("GET", f"/v1/sites/{SITE}/export") as response:
        return sum(map(len, response.raise_for_status().iter_raw()))


def create_tables() -> Iterator[Table]:
    sites.train_model("building")  # compiles the kernels, and fails early if the data is missing
    runs = []
    for floors in FLOORS.values():
        with tempfile.TemporaryDirectory(prefix="surefix-size-") as directory:
            runs.append(measure_campus(floors, Path(directory)))
    yield Table(
        "Time and memory",
        ["", *FLOORS],
        [[name, *(each.figures[name] for each in runs)] for name in runs[0].figures],
        "Memory is that of the server and its training process together. Training lasts from the request "
        "until the model answers.",
    )
    yield tabulate_targets(runs[-1].targets, "Targets at full size")
