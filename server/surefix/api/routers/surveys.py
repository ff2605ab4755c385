"""Surveys: uploads, exports, and what they cover."""

from bisect import bisect_right
from itertools import accumulate
from typing import Any

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from surefix.api.decoding import get_fields
from surefix.api.dependencies import Db, SiteForEditing, SiteForSurveying
from surefix.api.scan_route import ScanRoute
from surefix.api.schemas.common import Id
from surefix.api.schemas.surveys import (
    BatchReceipt,
    BatchUpload,
    Coverage,
    SurveyDetail,
    SurveyPublic,
    SurveyScan,
    SurveyUpdate,
)
from surefix.errors import InputError
from surefix.formats.scans.batch import build_table
from surefix.service.limits import MAX_BATCH_BYTES
from surefix.service.sites import heard_aps, surveys, uploads

router = APIRouter(prefix="/v1/sites/{site}", tags=["surveys"], route_class=ScanRoute)
CSV_CONTENT = {"content": {"text/csv": {"schema": {"type": "string"}}}}


@router.put("/surveys/{survey}/batches/{batch}", max_body_size=MAX_BATCH_BYTES)
def put_batch(site: SiteForSurveying, survey: Id, batch: Id, upload: BatchUpload, db: Db) -> BatchReceipt:
    """Add scans to a survey. The client chooses both ids, so a retry stores nothing twice."""
    _check_scans(upload.scans)
    table = build_table(
        [get_fields(scan) | {"device": upload.device} for scan in upload.scans],
        [[get_fields(reading) for reading in scan.readings] for scan in upload.scans],
    )
    first_rows = [0, *accumulate(len(scan.readings) or 1 for scan in upload.scans)]

    def describe_row(row: int) -> str:
        index = bisect_right(first_rows, row) - 1
        return f"scans[{index}].readings[{row - first_rows[index]}]"

    is_new = uploads.store_batch(db, site, survey, batch, table, upload.name, describe_row)
    if upload.ap_locations:
        heard_aps.put_ap_locations(db, site, upload.ap_locations)
    return BatchReceipt(survey=survey, batch=batch, scans=len(upload.scans), duplicate=not is_new)


def _check_scans(scans: list[SurveyScan]) -> None:
    is_unlabelled = all(scan.x_m is None and scan.y_m is None and scan.walk_id for scan in scans)
    first_indices: dict[str, int] = {}
    for index, scan in enumerate(scans):
        if (first_index := first_indices.setdefault(scan.scan_id, index)) != index:
            raise InputError(f"scans[{index}].scan_id: the same as that of scans[{first_index}]")
        if not is_unlabelled and (scan.x_m is None or scan.y_m is None):
            raise InputError(
                f"scans[{index}].{'x_m' if scan.x_m is None else 'y_m'}: required, unless every scan of the "
                "survey has a walk_id and no position"
            )
        if not scan.readings and scan.east_m is None and scan.steps is None:
            raise InputError(f"scans[{index}].readings: a scan needs at least 1 reading, or movement")


@router.get("/export", response_class=StreamingResponse, responses={200: CSV_CONTENT})
def export_scans(site: SiteForEditing, db: Db, survey: Id | None = None) -> StreamingResponse:
    """One survey, or all of them whether included or not, as a scan file."""
    attachment = {"Content-Disposition": f'attachment; filename="{survey or site}.csv"'}
    return StreamingResponse(surveys.export_csv(db, site, survey), media_type="text/csv", headers=attachment)


@router.get("/surveys", response_model=list[SurveyPublic])
def list_surveys(site: SiteForSurveying, db: Db) -> Any:
    """Oldest first."""
    return surveys.list_surveys(db, site)


@router.get("/surveys/{survey}", response_model=SurveyDetail)
def get_survey(site: SiteForSurveying, survey: Id, db: Db) -> Any:
    stored = SurveyPublic.model_validate(surveys.get_survey(db, site, survey))
    return dict(stored) | {
        "points": surveys.compute_place_points(surveys.load_table(db, site, survey, positions=True))
    }


@router.patch("/surveys/{survey}", response_model=SurveyPublic)
def update_survey(site: SiteForEditing, survey: Id, update: SurveyUpdate, db: Db) -> Any:
    """Rename a survey, leave it out or include it, mark it as a test walk, or decide on its findings."""
    return surveys.update_survey(db, site, survey, **update.model_dump())


@router.delete("/surveys/{survey}", status_code=204)
def delete_survey(site: SiteForEditing, survey: Id, db: Db) -> None:
    surveys.delete_survey(db, site, survey)


@router.get("/coverage", response_model=Coverage)
def get_coverage(site: SiteForSurveying, db: Db) -> Any:
    """The places surveyed so far, and how many more the usual confidences need."""
    return surveys.compute_coverage(db, site)
