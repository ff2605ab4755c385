"""Two servers and a worker that share PostgreSQL and a broker."""

import pytest

from surefix.service.training.queue import JobQueue
from surefix.simulator import Phone, readings_of
from tests.servers import train_in_thread, wait_until

LOCATE = "/v1/sites/a/locate"


@pytest.fixture
def replicas(postgres, broker, serve, survey):
    shared = {"database_url": postgres.create_database(), "broker_url": broker.url}
    one, other = serve(**shared), serve(**shared)
    worker = JobQueue(one.backend.settings, one.backend.db, train_in_thread)
    worker.start()
    one.add_site("a", survey)
    assert one.train("a")["activated"]
    yield one, other
    worker.stop()


def send_scans(client, building, count, phone):
    scans = building.scan_at(*building.random_points(count), phone=phone)
    batch = [{"readings": readings_of(scans, i), "device": phone.name} for i in range(count)]
    client.post(f"{LOCATE}/batch", json={"scans": batch}).raise_for_status()


def test_replicas_share_keys_models_and_live_state(replicas, scan):
    one, other = replicas
    key = one.admin.post("/v1/keys", json={"role": "locator"}).json()
    here, there = one.create_client(key["key"]), other.create_client(key["key"])
    fix = here.post(LOCATE, json=scan | {"track": "", "ranges": 1, "share_as": "Ada"}).json()
    assert wait_until(lambda: other.admin.get("/v1/sites/a/live").json())[0]["fix"]["point"] == fix["point"]
    busy = wait_until(lambda: [ap["ap"] for ap in other.admin.get("/v1/sites/a/aps").json() if ap["airtime"]])
    assert busy == fix["range_next"]
    assert there.post(LOCATE, json=scan | {"track": fix["track"]}).json()["status"] == "ok"
    one.train("a")
    wait_until(lambda: there.post(LOCATE, json=scan).json()["model"] == 2)
    one.admin.delete(f"/v1/keys/{key['id']}")
    wait_until(lambda: there.post(LOCATE, json=scan).status_code == 401)


def test_device_offsets_are_shared_between_replicas_but_not_between_keys(replicas, building):
    one, other = replicas
    key, phone = one.create_key("locator"), Phone("odd", range_offset_m=2.5, rssi_offset_db=-6)
    send_scans(one.create_client(key), building, 300, phone)
    one.admin.get("/v1/sites/a/aps")
    request = {
        "readings": readings_of(building.scan_at(0, [3, 3], phone=phone), 0),
        "device": "odd",
        "ranges": 0,
    }
    learnt, shared = (server.create_client(key).post(LOCATE, json=request).json() for server in replicas)
    other_key_fix = other.admin.post(LOCATE, json=request).json()
    assert shared["point"] == pytest.approx(learnt["point"], abs=0.01)
    assert other_key_fix["circle"] != shared["circle"]


def test_keys_on_different_servers_agree_that_an_ap_has_moved(replicas, building):
    ap = building.aps[0]
    x_m, y_m = building.transmitters.xy_m[0]
    moved = building.moved(ap, [(x_m + 8) % 16, (y_m + 5) % 10])

    def get_faults():
        listed = [server.admin.get("/v1/sites/a/aps").json() for server in replicas][-1]
        return {each["ap"]: (each["clients"], each["confirmed"]) for each in listed if each["clients"]}

    alone = replicas[0].create_client(replicas[0].create_key("locator"))
    for name in "abcd":
        send_scans(alone, moved, 300, Phone(name))
    assert get_faults() == {ap: (1, True)}, "one key is one vote, however many devices it names"
    for server in replicas * 2:
        send_scans(server.create_client(server.create_key("locator")), moved, 300, Phone("e"))
    assert get_faults() == {ap: (5, True)}


def test_fixes_are_served_during_database_and_broker_outages(replicas, postgres, broker, scan):
    one, _ = replicas
    for daemon in (broker, postgres):
        daemon.stop()
        try:
            assert one.admin.post(LOCATE, json=scan | {"device": str(daemon.port)}).json()["status"] == "ok"
            assert one.admin.post("/v1/sites/a/train").status_code == 503
            assert [one.admin.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
        finally:
            daemon.start()
        wait_until(lambda: one.admin.get("/readyz").is_success)
    assert one.train("a")["model"] == 2
