"""One open event stream: its filter, and the server-sent events that it has not taken yet."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass, field

from surefix.service.events.records import Event
from surefix.service.runtime.logs import log_event

MAX_BACKLOG_BYTES = 4 << 20  # about five seconds of positions from 1,000 devices
KEEP_ALIVE_S = 5  # lets proxies and clients tell a quiet stream from a dead one
KEEP_ALIVE_COMMENT = b": keep-alive\n\n"
# Readers share their events and chunks. Each copies only one write, so stalled ones hold little memory.
_WRITE_BYTES, _REPLAYED_EVENTS_PER_WRITE = 256 << 10, 500


def encode_events(events: Iterable[Event]) -> bytes:
    return "".join([f"id: {event.id}\ndata: {event.json}\n\n" for event in events]).encode()


@dataclass(eq=False, slots=True)
class Reader:
    """The hub only appends to the backlog, so a slow reader delays nothing else."""

    site_uid: str
    key_id: str
    types: Set[str]
    is_authorized: Callable[[], bool]
    after_id: int = 0  # the reader has the events up to this id from an earlier connection
    replay: deque[Event] = field(default_factory=deque)  # precedes the backlog
    closed: asyncio.Event = field(default_factory=asyncio.Event)
    _backlog: deque[bytes] = field(default_factory=deque)
    _backlog_bytes: int = 0
    _appended_at_s: float = 0.0
    _is_flushed: asyncio.Event = field(default_factory=asyncio.Event)

    async def read_chunk(self) -> bytes:
        """Wait for the next frames. An empty result means that the stream has ended."""
        await self._is_flushed.wait()
        if self.replay:
            count = min(len(self.replay), _REPLAYED_EVENTS_PER_WRITE)
            return encode_events(self.replay.popleft() for _ in range(count))
        chunks, remaining_bytes = [], self._backlog_bytes - _WRITE_BYTES
        while self._backlog and self._backlog_bytes > remaining_bytes:
            chunks.append(self._backlog.popleft())
            self._backlog_bytes -= len(chunks[-1])
        if not self._backlog:
            self._is_flushed.clear()
        return b"".join(chunks)

    def append_chunk(self, chunk: bytes, now_s: float) -> None:
        """Queue `chunk`, or a comment if it is empty and one is due. A reader that is behind is closed."""
        if self.closed.is_set() or (not chunk and now_s - self._appended_at_s < KEEP_ALIVE_S):
            return
        if self._backlog_bytes > MAX_BACKLOG_BYTES:
            log_event("slow event stream dropped", logging.WARNING, key_id=self.key_id)
            self.close()
            return
        self._backlog.append(chunk or KEEP_ALIVE_COMMENT)
        self._backlog_bytes += len(self._backlog[-1])
        self._appended_at_s = now_s

    def flush_backlog(self) -> None:
        if self._backlog:
            self._is_flushed.set()

    def close(self) -> None:
        self.replay.clear()
        self._backlog.clear()
        self.closed.set()
        self._is_flushed.set()
