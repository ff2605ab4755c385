"""HTTP load on a loopback port, from wrk: a Python client would be slower than the server."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from surefix.errors import InputError

_SCRIPT = Path(__file__).with_suffix(".lua")
_TIMEOUT_S = 10


@dataclass(frozen=True)
class Load:
    requests: int
    failed: int  # by status, broken connection or timeout
    seconds: float
    median_s: float
    p99_s: float
    slowest_s: float

    @property
    def per_s(self) -> float:
        return self.requests / self.seconds


def post_bodies(
    port: int, path: str, key: str, bodies: Sequence[Any], *, connections: int, seconds: int
) -> Load:
    """Post `bodies` in turn. Each connection sends its next as soon as it has a response."""
    if not shutil.which("wrk"):
        raise InputError("this benchmark needs wrk: apt install wrk")
    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines(f"{json.dumps(body, separators=(',', ':'))}\n" for body in bodies)
        file.flush()
        options = f"-t 1 -c {connections} -d {seconds} --timeout {_TIMEOUT_S}".split()
        command = [
            "wrk",
            *options,
            "-s",
            str(_SCRIPT),
            f"http://127.0.0.1:{port}{path}",
            "--",
            file.name,
            key,
        ]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return Load(*json.loads(output.splitlines()[-1]))
