"""AP health, overrides, and the state that outlives a restart or a model switch."""

import math

import pytest

from surefix.service.serving import devices
from surefix.simulator import Phone, readings_of
from tests.servers import to_survey_csv

SITE = "/v1/sites/a"
PHONE = Phone("phone")
NEW_AP = "02:00:00:00:00:99"


@pytest.fixture
def server(own_trained):
    return own_trained


@pytest.fixture
def moved(building):
    x_m, y_m = building.transmitters.xy_m[0]
    return building.moved(building.aps[0], [(x_m + 8) % 16, (y_m + 5) % 10])


def send_scans(client, building, count, phone=PHONE):
    scans = building.scan_at(*building.random_points(count), phone=phone)
    batch = [{"readings": readings_of(scans, i), "device": phone.name} for i in range(count)]
    client.post(f"{SITE}/locate/batch", json={"scans": batch}).raise_for_status()


def request_fix(client, request):
    return client.post(f"{SITE}/locate", json=request).raise_for_status().json()


def get_aps(server):
    return {state["ap"]: state for state in server.admin.get(f"{SITE}/aps").raise_for_status().json()}


def list_confirmed(server):
    return [ap for ap, state in get_aps(server).items() if state["confirmed"]]


def test_health_is_unknown_until_scans_have_tested_an_ap(server, building):
    assert {state["health"] for state in get_aps(server).values()} == {"unknown"}
    send_scans(server.admin, building, 300)
    assert {state["health"] for state in get_aps(server).values()} == {"ok"}


def test_fault_found_by_the_only_key_stands_until_a_resurvey(server, serve, moved):
    key, ap = server.create_key("locator"), moved.aps[0]
    send_scans(server.create_client(key), moved, 300)
    assert list_confirmed(server) == [ap]
    assert "surefix_faulty_aps 1.0" in server.admin.get("/metrics").text
    server.stop()
    server = serve()
    send_scans(server.create_client(key), moved, 6)
    assert list_confirmed(server) == [ap]
    assert server.train("a")["activated"]
    assert list_confirmed(server) == [ap]
    server.add_site("a", moved.survey(spacing_m=2, scans_each=4))
    assert server.train("a")["activated"]
    assert list_confirmed(server) == []


def test_fault_found_by_one_key_does_not_change_the_fixes_of_another(server, serve, moved, scan):
    request = scan | {"ranges": 0}
    expected = request_fix(server.create_client(server.create_key("locator")), request)
    server.stop()  # so that the reporting key is the only one that the server has seen
    server = serve()
    send_scans(server.create_client(server.create_key("locator")), moved, 300)
    assert list_confirmed(server) == [moved.aps[0]]
    assert (
        request_fix(server.create_client(server.create_key("locator")), request)["point"] == expected["point"]
    )


def test_offsets_outlive_a_model_switch_and_a_restart(server, serve, building):
    key, phone = server.create_key("locator"), Phone("odd", range_offset_m=2.5, rssi_offset_db=-6)
    send_scans(server.create_client(key), building, 300, phone)
    request = {"readings": readings_of(building.scan_at(0, [3, 3], phone=phone), 0), "device": "odd"}

    def measure_shift_m(key):
        point = request_fix(server.create_client(key), request)["point"]
        return math.dist((point["x_m"], point["y_m"]), (learnt["x_m"], learnt["y_m"]))

    learnt = request_fix(server.create_client(key), request)["point"]
    other_key_shift_m = measure_shift_m(server.admin_key)
    server.train("a")
    assert measure_shift_m(key) < other_key_shift_m / 3
    server.stop()
    server = serve()
    assert measure_shift_m(key) < other_key_shift_m / 3


def test_ap_that_fails_all_ranging_is_reported_until_it_succeeds(server, scan):
    first, *others = sorted(scan["readings"], key=lambda reading: "rtt_m" not in reading)
    failed = {"ap": first["ap"], "rssi_dbm": first["rssi_dbm"], "rtt_failed": True}
    for _ in range(10):
        request_fix(server.admin, {"readings": [failed, *others]})
    assert get_aps(server)[first["ap"]]["health"] == "not_ranging"
    request_fix(server.admin, scan)
    assert get_aps(server)[first["ap"]]["health"] != "not_ranging"


