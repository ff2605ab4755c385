"""Conditional requests for sites, floors and plans."""

import pytest

IF_ABSENT, IF_PRESENT = {"If-None-Match": "*"}, {"If-Match": "*"}


@pytest.mark.parametrize("suffix", ["", "/floors/2"])
def test_a_conditional_put_only_creates_or_only_renames(server, suffix):
    path = f"/v1/sites/a{suffix}"
    if suffix:
        server.add_site("a")

    def put_name(name, headers=None):
        return server.admin.put(path, json={"name": name}, headers=headers).status_code

    assert put_name("Deleted", IF_PRESENT) == 412
    assert put_name("First", IF_ABSENT) == 200
    assert put_name("Second", IF_ABSENT) == 412
    assert server.admin.put(path).json()["name"] == "First"
    assert (put_name("Renamed", IF_PRESENT), put_name("Plain")) == (200, 200)


def test_a_plan_that_was_replaced_is_not_adjusted(server, plan_image):
    server.add_site("a")
    path = "/v1/sites/a/floors/0/plan"
    server.admin.put(path, params={"width_m": 30}, content=plan_image)
    for etag, expected_status in (('"another"', 412), (server.admin.get(path).headers["etag"], 200)):
        response = server.admin.patch(path, json={"width_m": 20}, headers={"If-Match": etag})
        assert response.status_code == expected_status
