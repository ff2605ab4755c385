"""Writes the leader's device updates to the database, apart from the events so as never to delay them."""

import math
import threading
import time
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from surefix.service.events.catalog import Catalog
from surefix.service.events.devices import delete_devices, register_devices
from surefix.service.events.records import DeviceUpdate, Observation
from surefix.service.events.thinning import IDLE_S, PathPoint, PathThinner, Sample
from surefix.store.database import Database, upsert_rows
from surefix.store.tables.devices import Device, HistoryPoint
from surefix.store.tables.sites import Site

_MAX_QUEUED_UPDATES = 60_000  # a minute's fixes of 1,000 devices, while the database is unavailable


@dataclass(slots=True)
class _SiteWrites:
    """The pending writes of one site, by device id."""

    forgotten_at_s: dict[str, float] = field(default_factory=dict)
    unregistered: dict[str, Observation] = field(default_factory=dict)
    last_seen_at_s: dict[str, float] = field(default_factory=dict)
    points: defaultdict[str, list[PathPoint]] = field(default_factory=lambda: defaultdict(list))


class Recorder:
    """With `registers_all`, devices are stored also on sites without history."""

    def __init__(self, db: Database, catalog: Catalog, lost_after_s: float, *, registers_all: bool) -> None:
        self._db, self._catalog = db, catalog
        self._lost_after_s, self._registers_all = lost_after_s, registers_all
        self._lock = threading.Lock()
        self._updates: deque[DeviceUpdate] = deque(maxlen=_MAX_QUEUED_UPDATES)
        self._thinners: dict[tuple[str, str], PathThinner] = {}  # by site uid and device id
        self._writes = defaultdict[str, _SiteWrites](_SiteWrites)  # by site uid

    def enqueue_updates(self, updates: Iterable[DeviceUpdate]) -> None:
        """Never blocks, and may be called from any thread."""
        self._updates.extend(updates)

    def write_updates(self, *, flush: bool = False) -> None:
        """Store what is queued; with `flush`, also every device's latest fix. A failed write is retried."""
        with self._lock:
            self._write_pending()  # first, so that only the bounded queue grows during an outage
            update_count = len(self._updates)
            self._catalog.refresh()  # after the count, so that it is newer than each of these updates
            history_uids = {site.uid for site in self._catalog.sites.values() if site.history_days}
            for _ in range(update_count):
                device_update = self._updates.popleft()
                self._plan_writes(device_update, device_update.observation.site_uid in history_uids)
            now_s = time.time()
            for (site_uid, device_id), thinner in list(self._thinners.items()):
                if points := thinner.flush_points(math.inf if flush else now_s - IDLE_S):
                    self._writes[site_uid].points[device_id] += points
                elif thinner.has_ended(now_s):
                    del self._thinners[site_uid, device_id]
            if self._writes:
                self._write_pending()
                self._catalog.refresh()

    def _plan_writes(self, device_update: DeviceUpdate, has_history: bool) -> None:
        observation = device_update.observation
        site_uid, device_id, at_s = observation.site_uid, observation.device_id, observation.at_s
        if observation.fix_json is None:
            writes = self._writes[site_uid]
            writes.forgotten_at_s[device_id] = at_s
            writes.unregistered.pop(device_id, None)
            writes.points.pop(device_id, None)
            self._thinners.pop((site_uid, device_id), None)
            return
        is_stored = device_id in self._catalog.devices
        if device_update.is_lost:
            if is_stored:
                self._writes[site_uid].last_seen_at_s[device_id] = at_s
            return
        if (has_history or self._registers_all) and not is_stored:
            self._writes[site_uid].unregistered.setdefault(device_id, observation)
        if has_history and observation.floor is not None:
            thinner = self._thinners.get((site_uid, device_id))
            if thinner is None:
                thinner = self._thinners[site_uid, device_id] = PathThinner(self._lost_after_s)
            x_m, y_m, radius_m = observation.x_m, observation.y_m, observation.radius_m
            if points := thinner.add_sample(
                Sample(at_s, observation.floor, x_m, y_m, radius_m, device_update.zone)
            ):
                self._writes[site_uid].points[device_id] += points

    def _write_pending(self) -> None:
        for site_uid, writes in list(self._writes.items()):
            with self._db.write() as session:
                query = select(Site).where(Site.uid == site_uid).with_for_update(key_share=True)
                if site := session.scalar(query):
                    _write_site(session, site, writes)
            del self._writes[site_uid]


def _write_site(session: Session, site: Site, writes: _SiteWrites) -> None:
    """The site is locked, so a concurrent deletion either sees these points or excludes them."""
    # The API has deleted these rows, but fixes that were still in transit may have added them again.
    if writes.forgotten_at_s:
        delete_devices(session, site, list(writes.forgotten_at_s), max(writes.forgotten_at_s.values()))
    query = select(Device.id, Device.number, Device.history_from_s).where(Device.site_id == site.id)
    stored = {device_id: (number, from_s) for device_id, number, from_s in session.execute(query)}
    if new := [observation for key, observation in writes.unregistered.items() if key not in stored]:
        stored |= {row.id: (row.number, row.history_from_s) for row in register_devices(session, site, new)}
    last_seen = [
        {"number": stored[device_id][0], "last_seen_at_s": at_s}
        for device_id, at_s in writes.last_seen_at_s.items()
        if device_id in stored
    ]
    if last_seen:
        session.execute(update(Device), last_seen)
    rows = []
    for device_id in writes.points.keys() & stored.keys() if site.history_days else ():
        number, from_s = stored[device_id][0], max(stored[device_id][1], site.history_from_s)
        rows += [
            sample._asdict() | {"device_number": number, "duration_s": min(duration_s, sample.at_s - from_s)}
            for sample, duration_s in writes.points[device_id]
            if sample.at_s >= from_s
        ]
    upsert_rows(session, HistoryPoint, rows)  # a write whose acknowledgement was lost is repeated
