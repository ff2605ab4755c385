"""Real measurements through HTTP: import, train in a process of its own, locate."""

import numpy as np

from surefix.formats.scan_file import read_scans
from surefix.service.training.queue import train_in_subprocess
from surefix.simulator import readings_of


def test_apartment(serve, datasets):
    server = serve(trainer=train_in_subprocess)
    server.add_site("flat", (datasets / "apartment/survey.csv.gz").read_bytes())
    job = server.train("flat")
    assert (job["state"], job["model"], job["progress"]) == ("succeeded", 1, 1), job
    test = read_scans(datasets / "apartment/test.csv.gz", survey=True)
    scans = [{"readings": readings_of(test, i)} for i in range(len(test))]
    locator = server.create_client(server.create_key("locator", "flat"))
    fixes = locator.post("/v1/sites/flat/locate/batch", json={"scans": scans}).json()["fixes"]

    answered = np.array([fix["status"] == "ok" for fix in fixes])
    points = np.array([[fix["point"]["x_m"], fix["point"]["y_m"]] for fix in fixes if fix["point"]])
    errors_m = np.hypot(*(points - test.xy_m[answered]).T)
    assert answered.mean() >= 0.98
    assert np.sqrt(np.mean(errors_m**2)) <= 0.70
    assert np.mean(errors_m <= [fix["circle"]["radius_m"] for fix in fixes if fix["point"]]) >= 0.8


def test_a_survey_recorded_by_a_phone(serve, datasets):
    """Its scans list up to 586 BSSIDs, and over half of the readings are cached."""
    server = serve(trainer=train_in_subprocess)
    server.add_site("plaza", (datasets / "plaza/survey.csv.gz").read_bytes())
    job = server.train("plaza")
    assert job["state"] == "succeeded", job
    test = read_scans(datasets / "plaza/test.csv.gz")
    scans = [{"readings": readings_of(test, i)} for i in range(len(test))]
    response = server.admin.post("/v1/sites/plaza/locate/batch", json={"scans": scans})
    fixes = response.raise_for_status().json()["fixes"]

    answered = np.array([fix["status"] == "ok" for fix in fixes])
    points = np.array([[fix["point"]["x_m"], fix["point"]["y_m"]] for fix in fixes if fix["point"]])
    assert answered.mean() >= 0.98
    assert np.hypot(*(points - test.xy_m[answered]).T).mean() < 5.8
