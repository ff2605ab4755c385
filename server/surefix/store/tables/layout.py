"""Known AP positions and floor outlines, from which a model can be trained without a survey."""

from typing import Any

from sqlalchemy import JSON, ForeignKeyConstraint
from sqlalchemy.orm import Mapped, mapped_column

from surefix.store.tables.base import Base, create_owner_key


def _create_floor_key() -> ForeignKeyConstraint:
    return ForeignKeyConstraint(["site_id", "floor"], ["floors.site_id", "floors.floor"], ondelete="CASCADE")


class ApPosition(Base):
    __tablename__ = "ap_positions"
    __table_args__ = (_create_floor_key(),)

    site_id: Mapped[str] = mapped_column(primary_key=True)
    ap: Mapped[str] = mapped_column(primary_key=True)
    floor: Mapped[int]
    x_m: Mapped[float]
    y_m: Mapped[float]
    z_m: Mapped[float | None]  # the height above its floor


class FloorOutline(Base):
    __tablename__ = "floor_outlines"
    __table_args__ = (_create_floor_key(),)

    site_id: Mapped[str] = mapped_column(primary_key=True)
    floor: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    polygons_m: Mapped[list[Any]] = mapped_column(JSON)


class ReportedApLocation(Base):
    """The location that an AP reports about itself. It is unverified, so it is only a suggestion."""

    __tablename__ = "reported_ap_locations"

    site_id: Mapped[str] = mapped_column(create_owner_key("sites.id"), primary_key=True)
    ap: Mapped[str] = mapped_column(primary_key=True)
    lat_deg: Mapped[float]
    lon_deg: Mapped[float]
