"""A site's numbered models: storing, loading, activating and deleting them."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from surefix.errors import ConflictError, InputError, NotFoundError
from surefix.service.runtime.logs import log_event
from surefix.service.sites.sites import find_site
from surefix.store.database import Database
from surefix.store.tables.base import get_utc_now
from surefix.store.tables.sites import Site
from surefix.store.tables.training import StoredModel, TrainingSettings

if TYPE_CHECKING:
    from surefix.engine.model import Model


class UnreadableModelError(ConflictError):
    """A stored model's file cannot be read."""


def find_model(session: Session, site_id: str, number: int) -> StoredModel:
    stored = session.get(StoredModel, (site_id, number))
    if stored is None:
        find_site(session, site_id)
        raise NotFoundError(f"The site has no model {number}.")
    return stored


def query_training_settings(session: Session, site_id: str) -> TrainingSettings:
    """The stored settings, or the defaults in a row that is not yet in the session."""
    return session.get(TrainingSettings, site_id) or TrainingSettings(site_id=site_id, last_deleted_model=0)


def open_model(db: Database, site_id: str, number: int) -> Model:
    """Raises UnreadableModelError if its file cannot be read."""
    from surefix.formats.model_file import parse_model

    with db.read() as session:
        file = find_model(session, site_id, number).file
    try:
        return parse_model(file)
    except InputError as error:
        raise UnreadableModelError(f"Model {number} cannot be used: {error}") from error


def add_model(
    session: Session, site: Site, model: Model, file: bytes, number: int | None = None
) -> StoredModel:
    """Store a model of a locked site, by default under a number that the site has never used."""
    last_stored = session.scalar(select(func.max(StoredModel.number)).filter_by(site_id=site.id)) or 0
    stored = StoredModel(
        site_id=site.id,
        number=number or max(last_stored, query_training_settings(session, site.id).last_deleted_model) + 1,
        method=model.estimator.method,
        scans=model.report["survey"]["scans"],
        max_confidence=model.max_confidence,
        calibration=model.report.get("calibration", "survey"),
        rmse_m=None if model.report["basis"] == "model" else (model.report["errors"] or {}).get("rmse_m"),
        report=model.report,
        file=file,
        format_version=model.format_version,
    )
    session.add(stored)
    return stored


def mark_active(site: Site, stored: StoredModel) -> None:
    site.active_model, stored.activated_at, stored.damaged = stored.number, get_utc_now(), False


def activate_model(db: Database, site_id: str, number: int) -> None:
    """Switch to any stored model, older or newer, if it can be loaded."""
    try:
        open_model(db, site_id, number)
    except UnreadableModelError:
        mark_damaged(db, site_id, number)
        raise
    with db.write() as session:
        site = find_site(session, site_id, lock=True)
        mark_active(site, find_model(session, site_id, number))


def mark_damaged(db: Database, site_id: str, number: int) -> None:
    """If it is the active model, the last undamaged one that was active takes its place."""
    with db.write() as session:
        site = find_site(session, site_id, lock=True)
        find_model(session, site_id, number).damaged = True
        if site.active_model == number:
            site.active_model = next(iter(query_fallback_models(session, site_id)), None)
    log_event("model damaged", logging.ERROR, site=site_id, model=number)


def has_damaged_model(db: Database, site_id: str) -> bool:
    query = select(StoredModel.number).filter_by(site_id=site_id, damaged=True)
    with db.read() as session:
        return session.scalar(query.limit(1)) is not None


def delete_model(db: Database, site_id: str, number: int) -> None:
    with db.write() as session:
        site = find_site(session, site_id, lock=True)
        stored = find_model(session, site_id, number)
        if site.active_model == number:
            raise ConflictError(f"Model {number} is active; activate another model first.")
        settings = query_training_settings(session, site_id)
        settings.last_deleted_model = max(settings.last_deleted_model, number)
        session.add(settings)
        session.delete(stored)


def query_fallback_models(session: Session, site_id: str) -> Sequence[int]:
    """The numbers of the undamaged models that have been active, the most recently activated first."""
    query = select(StoredModel.number).filter_by(site_id=site_id, damaged=False)
    query = query.where(StoredModel.activated_at.is_not(None)).order_by(StoredModel.activated_at.desc())
    return session.scalars(query).all()
