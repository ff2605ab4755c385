"""One `surefix serve` on SQLite, killed or out of disk."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil
import pytest

from benchmarks.processes import Server, import_file, start_training, wait_for_job
from tests.operations.site import (
    BUILDING,
    SITE,
    fetch_stored_scan_ids,
    get_batch_scan_ids,
    get_serving_model,
    put_batch,
)
from tests.servers import to_survey_csv, wait_until


@pytest.fixture
def start(tmp_path, restore_site, enter_context):
    """Starts a server, each time on the same directory."""
    restore_site(data=tmp_path / "data")
    (tmp_path / "tmp").mkdir()
    environment = {"SUREFIX_JOB_TIMEOUT_S": "5", "TMPDIR": str(tmp_path / "tmp")}
    return lambda: enter_context(Server(tmp_path / "data", environment))


def repeat_until_disconnected(request, acknowledged):
    with suppress(httpx.TransportError):
        for number in itertools.count():
            request(number).raise_for_status()
            acknowledged.append(number)


def test_kill_during_uploads_activation_and_training(start, tmp_path):
    server, uploaded, switched = start(), [], []
    admin, file = server.admin, to_survey_csv(BUILDING.survey(spacing_m=1, scans_each=100))

    def send_half_of_the_file():
        yield file[: len(file) // 2]
        wait_until(lambda: server.process.poll() is not None)

    def activate_model(number):
        return admin.post(f"{SITE}/models/{number % 2 + 1}/activate")

    with ThreadPoolExecutor() as pool:
        importing = pool.submit(admin.post, f"{SITE}/imports", content=send_half_of_the_file())
        clients = [
            pool.submit(repeat_until_disconnected, lambda number: put_batch(admin, number), uploaded),
            pool.submit(repeat_until_disconnected, activate_model, switched),
        ]
        try:
            wait_until(lambda: min(len(uploaded), len(switched)) > 4 or any(c.done() for c in clients))
            job_id = start_training(admin, "a")
            (trainer,) = wait_until(server.process.children)
        finally:
            server.kill()
    assert [client.exception() for client in clients] == [None, None]
    assert isinstance(importing.exception(), httpx.TransportError)
    wait_until(lambda: has_ended(trainer))

    admin = start().admin
    in_flight = len(uploaded)
    assert fetch_stored_scan_ids(admin) in (
        get_batch_scan_ids(*uploaded),
        get_batch_scan_ids(*uploaded, in_flight),
    )
    assert put_batch(admin, uploaded[-1]).json()["duplicate"]
    put_batch(admin, in_flight).raise_for_status()
    assert fetch_stored_scan_ids(admin) == get_batch_scan_ids(*uploaded, in_flight)
    assert len(admin.get(f"{SITE}/surveys").json()) == 2, "half a file is no survey"
    assert not list((tmp_path / "tmp").iterdir())
    assert import_file(admin, "a", file)["scans"] == 16_000
    assert "train again" in wait_for_job(admin, job_id)["error"]
    models = admin.get(f"{SITE}/models").json()
    assert (len(models), [model["number"] for model in models if model["active"]]) == (
        2,
        [get_serving_model(admin)],
    )


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_model_is_served_after_a_full_disk_and_a_killed_trainer(start):
    """A limit on the size of the server's files stands in for the disk, which takes no privileges."""
    server = start()
    admin, unlimited = server.admin, server.process.rlimit(psutil.RLIMIT_FSIZE)
    job_id = start_training(admin, "a")
    wait_until(server.process.children)[0].kill()
    assert "killed" in wait_for_job(admin, job_id)["error"]

    put_batch(admin, 0).raise_for_status()
    job_id = start_training(admin, "a")
    for process in (server.process, *wait_until(server.process.children)):
        process.rlimit(psutil.RLIMIT_FSIZE, (0, unlimited[1]))
    file = to_survey_csv(BUILDING.survey())
    for refused in (put_batch(admin, 1), admin.post(f"{SITE}/imports", content=file)):
        assert refused.status_code == 503, refused.text
    assert admin.post(f"{SITE}/models/1/activate").status_code == 503
    wait_until(lambda: not server.process.children())
    assert (get_serving_model(admin), fetch_stored_scan_ids(admin)) == (2, get_batch_scan_ids(0))

    server.process.rlimit(psutil.RLIMIT_FSIZE, unlimited)
    assert wait_for_job(admin, job_id)["state"] == "failed"
    assert not put_batch(admin, 1).json()["duplicate"]
    assert fetch_stored_scan_ids(admin) == get_batch_scan_ids(0, 1)
    assert (
        wait_for_job(admin, start_training(admin, "a", activate="always"))["model"]
        == get_serving_model(admin)
        == 3
    )
