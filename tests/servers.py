"""Fixtures that run the real server on loopback."""

import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack

import pytest


def wait_until(condition, timeout_s=120):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"The condition was still false after {timeout_s} s."
        time.sleep(0.02)
    return value


def train_in_thread(settings, job_id, should_continue):
    """Avoids the start-up time of a training subprocess."""
    from surefix.service.training.job_runner import run_job
    from surefix.store.database import Database

    db = Database(settings.database)
    try:
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(run_job, db, job_id)
            while wait([running], timeout=1).not_done:
                should_continue()  # the job's heartbeat
            running.result()
    finally:
        db.close()
    return "The job was left running."


def to_survey_csv(scans):
    from surefix.formats.scan_file import write_csv
    from surefix.formats.scans.table import from_scans

    return write_csv(from_scans(scans))


class RunningServer:
    """`admin` is an HTTP client that holds `admin_key`."""

    def __init__(self, listener, stack):
        self.listener, self.backend, self.url = listener, listener.backend, listener.address.url
        self._stack = stack
        self.admin_key = self.create_key("admin")
        self.admin = self.create_client(self.admin_key)

    def create_key(self, role, site=None):
        from surefix.service.access.keys import create_key
        from surefix.service.access.roles import Role

        return create_key(self.backend.db, Role(role), site).secret

    def create_client(self, key=None):
        import ssl

        import httpx

        verify = (
            ssl.create_default_context(cafile=self.listener.certificate) if "https" in self.url else False
        )
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        client = httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False, verify=verify)
        return self._stack.enter_context(client)

    def add_site(self, site, scans=None):
        """Create a site and import `scans`, which are Scans or the bytes of a file."""
        self.admin.put(f"/v1/sites/{site}", json={}).raise_for_status()
        if scans is not None:
            file = scans if isinstance(scans, bytes) else to_survey_csv(scans)
            response = self.admin.post(
                f"/v1/sites/{site}/imports", content=file, headers={"Content-Type": "text/csv"}
            )
            assert response.is_success, response.text

    def wait_for_job(self, job_id):
        def get_finished_job():
            job = self.admin.get(f"/v1/jobs/{job_id}").json()
            return job["state"] in ("succeeded", "failed") and job

        return wait_until(get_finished_job, timeout_s=400)

    def train(self, site, **request):
        """The finished job."""
        response = self.admin.post(f"/v1/sites/{site}/train", json=request)
        assert response.status_code == 202, response.text
        return self.wait_for_job(response.json()["id"])

    def stop(self):
        self._stack.close()


def start_server(data, trainer=train_in_thread, **settings):
    """A server in a thread of this process; `stop` it afterwards."""
    from surefix.api.listener import Listener
    from surefix.service.runtime.settings import Settings

    listener, stack = Listener(Settings(data=data, port=0, **settings), trainer), ExitStack()
    stack.enter_context(listener.serve_in_background())
    return RunningServer(listener, stack)


@pytest.fixture
def serve(tmp_path):
    """Starts servers with the given settings, by default on one data directory, until the test ends."""
    with ExitStack() as stack:

        def start(data=tmp_path / "data", **settings):
            running = start_server(data, **settings)
            stack.callback(running.stop)
            return running

        yield start


@pytest.fixture
def server(serve):
    """An empty server."""
    return serve()
