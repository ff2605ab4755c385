from dataclasses import replace

import pytest

from surefix.service.runtime.settings import Settings
from surefix.service.runtime.storage import open_database
from surefix.service.sites.survey_findings import load_training_scans
from tests.servers import start_server, to_survey_csv

SITE = "/v1/sites/a"


@pytest.fixture
def admin(tmp_path, survey):
    server = start_server(tmp_path)
    server.add_site("a", survey)
    yield server.admin
    server.stop()


def test_a_mirrored_survey_stays_out_of_training_until_it_is_trusted(admin, tmp_path, building, survey):
    other = building.survey(spacing_m=2.5, scans_each=2)
    file = to_survey_csv(replace(other, xy_m=other.xy_m * (-1, 1)))
    [previewed] = admin.post(f"{SITE}/imports?preview=true&name=West", content=file).json()["findings"]
    assert "'West' seems to have x mirrored" in previewed["message"]
    assert all(point["x_m"] < 0 < point["matched_x_m"] for point in previewed["points"])
    assert admin.get(f"{SITE}/survey-findings").json() == []

    stored = admin.post(f"{SITE}/imports?name=West", content=file).json()
    assert (
        stored["findings"]
        == admin.get(f"{SITE}/survey-findings").json()
        == [previewed | {"survey": stored["id"]}]
    )
    db = open_database(Settings(data=tmp_path))
    for trusted, scan_count in ((True, len(survey) + len(other)), (False, len(survey)), (None, len(survey))):
        admin.patch(f"{SITE}/surveys/{stored['id']}", json={"decisions": {previewed["key"]: trusted}})
        assert admin.get(f"{SITE}/survey-findings").json()[0]["trusted"] is trusted
        training = load_training_scans(db, "a")
        assert (len(training.scans), len(training.excluded)) == (scan_count, not trusted)

    admin.patch(f"{SITE}/surveys/{stored['id']}", json={"test_walk": True})
    admin.post(f"{SITE}/imports?unlabelled=true", content=to_survey_csv(building.walk(5)))
    assert admin.get(f"{SITE}/survey-findings").json() == []
    assert len(load_training_scans(db, "a").surveys) == 1
