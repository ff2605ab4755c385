"""Surveys and their scans."""

from datetime import datetime

from sqlalchemy import JSON, BigInteger, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column

from surefix.store.tables.base import Base, create_owner_key, get_utc_now


class Survey(Base):
    __tablename__ = "surveys"
    __table_args__ = (UniqueConstraint("site_id", "id"),)

    number: Mapped[int] = mapped_column(primary_key=True)  # higher is newer
    site_id: Mapped[str] = mapped_column(create_owner_key("sites.id"))
    id: Mapped[str]
    name: Mapped[str]
    imported: Mapped[bool]  # came whole from a file, so takes no further batches
    included: Mapped[bool] = mapped_column(default=True)
    test_walk: Mapped[bool] = mapped_column(default=False, server_default=false())  # only grades models
    unlabelled: Mapped[bool] = mapped_column(default=False, server_default=false())  # has no positions
    # By the key of a finding of the survey checks: whether the admin trusts its scans.
    decisions: Mapped[dict[str, bool]] = mapped_column(JSON, default=dict, server_default="{}")
    created_at: Mapped[datetime] = mapped_column(default=get_utc_now)
    scans: Mapped[int]
    readings: Mapped[int] = mapped_column(BigInteger)
    floors: Mapped[list[int]] = mapped_column(JSON)
    devices: Mapped[list[str]] = mapped_column(JSON)
    x_min_m: Mapped[float]  # the bounds are 0 in an unlabelled survey
    x_max_m: Mapped[float]
    y_min_m: Mapped[float]
    y_max_m: Mapped[float]


class Batch(Base):
    """An upload, or a slice of an imported file, as Parquet. A row for each reading would be too slow."""

    __tablename__ = "batches"
    __table_args__ = (UniqueConstraint("survey_number", "id"),)

    number: Mapped[int] = mapped_column(primary_key=True)
    survey_number: Mapped[int] = mapped_column(create_owner_key("surveys.number"))
    id: Mapped[str]
    digest: Mapped[str]
    positions: Mapped[bytes] = mapped_column(deferred=True)  # one row a scan
    readings: Mapped[bytes] = mapped_column(deferred=True)  # the scan table, as measured


class UploadedScan(Base):
    """Keeps a scan from arriving twice in different batches."""

    __tablename__ = "uploaded_scans"

    survey_number: Mapped[int] = mapped_column(create_owner_key("surveys.number"), primary_key=True)
    scan_id: Mapped[str] = mapped_column(primary_key=True)
