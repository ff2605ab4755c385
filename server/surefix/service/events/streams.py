"""Fan-out of events to this process's readers as server-sent events. Use it from the event loop only."""

import time
from collections import defaultdict, deque
from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from surefix.errors import ConflictError
from surefix.service.events.reader import KEEP_ALIVE_COMMENT, Reader, encode_events
from surefix.service.events.records import Event, EventBatch, EventType

MAX_READERS_PER_KEY = 200
REPLAY_S, POSITION_REPLAY_S = 600, 30
_MAX_REPLAY_BYTES = 8 << 20  # for each site, and as much again for its positions
# A write to a reader costs as much as a tenth of a fix, so many readers get their events in fewer writes.
_MAX_WRITES_PER_S, _MAX_WRITE_INTERVAL_S = 100, 0.9


class _Segment(NamedTuple):
    received_at_s: float
    size_bytes: int
    events: list[Event]


@dataclass(slots=True)
class _ReplayBuffer:
    retention_s: float
    segments: deque[_Segment] = field(default_factory=deque)
    size_bytes: int = 0
    discarded_through_id: int = 0

    def append_events(self, events: list[Event], now_s: float) -> None:
        if events:
            self.segments.append(_Segment(now_s, sum(len(event.json) for event in events), events))
            self.size_bytes += self.segments[-1].size_bytes

    def discard_expired(self, now_s: float) -> None:
        while self.segments and (
            self.size_bytes > _MAX_REPLAY_BYTES or self.segments[0].received_at_s < now_s - self.retention_s
        ):
            segment = self.segments.popleft()
            self.size_bytes -= segment.size_bytes
            self.discarded_through_id = segment.events[-1].id

    def list_events_after(self, event_id: int) -> list[Event]:
        segments = (segment for segment in self.segments if segment.events[-1].id > event_id)
        return [event for segment in segments for event in segment.events if event.id > event_id]


class StreamHub:
    """`first_id` is the event id at which this process started; earlier events may be unknown to it."""

    def __init__(self, first_id: int) -> None:
        self._readers: set[Reader] = set()
        # Positions have their own buffer, so that their volume cannot displace the other events.
        self._events = defaultdict[str, _ReplayBuffer](lambda: _ReplayBuffer(REPLAY_S))
        self._positions = defaultdict[str, _ReplayBuffer](lambda: _ReplayBuffer(POSITION_REPLAY_S))
        self._complete_after_id = first_id
        self._last_id: int | None = None
        self._flushed_at_s = 0.0
        self._is_closed = False

    @property
    def reader_count(self) -> int:
        return len(self._readers)

    def has_position_reader(self) -> bool:
        return any(EventType.POSITION in reader.types for reader in self._readers)

    def add_reader(self, reader: Reader, last_event_id: int | None) -> None:
        """Start with the buffered events after `last_event_id`, preceded by `gap` if some are missing."""
        if sum(other.key_id == reader.key_id for other in self._readers) >= MAX_READERS_PER_KEY:
            raise ConflictError(f"This key already has {MAX_READERS_PER_KEY} open event streams.")
        if last_event_id is not None:
            reader.after_id = last_event_id
            buffers = [self._events[reader.site_uid]]
            if EventType.POSITION in reader.types:
                buffers.append(self._positions[reader.site_uid])
            complete_after_id = max(self._complete_after_id, buffers[0].discarded_through_id)
            if last_event_id < complete_after_id:
                reader.replay.append(_create_gap(complete_after_id))
                reader.after_id = complete_after_id
            events = (event for buffer in buffers for event in buffer.list_events_after(reader.after_id))
            reader.replay += sorted(event for event in events if event.type in reader.types)
        reader.append_chunk(KEEP_ALIVE_COMMENT, time.monotonic())
        reader.flush_backlog()
        self._readers.add(reader)
        if self._is_closed:
            reader.close()

    def remove_reader(self, reader: Reader) -> None:
        self._readers.discard(reader)

    def publish_batches(self, batches: Iterable[EventBatch]) -> None:
        """Call it every tick, also without batches: it ends unauthorized streams and sends keep-alives."""
        now_s = time.monotonic()
        for reader in self._readers:
            if not reader.is_authorized():
                reader.close()
        self._readers = {reader for reader in self._readers if not reader.closed.is_set()}
        events_by_site = defaultdict[str, list[Event]](list)
        for batch in batches:
            if batch.previous_id != self._last_id:
                self._deliver_events(events_by_site, now_s)
                events_by_site.clear()
                self._record_gap(batch.previous_id, now_s)
            self._last_id = batch.events[-1].id
            for event in batch.events:
                events_by_site[event.site_uid].append(event)
        self._deliver_events(events_by_site, now_s)
        if now_s - self._flushed_at_s >= min(len(self._readers) / _MAX_WRITES_PER_S, _MAX_WRITE_INTERVAL_S):
            self._flushed_at_s = now_s
            for reader in self._readers:
                reader.flush_backlog()
        for buffer in (*self._events.values(), *self._positions.values()):
            buffer.discard_expired(now_s)

    def close(self) -> None:
        """End every stream, so that the server can shut down."""
        self._is_closed = True
        for reader in self._readers:
            reader.close()

    def _record_gap(self, through_id: int, now_s: float) -> None:
        if self._last_id is not None:
            for reader in self._readers:
                reader.append_chunk(encode_events([_create_gap(through_id)]), now_s)
        self._complete_after_id = through_id

    def _deliver_events(self, events_by_site: dict[str, list[Event]], now_s: float) -> None:
        for site_uid, events in events_by_site.items():
            position = EventType.POSITION
            self._events[site_uid].append_events([e for e in events if e.type != position], now_s)
            self._positions[site_uid].append_events([e for e in events if e.type == position], now_s)
        chunks: dict[tuple[str, Set[str], int], bytes] = {}  # readers with equal filters share one encoding
        for reader in self._readers:
            events = events_by_site.get(reader.site_uid, [])
            after_id = reader.after_id if events and reader.after_id >= events[0].id else 0
            if (key := (reader.site_uid, reader.types, after_id)) not in chunks:
                chunks[key] = encode_events(e for e in events if e.type in reader.types and e.id > after_id)
            reader.append_chunk(chunks[key], now_s)


def _create_gap(through_id: int) -> Event:
    return Event(through_id, "gap", "", "", f'{{"type":"gap","id":{through_id}}}')
