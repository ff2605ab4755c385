"""Fixes over plain requests and the socket, and what the admin sees of them."""

import gzip
import json
import logging
import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from surefix.api.schemas.fixes import Fix, Reading
from surefix.engine.data.limits import MAX_READINGS_PER_SCAN
from surefix.service.runtime.logs import JsonLinesFormatter
from surefix.simulator import Phone, readings_of

LOCATE = "/v1/sites/a/locate"


@pytest.fixture
def locate(trained):
    """Posts a request with a key of its own, which has taught the server nothing."""

    def post_request(request, **fields):
        response = trained.create_client(trained.create_key("locator")).post(LOCATE, json=request | fields)
        assert response.status_code == 200, response.text
        assert Fix.model_validate_json(response.text).model_dump() == response.json()
        return response.json()

    return post_request


def compute_distance_m(fix, xy_m):
    return math.dist((fix["point"]["x_m"], fix["point"]["y_m"]), xy_m)


def open_socket(server, key):
    url = server.url.replace("http", "ws") + "/v1/sites/a/track"
    return connect(url, additional_headers={"Authorization": f"Bearer {key}"}, proxy=None)


def test_regions_follow_the_confidence_as_far_as_the_survey_allows(locate, scan):
    low, usual, beyond = (locate(scan, confidence=confidence) for confidence in (0.5, 0.9, 0.9999))
    assert compute_distance_m(usual, (7, 4)) < 2
    assert low["circle"]["radius_m"] < usual["circle"]["radius_m"]
    assert usual["rectangle"]["x_min_m"] < usual["point"]["x_m"] < usual["rectangle"]["x_max_m"]
    assert (beyond["point"], beyond["circle"], beyond["rectangle"]) == (usual["point"], None, None)
    assert 0.9 < beyond["max_confidence"] < 0.9999


def test_fast_path_route_and_batch_agree(trained, locate, scan):
    zipped = {
        "content": gzip.compress(json.dumps(scan | {"ranges": 0}).encode()),
        "headers": {"Content-Encoding": "gzip"},
    }
    routed = trained.create_client(trained.create_key("locator")).post(LOCATE, **zipped).json()
    batch = (
        trained.create_client(trained.create_key("locator"))
        .post(f"{LOCATE}/batch", json={"scans": [scan]})
        .json()
    )
    assert locate(scan, ranges=0) == routed == batch["fixes"][0]


def test_outlier_readings_are_accepted(locate, scan):
    readings = scan["readings"]
    upper_case = [reading | {"ap": reading["ap"].upper()} for reading in readings] + [
        {"ap": "new", "rssi_dbm": -40}
    ]
    assert locate({"readings": upper_case})["point"] == locate(scan)["point"]
    for outlier in (
        {"rtt_m": 1e9, "rtt_std_m": 0},
        {"rtt_m": -1e9},
        {"rssi_dbm": 1e9, "age_s": 1e9},
        {"rtt_std_m": -1},
    ):
        assert compute_distance_m(locate({"readings": [readings[0] | outlier, *readings[1:]]}), (7, 4)) < 4
    for lost in ([], [{"ap": "new", "rssi_dbm": -40}]):
        fix = locate({"readings": lost})
        assert (fix["status"], fix["point"]) == ("no_known_ap", None)


MEASURES = st.none() | st.floats(-1e9, 1e9) | st.floats(-100, 30)
READINGS = st.fixed_dictionaries(
    {"ap": st.integers(0, 5), "age_s": st.none() | st.floats(0, 1e9), "rtt_failed": st.booleans()}
    | dict.fromkeys(["rssi_dbm", "rtt_m", "rtt_std_m", "rtt_rssi_dbm"], MEASURES)
)
REQUESTS = st.fixed_dictionaries(
    {"readings": st.lists(READINGS, max_size=9), "t_s": st.floats(0, 9) | st.floats(-1e11, 1e11)},
    optional={
        "confidence": st.floats(0, 1, exclude_min=True, exclude_max=True),
        "ranges": st.integers(0, 10),
        "radius_m": st.floats(1e-9, 1e6),
    },
)


