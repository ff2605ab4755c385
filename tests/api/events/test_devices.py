"""Naming and forgetting devices."""

from surefix.service.events import devices
from tests.api.events.support import SITE, open_stream, share_fix, summarize_events

DEVICES = f"{SITE}/devices"


def test_name_applies_to_one_device_and_survives_a_restart(serve_site):
    server = serve_site()
    device_id, _ = (share_fix(server, "cart", "Lab", key_id=key_id) for key_id in ("one", "two"))
    renamed = server.admin.patch(f"{DEVICES}/{device_id}", json={"name": "Crash cart"}).json()
    assert (renamed["name"], renamed["device"], renamed["zone"]) == ("Crash cart", "cart", "Lab")
    assert {device["name"] for device in server.admin.get(f"{SITE}/live").json()} == {"Crash cart", "cart"}
    server.stop()
    server = serve_site()
    (stored,) = server.admin.get(DEVICES).json()
    assert (stored["id"], stored["is_sharing"]) == (device_id, False)
    with open_stream(server.admin) as stream:
        share_fix(server, "cart", "Lab", key_id="one")
        (event,) = stream.wait_for_events(1)
    assert (event["device_id"], event["device"], event["name"]) == (device_id, "cart", "Crash cart")
    assert server.admin.patch(f"{DEVICES}/{device_id}", json={"name": None}).json()["name"] == "cart"


def test_forgetting_deletes_name_and_history(site_server):
    admin = site_server.admin
    admin.put(f"{SITE}/history", json={"history_days": 1})
    device_id = share_fix(site_server, "cart", "Lab")
    admin.patch(f"{DEVICES}/{device_id}", json={"name": "Crash cart"}).raise_for_status()
    with open_stream(admin) as stream:
        share_fix(site_server, "cart", "Lab", xy_m=(5, 5))  # still in transit
        assert admin.delete(f"{DEVICES}/{device_id}").status_code == 204
        assert admin.get(DEVICES).json() == admin.get(f"{SITE}/live").json() == []
        assert admin.get(f"{SITE}/history/zones").json() == []
        assert admin.delete(f"{DEVICES}/{device_id}").status_code == 404
        share_fix(site_server, "cart", "Lab")
        events = stream.wait_for_events(2)
    assert summarize_events(events) == [("lost", "Lab"), ("enter", "Lab")]
    assert events[1]["name"] == "cart"


def test_all_devices_of_a_key_are_forgotten_together(site_server):
    for name, key_id in (("x", "one"), ("y", "one"), ("z", "two")):
        share_fix(site_server, name, None, key_id=key_id)
    assert site_server.admin.delete(DEVICES).status_code == 422
    site_server.admin.delete(DEVICES, params={"key_id": "one"}).raise_for_status()
    assert [device["name"] for device in site_server.admin.get(DEVICES).json()] == ["z"]


def test_device_of_another_site_is_not_found(site_server):
    site_server.add_site("b")
    device_id = share_fix(site_server, "cart", "Lab", site="b")
    site_server.admin.patch(f"/v1/sites/b/devices/{device_id}", json={"name": "B"}).raise_for_status()
    for method, path in (("PATCH", ""), ("DELETE", ""), ("DELETE", "/history")):
        response = site_server.admin.request(method, f"{DEVICES}/{device_id}{path}", json={"name": "A"})
        assert response.status_code == 404


def test_stored_devices_of_one_key_are_limited(site_server, monkeypatch):
    monkeypatch.setattr(devices, "MAX_STORED_DEVICES_PER_KEY", 2)
    site_server.admin.put(f"{SITE}/history", json={"history_days": 1})
    device_ids = [share_fix(site_server, name, "Lab") for name in "xyz"]
    share_fix(site_server, "other", "Lab", key_id="other")
    assert site_server.admin.get(f"{SITE}/history/zones").json()[0]["devices"] == 3
    assert site_server.admin.patch(f"{DEVICES}/{device_ids[2]}", json={"name": "Z"}).status_code == 409
