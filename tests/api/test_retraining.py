"""A site over time: surveys change, and models are held back, graded and deleted."""

import logging
from dataclasses import replace

import pytest

from surefix.formats import model_file
from surefix.service.training import job_runner
from tests.servers import to_survey_csv

SITE = "/v1/sites/a"


@pytest.fixture
def server(own_trained):
    return own_trained


def import_survey(server, scans, name):
    response = server.admin.post(f"{SITE}/imports", params={"name": name}, content=to_survey_csv(scans))
    return response.raise_for_status().json()["id"]


def get_changes(server):
    status = server.admin.get(f"{SITE}/training").json()
    assert bool(status["survey_changes"]) == bool(status["retraining_reasons"])
    return [(change["kind"], change["name"]) for change in status["survey_changes"]]


def test_status_reports_how_the_surveys_have_changed(server, scan):
    def upload_batch(batch_id):
        scans = [scan | {"scan_id": batch_id, "x_m": 7, "y_m": 4}]
        server.admin.put(f"{SITE}/surveys/walk/batches/{batch_id}", json={"scans": scans}).raise_for_status()

    (trained,) = server.admin.get(f"{SITE}/models/1").json()["surveys"]
    server.admin.patch(f"{SITE}/surveys/{trained['id']}", json={"name": "Monday"})
    assert get_changes(server) == []
    upload_batch("1")
    assert get_changes(server) == [("added", "walk")]
    server.train("a", method="knn", activate="always")
    upload_batch("2")
    server.admin.patch(f"{SITE}/surveys/{trained['id']}", json={"included": False})
    assert get_changes(server) == [("extended", "walk"), ("removed", "Monday")]


def test_model_that_loses_half_of_the_site_is_held_back(server, survey):
    server.admin.delete(f"{SITE}/surveys/{server.admin.get(f'{SITE}/surveys').json()[0]['id']}")
    import_survey(server, survey.take(survey.xy_m[:, 0] < 8), "West half")
    job = server.train("a")
    assert not job["activated"] and "leave out" in job["message"]


def test_model_is_held_back_if_its_survey_is_deleted_during_training(server, building, monkeypatch):
    survey_id, fit_model = import_survey(server, building.survey(4, 2), "Mistake"), job_runner.fit_model

    def delete_and_fit(*args, **options):
        server.admin.delete(f"{SITE}/surveys/{survey_id}").raise_for_status()
        return fit_model(*args, **options)

    monkeypatch.setattr(job_runner, "fit_model", delete_and_fit)
    job = server.train("a")
    assert not job["activated"] and "'Mistake'" in job["message"]


def test_mirrored_survey_is_left_out_until_it_is_trusted(server, survey):
    survey_id = import_survey(server, replace(survey, xy_m=(16.7, 10.7) - survey.xy_m), "Mirrored")
    job = server.train("a")
    assert job["activated"] and f"left out ({len(survey)})" in job["message"]
    (finding,) = server.admin.get(f"{SITE}/survey-findings").json()
    server.admin.patch(f"{SITE}/surveys/{survey_id}", json={"decisions": {finding["key"]: True}})
    assert get_changes(server) == [("revised", "Mirrored")]


def test_resurvey_after_aps_have_moved_is_activated(serve, datasets, tmp_path):
    server = serve(tmp_path / "auditorium")
    for file in ("survey", "day2"):
        server.add_site("a", (datasets / f"auditorium/{file}.csv.gz").read_bytes())
        job = server.train("a")
        assert job["activated"] and "left out" not in job["message"], job


def test_only_an_inactive_model_is_deleted_and_its_number_is_not_reused(server):
    server.train("a", method="knn", activate="never")
    assert [server.admin.delete(f"{SITE}/models/{number}").status_code for number in (1, 2, 2)] == [
        409,
        204,
        404,
    ]
    assert server.train("a", method="knn")["model"] == 3


def test_accuracy_target_regrades_stored_reports(server):
    verdicts = []
    for target_m in (0.1, 20, None):
        server.admin.patch(f"{SITE}/training", json={"accuracy_target_m": target_m}).raise_for_status()
        verdicts.append(server.admin.get(f"{SITE}/models/1").json()["report"]["verdict"])
    assert [verdict["need_m"] for verdict in verdicts] == [0.1, 20, 3]
    assert verdicts[0]["grade"] == "poor" != verdicts[1]["grade"]


def test_test_walk_grades_each_model_that_was_not_trained_on_it(server, building, survey):
    walk_id = import_survey(server, building.walk(40), "Check")
    server.train("a", method="knn", activate="never")
    server.admin.patch(f"{SITE}/surveys/{walk_id}", json={"test_walk": True}).raise_for_status()
    server.train("a")
    before, trained_on_it, after = (
        server.admin.get(f"{SITE}/models/{number}").json() for number in (1, 2, 3)
    )
    assert (after["scans"], trained_on_it["test_report"], get_changes(server)) == (len(survey), None, [])
    for model in (before, after):
        assert model["test"]["scan_counts"] == {walk_id: 40} and model["test"]["rmse_m"] < 2
        assert model["test_report"]["basis"] == "test"
    assert server.admin.get(f"{SITE}/models").json()[0]["test"] == after["test"]
    assert server.admin.get(f"{SITE}/models/3/report.html?basis=test").is_success
    server.admin.delete(f"{SITE}/surveys/{walk_id}")
    assert server.admin.get(f"{SITE}/models/3").json()["test"] is None


def test_bug_while_loading_is_not_reported_as_damage(server, serve, monkeypatch, caplog):
    server.stop()
    monkeypatch.setattr(model_file, "parse_model", lambda file: file.missing_attribute)
    with caplog.at_level(logging.ERROR, "surefix"):
        server = serve()
    assert "model failed to load" in caplog.messages and "model damaged" not in caplog.messages
    status = server.admin.get(f"{SITE}/training").json()
    assert (status["active_model"], status["serving_model"]) == (1, None)
    assert not server.admin.get(f"{SITE}/models").json()[0]["damaged"]
