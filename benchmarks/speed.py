"""Surefix beside a 100-tree forest on `building`, in one run."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from copy import copy
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from benchmarks import load, peer_server, peers, processes, sites, timing
from benchmarks.tables import Table, Target, tabulate_targets
from surefix.engine.data.arrays import Ints
from surefix.engine.locator import Locator
from surefix.engine.training import train

SITE = "building"
BATCH = 100_000
OURS, FOREST, ONNX, PARSE = "Surefix", "forest", "forest in ONNX Runtime", "FastAPI, only parsing"
_ROUND_COUNT = 3
_CONNECTION_COUNT = 16

Figures = dict[str, float]


def create_tables() -> Iterator[Table]:
    survey, forest = sites.load_scans(SITE, "survey"), peers.create_regressor()
    sites.train_model(SITE)  # compiles the kernels
    features = peers.build_features(survey, survey)
    with timing.use_one_core():
        training = _time_in_rounds(
            {OURS: lambda: train(survey), FOREST: lambda: forest.fit(features, survey.xy_m)}
        )
    onnx = peer_server.to_onnx(forest)
    one, batch, shuffled, parallel = _time_in_process(forest, peer_server.create_onnx_predict(onnx))
    with tempfile.TemporaryDirectory(prefix="surefix-speed-") as directory:
        peer_server.save(Path(directory, "peers"), forest, onnx, survey)
        trip, python_trip, rate = _time_http(Path(directory))
    rows = {
        "one fix in process, µs": (one, 1e6, ",.0f"),
        f"a batch of {BATCH:,} scans in the file's order, s": (batch, 1, ".2f"),
        "the same batch shuffled, s": (shuffled, 1, ".2f"),
        f"the same batch in order, on {os.process_cpu_count()} cores, s": (parallel, 1, ".2f"),
        "HTTP round trip, µs": (trip, 1e6, ",.0f"),
        "HTTP round trip from Python's http.client, µs": (python_trip, 1e6, ",.0f"),
        f"HTTP fixes a second, {_CONNECTION_COUNT} connections": (rate, 1, ",.0f"),
        "training, s": (training, 1, ".2f"),
    }
    names = (OURS, FOREST, ONNX, PARSE)
    yield Table(
        "Beside the forest",
        ["", *names],
        [
            [label, *(format(figures[name] * scale, style) if name in figures else None for name in names)]
            for label, (figures, scale, style) in rows.items()
        ],
        "Medians, each on one core or one server process unless the row says otherwise. One fix starts from "
        "the decoded request, and the forest from a ready row. "
        "The forest gives a bare point and checks no key. "
        "Surefix also gives regions, learns the phone and picks the APs to range, and its training includes "
        "calibration and the plan. The HTTP client is wrk on loopback, unless another is named. "
        "In the file's order 120 similar scans are adjacent, so the forest gains from branch prediction.",
    )
    yield tabulate_targets(
        [
            Target("one fix, times faster than the forest", one[FOREST] / one[OURS], 25, style=".1f"),
            Target("one fix, times faster than the forest in ONNX Runtime", one[ONNX] / one[OURS], 1),
            Target("batch, times faster than the forest", batch[FOREST] / batch[OURS], 2),
            Target("the same, shuffled", shuffled[FOREST] / shuffled[OURS], 2),
            Target(
                "batch on every core, against the forest's default of one", batch[FOREST] / parallel[OURS], 2
            ),
            Target("HTTP round trip, times faster than a bare predict", one[FOREST] / trip[OURS], 5),
            Target("HTTP rate, against the forest behind FastAPI", rate[OURS] / rate[FOREST], 10),
            Target("HTTP rate, against only parsing", rate[OURS] / rate[PARSE], 0.5),
            Target(
                "training time, against one fit of the forest", training[OURS] / training[FOREST], None, 1
            ),
        ]
    )


def _time_in_rounds(calls: dict[str, timing.Call]) -> Figures:
    rounds = [{name: timing.time_call(call) for name, call in calls.items()} for _ in range(_ROUND_COUNT)]
    return {name: median(each[name] for each in rounds) for name in calls}


def _time_in_process(forest: Any, onnx_predict: Any) -> list[Figures]:
    """Seconds for one scan, a batch, a shuffled batch and a batch on every core."""
    model, survey, test = (
        sites.train_model(SITE),
        sites.load_scans(SITE, "survey"),
        sites.load_scans(SITE, "test"),
    )
    many = test.take(np.arange(BATCH) % len(test))
    table = peers.build_features(survey, many).astype(np.float32)
    np.testing.assert_allclose(onnx_predict(table[:100]), forest.predict(table[:100]), atol=0.1)
    rows = list(table[: len(test) : len(test) // timing.REQUEST_COUNT, None])
    one = timing.time_in_turn(
        {
            OURS: timing.prepare_fix(model, test),
            FOREST: timing.cycle_arguments(forest.predict, rows),
            ONNX: timing.cycle_arguments(onnx_predict, rows),
        }
    )

    def time_batch(order: Ints) -> Figures:
        scans, features = many.take(order), table[order]
        return _time_in_rounds(
            {
                OURS: lambda: Locator(model).locate_all(scans),
                FOREST: lambda: forest.predict(features),
                ONNX: lambda: onnx_predict(features),
            }
        )

    with timing.use_one_core():
        batches = [time_batch(np.arange(BATCH)), time_batch(np.random.default_rng(0).permutation(BATCH))]
    parallel_forest = copy(forest).set_params(n_jobs=-1)
    parallel = _time_in_rounds(
        {OURS: lambda: Locator(model).locate_all(many), FOREST: lambda: parallel_forest.predict(table)}
    )
    return [one, *batches, parallel]


def _time_http(directory: Path) -> tuple[Figures, Figures, Figures]:
    """Seconds for a round trip from wrk and from Python, and requests a second."""
    bodies = [
        request | {"device": "phone"} for request in timing.sample_requests(sites.load_scans(SITE, "test"))
    ]
    command = [sys.executable, "-m", peer_server.__name__, directory / "peers"]
    with (
        processes.Server(directory / "data") as server,
        processes.Process(command, stdout=subprocess.PIPE) as peer,
        ExitStack() as stack,
    ):
        processes.import_file(server.admin, SITE, sites.get_path(SITE, "survey"))
        processes.train(server.admin, SITE)
        port = int(peer.process.stdout.readline())
        routes = {
            OURS: (server.port, f"/v1/sites/{SITE}/locate", server.key),
            FOREST: (port, "/predict/forest", server.key),
            ONNX: (port, "/predict/onnx", server.key),
            PARSE: (port, "/parse", server.key),
        }
        clients = {name: _make_python_client(*route, bodies, stack) for name, route in routes.items()}
        python_trip = timing.time_in_turn(clients)
        runs: dict[tuple[str, int], list[load.Load]] = {}
        for connections in (1, _CONNECTION_COUNT) * _ROUND_COUNT:
            for name, route in routes.items():
                run = load.post_bodies(*route, bodies, connections=connections, seconds=2)
                if run.failed:
                    raise RuntimeError(f"{run.failed} requests to {name} failed")
                runs.setdefault((name, connections), []).append(run)
    trip = {name: median(run.median_s for run in runs[name, 1]) for name in routes}
    return (
        trip,
        python_trip,
        {name: median(run.per_s for run in runs[name, _CONNECTION_COUNT]) for name in routes},
    )


def _make_python_client(port: int, path: str, key: str, bodies: list[Any], stack: ExitStack) -> timing.Call:
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    connection = stack.enter_context(closing(HTTPConnection("127.0.0.1", port)))

    def post(body: bytes) -> bytes:
        connection.request("POST", path, body, headers)
        return connection.getresponse().read()

    return timing.cycle_arguments(post, [json.dumps(body).encode() for body in bodies])
