"""The learnt offsets of a site's devices, which outlive a restart and a model switch."""

import threading

from sqlalchemy import delete, select

from surefix.engine.online.device_state import DeviceOffsets
from surefix.service.limits import MAX_DEVICES_PER_KEY
from surefix.service.serving.site_identity import SiteIdentity, lock_site_if_current
from surefix.store.database import Database
from surefix.store.tables.access import Key
from surefix.store.tables.base import get_utc_now
from surefix.store.tables.serving import StoredOffsets


class OffsetStore:
    """A copy in memory, so that a fix needs no database query. Only `load` and `save` block."""

    def __init__(self, db: Database, site: SiteIdentity) -> None:
        self._db, self._site = db, site
        self._by_key: dict[str, dict[str, DeviceOffsets]] = {}  # the least recently updated device first
        self._unsaved: dict[str, set[str]] = {}  # device names by key id
        self._lock = threading.Lock()

    def get(self, key_id: str, device: str) -> DeviceOffsets | None:
        return self._by_key.get(key_id, {}).get(device)

    def put(self, key_id: str, device: str, offsets: DeviceOffsets) -> None:
        with self._lock:
            self._unsaved.setdefault(key_id, set()).add(device)
            self._cache_offsets(key_id, device, offsets)

    def load(self) -> None:
        """Read what this and other processes have saved for keys that are not revoked."""
        query = select(StoredOffsets).filter_by(site_id=self._site.id).order_by(StoredOffsets.updated_at)
        query = query.join(Key, Key.id == StoredOffsets.key_id).where(Key.revoked_at.is_(None))
        with self._db.read() as session:
            for row in session.scalars(query):
                with self._lock:
                    if row.device not in self._unsaved.get(row.key_id, ()):
                        self._cache_offsets(
                            row.key_id, row.device, DeviceOffsets(row.range_offset_m, row.rssi_offset_db)
                        )

    def save(self) -> None:
        """Offsets that cannot be written are dropped; the device's next fixes put them again."""
        with self._lock:
            unsaved, self._unsaved = self._unsaved, {}
            changes = {
                key_id: {name: self._by_key[key_id][name] for name in names}
                for key_id, names in unsaved.items()
            }
        if not changes:
            return
        with self._db.write() as session:
            if not lock_site_if_current(session, self._site):
                return
            for key_id, devices in changes.items():
                owner = {"site_id": self._site.id, "key_id": key_id}
                removal = (
                    delete(StoredOffsets).filter_by(**owner).execution_options(synchronize_session=False)
                )
                session.execute(removal.where(StoredOffsets.device.in_(devices)))
                session.add_all(
                    StoredOffsets(
                        **owner,
                        device=name,
                        range_offset_m=range_m,
                        rssi_offset_db=rssi_db,
                        updated_at=get_utc_now(),
                    )
                    for name, (range_m, rssi_db) in devices.items()
                )
                newest_first = (
                    select(StoredOffsets.device).filter_by(**owner).order_by(StoredOffsets.updated_at.desc())
                )
                session.execute(
                    removal.where(StoredOffsets.device.in_(newest_first.offset(MAX_DEVICES_PER_KEY)))
                )

    def _cache_offsets(self, key_id: str, device: str, offsets: DeviceOffsets) -> None:
        devices = self._by_key.setdefault(key_id, {})
        devices.pop(device, None)
        devices[device] = offsets
        if len(devices) > MAX_DEVICES_PER_KEY:
            del devices[oldest := next(iter(devices))]
            self._unsaved.get(key_id, set()).discard(oldest)
