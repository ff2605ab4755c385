"""The live view, with real fixes."""

from surefix.service.events import detector
from tests.servers import wait_until

LIVE, LOCATE = "/v1/sites/a/live", "/v1/sites/a/locate"


def list_live(server, name):
    return [device for device in server.admin.get(LIVE).json() if device["name"].startswith(name)]


def test_only_sharing_devices_are_listed_and_nothing_is_stored(trained, scan):
    trained.admin.post(LOCATE, json=scan | {"device": "<b>private"})
    fix = trained.admin.post(LOCATE, json=scan | {"share_as": "<b>Ada</b>", "track": ""}).json()
    (device,) = list_live(trained, "<b>")
    assert (device["name"], device["fix"]) == ("<b>Ada</b>", fix | {"track": None})
    assert trained.admin.get("/v1/sites/a").json()["history_days"] is None
    trained.admin.get("/v1/sites/a/history/zones")  # flushes the recorder
    assert not any(b"<b>Ada" in file.read_bytes() for file in trained.backend.settings.data.iterdir())


def test_device_expires(trained, scan, serve):
    server = serve(data=trained.backend.settings.data, lost_after_s=1)
    server.admin.post(LOCATE, json=scan | {"share_as": "brief"})
    assert list_live(server, "brief")
    wait_until(lambda: not list_live(server, "brief"))


def test_two_keys_with_one_name_are_two_devices(trained, scan):
    for _ in range(2):
        client = trained.create_client(trained.create_key("locator"))
        for _ in range(2):
            client.post(LOCATE, json=scan | {"share_as": "twin"}).raise_for_status()
    assert len({device["id"] for device in list_live(trained, "twin")}) == 2


def test_one_key_cannot_fill_the_live_view(trained, scan, monkeypatch):
    monkeypatch.setattr(detector, "MAX_BYTES_PER_KEY", 20_000)
    flooding, other = (trained.create_client(trained.create_key("locator")) for _ in range(2))
    for index in range(40):
        flooding.post(LOCATE, json=scan | {"share_as": f"flood {index}"}).raise_for_status()
    other.post(LOCATE, json=scan | {"share_as": "modest"})
    assert 5 <= len(list_live(trained, "flood")) <= 20
    assert list_live(trained, "modest")
