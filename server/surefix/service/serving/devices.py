"""The state that one model has learnt for each client's devices. It holds no positions."""

import asyncio
import time
import zlib
from collections import OrderedDict
from collections.abc import KeysView
from dataclasses import dataclass

from surefix.engine.data.fixes import ClientView
from surefix.engine.locator import Locator
from surefix.engine.online.device_state import DeviceState
from surefix.errors import UnavailableError
from surefix.service.access.roles import Caller
from surefix.service.limits import MAX_DEVICE_BYTES_PER_KEY, MAX_DEVICE_BYTES_PER_SITE, MAX_DEVICES_PER_KEY
from surefix.service.runtime.shared_cache import SharedCache
from surefix.service.serving.device_offsets import OffsetStore

_ENTRY_OVERHEAD_BYTES = 1024  # the Python objects around a state's arrays
_SLOTS_PER_DEVICE = 4  # in the shared cache; of devices that hash to one slot, only the last is kept
_IDLE_TIMEOUT_S = 24 * 3600  # a phone that is used daily keeps its view of the APs
_MIN_FIXES_TO_SHARE = 5  # fewer change a state too little
_BROKER_TIMEOUT_S = 0.5  # the most that a device's first fix waits for its shared state
_BROKER_RETRY_S = 10  # after a failure, so that an outage delays few fixes


@dataclass(slots=True, eq=False)
class Device:
    caller: Caller
    name: str | None
    state: DeviceState
    fix_count: int = 0
    last_ranged_fix: int | None = None  # the `fix_count` of its last scan with a ranging result
    seen_at: float = 0.0


class DeviceRegistry:
    """Devices belong to a key, so no client can corrupt another's state by using its device name."""

    def __init__(
        self, locator: Locator, version: str, shared_cache: SharedCache, site_uid: str, offsets: OffsetStore
    ) -> None:
        self._locator, self._version, self._offsets = locator, version, offsets
        self._shared_cache, self._topic = shared_cache, f"{site_uid}:devices"
        state_bytes = locator.create_device_state("device").byte_count + _ENTRY_OVERHEAD_BYTES
        self._max_per_key = max(1, min(MAX_DEVICES_PER_KEY, MAX_DEVICE_BYTES_PER_KEY // state_bytes))
        self._max_total = max(1, MAX_DEVICE_BYTES_PER_SITE // state_bytes)
        self._by_key: dict[str, OrderedDict[str | None, Device]] = {}  # by key digest, least recent first
        self._all: OrderedDict[Device, None] = OrderedDict()  # least recent first
        self._changed: set[Device] = set()
        self._broker_retry_at = 0.0

    @property
    def key_digests(self) -> KeysView[str]:
        return self._by_key.keys()

    def use_device(self, caller: Caller, name: str | None) -> Device | None:
        """Return the device and count one fix for it, or return None if it is not in memory."""
        devices = self._by_key.get(caller.digest)
        if not devices or (device := devices.get(name)) is None:
            return None
        device.fix_count += 1
        device.seen_at = time.monotonic()
        devices.move_to_end(name)
        self._all.move_to_end(device)
        if device.fix_count >= _MIN_FIXES_TO_SHARE:
            self._changed.add(device)
        return device

    def store_offsets(self) -> None:
        for device in self._changed:
            self._store_offsets(device)

    async def publish_changes(self) -> dict[str, ClientView]:
        """Share the changed states. Returns one view of the APs for each key, from its most used device."""
        self.store_offsets()
        changed, self._changed = sorted(self._changed, key=lambda device: device.fix_count), set()
        while self._all and (oldest := next(iter(self._all))).seen_at < time.monotonic() - _IDLE_TIMEOUT_S:
            self._evict_device(oldest)
        views = {}
        for digest, device in {device.caller.digest: device for device in changed}.items():
            views[digest] = device.state.create_view()
            await asyncio.sleep(0)
        if self._shared_cache.is_distributed:
            states = {
                self._get_slot(d.caller, d.name): self._get_prefix(d.name) + d.state.to_bytes()
                for d in changed
            }
            await asyncio.to_thread(self._shared_cache.put, self._topic, states, _IDLE_TIMEOUT_S)
        return views

    async def add_device(self, caller: Caller, name: str | None) -> Device:
        """Like `use_device` for one that is not in memory, which may wait for its state in the broker."""
        saved = await self._fetch_state(caller, name) if self._shared_cache.is_distributed else None
        if device := self.use_device(caller, name):
            return device  # a concurrent request has added it
        offsets = self._offsets.get(caller.id, name) if name else None
        state = self._locator.create_device_state(name, saved, offsets=offsets)
        device = Device(caller, name, state, _MIN_FIXES_TO_SHARE if saved else 0)
        devices = self._by_key.setdefault(caller.digest, OrderedDict())
        devices[name], self._all[device] = device, None
        if len(devices) > self._max_per_key:
            self._evict_device(next(iter(devices.values())))
        elif len(self._all) > self._max_total:
            self._evict_device(next(iter(self._all)))
        self.use_device(caller, name)
        return device

    def _evict_device(self, device: Device) -> None:
        if device in self._changed:
            self._changed.remove(device)
            self._store_offsets(device)
        devices = self._by_key[device.caller.digest]
        del self._all[device], devices[device.name]
        if not devices:
            del self._by_key[device.caller.digest]

    def _store_offsets(self, device: Device) -> None:
        if device.name:
            self._offsets.put(device.caller.id, device.name, device.state.offsets)

    async def _fetch_state(self, caller: Caller, name: str | None) -> bytes | None:
        if time.monotonic() < self._broker_retry_at:
            return None
        try:
            async with asyncio.timeout(_BROKER_TIMEOUT_S):
                saved = await asyncio.to_thread(
                    self._shared_cache.get, self._topic, self._get_slot(caller, name)
                )
        except UnavailableError, TimeoutError:
            self._broker_retry_at = time.monotonic() + _BROKER_RETRY_S
            return None
        prefix = self._get_prefix(name)
        return saved.removeprefix(prefix) if saved and saved.startswith(prefix) else None

    def _get_slot(self, caller: Caller, name: str | None) -> str:
        """Hashing names to a fixed number of slots bounds a key's share of the broker."""
        return f"{caller.id}/{zlib.crc32((name or '').encode()) % (_SLOTS_PER_DEVICE * self._max_per_key)}"

    def _get_prefix(self, name: str | None) -> bytes:
        return f"{self._version}/{name or ''}\0".encode()
