"""Models and training jobs."""

from datetime import datetime
from typing import Any

from sqlalchemy import false
from sqlalchemy.orm import Mapped, mapped_column

from surefix.store.tables.base import Base, create_owner_key, generate_id, get_utc_now


class StoredModel(Base):
    __tablename__ = "models"

    site_id: Mapped[str] = mapped_column(create_owner_key("sites.id"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    method: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=get_utc_now)
    activated_at: Mapped[datetime | None]
    held_back: Mapped[str | None]  # why training did not activate it
    scans: Mapped[int]
    max_confidence: Mapped[float]
    rmse_m: Mapped[float | None]
    report: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    file: Mapped[bytes] = mapped_column(deferred=True)
    format_version: Mapped[int] = mapped_column(server_default="1")  # of the release that trained it
    calibration: Mapped[str] = mapped_column(default="survey", server_default="survey")  # or "model"
    damaged: Mapped[bool] = mapped_column(default=False, server_default=false())  # the file cannot be read
    inputs: Mapped[dict[str, Any] | None]  # a TrainingInputs; None for a model of release 0.1.0
    ap_sources: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)  # see find_ap_sources
    test_summary: Mapped[dict[str, Any] | None]  # a TestSummary of test_report
    test_report: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)  # on the test walks; a cache


class TrainingSettings(Base):
    """A site has no row until it needs one."""

    __tablename__ = "training_settings"

    site_id: Mapped[str] = mapped_column(create_owner_key("sites.id"), primary_key=True)
    accuracy_target_m: Mapped[float | None]  # None: the default
    last_deleted_model: Mapped[int] = mapped_column(default=0)  # so that its number is not reused


class Job(Base):
    __tablename__ = "jobs"

    id: Mapped[str] = mapped_column(primary_key=True, default=generate_id)
    site_id: Mapped[str] = mapped_column(create_owner_key("sites.id"), index=True)
    state: Mapped[str] = mapped_column(default="queued", index=True)
    request: Mapped[dict[str, Any]]
    progress: Mapped[float] = mapped_column(default=0.0)
    message: Mapped[str] = mapped_column(default="Waiting for a worker")
    error: Mapped[str | None]
    model: Mapped[int | None]
    activated: Mapped[bool | None]
    created_at: Mapped[datetime] = mapped_column(default=get_utc_now)
    heartbeat_at: Mapped[datetime] = mapped_column(default=get_utc_now)
    finished_at: Mapped[datetime | None]
