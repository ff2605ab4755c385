"""What events cost the server, whether each is delivered exactly once, and how well they match the truth."""

import asyncio
import itertools
import json
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import event_accuracy, event_load, processes, sites
from benchmarks.event_accuracy import CELL_M, LONG_VISIT_S, TOLERANCE_S, Score
from benchmarks.tables import Cell, Table, Target, format_percent, tabulate_targets
from surefix.errors import InputError
from surefix.formats.scan_file import write_csv
from surefix.formats.scans.table import from_scans
from surefix.simulator import Building, readings_of

DEVICE_COUNT, READER_COUNT = 1000, 50
ROUND_COUNT, PHASE_S = 3, 3  # phases with and without events alternate, so that drift affects both alike
DWELL_S = 3  # in each zone; about as long as walking through it takes
_SETTLE_S = 1.2  # after each phase, so that its last events count towards it
_SCANS_PER_ZONE = 10
_ENVIRONMENT = {"SUREFIX_LOST_AFTER_S": "3600"}  # no device is lost during a phase without events
_SITE = "/v1/sites/a"
_EVENT = re.compile(rb'data: {"type":"(\w+)","device":"(\d+)".*?"zone":"([^"]*)"')
_BORDER_SITES = ("room", "theatre", "auditorium")  # their test files have long stands at each position


@dataclass(frozen=True)
class _Load:
    baseline_us: float  # CPU time per fix, summed over the server processes
    events_us: float
    expected_count: int  # summed over the readers
    lost_count: int
    doubled_count: int


def create_tables() -> Iterator[Table]:
    with tempfile.TemporaryDirectory(prefix="surefix-events-") as name:
        data = Path(name, "data")
        with processes.Server(data, _ENVIRONMENT) as server:
            readings = _create_site(server)
            loads = {"one server": asyncio.run(_measure_load([server], readings))}
        with _start_broker(Path(name)) as url, ExitStack() as stack:
            replicas = [
                stack.enter_context(processes.Server(data, _ENVIRONMENT | {"SUREFIX_BROKER_URL": url}))
                for _ in "12"
            ]
            loads["two replicas"] = asyncio.run(_measure_load(replicas, readings))
    yield Table(
        f"{DEVICE_COUNT:,} sharing devices at one fix a second, and {READER_COUNT} readers",
        ["setup", "µs per fix, no events", "with events", "events expected", "lost", "doubled"],
        [
            [
                setup,
                round(load.baseline_us),
                round(load.events_us),
                f"{load.expected_count:,}",
                load.lost_count,
                load.doubled_count,
            ]
            for setup, load in loads.items()
        ],
        f"Simulated devices move to another {CELL_M} m zone every {DWELL_S} s, and alternate between the "
        'replicas. "No events" sends the same scans without `share_as`, so the difference includes the live '
        f"view. Times are the servers' CPU time, as the median of {ROUND_COUNT} phases of "
        f"{PHASE_S} s; the broker's is not included. Each reader's events are compared with those that the "
        "devices' routes imply. The extra cost varies by about ten percentage points between runs.",
    )
    yield _score_walks()
    yield _score_borders()
    yield tabulate_targets(
        [
            *(
                Target(
                    f"extra cost of a fix, {setup}",
                    load.events_us / load.baseline_us - 1,
                    at_most=0.1,
                    style=".1%",
                )
                for setup, load in loads.items()
            ),
            Target(
                "events lost or doubled",
                sum(v.lost_count + v.doubled_count for v in loads.values()),
                at_most=0,
                style=".0f",
            ),
        ]
    )


def _create_site(server: processes.Server) -> dict[str, list[Any]]:
    """Train a site with a grid of zones. Return, by zone, scans whose circle lies well inside it."""
    building = Building(1, size_m=(24, 16))
    processes.import_file(server.admin, "a", write_csv(from_scans(building.survey(2, 4))))
    processes.train(server.admin, "a")
    grid = event_accuracy.create_grid(
        np.array([(CELL_M, CELL_M), np.subtract(building.size_m, CELL_M + 1)]), 0
    )
    zones = [{"name": z.name, "floor": 0, "polygons_m": [[list(z.polygon.exterior.coords)]]} for z in grid]
    server.admin.post(f"{_SITE}/zones", json={"zones": zones}).raise_for_status()
    readings = defaultdict(list)
    for zone in grid * _SCANS_PER_ZONE:
        scan = readings_of(building.scan_at(0, zone.polygon.centroid.coords[0]), 0)
        fix = server.admin.post(f"{_SITE}/locate", json={"readings": scan, "confidence": 0.95}).json()
        if fix["zones"] == [zone.name]:
            readings[zone.name].append(scan)
    return readings


@contextmanager
def _start_broker(directory: Path) -> Iterator[str]:
    if not (program := shutil.which("valkey-server") or shutil.which("redis-server")):
        raise InputError("this benchmark needs Valkey or Redis: apt install redis-server")
    path = directory / "broker.sock"
    with processes.Process(
        [program, "--port", 0, "--unixsocket", path, "--save", ""], stdout=subprocess.DEVNULL
    ) as broker:
        while not path.exists() and broker.process.poll() is None:
            time.sleep(0.02)
        yield f"unix://{path}"


