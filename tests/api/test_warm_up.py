"""Compiling a kernel takes seconds, so no request may cause it on the event loop."""

import json
import shutil
import subprocess
import sys

from surefix.simulator import get_movement_fields, readings_of

# A new process, because this one has loaded every kernel already.
PROGRAM = """
import json, sys
from pathlib import Path
from numba.core import event
from tests.api.sites.control_points import create_box_zone
from tests.servers import start_server

server, token = start_server(Path(sys.argv[1])), ""
try:
    with event.install_recorder("numba:compiler_lock") as recorder:
        zones = [create_box_zone("Hall", 0, 0, 9, 9)]
        server.admin.post("/v1/sites/a/zones", json={"zones": zones}).raise_for_status()
        for index, request in enumerate(json.load(sys.stdin)):
            request |= {"track": token} if "t_s" in request else {}
            token = server.admin.post("/v1/sites/a/locate", json=request).json()["track"] or ""
            assert not recorder.buffer, f"a kernel was loaded for request {index}"
finally:
    server.stop()
"""


def test_no_request_loads_a_kernel(trained_directory, tmp_path, building, scan):
    walk = building.walk(30, movement=True)
    tracked = [{"readings": readings_of(walk, i), "t_s": i, "device": "phone"} for i in range(len(walk))]
    requests = [
        scan | {"radius_m": 1, "device": "phone", "share_as": "phone"},
        {"readings": readings_of(walk, 0, ranged=[])},
        {"readings": []},
        *tracked[:10],
        *(request | get_movement_fields(walk, request["t_s"]) for request in tracked[10:]),
        {"readings": [], "t_s": 30, "east_m": 1, "north_m": 0, "steps": 2},
        {"readings": [], "t_s": 31, "steps": 0},
    ]
    command = [sys.executable, "-c", PROGRAM, shutil.copytree(trained_directory, tmp_path / "data")]
    result = subprocess.run(command, input=json.dumps(requests), text=True, capture_output=True, check=False)
    assert result.returncode == 0, result.stderr
