"""The channel between the processes of a server: observations in, events and live devices out."""

import time
from collections.abc import Sequence
from typing import Protocol

from surefix.service.events.records import Checkpoint, EventBatch, LiveDevice, Observation


class LeaseLostError(Exception):
    """Another process became the leader, so the commit was not applied."""


class EventBus(Protocol):
    """Call it from one thread. Calls may block, and raise UnavailableError."""

    def append_observations(self, observations: Sequence[Observation]) -> None: ...

    def request_positions(self, duration_s: int) -> None:
        """Have the leader emit `position` events for `duration_s`. Otherwise it saves their cost."""

    def are_positions_requested(self) -> bool: ...

    def acquire_lease(self) -> bool:
        """Try to become the leader. A new leader must load the checkpoint before anything else."""

    def renew_lease(self) -> bool:
        """Return whether this process has been the leader ever since it acquired the lease."""

    def release_lease(self) -> None: ...

    def load_checkpoint(self) -> Checkpoint | None: ...

    def take_observations(self, now_s: float) -> list[Observation]:
        """Return the leader's next observations in time order. They stay on the bus until a commit."""

    def commit(self, changes: Checkpoint, removed: Sequence[Observation], batch: EventBatch) -> None:
        """Atomically store the detector's `changes`, delete the `removed` devices and publish `batch`."""

    def read_batches(self) -> list[EventBatch]:
        """Return the batches that were committed since the last call."""

    def read_devices(self, site_uid: str) -> list[LiveDevice]: ...


class MemoryBus:
    """The bus of a server that is one process, which is always the leader."""

    def __init__(self) -> None:
        self._observations: list[Observation] = []
        self._batches: list[EventBatch] = []
        self._checkpoint: Checkpoint | None = None
        self._positions_until_s = 0.0

    def append_observations(self, observations: Sequence[Observation]) -> None:
        self._observations += observations

    def request_positions(self, duration_s: int) -> None:
        self._positions_until_s = time.monotonic() + duration_s

    def are_positions_requested(self) -> bool:
        return time.monotonic() < self._positions_until_s

    def acquire_lease(self) -> bool:
        return True

    def renew_lease(self) -> bool:
        return True

    def release_lease(self) -> None:
        """No other process waits for the lease."""

    def load_checkpoint(self) -> Checkpoint | None:
        return self._checkpoint

    def take_observations(self, now_s: float) -> list[Observation]:
        observations, self._observations = self._observations, []
        return observations

    def commit(self, changes: Checkpoint, removed: Sequence[Observation], batch: EventBatch) -> None:
        devices = self._checkpoint.devices if self._checkpoint else {}
        for observation in removed:
            devices.pop(observation.device_id, None)
        devices.update(changes.devices)
        self._checkpoint = Checkpoint(changes.last_event_id, changes.sites, devices)
        if batch.events:
            self._batches.append(batch)

    def read_batches(self) -> list[EventBatch]:
        batches, self._batches = self._batches, []
        return batches

    def read_devices(self, site_uid: str) -> list[LiveDevice]:
        devices = self._checkpoint.devices.values() if self._checkpoint else ()
        return [device for device in devices if device.observation.site_uid == site_uid]
