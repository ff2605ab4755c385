"""One training job, from the stored surveys to an active model. A worker runs this module as a process."""

import logging
import os
import sys
import threading
import time
from contextlib import suppress

from surefix.engine.data.scans import Scans
from surefix.engine.evaluation.comparison import compare_models
from surefix.engine.model import Model
from surefix.errors import InputError, NotFoundError, UnavailableError
from surefix.formats.model_file import dump_model, parse_model
from surefix.service.runtime.logs import configure_logs, log, log_event
from surefix.service.runtime.settings import Settings
from surefix.service.sites.sites import find_site, get_site
from surefix.service.training import jobs, models
from surefix.service.training.data import TrainingData, load_training_data
from surefix.service.training.fitting import ProgressCallback, fit_model
from surefix.service.training.inputs import (
    query_site_data,
)
from surefix.store.database import Database
from surefix.store.tables.base import get_utc_now
from surefix.store.tables.training import Job

_PROGRESS_INTERVAL_S = 0.25  # each report is a database write, and the console polls no faster
_MAX_FINDINGS_IN_MESSAGE = 3  # the report lists all
_NICENESS = 5  # fixes have priority over training


def run_job(db: Database, job_id: str) -> None:
    """Run a claimed job until it has succeeded or failed."""
    reported_at = 0.0

    def report_progress(fraction: float, step: str) -> None:
        nonlocal reported_at
        if time.monotonic() - reported_at > _PROGRESS_INTERVAL_S:
            with suppress(UnavailableError):
                jobs.update_running_job(db, job_id, progress=0.05 + 0.9 * fraction, message=step)
            reported_at = time.monotonic()

    try:
        _train_model(db, jobs.get_job(db, job_id), report_progress)
    except InputError as error:
        log_event("job failed", logging.WARNING, job=job_id)  # the reason may quote a position
        jobs.fail_job(db, job_id, str(error))
    except MemoryError:
        jobs.fail_job(db, job_id, "Training ran out of memory.")


def _train_model(db: Database, job: Job, report_progress: ProgressCallback) -> None:
    report_progress(0, "Reading the surveys")
    request = job.request
    data = load_training_data(db, job.site_id, request["method"])
    file = dump_model(
        fit_model(
            data.survey,
            request["method"],
            request["settings"],
            split=request["split"],
            layout=data.layout,
            unlabelled=data.unlabelled,
            left_out=[finding.message for finding in data.left_out],
            need_m=data.accuracy_target_m,
            progress=report_progress,
        )
    )
    model = parse_model(file)  # only a file that can be read is stored
    _finish_job(db, job, model, file, data, _find_hold_back_reason(db, job, model, data.survey))


def _find_hold_back_reason(db: Database, job: Job, candidate: Model, scans: Scans | None) -> str | None:
    if job.request["activate"] == "never":
        return "Activation was not asked for."
    site = get_site(db, job.site_id)
    if job.request["activate"] == "always" or site.active_model is None:
        return None
    try:
        active = models.open_model(db, site.id, site.active_model)
    except models.UnreadableModelError:
        models.mark_damaged(db, site.id, site.active_model)
        return _find_hold_back_reason(db, job, candidate, scans)
    except NotFoundError:  # another model was activated and this one deleted meanwhile
        return _find_hold_back_reason(db, job, candidate, scans)
    if scans is None or "model" in (active.calibration, candidate.calibration):
        # Errors that come from a noise model cannot be compared with measured ones.
        loses_guarantee = (active.calibration, candidate.calibration) == ("survey", "model")
        return (
            "Unlike the active model, it has too few surveyed places for a guarantee."
            if loses_guarantee
            else None
        )
    comparison = compare_models(active, candidate, scans, {floor.floor: floor.name for floor in site.floors})
    return comparison.reason if comparison.clearly_worse else None


def _finish_job(
    db: Database, claimed: Job, model: Model, file: bytes, data: TrainingData, hold_back_reason: str | None
) -> None:
    """Store the model, activate it and close the job, in one transaction."""
    with db.write() as session:
        site = find_site(session, claimed.site_id, lock=True)
        job = session.get(Job, claimed.id, with_for_update=True)
        if job is None or job.state != "running":
            return  # it has timed out
        changes = query_site_data(session, site.id).find_changes(data.inputs)
        removed = ", ".join(repr(change["name"]) for change in changes if change["kind"] == "removed")
        warning = (
            f"It was trained on surveys that were deleted or left out meanwhile: {removed}."
            if removed
            else ""
        )
        if warning and site.active_model and job.request["activate"] == "unless_worse":
            hold_back_reason = warning
        stored = models.add_model(session, site, model, file)
        stored.inputs, stored.ap_sources = dict(data.inputs), data.ap_sources
        stored.held_back = hold_back_reason
        if hold_back_reason:
            job.message = f"Model {stored.number} was not activated. {hold_back_reason}"
        else:
            models.mark_active(site, stored)
            job.message = f"Model {stored.number} is active. {warning}".strip()
        if suspect_count := sum(finding.scans for finding in data.left_out):
            job.message += f" Suspect scans were left out ({suspect_count:,}); see the survey findings."
        for finding in model.report.get("layout", {}).get("findings", [])[:_MAX_FINDINGS_IN_MESSAGE]:
            job.message += f" {finding['message']}"
        job.state, job.progress, job.finished_at = "succeeded", 1.0, get_utc_now()
        job.model, job.activated = stored.number, not hold_back_reason
    log_event("job succeeded", job=job.id, site=site.id, model=job.model, activated=job.activated)


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main(job_id: str) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    os.nice(_NICENESS)
    settings = Settings()
    configure_logs(settings.log_level)
    try:
        run_job(Database(settings.database), job_id)
    except Exception:
        log.exception("training crashed", extra={"fields": {"job": job_id}})


if __name__ == "__main__":
    main(sys.argv[1])
