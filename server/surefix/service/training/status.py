"""Descriptions of a site's models, and of whether the active one is up to date."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from surefix.service.sites.layout import compute_layout_digest
from surefix.service.sites.sites import find_site
from surefix.service.training.inputs import SiteData, SurveyChange, SurveyVersion, get_inputs, query_site_data
from surefix.service.training.models import find_model
from surefix.service.training.reports import TestSummary, get_test_summary, query_accuracy_target_m
from surefix.store.database import Database
from surefix.store.tables.sites import Site
from surefix.store.tables.training import StoredModel


@dataclass(frozen=True)
class ModelDescription:
    number: int
    method: str
    active: bool
    calibration: str
    damaged: bool
    created_at: datetime
    held_back: str | None
    scans: int
    max_confidence: float
    rmse_m: float | None
    format_version: int
    outdated_format: bool
    surveys: list[SurveyVersion] | None
    survey_changes: list[SurveyChange]
    test: TestSummary | None


@dataclass(frozen=True)
class TrainingStatus:
    accuracy_target_m: float
    active_model: int | None
    survey_changes: list[SurveyChange]
    retraining_reasons: list[str]


def list_models(db: Database, site_id: str) -> list[ModelDescription]:
    """Newest first."""
    query = select(StoredModel).filter_by(site_id=site_id).order_by(StoredModel.number.desc())
    with db.read() as session:
        site, data = find_site(session, site_id), query_site_data(session, site_id)
        return [_describe_model(stored, site, data) for stored in session.scalars(query)]


def get_model(db: Database, site_id: str, number: int) -> ModelDescription:
    with db.read() as session:
        stored = find_model(session, site_id, number)
        return _describe_model(stored, find_site(session, site_id), query_site_data(session, site_id))


def get_training_status(db: Database, site_id: str) -> TrainingStatus:
    with db.read() as session:
        site, data = find_site(session, site_id), query_site_data(session, site_id)
        target_m = query_accuracy_target_m(session, site_id)
        query = select(StoredModel).filter_by(site_id=site_id).where(StoredModel.activated_at.is_not(None))
        last_activated = session.scalar(query.order_by(StoredModel.activated_at.desc()).limit(1))
        active = find_model(session, site_id, site.active_model) if site.active_model else None
    reasons = []
    if last_activated and last_activated.damaged:
        fallback = f"model {active.number} answers instead" if active else "no model answers"
        reasons.append(f"Model {last_activated.number} is damaged, and {fallback}.")
    changes = data.find_model_changes(active) if active else []
    if active:
        inputs = get_inputs(active)
        if changes:
            reasons.append(f"The surveys have changed since model {active.number} was trained.")
        if set(inputs["excluded_aps"] if inputs else ()) != data.overrides.excluded:
            reasons.append(f"The excluded APs have changed since model {active.number} was trained.")
        if active.method == "radiomap" and (inputs and inputs["layout_digest"]) != compute_layout_digest(
            data.layout
        ):
            reasons.append(
                f"The AP positions or floor areas have changed since model {active.number} was trained."
            )
        if _has_outdated_format(active):
            reasons.append(f"An earlier release trained model {active.number}, and retraining improves it.")
    return TrainingStatus(target_m, site.active_model, changes, reasons)


def _has_outdated_format(stored: StoredModel) -> bool:
    from surefix.formats.model_file import FORMAT_VERSION

    return stored.format_version < FORMAT_VERSION


def _describe_model(stored: StoredModel, site: Site, data: SiteData) -> ModelDescription:
    inputs = get_inputs(stored)
    return ModelDescription(
        number=stored.number,
        method=stored.method,
        active=stored.number == site.active_model,
        calibration=stored.calibration,
        damaged=stored.damaged,
        created_at=stored.created_at,
        held_back=stored.held_back,
        scans=stored.scans,
        max_confidence=stored.max_confidence,
        rmse_m=stored.rmse_m,
        format_version=stored.format_version,
        outdated_format=_has_outdated_format(stored),
        surveys=data.list_trained_surveys(inputs) if inputs else None,
        survey_changes=data.find_model_changes(stored),
        test=get_test_summary(stored, data),
    )
