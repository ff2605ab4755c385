"""Replay and its limits."""

import asyncio
import re

from surefix.service.events import streams
from surefix.service.events.reader import Reader
from surefix.service.events.records import Event, EventBatch
from surefix.service.events.streams import StreamHub


def publish_events(hub, event_ids, event_type="enter"):
    events = [Event(event_id, event_type, "uid", "a", '"payload"') for event_id in event_ids]
    hub.publish_batches([EventBatch(event_ids[0] - 1, "leader", events)])


def open_reader(hub, last_event_id):
    reader = Reader("uid", "key", frozenset({"enter"}), lambda: True)
    hub.add_reader(reader, last_event_id)
    return reader


def read_ids(reader):
    reader.flush_backlog()
    frames = re.findall(r"id: (\d+)\ndata: (.*)\n\n", asyncio.run(reader.read_chunk()).decode())
    return ["gap" if "gap" in data else int(event_id) for event_id, data in frames]


def test_reader_that_is_ahead_of_this_replica_gets_no_duplicate():
    hub = StreamHub(0)
    publish_events(hub, [1])
    ahead, current = open_reader(hub, 3), open_reader(hub, None)
    publish_events(hub, [2, 3, 4])
    assert (read_ids(ahead), read_ids(current)) == ([4], [2, 3, 4])


def test_only_discarded_events_cause_a_gap(monkeypatch):
    monkeypatch.setattr(streams, "_MAX_REPLAY_BYTES", 2 * len('"payload"'))
    hub = StreamHub(0)
    for event_id in (1, 2, 3, 4):
        publish_events(hub, [event_id])
    publish_events(hub, range(5, 100), "position")
    assert read_ids(open_reader(hub, 1)) == ["gap", 3, 4]
    assert read_ids(open_reader(hub, 2)) == [3, 4]
