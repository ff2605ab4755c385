"""An in-memory copy of the sites and stored devices, so that no event waits for the database."""

import threading
from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import select

from surefix.store.database import Database
from surefix.store.tables.devices import Device
from surefix.store.tables.sites import Site


class CatalogSite(NamedTuple):
    id: str
    uid: str
    history_days: int | None
    device_revision: int


class StoredDevice(NamedTuple):
    site_id: str
    share_as: str
    name: str | None


class Catalog:
    """`refresh` replaces the mappings and never changes them, so any thread may read them."""

    def __init__(self, db: Database) -> None:
        self._db, self._lock = db, threading.Lock()
        self.sites: Mapping[str, CatalogSite] = {}  # by site id
        self.devices: Mapping[str, StoredDevice] = {}  # by device id

    def get_name(self, device_id: str) -> str | None:
        device = self.devices.get(device_id)
        return device.name if device else None

    def refresh(self) -> None:
        """Run one small query, and reload the devices of the sites that have changed."""
        with self._lock, self._db.read() as session:
            rows = session.execute(select(Site.id, Site.uid, Site.history_days, Site.device_revision))
            sites = {row.id: CatalogSite(*row) for row in rows}
            if sites == self.sites:
                return
            changed_ids = {site_id for site_id, _ in sites.items() ^ self.sites.items()}
            devices = {
                key: device for key, device in self.devices.items() if device.site_id not in changed_ids
            }
            query = select(Device.id, Device.site_id, Device.share_as, Device.name)
            for device_id, site_id, share_as, name in session.execute(
                query.where(Device.site_id.in_(changed_ids))
            ):
                devices[device_id] = StoredDevice(site_id, share_as, name)
            self.sites, self.devices = sites, devices