@given(requests=st.lists(REQUESTS, max_size=5))
def test_any_readings_of_known_aps_get_a_well_formed_fix(trained, building, requests):
    """Generated requests from the schema alone never name an AP that the model knows."""
    token = ""
    for request in requests:
        readings = [reading | {"ap": building.aps[reading["ap"]]} for reading in request["readings"]]
        response = trained.admin.post(
            LOCATE, json=request | {"readings": readings, "track": token, "device": "odd"}
        )
        fix = Fix.model_validate_json(response.text)  # NaN would have become null
        assert (fix.status == "ok") == (fix.point is not None)
        token = fix.track


def test_one_sided_ranges_are_not_used(locate, scan):
    passive = [{"ap": reading["ap"], "rssi_dbm": reading.get("rssi_dbm")} for reading in scan["readings"]]
    one_sided = [reading | {"rtt_m": 2.0, "rtt_mode": "one_sided"} for reading in passive]
    assert locate({"readings": one_sided}, ranges=0) == locate({"readings": passive}, ranges=0)


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ('{"readings": [{"ap": "a", "rtt_m": NaN}]}', "readings[0].rtt_m"),
        ('{"readings": [{"ap": "a", "rssi_dbm": -Infinity}]}', "readings[0].rssi_dbm"),
        ('{"readings": [], "t_s": 1e999}', "t_s"),
        ('{"readings": [], "confidence": 90}', "confidence"),
        ('{"readings": [], "track": "AAAA"}', "track"),
        ('{"readings": [', "body"),
    ],
)
def test_a_bad_request_names_its_field(trained, body, field):
    response = trained.admin.post(LOCATE, content=body)
    assert response.status_code == 422
    assert response.json()["detail"].startswith(f"{field}:")


def test_the_ranging_protocol_and_its_airtime(trained, locate, building):
    here = building.scan_at(0, [7, 4])
    passive = {"readings": readings_of(here, 0, ranged=[])}
    first = locate(passive, ranges=2)
    assert len(first["range_next"]) == 2
    second = locate({"readings": readings_of(here, 0, ranged=first["range_next"])}, ranges=2)
    assert second["circle"]["radius_m"] < first["circle"]["radius_m"]
    assert len(locate(passive, radius_m=100)["range_next"]) < len(locate(passive, radius_m=0.1)["range_next"])
    crowd = trained.create_client(trained.create_key("locator"))
    asked = Counter(
        crowd.post(LOCATE, json=passive | {"ranges": 1}).json()["range_next"][0] for _ in range(200)
    )
    assert len(asked) > 1, "a crowd in one corner must not swamp one AP"
    aps = {ap["ap"]: ap for ap in trained.admin.get("/v1/sites/a/aps").json()}
    assert all(aps[ap]["airtime"] > 0 and aps[ap]["position"] for ap in asked)


def test_the_socket_tracks_as_plain_requests_do(trained, building):
    walk = building.walk(20, [Phone("walker")])
    requests = [{"readings": readings_of(walk, i), "t_s": walk.t_s[i], "ranges": 0} for i in range(len(walk))]
    client, token = trained.create_client(trained.create_key("locator")), ""
    with open_socket(trained, trained.create_key("locator")) as socket:
        for request in requests:
            socket.send("not JSON")
            assert json.loads(socket.recv())["status"] == 422
            socket.send(json.dumps(request))
            fix = client.post(LOCATE, json=request | {"track": token}).json()
            assert json.loads(socket.recv()) == fix
            token = fix["track"]
    assert compute_distance_m(fix, walk.xy_m[-1]) < 2


def test_revoking_a_key_closes_its_socket(trained, scan):
    key = trained.admin.post("/v1/keys", json={"role": "locator"}).json()
    with open_socket(trained, key["key"]) as socket:
        trained.admin.delete(f"/v1/keys/{key['id']}")
        socket.send(json.dumps(scan))
        with pytest.raises(ConnectionClosed, match="revoked"):
            socket.recv()


