"""The survey checks on a site's stored surveys, and the admin's decisions on what they find."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import polars as pl

from surefix.engine.data.scans import Scans
from surefix.errors import InputError
from surefix.service.sites import surveys
from surefix.service.sites.survey_scans import load_scans
from surefix.store.database import Database
from surefix.store.tables.surveys import Survey

if TYPE_CHECKING:  # the checks need SciPy, which the server does not load at start-up
    from surefix.engine.evaluation.survey_checks import Finding

_CACHED_SITES = 16  # whose findings are kept; each takes kilobytes


@dataclass(frozen=True)
class SiteFinding:
    survey: str | None  # its id; None for a survey that is not stored yet
    key: str  # identifies the finding in the survey's `decisions`
    kind: str
    message: str
    scans: int
    points: list[dict[str, Any]]
    trusted: bool | None = None  # the admin's decision; the scans are trained on only if it is true


@dataclass(frozen=True)
class TrainingScans:
    scans: Scans  # `scans.survey` indexes `surveys`
    surveys: list[Survey]
    excluded: list[SiteFinding]  # the findings whose scans were removed


def load_training_scans(
    db: Database, site_id: str, ap_names: Mapping[str, str | None] | None = None
) -> TrainingScans:
    """Return the scans to train on: those of the included surveys, without findings that are not trusted.

    `ap_names` is passed to `rename_aps`.
    """
    from surefix.engine.evaluation.survey_checks import check_survey, exclude_findings

    stored = surveys.list_surveys(db, site_id, surveys.IS_TRAINED_ON)
    if not stored:
        raise InputError(
            "The site has no survey to train on. Import or upload one, or include one that is left out."
        )
    scans = _load_named_scans(db, stored, ap_names)
    if not len(scans):
        raise InputError("Every AP of the surveys is excluded.")
    findings = check_survey(scans)
    findings = [each for each in findings if not stored[each.survey].decisions.get(_get_key(each))]
    excluded = _apply_decisions([_to_site_finding(each, stored[each.survey].id) for each in findings], stored)
    return TrainingScans(exclude_findings(scans, findings), list(stored), excluded)


def list_findings(db: Database, site_id: str) -> list[SiteFinding]:
    stored = surveys.list_surveys(db, site_id, surveys.IS_TRAINED_ON)
    revision = tuple((each.id, each.name, each.created_at, each.scans) for each in stored)
    return _apply_decisions(_check_stored_surveys(db, site_id, revision), stored) if stored else []


def check_new_surveys(
    db: Database, site_id: str, tables: Sequence[pl.DataFrame], name: str
) -> list[SiteFinding]:
    """Return the findings in `tables`, as if they were stored under `name`."""
    from surefix.engine.evaluation.survey_checks import check_survey

    stored = surveys.list_surveys(db, site_id, surveys.IS_TRAINED_ON)
    names = (*(each.name for each in stored), *[name] * len(tables))
    findings = check_survey(replace(load_scans(db, stored, new_tables=tables), survey_names=names))
    return [_to_site_finding(each, None) for each in findings if each.survey >= len(stored)]


@lru_cache(_CACHED_SITES)
def _check_stored_surveys(
    db: Database, site_id: str, revision: tuple[tuple[Any, ...], ...]
) -> list[SiteFinding]:
    """`revision` is only the cache's key: it changes whenever the names or scans of the surveys do."""
    from surefix.engine.evaluation.survey_checks import check_survey

    stored = surveys.list_surveys(db, site_id, surveys.IS_TRAINED_ON)
    findings = check_survey(_load_named_scans(db, stored))
    return [_to_site_finding(each, stored[each.survey].id) for each in findings]


def _load_named_scans(
    db: Database, stored: Sequence[Survey], ap_names: Mapping[str, str | None] | None = None
) -> Scans:
    return replace(load_scans(db, stored, ap_names), survey_names=tuple(each.name for each in stored))


def _apply_decisions(findings: Sequence[SiteFinding], stored: Sequence[Survey]) -> list[SiteFinding]:
    decisions = {(each.id, key): trusted for each in stored for key, trusted in each.decisions.items()}
    return [replace(each, trusted=decisions.get((str(each.survey), each.key))) for each in findings]


def _get_key(finding: Finding) -> str:
    return f"{finding.kind}:{finding.name}" if finding.kind == "reversed_walk" else finding.kind


def _to_site_finding(finding: Finding, survey_id: str | None) -> SiteFinding:
    columns = (finding.xy_m.round(3).tolist(), finding.floor.tolist(), finding.matched_xy_m.round(3).tolist())
    points = [
        {"x_m": x_m, "y_m": y_m, "floor": floor, "matched_x_m": matched_x_m, "matched_y_m": matched_y_m}
        for (x_m, y_m), floor, (matched_x_m, matched_y_m) in zip(*columns, strict=True)
    ]
    return SiteFinding(
        survey_id, _get_key(finding), finding.kind, finding.message, len(finding.scan_indices), points
    )
