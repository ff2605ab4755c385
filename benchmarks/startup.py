"""The start-up of the command line, beside an interpreter that only imports NumPy and Polars."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks import sites, timing
from benchmarks.processes import SUREFIX
from benchmarks.tables import Cell, Table, Target, tabulate_targets
from surefix.formats.model_file import save_model
from surefix.formats.scan_file import write_csv
from surefix.formats.scans.table import from_scans

_SCAN_COUNT = 100
_PEER = '`python -c "import numpy, polars"`'
_LOCATE, _HELP = f"`surefix locate` on {_SCAN_COUNT} scans", "`surefix --help`"
# pip compiles the bytecode of the peer and of a wheel, but an editable installation writes its own.
_ENVIRONMENT = {"PYTHONDONTWRITEBYTECODE": ""}


def create_tables(site: str = "building", round_count: int = 21) -> Iterator[Table]:
    with tempfile.TemporaryDirectory(prefix="surefix-startup-") as directory:
        model_path, scans_path = Path(directory, "site.model"), Path(directory, "scans.csv")
        save_model(sites.train_model(site), model_path)
        scans_path.write_bytes(
            write_csv(from_scans(sites.load_scans(site, "test").take(np.arange(_SCAN_COUNT))))
        )
        commands: dict[str, list[object]] = {
            _PEER: [sys.executable, "-c", "import numpy, polars"],
            _LOCATE: [*SUREFIX, "locate", model_path, scans_path],
            _HELP: [*SUREFIX, "--help"],
        }
        environment = _ENVIRONMENT | {"NUMBA_CACHE_DIR": directory}
        first_run = timing.measure_command(commands[_LOCATE], environment)
        rounds = [
            {name: timing.measure_command(command, environment) for name, command in commands.items()}
            for _ in range(round_count)
        ]
    wall_s = {name: median(usage[name].wall_s for usage in rounds) for name in commands}
    cpu_s = {name: median(usage[name].cpu_s for usage in rounds) for name in commands}
    rows: list[list[Cell]] = [[name, wall_s[name], cpu_s[name]] for name in commands]
    rows.append(["the first `surefix locate`, which compiles the engine", first_run.wall_s, first_run.cpu_s])
    yield Table(
        "Commands",
        ["command", "time, s", "CPU time, s"],
        rows,
        f"Medians of {round_count} alternating runs with the model of `{site}`. The first run is timed once.",
    )
    yield tabulate_targets(
        [
            Target(f"{_LOCATE}, against {_PEER}", wall_s[_LOCATE] / wall_s[_PEER], at_most=2.5),
            Target(f"{_HELP}, s", wall_s[_HELP], at_most=0.3),
        ]
    )
