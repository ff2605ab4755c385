"""One process's part of the event pipeline."""

import asyncio
import secrets
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import orjson

from surefix.errors import NotFoundError, UnavailableError
from surefix.service.events.bus import EventBus, MemoryBus
from surefix.service.events.catalog import Catalog
from surefix.service.events.detector import convert_to_event_id
from surefix.service.events.leader import Leader
from surefix.service.events.recorder import Recorder
from surefix.service.events.records import (
    DeviceUpdate,
    Event,
    EventBatch,
    EventType,
    LiveDevice,
    Observation,
    SiteStatus,
    compute_device_id,
)
from surefix.service.events.streams import POSITION_REPLAY_S, StreamHub
from surefix.service.runtime.logs import FailureLogger
from surefix.service.runtime.settings import Settings
from surefix.store.database import Database

if TYPE_CHECKING:
    from surefix.engine.data.fixes import Fix
    from surefix.service.events.mqtt import MqttPublisher
    from surefix.service.events.webhooks import WebhookSender

TICK_INTERVAL_S = 0.25  # trades the latency of events against the fixed cost of a tick
RECORD_INTERVAL_S = 1
EXPIRY_INTERVAL_S = 60
_MAX_UNSENT_OBSERVATIONS = 30_000  # half a minute's fixes of 1,000 devices, while the broker is unavailable


