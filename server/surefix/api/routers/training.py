"""Training jobs and models."""

import asyncio
from contextlib import suppress
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Response
from fastapi.responses import HTMLResponse

from surefix.api.dependencies import CurrentCaller, Db, Server, SiteForTraining, authorize, require_permission
from surefix.api.schemas.common import Id
from surefix.api.schemas.training import (
    JobPublic,
    ModelDetail,
    ModelPublic,
    TrainingStatus,
    TrainingUpdate,
    TrainRequest,
)
from surefix.errors import NotFoundError
from surefix.service.access.roles import Permission
from surefix.service.sites import sites
from surefix.service.training import jobs, models, reports, status

router = APIRouter(prefix="/v1", tags=["training"])
ModelNumber = Annotated[int, Path(ge=1, le=2**31 - 1)]
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


@router.post("/sites/{site}/train", status_code=202, response_model=JobPublic)
def train(
    site: SiteForTraining, server: Server, response: Response, request: TrainRequest | None = None
) -> Any:
    """Train on the included surveys, in the background. The active model answers meanwhile."""
    job = server.queue.submit(site, (request or TrainRequest()).model_dump())
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return job


@router.get(
    "/jobs/{id}", dependencies=[require_permission(Permission.MANAGE_MODELS)], response_model=JobPublic
)
async def get_job(id: Id, caller: CurrentCaller, server: Server) -> Any:
    job = await asyncio.to_thread(jobs.get_job, server.db, id)
    authorize(caller, Permission.MANAGE_MODELS, job.site_id)
    if job.activated:
        await server.sites.refresh()  # whoever has seen it succeed gets fixes from the new model
    return job


@router.get("/sites/{site}/jobs", response_model=list[JobPublic])
def list_jobs(site: SiteForTraining, db: Db) -> Any:
    """The latest 50, newest first."""
    return jobs.list_jobs(db, site)


@router.get("/sites/{site}/training", response_model=TrainingStatus)
async def get_training_status(site: SiteForTraining, server: Server) -> Any:
    """The accuracy target, the model that answers, and the reasons to train again."""
    await server.sites.refresh()
    training_status = await asyncio.to_thread(status.get_training_status, server.db, site)
    served = server.sites.ready.get(site)
    return vars(training_status) | {"serving_model": served and served.number}


@router.patch("/sites/{site}/training", response_model=TrainingStatus)
async def update_training_settings(site: SiteForTraining, update: TrainingUpdate, server: Server) -> Any:
    """Set the accuracy target. Every report is graded against it, with no retraining."""
    await asyncio.to_thread(reports.set_accuracy_target, server.db, site, update.accuracy_target_m)
    return await get_training_status(site, server)


@router.get("/sites/{site}/models", response_model=list[ModelPublic])
def list_models(site: SiteForTraining, db: Db) -> Any:
    """Newest first."""
    return status.list_models(db, site)


@router.get("/sites/{site}/models/{number}", response_model=ModelDetail)
def get_model(site: SiteForTraining, number: ModelNumber, db: Db) -> Any:
    """The first call after the test walks have changed scores the model on them."""
    test_report = None
    with suppress(models.UnreadableModelError):  # its stored report can still be shown
        test_report = reports.get_test_report(db, site, number)
    model_reports = {"report": reports.get_report(db, site, number), "test_report": test_report}
    return vars(status.get_model(db, site, number)) | model_reports


@router.delete("/sites/{site}/models/{number}", status_code=204)
def delete_model(site: SiteForTraining, number: ModelNumber, db: Db) -> None:
    """Delete a model that is not active. Its number is not reused."""
    models.delete_model(db, site, number)


@router.get("/sites/{site}/models/{number}/report.html", response_class=HTMLResponse)
def get_report_page(
    site: SiteForTraining, number: ModelNumber, db: Db, basis: Literal["held_out", "test"] = "held_out"
) -> HTMLResponse:
    """The model's report, on held-out places or on the test walks, as one self-contained page."""
    from surefix.formats.report.page import render_report

    report = (reports.get_test_report if basis == "test" else reports.get_report)(db, site, number)
    if report is None:
        raise NotFoundError(f"The site has no test walk that model {number} was not trained on.")
    stored_site = sites.get_site(db, site)
    page = render_report(
        report,
        f"{stored_site.name}, model {number}",
        created_at=status.get_model(db, site, number).created_at,
        floor_names={floor.floor: floor.name for floor in stored_site.floors},
    )
    return HTMLResponse(page, headers={"Content-Security-Policy": _REPORT_POLICY})


@router.post("/sites/{site}/models/{number}/activate", response_model=ModelPublic)
async def activate_model(site: SiteForTraining, number: ModelNumber, server: Server) -> Any:
    """Answer with this model from now on: roll back, or activate one that was held back."""
    await asyncio.to_thread(models.activate_model, server.db, site, number)
    await server.sites.refresh()
    return await asyncio.to_thread(status.get_model, server.db, site, number)
