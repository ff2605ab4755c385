"""Sites, floors and zones."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from surefix.store.tables.base import Base, create_owner_key, generate_id, get_utc_now


class Site(Base):
    __tablename__ = "sites"

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    uid: Mapped[str] = mapped_column(default=generate_id)  # tells a site from a deleted one with the same id
    map_revision: Mapped[int] = mapped_column(default=0)  # raised when zones or the georeference change
    georeference: Mapped[dict[str, Any] | None]
    active_model: Mapped[int | None]
    history_days: Mapped[int | None]  # None: positions are not stored
    history_from_s: Mapped[float] = mapped_column(default=0.0, server_default="0")  # no earlier fix is stored
    device_revision: Mapped[int] = mapped_column(default=0, server_default="0")  # raised when devices change
    created_at: Mapped[datetime] = mapped_column(default=get_utc_now)
    floors: Mapped[list[Floor]] = relationship(
        lazy="selectin", order_by="Floor.floor", cascade="all, delete-orphan", passive_deletes=True
    )


class Floor(Base):
    __tablename__ = "floors"

    site_id: Mapped[str] = mapped_column(create_owner_key("sites.id"), primary_key=True)
    floor: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    name: Mapped[str]
    plan: Mapped[dict[str, Any] | None]  # the fields of a PlanGeometry
    plan_image: Mapped[bytes | None] = mapped_column(deferred=True)


class Zone(Base):
    __tablename__ = "zones"
    # Without AUTOINCREMENT, SQLite gives a new zone the id of a deleted one, which a client may still hold.
    __table_args__ = (UniqueConstraint("site_id", "floor", "name"), {"sqlite_autoincrement": True})

    id: Mapped[int] = mapped_column(primary_key=True)
    site_id: Mapped[str] = mapped_column(create_owner_key("sites.id"))
    floor: Mapped[int]
    name: Mapped[str]
    polygons_m: Mapped[list[Any]] = mapped_column(JSON)
