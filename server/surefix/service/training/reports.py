"""Model reports, graded against the site's accuracy target, on held-out places or on its test walks."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypedDict, cast

from sqlalchemy import update
from sqlalchemy.orm import Session

from surefix.errors import UnavailableError
from surefix.service.sites.sites import find_site
from surefix.service.sites.survey_scans import load_scans
from surefix.service.training import models
from surefix.service.training.inputs import SiteData, query_site_data
from surefix.store.database import Database
from surefix.store.tables.training import StoredModel

if TYPE_CHECKING:
    from surefix.engine.evaluation.schema import Report


class TestSummary(TypedDict):
    scan_counts: dict[str, int]  # by the id of each test walk
    rmse_m: float | None
    error_p90_m: float | None


def query_accuracy_target_m(session: Session, site_id: str) -> float:
    from surefix.engine.evaluation.grading import DEFAULT_NEED_M

    return models.query_training_settings(session, site_id).accuracy_target_m or DEFAULT_NEED_M


def set_accuracy_target(db: Database, site_id: str, target_m: float | None) -> None:
    with db.write() as session:
        find_site(session, site_id, lock=True)
        settings = models.query_training_settings(session, site_id)
        settings.accuracy_target_m = target_m
        session.add(settings)


def get_test_summary(stored: StoredModel, data: SiteData) -> TestSummary | None:
    """The stored summary, unless the model's test walks have changed since it was computed."""
    summary = cast("TestSummary | None", stored.test_summary)
    scan_counts = {survey.id: survey.scans for survey in data.list_test_walks(stored)}
    return summary if summary and summary["scan_counts"] == scan_counts else None


def get_report(db: Database, site_id: str, number: int) -> Report:
    """The report on the model's held-out places."""
    with db.read() as session:
        return _grade_report(session, site_id, models.find_model(session, site_id, number).report)


def get_test_report(db: Database, site_id: str, number: int) -> Report | None:
    """The report on the model's test walks, or None if it has none. It is computed once and then stored."""
    with db.read() as session:
        stored, data = models.find_model(session, site_id, number), query_site_data(session, site_id)
        if get_test_summary(stored, data) and stored.test_report:
            return _grade_report(session, site_id, stored.test_report)
    if stored.damaged or not (test_walks := data.list_test_walks(stored)):
        return None

    from surefix.engine.evaluation.report import build_test_report

    model = models.open_model(db, site_id, number)
    overrides = data.overrides.resolve(model)
    ap_names = {**overrides.replacements, **dict.fromkeys(data.overrides.excluded)}
    if not len(scans := load_scans(db, test_walks, ap_names)):
        return None
    report = build_test_report(model, scans)
    summary = TestSummary(
        scan_counts={walk.id: walk.scans for walk in test_walks},
        rmse_m=report["errors"]["rmse_m"] if report["errors"] else None,
        error_p90_m=report["error_percentiles_m"][90] if report["errors"] else None,
    )
    statement = update(StoredModel).filter_by(site_id=site_id, number=number)
    with suppress(UnavailableError), db.write() as session:
        session.execute(statement.values(test_summary=summary, test_report=report))
    with db.read() as session:
        return _grade_report(session, site_id, dict(report))


def _grade_report(session: Session, site_id: str, stored_report: dict[str, Any]) -> Report:
    from surefix.engine.evaluation.grading import grade_report

    report = cast("Report", dict(stored_report))
    floor_names = {floor.floor: floor.name for floor in find_site(session, site_id).floors}
    report["verdict"] = grade_report(report, query_accuracy_target_m(session, site_id), floor_names)
    return report
