"""Stored devices: registration, names and deletion."""

import logging
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import batched

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from surefix.errors import ConflictError, NotFoundError
from surefix.service.events.records import LiveDevice, Observation
from surefix.service.runtime.logs import log_event
from surefix.service.sites.sites import find_site
from surefix.store.database import Database
from surefix.store.tables.access import Key
from surefix.store.tables.devices import Device
from surefix.store.tables.sites import Site

MAX_STORED_DEVICES_PER_KEY = 5000  # in one site; twice as many as can be live at once
_KEY_IDS_PER_QUERY = 10_000  # below SQLite's limit of 32,766 parameters


@dataclass(frozen=True, slots=True)
class DeviceSummary:
    id: str
    device: str
    name: str
    key_id: str
    key_name: str
    is_sharing: bool
    last_seen_at: datetime
    zone: str | None
    floor: int | None


def list_devices(db: Database, site_id: str, live: Mapping[str, LiveDevice]) -> list[DeviceSummary]:
    """Return the stored devices and the `live` ones, sorted by name."""
    with db.read() as session:
        rows = {row.id: row for row in session.scalars(select(Device).where(Device.site_id == site_id))}
        rows |= {key: _create_row(device.observation) for key, device in live.items() if key not in rows}
        key_names: dict[str, str] = {}
        for key_ids in batched({row.key_id for row in rows.values()}, _KEY_IDS_PER_QUERY, strict=False):
            key_names.update(session.execute(select(Key.id, Key.name).where(Key.id.in_(key_ids))).all())
    summaries = []
    for row in rows.values():
        device = live.get(row.id)
        last_seen_at_s = device.observation.at_s if device else row.last_seen_at_s
        summaries.append(
            DeviceSummary(
                id=row.id,
                device=row.share_as,
                name=row.name or row.share_as,
                key_id=row.key_id,
                key_name=key_names.get(row.key_id, ""),
                is_sharing=device is not None,
                last_seen_at=datetime.fromtimestamp(last_seen_at_s, UTC),
                zone=device.zone_filter.zone if device else None,
                floor=device.floor if device else None,
            )
        )
    return sorted(summaries, key=lambda summary: (summary.name.casefold(), summary.id))


def rename_device(
    db: Database, site_id: str, device_id: str, name: str | None, live: LiveDevice | None
) -> None:
    """A `name` of None restores the device's `share_as`."""
    with db.write() as session:
        site = find_site(session, site_id, lock=True)
        find_or_register_device(session, site, device_id, live).name = name
        site.device_revision += 1


def delete_devices(session: Session, site: Site, device_ids: Sequence[str], created_before_s: float) -> None:
    """Delete the rows, with their history, of those devices that were registered by `created_before_s`."""
    session.execute(
        delete(Device).where(
            Device.site_id == site.id, Device.id.in_(device_ids), Device.created_at_s <= created_before_s
        )
    )
    site.device_revision += 1


def forget_devices(db: Database, site_id: str, device_ids: Sequence[str]) -> None:
    with db.write() as session:
        delete_devices(session, find_site(session, site_id, lock=True), device_ids, time.time())


def find_or_register_device(session: Session, site: Site, device_id: str, live: LiveDevice | None) -> Device:
    """Return the device's row in the locked `site`. It is added if the device is only `live`."""
    query = select(Device).where(Device.site_id == site.id, Device.id == device_id)
    if row := session.scalar(query):
        return row
    if live is None:
        raise create_unknown_device_error(device_id)
    for row in register_devices(session, site, [live.observation]):
        return row
    raise ConflictError(
        f"The device's key has {MAX_STORED_DEVICES_PER_KEY:,} stored devices; forget some first."
    )


def register_devices(session: Session, site: Site, observations: Iterable[Observation]) -> list[Device]:
    """Add a row to the locked `site` for each observation's device, within the limit of its key."""
    query = select(Device.key_id, func.count()).where(Device.site_id == site.id).group_by(Device.key_id)
    counts, rows = Counter(dict(session.execute(query).all())), []
    for observation in observations:
        counts[observation.key_id] += 1
        if counts[observation.key_id] <= MAX_STORED_DEVICES_PER_KEY:
            rows.append(_create_row(observation))
        if counts[observation.key_id] == MAX_STORED_DEVICES_PER_KEY:
            log_event("too many stored devices", logging.WARNING, key_id=observation.key_id)
    if rows:
        session.add_all(rows)
        session.flush()
        site.device_revision += 1
    return rows


def create_unknown_device_error(device_id: str) -> NotFoundError:
    return NotFoundError(f"The site has no device with the id {device_id!r}.")


def _create_row(observation: Observation) -> Device:
    return Device(
        id=observation.device_id,
        site_id=observation.site_id,
        key_id=observation.key_id,
        share_as=observation.share_as,
        created_at_s=observation.at_s,
        last_seen_at_s=observation.at_s,
        history_from_s=0.0,
    )
