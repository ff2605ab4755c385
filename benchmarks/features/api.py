"""The features of the HTTP API. They leave the sites in the state that the console's pages show."""

import itertools
import time
from functools import partial
from typing import Any

import httpx
import numpy as np
import orjson
from sqlalchemy import insert, select
from websockets.sync.client import connect

from benchmarks import event_accuracy, processes
from benchmarks.features.workload import MAX_HISTORY_DEVICES, Timings, Workload, time_calls
from benchmarks.timing import Call
from surefix.simulator.picture import floor_plan
from surefix.store.tables.devices import Device, HistoryPoint

SITE, LAYOUT_SITE = "surveyed", "unsurveyed"
_SITE_PATH = f"/v1/sites/{SITE}"
_UPLOADED_SCANS = 100  # one batch of the app


def time_features(workload: Workload, server: processes.Server) -> Timings:
    yield from _time_training(workload, server.admin)
    yield from _time_fixes(workload, server)
    yield from _time_events(workload, server.admin)
    yield from _time_history(workload, server)


def _prepare_request(admin: httpx.Client, method: str, path: str, **options: Any) -> Call:
    return lambda: admin.request(method, _SITE_PATH + path, **options).raise_for_status()


def _time_training(workload: Workload, admin: httpx.Client) -> Timings:
    directory, prepare = workload.directory, partial(_prepare_request, admin)
    plan = floor_plan(workload.building.layout, 0)
    for site in (SITE, LAYOUT_SITE):
        admin.put(f"/v1/sites/{site}").raise_for_status()
        scale = {"width_m": workload.building.size_m[0]}
        admin.put(f"/v1/sites/{site}/floors/0/plan", params=scale, content=plan).raise_for_status()

    def post_file(site: str, route: str, name: str) -> None:
        admin.post(f"/v1/sites/{site}/{route}", content=(directory / name).read_bytes()).raise_for_status()

    def train_without_survey() -> None:
        post_file(LAYOUT_SITE, "ap-positions", "aps.csv")
        post_file(LAYOUT_SITE, "imports?unlabelled=true", "unlabelled.csv")
        processes.train(admin, LAYOUT_SITE)

    def grade_model() -> None:
        post_file(SITE, "imports?test_walk=true", "walk.csv")
        admin.get(f"{_SITE_PATH}/models/1").raise_for_status()

    def export_archive() -> None:
        (directory / "site.zip").write_bytes(admin.get(f"{_SITE_PATH}/archive").raise_for_status().content)

    upload = [
        {"readings": request["readings"], "scan_id": str(index), "walk_id": "walk"}
        for index, request in enumerate(workload.requests[:_UPLOADED_SCANS])
    ]
    calls: dict[str, Call] = {
        "import the survey": lambda: processes.import_file(admin, SITE, directory / "survey.csv"),
        "export the survey": prepare("GET", "/export"),
        "train": lambda: processes.train(admin, SITE),
        "train without a survey": train_without_survey,
        "grade the model on the walk": grade_model,
        "render its report": prepare("GET", "/models/1/report.html"),
        f"upload {len(upload)} scans": prepare("PUT", "/surveys/app/batches/1", json={"scans": upload}),
        "list the surveyed places": prepare("GET", "/coverage"),
        "list the survey findings": prepare("GET", "/survey-findings"),
        "list the heard APs": prepare("GET", "/heard-aps"),
        "export the site": export_archive,
        "import the site": lambda: post_file("copy", "archive", "site.zip"),
    }
    yield from time_calls(calls)
    admin.delete("/v1/sites/copy").raise_for_status()


def _time_fixes(workload: Workload, server: processes.Server) -> Timings:
    def prepare_batch(**batch: Any) -> Call:
        return _prepare_request(server.admin, "POST", "/locate/batch", content=orjson.dumps(batch))

    def track_each_scan() -> None:
        with connect(
            f"ws://127.0.0.1:{server.port}{_SITE_PATH}/track?key={server.key}", proxy=None
        ) as socket:
            for message in messages:
                socket.send(message)
                if "point" not in orjson.loads(response := socket.recv()):
                    raise RuntimeError(f"a fix failed: {response!r}")

    requests, messages = workload.requests, list(map(orjson.dumps, workload.requests))
    with_movement = [
        request | movement for request, movement in zip(requests, workload.movements, strict=True)
    ]
    calls: dict[str, Call] = {
        "locate the walk": prepare_batch(scans=requests),
        "track the walk": prepare_batch(scans=requests, track=""),
        "track it with movement": prepare_batch(scans=with_movement, track=""),
        "track it scan by scan": track_each_scan,
    }
    return time_calls(calls)


def _time_events(workload: Workload, admin: httpx.Client) -> Timings:
    prepare = partial(_prepare_request, admin)
    grid = event_accuracy.create_grid(np.array([(0, 0), workload.building.size_m]), 0)
    zones = [{"name": z.name, "floor": 0, "polygons_m": [[list(z.polygon.exterior.coords)]]} for z in grid]
    indices = np.linspace(0, len(workload.requests) - 1, workload.device_count).astype(int)
    bodies = [
        orjson.dumps({"readings": workload.requests[index]["readings"], "share_as": f"device {number}"})
        for number, index in enumerate(indices)
    ]

    def share_fixes() -> None:
        """Ends with the arrival of the last device's `position` event."""
        with admin.stream("GET", f"{_SITE_PATH}/events", params={"types": "position"}) as stream:
            for body in bodies:
                admin.post(f"{_SITE_PATH}/locate", content=body).raise_for_status()
            events = (line for line in stream.iter_lines() if line.startswith("data: "))
            next(itertools.islice(events, len(bodies) - 1, None))

    admin.put(f"{_SITE_PATH}/history", json={"history_days": 1}).raise_for_status()
    calls: dict[str, Call] = {
        "add a zone for every 4 m cell": prepare("POST", "/zones", json={"zones": zones}),
        "share a fix of each device, and receive its event": share_fixes,
        "live view": prepare("GET", "/live"),
        "list the devices": prepare("GET", "/devices"),
    }
    return time_calls(calls)


def _time_history(workload: Workload, server: processes.Server) -> Timings:
    prepare = partial(_prepare_request, server.admin)
    prepare("GET", "/history/zones")()  # stores the devices that have shared
    device_id = _insert_history(workload, server)
    calls: dict[str, Call] = {
        "history: heat map": prepare("GET", "/history/heatmap"),
        "history: time in each zone": prepare("GET", "/history/zones"),
        "history: one device's path": prepare("GET", "/history/path", params={"device_id": device_id}),
        "history: export": prepare("GET", "/history.csv"),
    }
    return time_calls(calls)


def _insert_history(workload: Workload, server: processes.Server) -> str:
    """Write the walk as the recent past of each device, since the API records only in real time.

    Returns the id of one of these devices.
    """
    start_s, cell_m = time.time() - len(workload.walk) - 60, event_accuracy.CELL_M
    points = [
        {"at_s": start_s + t_s, "duration_s": 1, "floor": 0, "x_m": x_m, "y_m": y_m, "radius_m": 1}
        | {"zone": event_accuracy.get_cell_name(x_m // cell_m * cell_m, y_m // cell_m * cell_m)}
        for t_s, (x_m, y_m) in enumerate(workload.walk.xy_m.tolist())
    ]
    with server.db.write() as session:
        devices = session.execute(select(Device.id, Device.number).limit(MAX_HISTORY_DEVICES)).all()
        for _, number in devices:
            session.connection().execute(insert(HistoryPoint).values(device_number=number), points)
    return str(devices[0].id)
