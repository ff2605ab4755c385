"""One server on `building` under as many fixes as it can give, while it is retrained again and again."""

import os
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks import load, processes, sites, timing
from benchmarks.tables import Table, Target, tabulate_targets
from surefix.errors import InputError

SITE = "building"
PHONES = 200
_SECONDS = range(30, 24 * 3600 + 1)
_CONNECTIONS = 16
_PAUSE_S = 5  # between retrains; longer than a model takes to be freed
_NOISE = 0.02  # resident memory varies by about this fraction


def _read_duration_s() -> int:
    given = os.environ.get("SUREFIX_SOAK_S", "600")
    if not given.isdecimal() or int(given) not in _SECONDS:
        raise InputError(f"SUREFIX_SOAK_S must be a whole number from {_SECONDS[0]} to {_SECONDS[-1]}")
    return int(given)


def _create_bodies(server: processes.Server) -> list[dict[str, Any]]:
    """Many named phones, some of which track, share their position or ask for a radius."""
    bodies = []
    for i, request in enumerate(timing.sample_requests(sites.load_scans(SITE, "test"))):
        name = f"phone {i % PHONES}"
        first = server.admin.post(f"/v1/sites/{SITE}/locate", json=request | {"track": ""}).json()
        extras: list[dict[str, Any]] = [{}, {"track": first["track"]}, {"share_as": name}, {"radius_m": 2}]
        bodies.append(request | {"device": name} | extras[i % len(extras)])
    return bodies


def _retrain_until(server: processes.Server, deadline_s: float) -> list[float]:
    """Retrain and watch as an admin would. Returns the server's memory after each new model."""
    memory_mb = []
    while time.monotonic() < deadline_s:
        processes.train(server.admin, SITE)
        for _ in range(_PAUSE_S):
            for view in ("live", "aps"):
                server.admin.get(f"/v1/sites/{SITE}/{view}").raise_for_status()
            time.sleep(1)
        memory_mb.append(server.measure_memory_mb(children=False))
    return memory_mb


def create_tables() -> Iterator[Table]:
    duration_s = _read_duration_s()
    with (
        tempfile.TemporaryDirectory(prefix="surefix-soak-") as directory,
        processes.Server(Path(directory)) as server,
    ):
        processes.import_file(server.admin, SITE, sites.get_path(SITE, "survey"))
        processes.train(server.admin, SITE)
        route, bodies = (server.port, f"/v1/sites/{SITE}/locate", server.key), _create_bodies(server)
        with ThreadPoolExecutor(1) as pool:
            retraining = pool.submit(_retrain_until, server, time.monotonic() + duration_s)
            run = load.post_bodies(*route, bodies, connections=_CONNECTIONS, seconds=duration_s)
        memory_mb = retraining.result()
        errors = server.log.read_text().count('"level": "error"')
    third = max(1, len(memory_mb) // 3)
    early, middle, late = (
        median(memory_mb[start : start + third]) for start in (0, len(memory_mb) // 3, len(memory_mb) - third)
    )
    yield Table(
        f"{duration_s} seconds, {_CONNECTIONS} connections, {PHONES} phones",
        ["measure", "value"],
        [
            ["fixes", f"{run.requests:,}"],
            ["fixes a second", f"{run.per_s:,.0f}"],
            ["median latency, ms", run.median_s * 1000],
            ["99th percentile, ms", run.p99_s * 1000],
            ["longest latency, ms", run.slowest_s * 1000],
            ["retrains", len(memory_mb)],
            ["server's memory in each third, MB", f"{early:.0f}, {middle:.0f}, {late:.0f}"],
        ],
        "The server, its training process and the load share one machine. SUREFIX_SOAK_S sets the duration.",
    )
    yield tabulate_targets(
        [
            Target("failed requests", run.failed, at_most=0, style="d"),
            Target("errors in the log", errors, at_most=0, style="d"),
            Target(
                "memory's growth from the second third to the last", late / middle - 1, None, _NOISE, ".1%"
            ),
        ]
    )
