"""Every route against every role, and against another site's key."""

import re

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from surefix.api.app import create_api
from surefix.service.training import jobs

ROLES = ["viewer", "locator", "surveyor", "admin"]
READERS = set(ROLES)
VIEWERS, LOCATORS, SURVEYORS = {"viewer", "admin"}, {"locator", "surveyor", "admin"}, {"surveyor", "admin"}
SITE = "/v1/sites/{site}"
ALLOWED_ROLES = {  # any route that is not listed is for admins; None needs no key
    "GET /healthz": None,
    "GET /readyz": None,
    "POST /v1/pairings/redeem": None,
    "GET /metrics": READERS,
    "GET /v1/me": READERS,
    "GET /v1/sites": READERS,
    "POST /v1/geolocate": LOCATORS,
    f"GET {SITE}": READERS,
    f"GET {SITE}/floors/{{floor}}/plan": READERS,
    f"GET {SITE}/georeference": READERS,
    f"GET {SITE}/zones": READERS,
    f"GET {SITE}/zones.geojson": READERS,
    f"POST {SITE}/locate": LOCATORS,
    f"POST {SITE}/locate.geojson": LOCATORS,
    f"POST {SITE}/locate/batch": LOCATORS,
    f"GET {SITE}/events": VIEWERS,
    f"GET {SITE}/live": VIEWERS,
    f"GET {SITE}/live.geojson": VIEWERS,
    f"GET {SITE}/coverage": SURVEYORS,
    f"GET {SITE}/survey-findings": SURVEYORS,
    f"GET {SITE}/surveys": SURVEYORS,
    f"GET {SITE}/surveys/{{survey}}": SURVEYORS,
    f"PUT {SITE}/surveys/{{survey}}/batches/{{batch}}": SURVEYORS,
    f"POST {SITE}/imports": SURVEYORS,
}
ROUTES = [
    f"{method.upper()} {path}" for path, item in create_api().openapi()["paths"].items() for method in item
]


@pytest.fixture(scope="module")
def clients(trained):
    by_key = {
        (role, site): trained.create_client(trained.create_key(role, site))
        for role in ROLES
        for site in (None, "a", "b")
    }
    return by_key | {"none": trained.create_client(), "wrong": trained.create_client("sfx_wrong")}


@pytest.mark.parametrize("route", [route for route in ROUTES if route != f"DELETE {SITE}"])
def test_route(route, clients, scan):
    method, pattern = route.split()
    path, allowed = re.sub(r"{\w+}", "7", pattern.replace("{site}", "a")), ALLOWED_ROLES.get(route, {"admin"})
    body = None if method == "GET" else scan if path.endswith("locate") else {"unknown": 1}
    path += "?types=unknown" if path.endswith("/events") else ""  # a valid stream would never end
    for holder, client in clients.items():
        status = client.request(method, path, json=body).status_code
        if allowed and holder in ("none", "wrong"):
            assert status == 401, holder
        elif allowed and (
            holder[0] not in allowed
            or (holder[1] == "b" and "{site}" in pattern)
            or (holder[1] and path == "/metrics")
        ):
            assert status == 403, holder
        else:
            assert status not in (401, 403) and status < 500, holder


def test_only_its_admin_deletes_a_site(trained, clients):
    trained.add_site("c")
    for holder, client in clients.items():
        if holder != ("admin", None):
            assert client.delete("/v1/sites/c").status_code in (401, 403), holder
    own = trained.create_client(trained.create_key("admin", "c"))
    assert own.delete("/v1/sites/c").status_code == 204
    assert own.get("/v1/me").status_code == 401


def test_site_admin_cannot_access_other_sites(trained, clients):
    admin = clients["admin", "b"]
    trained.add_site("b")
    assert [site["id"] for site in admin.get("/v1/sites").json()] == ["b"]
    assert admin.get(f"/v1/jobs/{jobs.list_jobs(trained.backend.db, 'a')[0].id}").status_code == 403
    assert {key["site"] for key in admin.get("/v1/keys").json()} == {"b"}
    assert admin.delete(f"/v1/keys/{trained.admin.get('/v1/me').json()['id']}").status_code == 404
    for path in ("/v1/keys", "/v1/pairings"):
        statuses = [
            admin.post(path, json={"role": "admin", "site": site}).status_code for site in (None, "a", "b")
        ]
        assert statuses == [403, 403, 201]


def test_the_socket_checks_its_key_and_site(trained):
    url = trained.url.replace("http", "ws") + "/v1/sites/a/track"
    for key, status in (("", 401), ("sfx_wrong", 401), (trained.create_key("admin", "b"), 403)):
        with pytest.raises(InvalidStatus) as raised:
            connect(f"{url}?key={key}", proxy=None)
        assert raised.value.response.status_code == status


def test_key_in_the_query_is_rejected_on_other_routes(trained, clients):
    assert clients["none"].get(f"/v1/sites?key={trained.admin_key}").status_code == 401
