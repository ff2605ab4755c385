"""Importing scan files and checking surveys. Both hold whole surveys in memory, so they take turns."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from surefix.api.bodies import spool_body
from surefix.api.cancellation import check_connected
from surefix.api.dependencies import Db, SiteForSurveying
from surefix.api.error_handlers import ProblemResponse, create_problem
from surefix.api.routers.surveys import CSV_CONTENT
from surefix.api.schemas.common import Name
from surefix.api.schemas.surveys import ImportProblem, ImportResult, SurveyFinding
from surefix.formats.scans.column_options import RangeUnit, ReadOptions
from surefix.formats.scans.summary import OptionRequiredError
from surefix.service.limits import MAX_FILE_BYTES
from surefix.service.sites import imports, sites, survey_findings

router = APIRouter(prefix="/v1/sites/{site}", tags=["surveys"])
_MAX_MAPPINGS = 200  # each is compared with every heading


@router.post(
    "/imports",
    status_code=201,
    response_model=ImportResult,
    responses={
        200: {"model": ImportResult, "description": "A preview, or a file that was already stored"},
        422: {"model": ImportProblem, "description": "The file is invalid or ambiguous"},
    },
    openapi_extra={"requestBody": CSV_CONTENT | {"required": True}},
    max_body_size=MAX_FILE_BYTES,
)
async def import_file(
    site: SiteForSurveying,
    request: Request,
    response: Response,
    db: Db,
    name: Name | None = None,
    grid_m: Annotated[float | None, Query(gt=0, le=1000, description="Metres per step of X and Y.")] = None,
    range_unit: RangeUnit | None = None,
    column: Annotated[
        list[str] | None,
        Query(max_length=_MAX_MAPPINGS, description="`FIELD=HEADING` or `HEADING=ignore`. Repeatable."),
    ] = None,
    unlabelled: Annotated[bool, Query(description="Store the scans without positions.")] = False,
    test_walk: Annotated[bool, Query(description="Grade models with it, and never train on it.")] = False,
    preview: Annotated[bool, Query(description="Store nothing, and return the points.")] = False,
) -> Any:
    """Store a scan file, plain or gzipped, as a survey."""
    options = ReadOptions(grid_m=grid_m, range_unit=range_unit, columns=column or ())
    parameters = imports.ImportParameters(name, options, unlabelled, test_walk, preview)
    await run_in_threadpool(sites.get_site, db, site)
    try:
        async with spool_body(request) as path, request.app.state.import_lock:
            await check_connected(request)
            result = await run_in_threadpool(imports.import_file, db, site, path, parameters)
    except OptionRequiredError as error:
        return ProblemResponse(_to_import_problem(error))
    response.status_code = 200 if preview or result.duplicate else 201
    return result


@router.get("/survey-findings", response_model=list[SurveyFinding])
async def list_survey_findings(site: SiteForSurveying, request: Request, db: Db) -> Any:
    """Mistakes in the surveys that are trained on. Their scans stay out of models until they are trusted."""
    async with request.app.state.import_lock:
        return await run_in_threadpool(survey_findings.list_findings, db, site)


def _to_import_problem(error: OptionRequiredError) -> ImportProblem:
    return ImportProblem.model_validate(
        dict(create_problem(422, error.format_message("query")))
        | {
            "question": error.question,
            "parameter": error.option,
            "values": error.values,
            "columns": error.columns,
        }
    )
