"""Pairing codes, enrolment codes, console links and key lifetimes."""

from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import pytest

from surefix.service.access import keys, pairing
from surefix.store.tables.base import get_utc_now
from tests.servers import wait_until


@pytest.fixture
def server(server):
    server.add_site("a")
    return server


def redeem_code(server, code, **fields):
    return server.create_client().post("/v1/pairings/redeem", json={"code": code, **fields})


def create_enrolment(client, **fields):
    return client.post("/v1/enrolments", json={"site": "a", "max_uses": 3} | fields)


def get_state(server, code):
    return server.admin.get(f"/v1/pairings/{code['id']}").json()["state"]


def get_key(server, key_id):
    return next(key for key in server.admin.get("/v1/keys").json() if key["id"] == key_id)


def test_enrolment_gives_distinct_locator_keys_up_to_its_limit(server):
    code = create_enrolment(server.admin, name="Guests").json()
    assert parse_qs(urlsplit(code["link"]).query)["code"] == [code["code"]]
    responses = [redeem_code(server, code["code"], name="Pixel") for _ in range(4)]
    assert [response.status_code for response in responses] == [201, 201, 201, 404]
    identities = [server.create_client(r.json()["key"]).get("/v1/me").json() for r in responses[:3]]
    assert [(me["role"], me["site"], me["name"]) for me in identities] == [
        ("locator", "a", f"Guests {number}: Pixel") for number in (1, 2, 3)
    ]
    (listed,) = server.admin.get("/v1/pairings").json()
    assert (listed["kind"], listed["state"], listed["use_count"]) == ("enrolment", "used", 3)
    assert "code" not in listed


@pytest.mark.parametrize("revoke_keys", [False, True])
def test_withdrawn_code_is_refused_and_its_keys_are_revoked_on_request(server, revoke_keys):
    code = create_enrolment(server.admin).json()
    key = redeem_code(server, code["code"]).json()
    assert get_key(server, key["id"])["pairing_id"] == code["id"]
    server.admin.delete(f"/v1/pairings/{code['id']}", params={"revoke_keys": revoke_keys}).raise_for_status()
    assert (redeem_code(server, code["code"]).status_code, get_state(server, code)) == (404, "withdrawn")
    assert server.create_client(key["key"]).get("/v1/me").status_code == (401 if revoke_keys else 200)


def test_codes_are_withdrawn_with_their_creator(server):
    creator = server.create_client(server.create_key("admin"))
    codes = [creator.post("/v1/pairings", json={"role": "admin"}).json(), create_enrolment(creator).json()]
    unrelated = create_enrolment(server.admin).json()
    server.admin.delete(f"/v1/keys/{codes[0]['created_by']}").raise_for_status()
    assert [redeem_code(server, code["code"]).status_code for code in (*codes, unrelated)] == [404, 404, 201]


def test_site_admin_cannot_see_or_withdraw_codes_of_other_sites(server):
    code = create_enrolment(server.admin).json()
    other = server.create_client(server.create_key("admin", "b"))
    assert other.get("/v1/pairings").json() == []
    assert other.delete(f"/v1/pairings/{code['id']}").status_code == 404
    assert create_enrolment(other).status_code == 403


def test_key_expires_together_with_its_codes(server):
    expires_at = (get_utc_now() + timedelta(seconds=3)).isoformat()
    key = server.admin.post("/v1/keys", json={"role": "admin", "expires_at": expires_at}).json()
    client = server.create_client(key["key"])
    code = create_enrolment(client).raise_for_status().json()
    wait_until(lambda: client.post("/v1/sites/a/locate", json={"readings": []}).status_code == 401)
    assert (get_key(server, key["id"])["state"], get_state(server, code)) == ("expired", "expired")
    response = server.admin.post("/v1/keys", json={"role": "admin", "expires_at": expires_at})
    assert (response.status_code, "past" in response.text) == (422, True)


def test_last_use_is_listed_at_once_and_survives_a_restart(server, serve):
    key = server.admin.post("/v1/keys", json={"role": "viewer"}).json()
    assert get_key(server, key["id"])["last_used_at"] is None
    server.create_client(key["key"]).get("/v1/me")
    used_at = get_key(server, key["id"])["last_used_at"]
    server.stop()
    assert used_at and get_key(serve(), key["id"])["last_used_at"] == used_at


def test_console_link_works_once_and_gives_an_expiring_key(server):
    link = pairing.create_console_link(server.backend.db, server.listener.address, "a")
    fields = parse_qs(urlsplit(link).fragment)
    assert "sfx_" not in link and fields["site"] == ["a"]
    assert [redeem_code(server, fields["code"][0]).status_code for _ in range(2)] == [201, 404]
    key = keys.list_keys(server.backend.db)[-1]
    assert key.role == "admin" and key.expires_at <= get_utc_now() + pairing.CONSOLE_KEY_LIFETIME


def test_blank_name_is_rejected(server):
    assert server.admin.post("/v1/keys", json={"role": "viewer", "name": "  "}).status_code == 422
