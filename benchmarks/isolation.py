"""How long one client's large request delays another's fixes, and a tracked batch against the library."""

import json
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import httpx

from benchmarks import processes
from benchmarks.tables import Table, Target, tabulate_targets
from surefix.engine.data.scans import Scans
from surefix.engine.locator import Locator
from surefix.formats.scan_file import write_csv
from surefix.formats.scans.table import from_scans
from surefix.service.limits import MAX_READINGS_PER_REQUEST, MAX_SCANS_PER_REQUEST
from surefix.service.training.models import open_model
from surefix.simulator import Building, readings_of

_SITE = "/v1/sites/a"
_REPEAT_COUNT = 3  # the best run is reported, since other load on the machine only adds time


class _LargeRequest(NamedTuple):
    method: str
    path: str
    body: bytes
    status: int


def create_tables() -> Iterator[Table]:
    building = Building(1)
    walk = building.walk(MAX_SCANS_PER_REQUEST)
    scans = [{"readings": readings_of(walk, i), "t_s": float(walk.t_s[i])} for i in range(len(walk))]
    with tempfile.TemporaryDirectory() as directory, processes.Server(Path(directory)) as server:
        processes.import_file(server.admin, "a", write_csv(from_scans(building.survey())))
        processes.train(server.admin, "a")
        batch_s, library_s = _time_tracked_batch(server, walk, scans)
        with processes.create_client(server.url, server.key) as client:
            fix_body = json.dumps(scans[0]).encode()
            fix_s = median(_time_fix(client, fix_body) for _ in range(500))
            delays_s = {
                name: min(_measure_delay(server, client, fix_body, request) for _ in range(_REPEAT_COUNT))
                for name, request in _create_large_requests(scans)
            }
    yield Table(
        "The slowest single fix during one large request",
        ["large request", "ms", "single fixes' time"],
        [[name, delay_s * 1000, round(delay_s / fix_s)] for name, delay_s in delays_s.items()],
        f"A single fix on the idle server takes {fix_s * 1000:.2f} ms, measured at the client.",
    )
    yield tabulate_targets(
        [
            Target("longest delay, in single fixes' time", max(delays_s.values()) / fix_s, None, 200, ".0f"),
            Target("tracked batch over HTTP, against the library", batch_s / library_s, at_most=2),
        ],
        note=f"{len(walk):,} tracked scans: {batch_s:.2f} s over HTTP, {library_s:.2f} s in the library.",
    )


def _time_tracked_batch(
    server: processes.Server, walk: Scans, scans: list[dict[str, Any]]
) -> tuple[float, float]:
    locator, body = Locator(open_model(server.db, "a", 1)), json.dumps({"scans": scans, "track": ""})
    batch_s, library_s = [], []
    for _ in range(_REPEAT_COUNT):
        started_at = time.perf_counter()
        server.admin.post(f"{_SITE}/locate/batch", content=body).raise_for_status()
        answered_at = time.perf_counter()
        locator.locate_all(walk, track=True)
        batch_s.append(answered_at - started_at)
        library_s.append(time.perf_counter() - answered_at)
    return min(batch_s), min(library_s)


def _create_large_requests(scans: list[dict[str, Any]]) -> Iterator[tuple[str, _LargeRequest]]:
    def encode(batch_scans: list[Any]) -> bytes:
        return json.dumps({"scans": batch_scans}, separators=(",", ":")).encode()

    reading_count = MAX_READINGS_PER_REQUEST // len(scans)
    filler = [{"ap": f"02:00:00:00:00:{i:02x}", "rssi_dbm": -80, "age_s": 1.5} for i in range(reading_count)]
    full = [{"readings": (scan["readings"] + filler)[:reading_count]} for scan in scans]
    upload = [scan | {"scan_id": str(i), "x_m": 1, "y_m": 1} for i, scan in enumerate(full)]
    path = f"{_SITE}/locate/batch"
    yield "a full batch to locate", _LargeRequest("POST", path, encode(full), 200)
    yield "a full batch to upload", _LargeRequest("PUT", f"{_SITE}/surveys/s/batches/1", encode(upload), 200)
    empty_readings = encode([{"readings": [{}] * 400}] * len(scans))
    yield "10,000 scans of 400 empty readings", _LargeRequest("POST", path, empty_readings, 422)


def _time_fix(client: httpx.Client, body: bytes) -> float:
    started_at = time.perf_counter()
    client.post(f"{_SITE}/locate", content=body).raise_for_status()
    return time.perf_counter() - started_at


def _measure_delay(
    server: processes.Server, client: httpx.Client, fix_body: bytes, request: _LargeRequest
) -> float:
    with ThreadPoolExecutor(1) as pool:
        response = pool.submit(server.admin.request, request.method, request.path, content=request.body)
        slowest_s = _time_fix(client, fix_body)
        while not response.done():
            slowest_s = max(slowest_s, _time_fix(client, fix_body))
    if response.result().status_code != request.status:
        raise RuntimeError(f"{request.path} returned {response.result().text[:200]}")
    return slowest_s
