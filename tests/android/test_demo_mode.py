import re
import subprocess
import sys
from itertools import takewhile
from types import SimpleNamespace

import httpx
import pytest


@pytest.fixture(scope="module")
def demo():
    """Runs `surefix demo`, and gives its pairing link and an admin's client."""
    command = [sys.executable, "-m", "surefix.cli", "demo", "--seconds", "1200"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            printed = "".join(takewhile(lambda line: "Ctrl-C" not in line, process.stdout))
            url, code = re.search(r"(\S+)/#code=(\S+)&", printed).groups()
            with httpx.Client(base_url=f"{url}/v1", trust_env=False, timeout=60) as admin:
                key = admin.post("/pairings/redeem", json={"code": code}).json()["key"]
                admin.headers["Authorization"] = f"Bearer {key}"
                yield SimpleNamespace(admin=admin, link=re.search(r"surefix://\S+", printed)[0])
        finally:
            process.terminate()


def test_every_screen_works_against_the_demo(run_junit, demo):
    run_junit("org.surefix.app.live.DemoTest", link=demo.link)

    assert len(demo.admin.get("/sites/demo/surveys").json()) == 2
    assert "Google Pixel 8" in demo.admin.get("/sites/demo/live").text


def test_each_installation_of_the_sdk_gets_its_own_key(run_junit, demo):
    enrolment = demo.admin.post("/enrolments", json={"site": "demo", "max_uses": 2}).json()

    run_junit("org.surefix.sdk.live.EnrolmentTest", link=enrolment["link"])

    keys = [key for key in demo.admin.get("/keys").json() if key["pairing_id"] == enrolment["id"]]
    assert [key["role"] for key in keys] == ["locator", "locator"]


def test_only_the_demo_site_is_simulated(demo):
    demo.admin.put("/sites/real", json={})
    responses = [
        demo.admin.get(f"/sites/{site}/simulated-scan", params={"floor": floor, "x_m": x_m, "y_m": 1})
        for site, floor, x_m in [("demo", 1, 1e8), ("demo", 7, 1), ("demo", 0, "nan"), ("real", 0, 1)]
    ]
    assert [response.status_code for response in responses] == [200, 422, 422, 404]
