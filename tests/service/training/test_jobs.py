"""The job queue, on SQLite and on PostgreSQL."""

from surefix.service.training import jobs
from tests.databases import run_concurrently


def test_jobs_of_a_site_run_in_order_and_time_out(db):
    first, second = (jobs.create_job(db, "a", {"n": n}) for n in (1, 2))
    assert jobs.create_job(db, "a", {"n": 2}).id == second.id
    assert not jobs.claim_job(db, second.id)
    assert sum(run_concurrently(lambda _: jobs.claim_job(db, first.id))) == 1
    jobs.fail_timed_out_jobs(db, 3600)
    assert not jobs.claim_job(db, second.id)
    jobs.fail_timed_out_jobs(db, 0)
    assert jobs.get_job(db, first.id).error == jobs.WORKER_LOST
    assert not jobs.update_running_job(db, first.id)
    assert jobs.claim_job(db, second.id)
