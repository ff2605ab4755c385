"""Turns observations and site statuses into events. It does no I/O, and only the leader runs it."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import orjson

from surefix.service.events.records import (
    Checkpoint,
    DeviceUpdate,
    Event,
    EventType,
    LiveDevice,
    Observation,
    SiteStatus,
)
from surefix.service.events.zone_filter import ZoneFilter
from surefix.service.runtime.logs import log_event

MAX_BYTES_PER_KEY = 4 << 20  # of live devices, over all sites; about 2,000 typical ones
_DEVICE_OVERHEAD_BYTES = 1000  # the Python objects of one device, besides its text
_ZONE_OVERHEAD_BYTES = 100  # likewise, of one entry of `zone_probabilities`


@dataclass(slots=True)
class Detection:
    """The result of one step. It is committed as a whole or not at all."""

    previous_id: int
    events: list[Event] = field(default_factory=list)
    changed_devices: dict[str, LiveDevice] = field(default_factory=dict)
    removed_devices: list[Observation] = field(default_factory=list)  # the last observation of each
    updates: list[DeviceUpdate] = field(default_factory=list)


def convert_to_event_id(time_s: float) -> int:
    """Ids follow the clock in microseconds, so that they keep increasing after all state is lost."""
    return int(time_s * 1e6)


class Detector:
    """`get_name(device_id)` returns the name that an admin gave the device, if any."""

    def __init__(self, state: Checkpoint, lost_after_s: float, get_name: Callable[[str], str | None]) -> None:
        self.state = state
        self._lost_after_s, self._get_name = lost_after_s, get_name
        self._bytes_by_key = Counter[str]()
        for device in state.devices.values():
            device.size_bytes = _estimate_bytes(device.observation)
            self._bytes_by_key[device.observation.key_id] += device.size_bytes
        self._full_key_ids: set[str] = set()
        self._detection = Detection(state.last_event_id)
        self._next_id = 0

    def detect_events(
        self,
        observations: Iterable[Observation],
        sites: Mapping[str, SiteStatus],
        now_s: float,
        *,
        expire: bool,
        emit_positions: bool,
    ) -> Detection:
        """Process `observations`, which are in time order. With `expire`, silent devices become lost."""
        self._detection = Detection(self.state.last_event_id)
        self._next_id = max(self.state.last_event_id + 1, convert_to_event_id(now_s))
        for observation in observations:
            self._process_observation(observation, emit_positions)
        if expire:
            oldest_s = now_s - self._lost_after_s
            for device in [d for d in self.state.devices.values() if d.observation.at_s < oldest_s]:
                self._remove_device(device, now_s)
                self._detection.updates.append(DeviceUpdate(device.observation, None, is_lost=True))
        for site_uid, status in sites.items():
            if status != self.state.sites.get(site_uid):
                self._compare_status(site_uid, status, now_s)
        self.state.sites = dict(sites)
        return self._detection

    def _process_observation(self, observation: Observation, emit_position: bool) -> None:
        device = self.state.devices.get(observation.device_id)
        if observation.fix_json is None:
            if device:
                self._remove_device(device, observation.at_s)
            self._detection.updates.append(DeviceUpdate(observation, None))
            return
        if device and observation.at_s <= device.observation.at_s:
            return  # a repeated delivery, or one that a later fix has overtaken
        size_bytes = _estimate_bytes(observation)
        added_bytes = size_bytes - (device.size_bytes if device else 0)
        if not self._reserve_bytes(observation.key_id, added_bytes, is_new_device=device is None):
            return
        if device is None:
            device = self.state.devices[observation.device_id] = LiveDevice(observation, ZoneFilter())
        device.observation, device.size_bytes, zone_filter = observation, size_bytes, device.zone_filter
        previous_floor, at_s = zone_filter.floor, observation.at_s
        exited, entered = zone_filter.update(observation.floor, observation.zone_probabilities)
        for zone in exited:
            self._emit_device_event(EventType.EXIT, observation, zone, previous_floor, at_s)
        for zone in entered:
            self._emit_device_event(EventType.ENTER, observation, zone, observation.floor, at_s)
        if emit_position:
            self._emit_device_event(EventType.POSITION, observation, zone_filter.zone, device.floor, at_s)
        self._detection.changed_devices[observation.device_id] = device
        zone_on_floor = zone_filter.zone if zone_filter.floor == observation.floor else None
        self._detection.updates.append(DeviceUpdate(observation, zone_on_floor))

    def _reserve_bytes(self, key_id: str, added_bytes: int, *, is_new_device: bool) -> bool:
        """New devices leave a tenth of the limit free, since the fixes of present ones vary in size."""
        total_bytes = self._bytes_by_key[key_id] + added_bytes
        if total_bytes <= (0.9 * MAX_BYTES_PER_KEY if is_new_device else MAX_BYTES_PER_KEY):
            self._bytes_by_key[key_id] = total_bytes
            return True
        if key_id not in self._full_key_ids:
            self._full_key_ids.add(key_id)
            log_event("too many sharing devices", logging.WARNING, key_id=key_id)
        return False

    def _remove_device(self, device: LiveDevice, at_s: float) -> None:
        observation = device.observation
        del self.state.devices[observation.device_id]
        self._bytes_by_key[observation.key_id] -= device.size_bytes
        self._detection.changed_devices.pop(observation.device_id, None)
        self._detection.removed_devices.append(observation)
        self._emit_device_event(EventType.LOST, observation, device.zone_filter.zone, device.floor, at_s)

    def _compare_status(self, site_uid: str, status: SiteStatus, at_s: float) -> None:
        previous = self.state.sites.get(site_uid) or SiteStatus(status.site_id, None, {})
        changes: list[dict[str, Any]] = []
        if status.model != previous.model:
            changes.append({"type": EventType.MODEL, "model": status.model, "previous_model": previous.model})
        for ap, kind in sorted(status.faults.items() - previous.faults.items()):
            changes.append({"type": EventType.AP_FAULT, "ap": ap, "health": kind})
        for ap in sorted(previous.faults.keys() - status.faults.keys()):
            changes.append({"type": EventType.AP_RECOVERED, "ap": ap})
        for fields in changes:
            self._emit_event(site_uid, status.site_id, at_s, fields)

    def _emit_device_event(
        self,
        event_type: EventType,
        observation: Observation,
        zone: str | None,
        floor: int | None,
        at_s: float,
    ) -> None:
        fields: dict[str, Any] = {
            "type": event_type,
            "device": observation.share_as,
            "device_id": observation.device_id,
            "name": self._get_name(observation.device_id) or observation.share_as,
            "zone": zone,
            "floor": floor,
        }
        if event_type is EventType.POSITION:
            fields["fix"] = orjson.Fragment(observation.fix_json or "null")
        self._emit_event(observation.site_uid, observation.site_id, at_s, fields)

    def _emit_event(self, site_uid: str, site_id: str, at_s: float, fields: dict[str, Any]) -> None:
        event_id = self.state.last_event_id = self._next_id
        self._next_id += 1
        fields["at"], fields["site"], fields["id"] = datetime.fromtimestamp(at_s, UTC), site_id, event_id
        json = orjson.dumps(fields, option=orjson.OPT_UTC_Z).decode()
        self._detection.events.append(Event(event_id, fields["type"], site_uid, site_id, json))


def _estimate_bytes(observation: Observation) -> int:
    text_bytes = observation.fix_json.__sizeof__() + observation.share_as.__sizeof__()
    return _DEVICE_OVERHEAD_BYTES + text_bytes + _ZONE_OVERHEAD_BYTES * len(observation.zone_probabilities)
