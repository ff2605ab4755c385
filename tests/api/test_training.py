"""Jobs, and switching between models."""

import threading

import numpy as np
import pytest

from surefix.engine.data.places import find_places
from surefix.store.tables.training import StoredModel
from tests.servers import train_in_thread, wait_until


def get_serving_model(server, scan):
    return server.admin.post("/v1/sites/a/locate", json=scan).json().get("model")


def test_failed_job_reports_the_reason(server, survey, scan):
    assert server.admin.post("/v1/sites/a/train").status_code == 404
    server.add_site("a")
    assert "no survey" in server.train("a")["error"]
    server.add_site("a", survey)
    assert "depth" in server.train("a", method="forest", settings={"depth": 3})["error"]
    response = server.admin.post("/v1/sites/a/locate", json=scan)
    assert (response.status_code, "train" in response.json()["detail"]) == (409, True)


@pytest.mark.parametrize("percent", [90, 95])
@pytest.mark.parametrize("walking", [False, True])
def test_when_no_more_places_are_needed_there_is_a_region(server, building, percent, walking):
    scans = building.walk(120) if walking else building.survey(spacing_m=2, scans_each=3)
    needed = percent // (100 - percent)
    server.add_site(
        "a", scans.take(find_places(scans) < needed) if walking else scans.take(np.arange(3 * needed))
    )
    coverage = server.admin.get("/v1/sites/a/coverage").json()
    assert (coverage["places"], coverage[f"needed_for_{percent}"]) == (needed, 0)
    server.train("a")
    assert server.admin.get("/v1/sites/a/models/1").json()["max_confidence"] >= percent / 100


def test_fixes_are_served_while_jobs_are_queued(serve, survey, scan):
    release = threading.Event()

    def train_when_released(*job):
        release.wait(60)
        return train_in_thread(*job)

    server = serve(trainer=train_when_released)
    server.add_site("a", survey)
    release.set()
    server.train("a")
    release.clear()
    first = server.admin.post("/v1/sites/a/train").json()["id"]
    wait_until(lambda: server.admin.get(f"/v1/jobs/{first}").json()["state"] == "running")
    second = server.admin.post("/v1/sites/a/train", json={"method": "knn", "activate": "always"}).json()["id"]
    assert get_serving_model(server, scan) == 1
    release.set()
    assert [server.wait_for_job(job)["model"] for job in (first, second)] == [2, 3]
    assert get_serving_model(server, scan) == 3
    assert server.admin.post("/v1/sites/a/models/1/activate").json()["active"]
    assert get_serving_model(server, scan) == 1
    listed = server.admin.get("/v1/sites/a/models").json()
    assert [(model["method"], model["active"]) for model in listed] == [
        ("knn", False),
        ("radiomap", False),
        ("radiomap", True),
    ]


def test_clearly_worse_model_is_held_back(server, survey, scan):
    server.add_site("a", survey)
    server.train("a")
    (first,) = server.admin.get("/v1/sites/a/surveys").json()
    server.admin.delete(f"/v1/sites/a/surveys/{first['id']}")
    server.add_site("a", survey.keep_readings(survey.ap < 2))  # two APs leave the position ambiguous
    job = server.train("a")
    assert (job["state"], job["model"], job["activated"]) == ("succeeded", 2, False)
    assert server.admin.get("/v1/sites/a/models/2").json()["held_back"] in job["message"]
    assert get_serving_model(server, scan) == 1
    server.admin.post("/v1/sites/a/models/2/activate")
    assert get_serving_model(server, scan) == 2


def test_damaged_model_falls_back_to_the_last_good_one(serve, survey, scan):
    server = serve()
    server.add_site("a", survey)
    assert [server.train("a")["model"] for _ in range(2)] == [1, 2]
    with server.backend.db.write() as session:
        stored = session.get(StoredModel, ("a", 2))
        stored.file = stored.file[:500] + bytes(100) + stored.file[600:]
    server.stop()
    server = serve()
    assert get_serving_model(server, scan) == 1
    listed = server.admin.get("/v1/sites/a/models").json()
    assert [(model["active"], model["damaged"]) for model in listed] == [(False, True), (True, False)]
    assert server.admin.get("/v1/sites/a").json()["active_model"] == 1
    status = server.admin.get("/v1/sites/a/training").json()
    assert status["retraining_reasons"] == ["Model 2 is damaged, and model 1 answers instead."]
    assert server.admin.post("/v1/sites/a/models/2/activate").status_code == 409
    assert server.train("a")["activated"]
    assert get_serving_model(server, scan) == 3


def test_recreated_site_does_not_serve_the_old_model(server, survey, scan):
    server.add_site("a", survey)
    server.train("a")
    page = server.admin.get("/v1/sites/a/models/1/report.html")
    assert "a, model 1" in page.text and "default-src 'none'" in page.headers["content-security-policy"]
    server.admin.delete("/v1/sites/a")
    server.add_site("a")
    assert get_serving_model(server, scan) is None
