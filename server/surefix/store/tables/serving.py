"""What admins and live scans have established about a site's APs and devices. It holds no position."""

from datetime import datetime

from sqlalchemy import JSON
from sqlalchemy.orm import Mapped, mapped_column

from surefix.store.tables.base import Base, create_owner_key, get_utc_now


class ApOverride(Base):
    __tablename__ = "ap_overrides"

    site_id: Mapped[str] = mapped_column(create_owner_key("sites.id"), primary_key=True)
    ap: Mapped[str] = mapped_column(primary_key=True)
    excluded: Mapped[bool]
    replaces: Mapped[str | None]  # the AP that was at the same position before


class ApFault(Base):
    """A confirmed fault. It holds for every model whose map of the AP comes from `source`."""

    __tablename__ = "ap_faults"

    site_id: Mapped[str] = mapped_column(create_owner_key("sites.id"), primary_key=True)
    ap: Mapped[str] = mapped_column(primary_key=True)
    source: Mapped[str] = mapped_column(primary_key=True)  # from StoredModel.ap_sources
    kind: Mapped[str]
    test: Mapped[str]  # "ranged" or "heard": the test that can clear the fault
    detail: Mapped[str]
    witnesses: Mapped[list[str]] = mapped_column(JSON)  # digests of the keys that reported it
    confirmed_at: Mapped[datetime] = mapped_column(default=get_utc_now)


class StoredOffsets(Base):
    __tablename__ = "device_offsets"

    site_id: Mapped[str] = mapped_column(create_owner_key("sites.id"), primary_key=True)
    key_id: Mapped[str] = mapped_column(primary_key=True)
    device: Mapped[str] = mapped_column(primary_key=True)
    range_offset_m: Mapped[float]
    rssi_offset_db: Mapped[float]
    updated_at: Mapped[datetime] = mapped_column(default=get_utc_now)