class EventService:
    """Use it from the event loop only. `get_site_statuses()` returns the served sites' statuses by uid."""

    def __init__(
        self, settings: Settings, db: Database, get_site_statuses: Callable[[], Mapping[str, SiteStatus]]
    ) -> None:
        self._get_site_statuses, self._lost_after_s = get_site_statuses, settings.lost_after_s
        self._process_id = secrets.token_hex(8)
        self.catalog = Catalog(db)
        self.streams = StreamHub(convert_to_event_id(time.time()))
        self._bus: EventBus = MemoryBus()
        self._mqtt: MqttPublisher | None = None
        self._webhooks: WebhookSender | None = None
        if settings.broker_url:  # the optional parts import libraries that most servers do not need
            from surefix.service.events.redis_bus import RedisBus

            self._bus = RedisBus(settings.broker_url)
        if settings.mqtt_url:
            from surefix.service.events import mqtt

            self._mqtt = mqtt.MqttPublisher(settings)
        if settings.webhook_urls:
            from surefix.service.events import webhooks

            self._webhooks = webhooks.WebhookSender(settings)
        self._delivers_positions = bool(
            (self._mqtt and EventType.POSITION in settings.mqtt_events)
            or (self._webhooks and EventType.POSITION in settings.webhook_events)
        )
        self._leader = Leader(self._bus, self._process_id, settings.lost_after_s, self.catalog.get_name)
        self._recorder = Recorder(db, self.catalog, settings.lost_after_s, registers_all=bool(self._mqtt))
        self._unsent: deque[Observation] = deque(maxlen=_MAX_UNSENT_OBSERVATIONS)
        self._latest_at_us = 0
        self._tick_lock = asyncio.Lock()
        self._next_tick: asyncio.Task[None] | None = None
        self._bus_thread = ThreadPoolExecutor(1, "events")  # its own, so that no other work can delay events

    def record_fix(
        self, site_id: str, site_uid: str, key_id: str, share_as: str, fix: Fix, message: dict[str, Any]
    ) -> None:
        """Queue a shared `fix`, whose response is `message`. This is all that the request itself pays."""
        self._unsent.append(
            Observation(
                self._get_increasing_time_s(),
                site_uid,
                compute_device_id(site_id, key_id, share_as),
                site_id,
                key_id,
                share_as,
                orjson.dumps(message | {"track": None}, option=orjson.OPT_SERIALIZE_NUMPY).decode(),
                None if fix.x_m is None else fix.floor,
                fix.x_m or 0.0,
                fix.y_m or 0.0,
                fix.radius_m,
                fix.zone_probabilities,
            )
        )

    async def forget_devices(self, site_id: str, device_ids: Iterable[str]) -> None:
        """Remove the devices from the live view. One that shares again starts as a new device."""
        site_uid = await self.get_site_uid(site_id)
        self._unsent.extend(Observation(self._get_increasing_time_s(), site_uid, key) for key in device_ids)
        await self.run_tick()

    async def get_site_uid(self, site_id: str) -> str:
        """While the database is unavailable, a site that is already known is still found."""
        try:
            await asyncio.to_thread(self.catalog.refresh)
        except UnavailableError:
            if site_id not in self.catalog.sites:
                raise
        if site := self.catalog.sites.get(site_id):
            return site.uid
        raise NotFoundError(f"There is no site {site_id!r}.")

    async def read_live_devices(self, site_id: str) -> dict[str, LiveDevice]:
        """Return the devices that are sharing, by id. On a single server, every answered fix is included."""
        site_uid = await self.get_site_uid(site_id)
        await self.run_tick()
        devices = await self._run_on_bus_thread(self._bus.read_devices, site_uid)
        oldest_s = time.time() - self._lost_after_s  # only a leader removes devices, and there may be none
        return {d.observation.device_id: d for d in devices if d.observation.at_s >= oldest_s}

    async def run_tick(self) -> None:
        """Exchange observations and events with the bus. Cancelling the caller loses no event.

        Callers share the next tick that starts, so they cannot pile up behind a slow broker.
        """
        self._next_tick = self._next_tick or asyncio.create_task(self._run_tick())
        await asyncio.shield(self._next_tick)

    async def record_updates(self, *, flush: bool = False) -> None:
        """Store the queued device updates; with `flush`, also the latest fix of each device."""
        await asyncio.to_thread(self._recorder.write_updates, flush=flush)

    async def start(self) -> None:
        await asyncio.to_thread(self.catalog.refresh)
        if self._webhooks:
            self._webhooks.start()
        with suppress(UnavailableError):  # the periodic ticks log the outage
            await self.run_tick()

    async def stop(self) -> None:
        """Deliver and store what is still queued, as far as that is possible."""
        with FailureLogger("events").catch_errors():
            await self.run_tick()
        with FailureLogger("events").catch_errors():
            await self._run_on_bus_thread(self._resign)
        with FailureLogger("history").catch_errors():
            await self.record_updates(flush=True)
        if self._webhooks:
            await self._webhooks.stop()
        self._bus_thread.shutdown()

    async def _run_tick(self) -> None:
        async with self._tick_lock:
            self._next_tick = None
            batches: list[EventBatch] = []
            sites = self._get_site_statuses()
            needs_positions = self._delivers_positions or self.streams.has_position_reader()
            try:
                batches = await self._run_on_bus_thread(self._exchange_with_bus, sites, needs_positions)
            finally:  # streams are maintained during an outage too
                self.streams.publish_batches(batches)
            if self._webhooks:
                self._webhooks.enqueue_events(self._select_own_events(batches))

    def _exchange_with_bus(self, sites: Mapping[str, SiteStatus], needs_positions: bool) -> list[EventBatch]:
        if needs_positions:
            self._bus.request_positions(POSITION_REPLAY_S)  # so that a reader can resume
        observations = [self._unsent.popleft() for _ in range(len(self._unsent))]
        try:
            self._bus.append_observations(observations)
        except UnavailableError:
            self._unsent.extendleft(reversed(observations))
            raise
        self._recorder.enqueue_updates(self._leader.run_step(sites, time.time()))
        batches = self._bus.read_batches()
        if self._mqtt and (devices := self._leader.devices) is not None:
            self._mqtt.publish_devices(self.catalog.devices, devices)
            self._mqtt.publish_events(self._select_own_events(batches))
        elif self._mqtt:
            self._mqtt.disconnect()
        return batches

    def _select_own_events(self, batches: Iterable[EventBatch]) -> list[Event]:
        """Every process reads every event, but only the one that committed it delivers it."""
        return [event for batch in batches if batch.producer == self._process_id for event in batch.events]

    def _resign(self) -> None:
        devices = (self._leader.devices or {}).values()
        self._recorder.enqueue_updates(DeviceUpdate(d.observation, None, is_lost=True) for d in devices)
        if self._mqtt:
            self._mqtt.disconnect()
        self._leader.resign()

    def _get_increasing_time_s(self) -> float:
        """The detector ignores an observation that is not newer than the device's last one.

        Times are whole microseconds, as in the API, so that a point's `at` selects it when sent as `from`.
        """
        self._latest_at_us = max(time.time_ns() // 1000, self._latest_at_us + 1)
        return self._latest_at_us / 1e6

    async def _run_on_bus_thread[*Ts, R](self, function: Callable[[*Ts], R], *arguments: *Ts) -> R:
        return await asyncio.get_running_loop().run_in_executor(self._bus_thread, function, *arguments)
