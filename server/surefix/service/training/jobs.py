"""The states of a training job. Its row is authoritative, and the queue only notifies a worker.

A message may therefore be lost or delivered twice without harm.
"""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import select, update

from surefix.errors import NotFoundError
from surefix.service.sites.sites import find_site
from surefix.store.database import Database
from surefix.store.tables.base import get_utc_now
from surefix.store.tables.sites import Site
from surefix.store.tables.training import Job

WORKER_LOST = "The worker stopped before training had finished. Nothing was changed; train again."
_MAX_LISTED_JOBS = 50  # one page in the console


def create_job(db: Database, site_id: str, request: dict[str, Any]) -> Job:
    """A queued job with the same request is returned instead, since it will read the same surveys."""
    with db.write() as session:
        find_site(session, site_id, lock=True)
        for job in session.scalars(select(Job).filter_by(site_id=site_id, state="queued")):
            if job.request == request:
                return job
        job = Job(site_id=site_id, request=request)
        session.add(job)
        return job


def get_job(db: Database, job_id: str) -> Job:
    with db.read() as session:
        job = session.get(Job, job_id)
    if job is None:
        raise NotFoundError(f"There is no job {job_id!r}.")
    return job


def list_jobs(db: Database, site_id: str) -> Sequence[Job]:
    """The latest jobs, newest first."""
    query = select(Job).filter_by(site_id=site_id).order_by(Job.created_at.desc()).limit(_MAX_LISTED_JOBS)
    with db.read() as session:
        find_site(session, site_id)
        return session.scalars(query).all()


def claim_job(db: Database, job_id: str) -> bool:
    """Mark a job as running if it is its site's next. A site trains one model at a time, in order."""
    with db.write() as session:
        site_id = session.scalar(select(Job.site_id).filter_by(id=job_id))
        if site_id is None or session.get(Site, site_id, with_for_update={"key_share": True}) is None:
            return False
        open_jobs = select(Job).filter_by(site_id=site_id).where(Job.state.in_(("queued", "running")))
        job = session.scalar(open_jobs.order_by(Job.state != "running", Job.created_at).limit(1))
        if job is None or job.id != job_id or job.state != "queued":
            return False
        job.state, job.message, job.heartbeat_at = "running", "Starting", get_utc_now()
        return True


def update_running_job(db: Database, job_id: str, **values: Any) -> bool:
    """Record a heartbeat, and set `values`. False if it is no longer running."""
    change = update(Job).filter_by(id=job_id, state="running").values(heartbeat_at=get_utc_now(), **values)
    with db.write() as session:
        return session.scalar(change.returning(Job.id)) is not None


def fail_job(db: Database, job_id: str, reason: str) -> bool:
    return update_running_job(db, job_id, **_get_failure_values(reason))


def fail_timed_out_jobs(db: Database, timeout_s: float) -> None:
    timed_out = (Job.state == "running") & (Job.heartbeat_at < get_utc_now() - timedelta(seconds=timeout_s))
    with db.read() as session:  # so that an idle server takes no write lock
        if not session.scalar(select(Job.id).where(timed_out).limit(1)):
            return
    with db.write() as session:
        session.execute(update(Job).where(timed_out).values(**_get_failure_values(WORKER_LOST)))


def list_queued_job_ids(db: Database) -> Sequence[str]:
    with db.read() as session:
        return session.scalars(select(Job.id).filter_by(state="queued").order_by(Job.created_at)).all()


def _get_failure_values(reason: str) -> dict[str, Any]:
    return {"state": "failed", "message": "Failed", "error": reason, "finished_at": get_utc_now()}
