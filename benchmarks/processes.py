"""`surefix serve` and `surefix worker` as real processes on loopback. The fault tests use them too."""

import os
import ssl
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import httpx
import psutil

from surefix.service.access.keys import create_key
from surefix.service.access.roles import Role
from surefix.service.runtime.settings import Settings
from surefix.service.runtime.storage import open_database

SUREFIX = [sys.executable, "-m", "surefix.cli"]
UNLIMITED_PER_S = 1e9
_TIMEOUT_S = 1800


class Process:
    """A command that ends with the `with` block. Of SUREFIX_* it sees only what `environment` holds."""

    def __init__(self, command: list[Any], environment: Mapping[str, str] = {}, **options: Any) -> None:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("SUREFIX_")}
        self.process = psutil.Popen(list(map(str, command)), env=inherited | dict(environment), **options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def kill(self) -> None:
        """Send SIGKILL to the process only. Its children exit when they detect that."""
        with self.process, suppress(psutil.NoSuchProcess):
            self.process.kill()

    def measure_memory_mb(self, *, children: bool = True) -> float:
        resident = 0
        for process in [self.process, *(self.process.children(recursive=True) if children else [])]:
            with suppress(psutil.NoSuchProcess):
                resident += process.memory_info().rss
        return resident / 1e6


class Server(Process):
    """`admin` is an HTTP client that holds `key`, which has no rate limit. The log goes to `log`."""

    def __init__(self, data: Path, environment: Mapping[str, str] = {}) -> None:
        database_url = environment.get("SUREFIX_DATABASE_URL", "")
        self.db = open_database(Settings(data=data, database_url=database_url))
        self.key = create_key(self.db, Role.ADMIN, rate_per_s=UNLIMITED_PER_S)[1]
        data.mkdir(exist_ok=True)
        self.log = data / "server.log"
        with self.log.open("ab") as log:
            command = [*SUREFIX, "serve", "--data", data, "--host", "127.0.0.1", "--port", 0]
            super().__init__(command, environment, stdout=subprocess.PIPE, stderr=log, text=True)
        announced = next((line for line in self.process.stdout if line.startswith("Surefix is at")), None)
        if announced is None:
            raise RuntimeError(f"the server did not start: {self.log.read_text()}")
        self.port: int = next(c.laddr.port for c in self.process.net_connections() if c.status == "LISTEN")
        https = "https:" in announced
        self.url = f"{'https' if https else 'http'}://127.0.0.1:{self.port}"
        self.admin = create_client(self.url, self.key, data / "certificate.pem" if https else None)
        self.admin.get("/healthz").raise_for_status()

    def kill(self) -> None:
        super().kill()
        self.db.close()

    def __exit__(self, *_: object) -> None:
        self.kill()
        self.admin.close()


def create_client(url: str, key: str, certificate: Path | None = None) -> httpx.Client:
    return httpx.Client(
        base_url=url,
        headers={"Authorization": f"Bearer {key}"},
        verify=ssl.create_default_context(cafile=certificate) if certificate else True,
        timeout=_TIMEOUT_S,
        trust_env=False,
    )


def import_file(admin: httpx.Client, site: str, file: Path | bytes) -> Any:
    """Create the site if need be, and store the file as a survey."""
    admin.put(f"/v1/sites/{site}", json={}).raise_for_status()
    if isinstance(file, bytes):
        return admin.post(f"/v1/sites/{site}/imports", content=file).raise_for_status().json()
    with file.open("rb") as content:
        return admin.post(f"/v1/sites/{site}/imports", content=content).raise_for_status().json()


def start_training(admin: httpx.Client, site: str, **request: Any) -> str:
    return str(admin.post(f"/v1/sites/{site}/train", json=request).raise_for_status().json()["id"])


def wait_for_job(admin: httpx.Client, job_id: str) -> Any:
    """The job, once it has succeeded or failed."""
    deadline = time.monotonic() + _TIMEOUT_S
    while not (job := admin.get(f"/v1/jobs/{job_id}").raise_for_status().json())["finished_at"]:
        if time.monotonic() > deadline:
            raise TimeoutError(f"the job did not end within {_TIMEOUT_S} s: {job}")
        time.sleep(0.1)
    return job


def train(admin: httpx.Client, site: str) -> int:
    """The number of a new model, which is active."""
    job = wait_for_job(admin, start_training(admin, site, activate="always"))
    if job["error"]:
        raise RuntimeError(f"training failed: {job['error']}")
    return int(job["model"])
