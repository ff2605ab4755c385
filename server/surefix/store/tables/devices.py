"""The tables of sharing devices and their history. Times are Unix seconds, for portable arithmetic."""

from sqlalchemy.orm import Mapped, mapped_column

from surefix.store.tables.base import Base, create_owner_key


class Device(Base):
    """A device has a row only if an admin named it, or if it shared while history or MQTT was on."""

    __tablename__ = "devices"

    number: Mapped[int] = mapped_column(primary_key=True)  # a compact key for the history
    id: Mapped[str] = mapped_column(unique=True)
    site_id: Mapped[str] = mapped_column(create_owner_key("sites.id"), index=True)
    key_id: Mapped[str]
    share_as: Mapped[str]
    name: Mapped[str | None]
    created_at_s: Mapped[float]
    last_seen_at_s: Mapped[float]
    history_from_s: Mapped[float] = mapped_column(default=0.0)  # earlier points were deleted; none is added


class HistoryPoint(Base):
    __tablename__ = "history_points"
    __table_args__ = ({"sqlite_with_rowid": False},)

    device_number: Mapped[int] = mapped_column(create_owner_key("devices.number"), primary_key=True)
    at_s: Mapped[float] = mapped_column(primary_key=True)
    duration_s: Mapped[float]  # since the device's previous point; 0 at the start of a path
    floor: Mapped[int]
    x_m: Mapped[float]
    y_m: Mapped[float]
    radius_m: Mapped[float | None]
    zone: Mapped[str | None]
