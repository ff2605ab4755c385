import hashlib

import pytest

from surefix.formats.geo.plan_image import MAX_PLAN_BYTES
from surefix.simulator.picture import floor_plan
from tests.servers import to_survey_csv


def test_plan_is_stored_with_its_scale_and_readable_by_any_key(shared_server, site, plan_image):
    url = f"{site}/floors/-1/plan"
    plan = shared_server.admin.put(url, params={"width_m": 30, "origin_x_m": -1}, content=plan_image).json()[
        "plan"
    ]
    assert (plan["width_px"] * plan["m_per_px"], plan["origin_x_m"]) == pytest.approx((30, -1))
    phone = shared_server.create_client(shared_server.create_key("locator"))
    assert phone.get(site).json()["floors"] == [{"floor": -1, "name": "Floor -1", "plan": plan}]
    download = phone.get(url)
    assert (download.headers["content-type"], hashlib.sha256(download.content).hexdigest()) == (
        "image/png",
        plan["sha256"],
    )
    assert phone.get(url, headers={"If-None-Match": download.headers["etag"]}).status_code == 304
    assert shared_server.admin.post("/v1/plan-previews", content=plan_image).content == download.content


def test_changing_a_plan_with_surveys_requires_confirmation(shared_server, site, plan_image, building):
    url, admin = f"{site}/floors/0/plan", shared_server.admin
    admin.put(url, params={"width_m": 60}, content=plan_image)
    before = admin.patch(url, json={"width_m": 30}).json()  # free to change while nothing lies on it
    admin.post(f"{site}/imports", content=to_survey_csv(building.survey(4, 1))).raise_for_status()
    points = admin.get(f"{site}/coverage").json()["points"]

    assert admin.put(url, params={"width_m": 30}, content=plan_image).status_code == 200  # a retry
    moved = admin.patch(url, json={"origin_y_m": 2.5})
    assert (moved.status_code, "1 survey" in moved.text, "2.50 m" in moved.text) == (409, True, True)
    assert admin.patch(url, json={"width_m": 31}).status_code == 409
    assert admin.put(url, params={"width_m": 30}, content=floor_plan(building.layout, 1)).status_code == 409
    assert admin.delete(url).status_code == 409
    assert admin.get(site).json()["floors"] == [before]

    assert (
        admin.patch(url, json={"origin_y_m": 2.5}, params={"confirm": True}).json()["plan"]["origin_y_m"]
        == 2.5
    )
    assert admin.delete(url, params={"confirm": True}).status_code == 204
    assert admin.get(url).status_code == 404
    assert admin.get(f"{site}/coverage").json()["points"] == points


def test_rejected_upload_keeps_the_previous_plan(shared_server, site, plan_image):
    url = f"{site}/floors/0/plan"
    before = shared_server.admin.put(url, params={"width_m": 30}, content=plan_image).json()
    assert (
        "cut short"
        in shared_server.admin.put(url, params={"width_m": 9}, content=plan_image[:2000]).json()["detail"]
    )
    assert (
        shared_server.admin.put(url, params={"width_m": 9}, content=bytes(MAX_PLAN_BYTES + 1)).status_code
        == 413
    )
    assert shared_server.admin.put(url, params={"width_m": "nan"}, content=plan_image).status_code == 422
    assert shared_server.admin.get(site).json()["floors"] == [before]
