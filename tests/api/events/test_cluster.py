"""Two replicas that share a broker: each event is emitted once, whichever of them took the fix."""

import itertools
import time

import pytest

from surefix.service.events.bus import LeaseLostError
from surefix.service.events.leader import Leader
from surefix.service.events.records import Checkpoint, EventBatch, Observation
from surefix.service.events.redis_bus import RedisBus
from surefix.service.runtime.shared_cache import connect_broker
from tests.api.events.support import SITE, TIMEOUT_S, open_stream, share_fix, summarize_events
from tests.servers import wait_until

ZONES = ["A", "B", "C", "A", "C", "B"]


@pytest.fixture
def replicas(broker, serve_site):
    """The first one is the leader."""
    return serve_site(broker_url=broker.url), serve_site(broker_url=broker.url)


def list_expected_events(zones):
    moves = [[("exit", old), ("enter", new)] for old, new in itertools.pairwise(zones)]
    return [("enter", zones[0]), *itertools.chain.from_iterable(moves)]


def test_fixes_that_alternate_between_replicas_give_each_event_once(replicas):
    expected, servers = list_expected_events(ZONES), itertools.cycle(replicas)
    replicas[1].admin.put(f"{SITE}/history", json={"history_days": 1})
    with open_stream(replicas[0].admin) as first, open_stream(replicas[1].admin) as second:
        for zone in ZONES:
            for _ in range(3):
                device_id = share_fix(next(servers), "cart", zone)
        assert first.wait_for_events(len(expected)) == second.wait_for_events(len(expected))
    assert summarize_events(first.events) == expected
    with open_stream(replicas[1].admin, last_event_id=first.ids[4]) as resumed:
        assert resumed.wait_for_events(len(expected) - 5) == first.events[5:]
    admin = replicas[1].admin
    assert [device["zone"] for device in admin.get(f"{SITE}/live").json()] == ["B"]
    wait_until(lambda: len(admin.get(f"{SITE}/history/zones").json()) == 3, TIMEOUT_S)
    admin.delete(f"{SITE}/devices/{device_id}").raise_for_status()
    wait_until(lambda: not replicas[0].admin.get(f"{SITE}/devices").json(), TIMEOUT_S)


def test_reader_on_one_replica_receives_positions_from_both(replicas):
    with open_stream(replicas[1].admin, types="position") as stream:
        replicas[1].admin.get(f"{SITE}/live")  # waits for a tick, however slow the machine is
        for name, server in zip("xy", replicas, strict=True):
            share_fix(server, name, "A")
        assert {event["device"] for event in stream.wait_for_events(2)} == {"x", "y"}


def test_successor_continues_without_loss_or_repetition(replicas):
    leader, successor = replicas
    with open_stream(successor.admin) as stream:
        share_fix(leader, "cart", "A", count=3)
        stream.wait_for_events(1)
        share_fix(leader, "cart", "B", count=3)
        leader.stop()
        share_fix(successor, "cart", "C", count=3)
        assert summarize_events(stream.wait_for_events(5)) == list_expected_events("ABC")


def test_broker_restart_is_reported_as_a_gap(replicas, broker):
    with open_stream(replicas[1].admin) as stream:
        share_fix(replicas[0], "cart", "A")
        stream.wait_for_events(1)
        broker.stop()
        share_fix(replicas[1], "cart", "B", count=3)
        assert replicas[1].admin.get(f"{SITE}/live").status_code == 503
        broker.start()
        assert summarize_events(stream.wait_for_events(3)) == [("enter", "A"), ("gap", None), ("enter", "B")]


def test_paused_leader_cannot_commit_after_its_lease_expired(broker):
    buses = [RedisBus(broker.url) for _ in range(2)]
    paused, successor = (Leader(bus, name, 30, lambda _: None) for bus, name in zip(buses, "12", strict=True))
    now_s = time.time()
    buses[1].request_positions(60)

    def append_fixes(zone, at_s):
        fields = {"fix_json": "{}", "floor": 0, "zone_probabilities": {zone: 1.0}}
        buses[0].append_observations([Observation(at_s + i / 10, "uid", "id", **fields) for i in range(3)])

    append_fixes("A", now_s - 5)
    append_fixes("A", now_s - 5)  # a retry after a lost acknowledgement
    assert len(paused.run_step({}, now_s)) == 3
    append_fixes("B", now_s - 4)
    assert successor.run_step({}, now_s) == []
    assert 0 < connect_broker(broker.url).pttl("surefix:events:lease") <= 3000
    connect_broker(broker.url).delete("surefix:events:lease")
    assert len(successor.run_step({}, now_s)) == 3
    with pytest.raises(LeaseLostError):
        buses[0].commit(Checkpoint(0, {}, {}), [], EventBatch(0, "1", []))
    assert paused.run_step({}, now_s) == []
    assert paused.devices is None
    types = [event.type for batch in buses[0].read_batches() for event in batch.events]
    assert [name for name in types if name != "position"] == ["enter", "exit", "enter"]
    assert types.count("position") == 6