def test_ap_that_is_asked_for_too_much_airtime_is_reported(server, scan):
    for _ in range(300):
        request_fix(server.admin, scan | {"ranges": 10})
    busiest = max(get_aps(server).values(), key=lambda state: state["airtime"])
    assert busiest["health"] == "overloaded" and "%" in busiest["detail"]


def test_excluded_ap_is_used_neither_in_fixes_nor_in_training(server, scan):
    ap = request_fix(server.admin, scan)["range_next"][0]
    server.admin.put(f"{SITE}/ap-overrides/{ap.upper()}", json={"excluded": True}).raise_for_status()
    distorted = [reading | {"rtt_m": 0.1} if reading["ap"] == ap else reading for reading in scan["readings"]]
    fix = request_fix(server.admin, {"readings": distorted, "ranges": 10})
    assert fix["point"] == request_fix(server.admin, scan)["point"] and ap not in fix["range_next"]
    assert get_aps(server)[ap]["health"] == "excluded"
    assert server.admin.get(f"{SITE}/training").json()["retraining_reasons"]
    server.train("a", activate="always")
    assert ap not in get_aps(server)
    server.admin.delete(f"{SITE}/ap-overrides/{ap}").raise_for_status()
    server.admin.post(f"{SITE}/models/1/activate")
    assert get_aps(server)[ap]["health"] != "excluded"


@pytest.mark.parametrize(("ap", "replaces", "status"), [("a", "c", 422), ("a", "a", 422), ("d", "a", 409)])
def test_replacements_must_form_chains(trained, ap, replaces, status):
    for new, old in ("ba", "cb"):
        trained.admin.put(f"{SITE}/ap-overrides/{new}", json={"replaces": old}).raise_for_status()
    assert trained.admin.put(f"{SITE}/ap-overrides/{ap}", json={"replaces": replaces}).status_code == status


def test_device_state_of_a_key_is_bounded_by_bytes(server, serve, scan, monkeypatch):
    monkeypatch.setattr(devices, "MAX_DEVICE_BYTES_PER_KEY", 20_000)
    server.stop()
    server = serve()
    request_fix(server.create_client(server.create_key("locator")), scan | {"device": "other key"})
    batch = {"scans": [scan | {"device": str(number)} for number in range(100)]}
    server.admin.post(f"{SITE}/locate/batch", json=batch).raise_for_status()
    kept = list(server.backend.sites.ready["a"]._devices._all)
    assert (kept[0].name, kept[-1].name) == ("other key", "99")
    assert sum(device.state.byte_count for device in kept[1:]) <= 20_000 and len(kept) < 20


def test_client_that_never_ranges_is_no_load(server, building):
    passive = {"readings": readings_of(building.scan_at(0, [7, 4]), 0, ranged=[])}
    for _ in range(30):
        assert request_fix(server.admin, passive)["range_next"]
        request_fix(server.admin, passive | {"device": "insistent", "ranges": 1})
    assert sum(state["ranges_per_s"] for state in get_aps(server).values()) <= 10 / 5


def test_replacement_takes_the_map_before_and_after_retraining(server, building, scan):
    old_ap = request_fix(server.admin, scan)["range_next"][0]
    renamed = {
        "readings": [r | {"ap": NEW_AP} if r["ap"] == old_ap else r for r in scan["readings"]],
        "ranges": 10,
    }
    only_new = {"readings": [r for r in renamed["readings"] if r["ap"] == NEW_AP]}
    assert request_fix(server.admin, only_new)["status"] == "no_known_ap"
    server.admin.put(f"{SITE}/ap-overrides/{NEW_AP}", json={"replaces": old_ap}).raise_for_status()
    for is_retrained in (False, True):
        if is_retrained:
            csv = to_survey_csv(building.survey(spacing_m=3, scans_each=2))
            server.add_site("a", csv.replace(old_ap.encode(), NEW_AP.encode()))
            assert server.train("a", activate="always")["activated"]
        range_next = request_fix(server.admin, renamed)["range_next"]
        assert NEW_AP in range_next and old_ap not in range_next
        assert request_fix(server.admin, only_new)["status"] == "ok"
        aps = get_aps(server)
        assert (aps[NEW_AP]["replaces"], old_ap in aps, len(aps)) == (old_ap, False, len(building.aps))