def test_logs_and_metrics_hold_no_key_and_no_position(trained, scan, caplog):
    key = trained.create_key("locator")
    caplog.handler.setFormatter(JsonLinesFormatter())
    with caplog.at_level(logging.INFO, "surefix"):
        fix = trained.create_client(key).post(f"{LOCATE}?key={key}", json=scan).json()
        trained.create_client().post(f"/v1/geolocate?key={key}", json={})
        trained.create_client(key).get(f"/v1/sites/{key}")
        trained.admin.post("/v1/sites/a/imports", content="scan_id,x_m,y_m,ap,rtt_m\n1,98765.4,0,a,3\n")
        metrics = trained.admin.get("/metrics").text
    lines = [json.loads(line) for line in caplog.text.splitlines()]
    assert ("/v1/sites/{site}/imports", 422) in [(line.get("route"), line.get("status")) for line in lines]
    assert 'surefix_fixes_total{status="ok"}' in metrics
    assert 'route="/v1/sites/{site}/locate",status="200"' in metrics
    for secret in (key, "98765.4", str(fix["point"]["x_m"])):
        assert secret not in caplog.text + metrics


def test_batch_tracks_as_single_requests_do(trained, building):
    walk = building.walk(20, [Phone("walker")])
    scans = [{"readings": readings_of(walk, i), "t_s": walk.t_s[i], "ranges": 0} for i in range(len(walk))]
    scans[5] |= {"readings": [], "east_m": 0.5, "north_m": 0.1, "steps": 1}
    single_client, batch_client = (trained.create_client(trained.create_key("locator")) for _ in range(2))
    expected, fixes, token = [{"track": ""}], [], ""
    for scan in scans:
        expected.append(single_client.post(LOCATE, json=scan | {"track": expected[-1]["track"]}).json())
    for part in (scans[:8], scans[8:]):
        response = batch_client.post(f"{LOCATE}/batch", json={"scans": part, "track": token}).json()
        fixes, token = fixes + response["fixes"], response["track"]
    assert [fix["point"] for fix in fixes] == [fix["point"] for fix in expected[1:]]
    assert token == expected[-1]["track"]
    untimed = batch_client.post(f"{LOCATE}/batch", json={"scans": [{"readings": []}], "track": ""})
    assert untimed.json()["detail"].startswith("scans[0].t_s")


def test_largest_scan_is_accepted_on_every_route(trained, scan):
    padding = dict.fromkeys(Reading.model_fields) | {"rssi_dbm": -71.12345678901234, "rtt_failed": False}
    unknown = [padding | {"ap": f"{i:012x}"} for i in range(MAX_READINGS_PER_SCAN - len(scan["readings"]))]
    request = {"readings": scan["readings"] + unknown}
    assert trained.admin.post(LOCATE, content=json.dumps(request, indent=2)).json()["point"]
    assert trained.admin.post(f"{LOCATE}/batch", json={"scans": [request]}).json()["fixes"][0]["point"]
    with open_socket(trained, trained.admin_key) as socket:
        socket.send(json.dumps(request))
        assert json.loads(socket.recv())["point"]
    access_points = [
        {"macAddress": reading["ap"], "signalStrength": -70, "ssid": "x" * 32} for reading in unknown
    ]
    assert trained.admin.post("/v1/geolocate", json={"wifiAccessPoints": access_points}).status_code == 404


def test_batch_that_reaches_the_rate_limit_is_charged_in_full(trained, scan):
    key = trained.admin.post("/v1/keys", json={"role": "locator", "rate_per_s": 0.01}).json()["key"]
    client, batch = trained.create_client(key), {"scans": [scan] * 20}
    assert client.post("/v1/sites/a/locate/batch", json=batch).status_code == 200
    assert int(client.get("/v1/me").headers["retry-after"]) == pytest.approx(20 * 100 - 60, abs=30)