def _plan_routes(zones: Sequence[str], duration_s: int) -> list[list[str]]:
    """Return each device's zone in each second. The last stay is never cut short."""
    generator, routes = np.random.default_rng(1), []
    for device in range(DEVICE_COUNT):
        stays = np.cumsum(generator.integers(1, len(zones), duration_s)) % len(zones)
        seconds = np.minimum(np.arange(duration_s), duration_s - DWELL_S)
        routes.append([zones[stays[index]] for index in (seconds + device % DWELL_S) // DWELL_S])
    return routes


async def _measure_load(servers: Sequence[processes.Server], readings: dict[str, list[Any]]) -> _Load:
    ports, key = [server.port for server in servers], servers[0].key
    routes = _plan_routes(list(readings), ROUND_COUNT * PHASE_S)
    scans = {zone: itertools.cycle(map(json.dumps, own)) for zone, own in readings.items()}

    async def run_phase(seconds: range, *, shares: bool) -> float:
        def encode_fix(device: int, zone: str) -> bytes:
            share_as = f',"share_as":"{device}"' if shares else ""
            body = f'{{"readings":{next(scans[zone])}{share_as}}}'
            return event_load.encode_request("POST", f"{_SITE}/locate", key, body.encode())

        rounds = [[encode_fix(i, route[second]) for i, route in enumerate(routes)] for second in seconds]
        start_cpu_s = _sum_cpu_s(servers)
        await event_load.send_rounds(ports, rounds)
        await asyncio.sleep(_SETTLE_S)
        return (_sum_cpu_s(servers) - start_cpu_s) / (len(seconds) * DEVICE_COUNT) * 1e6

    await run_phase(range(1), shares=False)  # warms the servers up
    baseline_us, events_us = [], []
    request = event_load.encode_request("GET", f"{_SITE}/events?types=enter,exit", key)
    async with event_load.open_readers(ports, request, READER_COUNT) as responses:
        for start_s in range(0, ROUND_COUNT * PHASE_S, PHASE_S):
            baseline_us.append(await run_phase(range(start_s, start_s + PHASE_S), shares=False))
            events_us.append(await run_phase(range(start_s, start_s + PHASE_S), shares=True))
        await asyncio.sleep(_SETTLE_S)
    expected = Counter(event for device, route in enumerate(routes) for event in _list_events(device, route))
    received = [Counter(_EVENT.findall(response)) for response in responses]
    return _Load(
        statistics.median(baseline_us),
        statistics.median(events_us),
        expected.total() * READER_COUNT,
        sum((expected - events).total() for events in received),
        sum((events - expected).total() for events in received),
    )


def _sum_cpu_s(servers: Sequence[processes.Server]) -> float:
    return sum(sum(server.process.cpu_times()[:2]) for server in servers)


def _list_events(device: int, route: Sequence[str]) -> list[tuple[bytes, bytes, bytes]]:
    zones = [zone.encode() for zone, _ in itertools.groupby(route)]
    return [(kind, b"%d" % device, zone) for zone in zones for kind in (b"enter", b"exit")][:-1]


def _score_walks() -> Table:
    def format_row(name: str, score: Score, baseline: Score) -> list[Cell]:
        return [
            name,
            score.visits,
            format_percent(score.missed / score.visits),
            format_percent(score.long_missed / score.long_visits),
            format_percent(score.false / score.entries),
            round(statistics.median(score.delays_s)),
            format_percent(baseline.missed / baseline.visits),
            format_percent(baseline.false / baseline.entries),
        ]

    rows, totals = [], (Score(), Score())
    for site in sites.WALKS:
        scores = Score(), Score()
        for visits, fixes in event_accuracy.replay_walks(site):
            for score, baseline in (scores, totals):
                score.add_walk(visits, event_accuracy.list_entries(fixes))
                baseline.add_walk(visits, event_accuracy.list_zone_changes(fixes))
        rows.append(format_row(site, *scores))
    return Table(
        f"`enter` events on the five walks, with zones as a grid of {CELL_M} m",
        [
            "site",
            "true visits",
            "missed",
            f"missed, of {LONG_VISIT_S} s or more",
            "false",
            "median delay, s",
            "no filter: missed",
            "no filter: false",
        ],
        [*rows, format_row("all", *totals)],
        "Tracked fixes, one a second. An event is true if it is the first for a visit to its zone, within "
        f'{TOLERANCE_S} s of that visit. Each `enter` has one `exit`. "No filter" reports each change of the '
        "most likely zone. The walks were recorded slowly and are retimed to about 1.2 m/s.",
    )


def _score_borders() -> Table:
    rows: list[list[Cell]] = []
    for site, tracked in itertools.product(_BORDER_SITES, (True, False)):
        stands = list(event_accuracy.replay_borders(site, "test", tracked=tracked))
        fix_count = sum(map(len, stands))
        changes = (
            1000 * sum(len(list_events(fixes)[1:]) for fixes in stands) / fix_count
            for list_events in (event_accuracy.list_entries, event_accuracy.list_zone_changes)
        )
        rows.append([site, "yes" if tracked else "no", fix_count, *changes])
    return Table(
        "A phone that stands on a border",
        ["site", "tracked", "fixes", "zone changes per 1,000 fixes", "no filter"],
        rows,
        "A border runs exactly through each test position.",
    )
