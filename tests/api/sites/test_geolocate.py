import json
import logging.handlers
import math

import pytest

from surefix.service.runtime.logs import JsonLinesFormatter
from surefix.simulator import readings_of
from tests.api.sites.control_points import to_wgs84

NOT_FOUND = {
    "error": {
        "errors": [{"domain": "geolocation", "reason": "notFound", "message": "Not found"}],
        "code": 404,
        "message": "Not found",
    }
}


def to_access_points(scans, index=0, format_address=str, **more):
    passive = [reading for reading in readings_of(scans, index) if reading.get("rssi_dbm")]
    return [{"macAddress": format_address(r["ap"]), "signalStrength": r["rssi_dbm"], **more} for r in passive]


@pytest.fixture(scope="module")
def geolocate(shared_server):
    client, own = shared_server.create_client(), shared_server.create_key("locator", "hq")
    return lambda aps=None, key=own, **request: client.post(
        "/v1/geolocate", params={"key": key}, **(request or {"json": {"wifiAccessPoints": aps}})
    )


@pytest.fixture(scope="module")
def scan(building):
    return building.scan_at(0, [(9, 5)])


def test_accuracy_is_the_radius_of_the_95_percent_circle(shared_server, geolocate, scan):
    readings = [{"ap": ap["macAddress"], "rssi_dbm": ap["signalStrength"]} for ap in to_access_points(scan)]
    fix = shared_server.admin.post(
        "/v1/sites/hq/locate", json={"readings": readings, "confidence": 0.95}
    ).json()
    assert geolocate(to_access_points(scan)).json() == {
        "location": pytest.approx({"lat": fix["wgs84"]["lat_deg"], "lng": fix["wgs84"]["lon_deg"]}, abs=1e-7),
        "accuracy": pytest.approx(fix["circle"]["radius_m"], rel=0.01),
    }


def test_circle_covers_the_true_position(geolocate, building):
    scans, held = building.scan_at(*building.random_points(100)), 0
    for index, (x_m, y_m) in enumerate(scans.xy_m):
        if (response := geolocate(to_access_points(scans, index))).is_success:
            truth, found = to_wgs84(x_m, y_m), response.json()
            off_deg = math.dist(found["location"].values(), truth.values())
            held += off_deg * 111_000 <= found["accuracy"]
    assert held >= 85


@pytest.mark.parametrize(
    "format_address",
    [
        str.upper,
        lambda ap: ap.replace(":", "-"),
        lambda ap: ap.replace(":", ""),
        lambda ap: bytes.fromhex(ap.replace(":", "")).hex(".", 2),
    ],
)
def test_mac_address_formats_are_accepted(geolocate, scan, format_address):
    odd = [{"macAddress": "01:23:45:67:89:cd"}, {"macAddress": None, "signalStrength": 0}, {}]
    body = {
        "considerIp": "false",
        "cellTowers": [],
        "wifiAccessPoints": to_access_points(scan, 0, format_address, channel=11) + odd,
    }
    response = geolocate(content=json.dumps(body), headers={"Content-Type": "text/plain"})
    assert response.json()["location"] == pytest.approx(
        geolocate(to_access_points(scan)).json()["location"], abs=1e-7
    )


def test_too_few_known_aps_returns_not_found(geolocate, scan):
    for response in (
        geolocate(content=b""),
        geolocate(json={"considerIp": True}),
        geolocate(to_access_points(scan)[:1] * 2),
        geolocate(to_access_points(scan, ssid="home_nomap")),
        geolocate(to_access_points(scan, format_address=lambda ap: "fe" + ap[2:])),
    ):
        assert (response.status_code, response.json()) == (404, NOT_FOUND)


@pytest.mark.parametrize("body", [b"{", b"[1]", b'{"wifiAccessPoints": [{"signalStrength": NaN}]}'])
def test_malformed_body_returns_parse_error(geolocate, body):
    response = geolocate(content=body, headers={"Content-Type": "application/json"})
    assert (response.status_code, response.json()["error"]["errors"][0]["reason"]) == (400, "parseError")


def test_a_key_finds_nothing_in_other_sites(shared_server, geolocate, scan, site):
    elsewhere = shared_server.create_key("locator", site.rpartition("/")[2])
    assert geolocate(to_access_points(scan), key=elsewhere).json() == NOT_FOUND
    assert geolocate(to_access_points(scan), key=shared_server.create_key("locator")).status_code == 200
    assert geolocate(to_access_points(scan), key="wrong").is_client_error


def test_key_is_never_logged(shared_server, geolocate, scan, caplog, monkeypatch):
    key = shared_server.create_key("locator", "hq")
    caplog.set_level(logging.DEBUG)
    written = logging.handlers.BufferingHandler(10_000)  # where the server's own handler would be
    monkeypatch.setattr(logging.root, "handlers", [written])
    geolocate(to_access_points(scan), key=key)
    geolocate([], key=key)
    geolocate(key=key + "x", content=b"{")
    served = [record for record in written.buffer if not record.name.startswith(("httpx", "httpcore"))]
    text = "\n".join(map(JsonLinesFormatter().format, served)) + shared_server.admin.get("/metrics").text
    assert '"route": "/v1/geolocate"' in text
    assert key not in text
