"""The services of docker-compose.yml as processes on loopback."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from benchmarks.processes import SUREFIX, Process, Server, create_client
from tests.conftest import ROOT
from tests.daemons import find_free_port
from tests.servers import wait_until


def find_program(name):
    return (
        shutil.which(name) or shutil.which(name, path="/usr/sbin") or pytest.skip(f"{name} is not installed")
    )


class Cluster:
    """Two replicas behind the balancer, and two workers. `admin` opens a new connection for each request."""

    def __init__(self, directory, database_url, broker_url, enter_context):
        self._directory, self._until_end = directory, enter_context
        port, haproxy = find_free_port(), find_program("haproxy")
        self.url = f"https://127.0.0.1:{port}"
        self.storage = {"SUREFIX_DATABASE_URL": database_url, "SUREFIX_BROKER_URL": broker_url}
        self.storage["SUREFIX_JOB_TIMEOUT_S"] = "6"
        api = self.storage | {"SUREFIX_TLS": "on", "SUREFIX_PUBLIC_URL": self.url}
        self.workers = [enter_context(Process([*SUREFIX, "worker"], self.storage)) for _ in range(2)]
        with ThreadPoolExecutor() as pool:  # together, as Compose starts them
            self.replicas = list(pool.map(lambda _: enter_context(Server(directory, api)), range(2)))
        enter_context(Process([haproxy, "-f", self._write_balancer_config(port)]))
        self.admin = enter_context(
            create_client(self.url, self.replicas[0].key, directory / "certificate.pem")
        )
        self.admin.headers["Connection"] = "close"
        wait_until(self.is_ready)

    def is_ready(self):
        with suppress(httpx.TransportError):
            return self.admin.get("/readyz").is_success

    def get_health(self):
        """Whether the image's check passes for a replica, and Compose's for a worker."""
        _, *arguments = json.loads(
            re.search(r"HEALTHCHECK .* CMD (.*)", (ROOT / "Dockerfile").read_text())[1]
        )
        with (
            Process(
                [*SUREFIX, *arguments], {"SUREFIX_PORT": str(self.replicas[0].port), "SUREFIX_TLS": "on"}
            ) as replica,
            Process([*SUREFIX, "worker", "--check"], self.storage) as worker,
        ):
            return [check.process.wait() == 0 for check in (replica, worker)]

    def find_busy_worker(self):
        return wait_until(lambda: next((each for each in self.workers if each.process.children()), None))

    def _write_balancer_config(self, port):
        """The real file, with addresses in place of Docker's name service."""
        servers = "\n".join(f"server {each.port} 127.0.0.1:{each.port}" for each in self.replicas)
        text = (ROOT / "deploy/haproxy.cfg").read_text()
        for old, new in {
            "server-template .*": servers,
            "resolvers containers(\n .*)+": "",
            "maxconn .*": "maxconn 100",
            ":8443": f"127.0.0.1:{port}",
            ":8404": f":{find_free_port()}",
        }.items():
            text, count = re.subn(old, new, text)
            assert count == 1, old
        (self._directory / "haproxy.cfg").write_text(text)
        return self._directory / "haproxy.cfg"
