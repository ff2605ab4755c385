"""The bus of a cluster, on Redis or Valkey.

The leader holds an expiring lease. Its commit is one transaction that fails if the lease has changed, and
that stores the device states, appends the events and trims the processed observations. A successor thus
continues from exactly the state that the published events describe.
"""

import secrets
from collections import deque
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from msgspec import msgpack
from redis import WatchError

from surefix.service.events.bus import LeaseLostError
from surefix.service.events.records import Checkpoint, EventBatch, LiveDevice, Observation, SiteStatus
from surefix.service.runtime.shared_cache import connect_broker, translate_broker_errors

# A replica sends its observations once per tick. The leader waits for two ticks, so that it can sort the
# fixes of a device that alternates between replicas.
REORDER_DELAY_S = 0.5
_LEASE_MS = 3000  # the longest pause of events after the leader dies
_RETENTION_MS = 600_000  # of observations and events, also when no process is left to trim them
_DEVICE_RETENTION_MS = 3_600_000  # the largest `lost_after_s`
_MAX_BATCHES = 240  # a minute of commits at the full rate, for a replica that starts or falls behind
_MAX_OBSERVATION_ENTRIES = 10_000  # bounds the broker's memory while there is no leader

_LEASE, _CHECKPOINT, _DEVICES, _OBSERVATIONS, _BATCHES, _POSITIONS = (
    f"surefix:events:{name}"
    for name in ("lease", "checkpoint", "devices", "observations", "batches", "positions")
)
_encode_record = msgpack.Encoder(enc_hook=float).encode  # the hook converts NumPy scalars
_decode_observations = msgpack.Decoder(list[Observation]).decode
_decode_device = msgpack.Decoder(LiveDevice).decode
_decode_batch = msgpack.Decoder(EventBatch).decode
_decode_checkpoint = msgpack.Decoder(tuple[int, dict[str, SiteStatus]]).decode


class RedisBus:
    def __init__(self, url: str) -> None:
        self._redis = connect_broker(url)
        self._lease_token = b""
        self._batch_cursor = self._observation_cursor = b"0"
        self._delayed: list[Observation] = []
        self._untrimmed: deque[tuple[bytes, float]] = deque()  # each read entry's id and latest `at_s`
        self._taken_through_s = 0.0

    def append_observations(self, observations: Sequence[Observation]) -> None:
        if not observations:
            return
        entry = {"data": _encode_record(observations)}
        with translate_broker_errors(), self._redis.pipeline(transaction=False) as commands:
            commands.xadd(_OBSERVATIONS, entry, maxlen=_MAX_OBSERVATION_ENTRIES)
            commands.pexpire(_OBSERVATIONS, _RETENTION_MS).execute()

    def request_positions(self, duration_s: int) -> None:
        with translate_broker_errors():
            self._redis.set(_POSITIONS, 1, ex=duration_s)

    def are_positions_requested(self) -> bool:
        with translate_broker_errors():
            return bool(self._redis.exists(_POSITIONS))

    def acquire_lease(self) -> bool:
        if self._lease_token and self.renew_lease():
            return True
        self._lease_token = secrets.token_hex(8).encode()
        with translate_broker_errors():
            is_acquired = bool(self._redis.set(_LEASE, self._lease_token, nx=True, px=_LEASE_MS))
        if not is_acquired:
            self._lease_token = b""
        return is_acquired

    def renew_lease(self) -> bool:
        """If the lease is another's by now, this extends that one once, which is harmless."""
        with translate_broker_errors():
            return bool(self._redis.getex(_LEASE, px=_LEASE_MS) == self._lease_token)

    def release_lease(self) -> None:
        with translate_broker_errors(), self._redis.pipeline() as transaction:
            self._begin_as_leader(transaction)
            self._execute_as_leader(transaction.delete(_LEASE))

    def load_checkpoint(self) -> Checkpoint | None:
        self._observation_cursor, self._delayed, self._untrimmed = b"0", [], deque()
        with translate_broker_errors():
            stored = self._redis.get(_CHECKPOINT)
        if stored is None:
            return None
        last_event_id, sites = _decode_checkpoint(stored)
        devices = {device.observation.device_id: device for device in self._read_all_devices()}
        return Checkpoint(last_event_id, sites, devices)

    def take_observations(self, now_s: float) -> list[Observation]:
        for entry_id, data in self._read_entries(_OBSERVATIONS, self._observation_cursor):
            observations = _decode_observations(data)
            self._delayed += observations
            self._untrimmed.append((entry_id, observations[-1].at_s))
            self._observation_cursor = entry_id
        self._taken_through_s = through_s = now_s - REORDER_DELAY_S
        due = [observation for observation in self._delayed if observation.at_s <= through_s]
        self._delayed = [observation for observation in self._delayed if observation.at_s > through_s]
        return sorted(due, key=attrgetter("at_s"))

    def commit(self, changes: Checkpoint, removed: Sequence[Observation], batch: EventBatch) -> None:
        processed_ids = []
        while self._untrimmed and self._untrimmed[0][1] <= self._taken_through_s:
            processed_ids.append(self._untrimmed.popleft()[0])
        states = {device_id: _encode_record(device) for device_id, device in changes.devices.items()}
        with translate_broker_errors(), self._redis.pipeline() as transaction:
            self._begin_as_leader(transaction)
            transaction.set(_CHECKPOINT, _encode_record((changes.last_event_id, changes.sites)))
            if removed:
                transaction.hdel(_DEVICES, *(observation.device_id for observation in removed))
            if states:
                transaction.hset(_DEVICES, mapping=states).pexpire(_DEVICES, _DEVICE_RETENTION_MS)
            if processed_ids:
                transaction.xdel(_OBSERVATIONS, *processed_ids)
            if batch.events:
                entry = {"data": _encode_record(batch)}
                transaction.xadd(_BATCHES, entry, maxlen=_MAX_BATCHES, approximate=False)
                oldest_ms = int(self._taken_through_s * 1000) - _RETENTION_MS
                transaction.xtrim(_BATCHES, minid=oldest_ms, approximate=False).pexpire(
                    _BATCHES, _RETENTION_MS
                )
            self._execute_as_leader(transaction)

    def read_batches(self) -> list[EventBatch]:
        batches = []
        for entry_id, data in self._read_entries(_BATCHES, self._batch_cursor):
            batches.append(_decode_batch(data))
            self._batch_cursor = entry_id
        return batches

    def read_devices(self, site_uid: str) -> list[LiveDevice]:
        return [device for device in self._read_all_devices() if device.observation.site_uid == site_uid]

    def _read_all_devices(self) -> list[LiveDevice]:
        with translate_broker_errors():
            return list(map(_decode_device, self._redis.hvals(_DEVICES)))

    def _read_entries(self, stream: str, after_id: bytes) -> list[tuple[bytes, bytes]]:
        with translate_broker_errors():
            entries = self._redis.xrange(stream, min=b"(" + after_id)
        return [(entry_id, entry[b"data"]) for entry_id, entry in entries]

    def _begin_as_leader(self, transaction: Any) -> None:
        transaction.watch(_LEASE)
        if transaction.get(_LEASE) != self._lease_token:
            raise LeaseLostError
        transaction.multi()

    def _execute_as_leader(self, transaction: Any) -> None:
        try:
            transaction.execute()
        except WatchError:
            raise LeaseLostError from None
