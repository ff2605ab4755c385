"""Fixtures that run a private PostgreSQL and a private Redis or Valkey on loopback."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.servers import wait_until


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Daemon:
    """A server process that a test may stop and start again on the same port."""

    def __init__(self, command, port, is_ready, **options):
        self.port, self._command, self._is_ready, self._options = port, command, is_ready, options
        self.start()

    def start(self):
        self._process = subprocess.Popen(
            self._command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **self._options
        )
        wait_until(lambda: self._process.poll() is not None or self._is_ready())
        assert self._process.poll() is None, f"{self._command[0]} did not start"

    def stop(self):
        self._process.send_signal(signal.SIGINT)
        self._process.wait()


class Postgres(Daemon):
    def __init__(self, programs, directory):
        self.programs = programs
        options = {"cwd": directory}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            shutil.chown(directory, "nobody")
            options["user"] = "nobody"
        create = [
            programs / "initdb",
            "-D",
            directory,
            "-U",
            "surefix",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-sync",
        ]
        subprocess.run([*create, "--no-locale"], check=True, capture_output=True, **options)
        port = find_free_port()
        command = [programs / "postgres", "-D", directory, "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        ready = [programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port), "-U", "surefix"]
        super().__init__(command, port, lambda: subprocess.run(ready).returncode == 0, **options)

    def create_database(self):
        """The URL of an empty database."""
        import psycopg

        base, name = f"postgresql://surefix@127.0.0.1:{self.port}", f"test_{secrets.token_hex(4)}"
        with psycopg.connect(f"{base}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{base}/{name}"


class Broker(Daemon):
    def __init__(self, program, directory):
        port = find_free_port()
        self.url = f"redis://127.0.0.1:{port}"
        command = [program, "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
        super().__init__(command, port, self._is_listening, cwd=directory)

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@pytest.fixture(scope="session")
def postgres():
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        pytest.skip("PostgreSQL is not installed")
    with tempfile.TemporaryDirectory(prefix="surefix-postgres-") as directory:
        daemon = Postgres(Path(initdb).resolve().parent, directory)
        yield daemon
        daemon.stop()


@pytest.fixture
def broker(tmp_path):
    program = shutil.which("valkey-server") or shutil.which("redis-server")
    if not program:
        pytest.skip("neither Valkey nor Redis is installed")
    daemon = Broker(program, tmp_path)
    yield daemon
    daemon.stop()
