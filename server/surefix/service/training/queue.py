"""Notifying workers of training jobs through Huey, and running them. docs/cluster.md explains the design."""

import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

from huey import MemoryHuey, RedisHuey

from surefix.errors import UnavailableError
from surefix.service.runtime.logs import FailureLogger, log_event
from surefix.service.runtime.settings import Settings
from surefix.service.runtime.shared_cache import connect_broker, translate_broker_errors
from surefix.service.training import jobs
from surefix.store.database import Database
from surefix.store.tables.training import Job

Trainer = Callable[[Settings, str, Callable[[], bool]], str]
"""Runs a job for as long as the callback says. Returns the reason to give if the job is left running."""

_POLL_INTERVAL_S = 0.1  # negligible beside the seconds that training takes


def train_in_subprocess(settings: Settings, job_id: str, should_continue: Callable[[], bool]) -> str:
    """A subprocess shares no GIL with fixes, frees its memory when it exits, and can crash alone."""
    command = [sys.executable, "-P", "-m", "surefix.service.training.job_runner", job_id]
    environment = os.environ | {
        "SUREFIX_DATABASE_URL": settings.database,
        "SUREFIX_LOG_LEVEL": settings.log_level,
    }
    # The child ends when its stdin closes, so it cannot outlive this process. Ctrl-C is for this one alone.
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, start_new_session=True) as child:
        while should_continue():
            with suppress(subprocess.TimeoutExpired):
                if child.wait(min(1, settings.job_timeout_s / 8)) == -signal.SIGKILL:
                    return "Training was killed, most likely for lack of memory."
                return "Training stopped unexpectedly; the worker's log says where."
        child.kill()
    return jobs.WORKER_LOST


class JobQueue:
    """In memory for one process, or on the broker for many."""

    def __init__(self, settings: Settings, db: Database, trainer: Trainer = train_in_subprocess) -> None:
        self._settings, self._db, self._trainer = settings, db, trainer
        self._translate_errors: Callable[[], AbstractContextManager[None]] = nullcontext
        if settings.broker_url:
            pool = connect_broker(settings.broker_url).connection_pool
            self._huey = RedisHuey("surefix", results=False, connection_pool=pool)
            self._translate_errors = translate_broker_errors
        else:
            self._huey = MemoryHuey("surefix", results=False)
        self._enqueue = self._huey.task(name="train")(lambda job_id: self._run_job(job_id))
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self.work, name="worker", daemon=True)

    def submit(self, site_id: str, request: dict[str, Any]) -> Job:
        with self._translate_errors():
            self._huey.pending_count()  # if the broker is unavailable, refuse before a job is stored
        job = jobs.create_job(self._db, site_id, request)
        with suppress(UnavailableError), self._translate_errors():  # `recover_jobs` enqueues it again
            self._enqueue(job.id)
        return job

    def recover_jobs(self) -> None:
        """Fail the jobs of workers that died, and queue again those whose message was lost or came early."""
        jobs.fail_timed_out_jobs(self._db, self._settings.job_timeout_s)
        queued_ids = jobs.list_queued_job_ids(self._db)
        with self._translate_errors():
            if queued_ids and not self._huey.pending_count():
                for job_id in queued_ids:
                    self._enqueue(job_id)

    def work(self) -> None:
        """Run jobs, one at a time, until `stop` is called."""
        failure_logger = FailureLogger("worker")
        while not self._stopping.wait(_POLL_INTERVAL_S):
            with failure_logger.catch_errors(), self._translate_errors():
                if task := self._huey.dequeue():
                    self._huey.execute(task)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """End the running job, which fails with a reason."""
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()

    def _run_job(self, job_id: str) -> None:
        def should_continue() -> bool:
            with suppress(UnavailableError):  # training needs no database until it ends
                if not jobs.update_running_job(self._db, job_id):
                    return False
            return not self._stopping.is_set()

        if jobs.claim_job(self._db, job_id):
            log_event("job started", job=job_id)
            reason = self._trainer(self._settings, job_id, should_continue)
            if jobs.fail_job(self._db, job_id, reason):
                log_event("job failed", logging.ERROR, job=job_id, reason=reason)
