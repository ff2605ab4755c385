"""The state and the background tasks of one server process."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

from surefix.service.access.key_cache import KeyCache
from surefix.service.access.rate_limit import RateLimiter
from surefix.service.events.history import delete_expired_history
from surefix.service.events.service import EXPIRY_INTERVAL_S, RECORD_INTERVAL_S, TICK_INTERVAL_S, EventService
from surefix.service.runtime.logs import FailureLogger
from surefix.service.runtime.settings import Settings
from surefix.service.runtime.shared_cache import open_shared_cache
from surefix.service.runtime.storage import open_database
from surefix.service.serving.registry import SiteRegistry
from surefix.service.training.queue import JobQueue, Trainer, train_in_subprocess

SYNC_INTERVAL_S = 0.5  # the delay until another process's change, such as a revocation, applies here
# The default on two cores is 6, which writers that wait for an import's SQLite lock could all occupy.
_MAX_THREADS = 40
_SAVE_INTERVAL_S = 10  # bounds the writes for statistics, and what a crash loses of them


class Backend:
    def __init__(self, settings: Settings, trainer: Trainer = train_in_subprocess) -> None:
        self.settings = settings
        self.db = open_database(settings)
        self.shared_cache = open_shared_cache(settings.broker_url)
        self.key_cache = KeyCache(self.db)
        self.rate_limiter = RateLimiter(settings.rate_per_s)
        self.events = EventService(settings, self.db, lambda: self.sites.get_statuses())
        self.sites: SiteRegistry = SiteRegistry(self.db, self.shared_cache, self.key_cache, self.events)
        self.queue = JobQueue(settings, self.db, trainer)

    @asynccontextmanager
    async def run(self) -> AsyncIterator[None]:
        """Load keys and models, and run the background tasks. With no broker, these include training."""
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_MAX_THREADS))
        await asyncio.to_thread(self.key_cache.refresh)
        await self.sites.refresh()
        await self.events.start()
        loops = [  # each in a loop of its own, so that a slow one delays no other
            _run_periodically("keys", SYNC_INTERVAL_S, lambda: asyncio.to_thread(self.key_cache.refresh)),
            _run_periodically(
                "key uses", _SAVE_INTERVAL_S, lambda: asyncio.to_thread(self.key_cache.save_uses)
            ),
            _run_periodically("models", SYNC_INTERVAL_S, self.sites.refresh),
            _run_periodically("AP health", SYNC_INTERVAL_S, self.sites.sync),
            _run_periodically("device offsets", _SAVE_INTERVAL_S, self.sites.save_offsets),
            _run_periodically("events", TICK_INTERVAL_S, self.events.run_tick),
            _run_periodically("history", RECORD_INTERVAL_S, self.events.record_updates),
            _run_periodically(
                "history expiry",
                EXPIRY_INTERVAL_S,
                lambda: asyncio.to_thread(delete_expired_history, self.db),
            ),
            _run_periodically(
                "jobs", self.settings.job_timeout_s / 8, lambda: asyncio.to_thread(self.queue.recover_jobs)
            ),
        ]
        tasks = [asyncio.create_task(action) for action in loops]
        if not self.settings.broker_url:
            self.queue.start()
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await self.events.stop()
            await asyncio.to_thread(self.queue.stop)
            with FailureLogger("key uses").catch_errors():
                await asyncio.to_thread(self.key_cache.save_uses)
            with FailureLogger("device offsets").catch_errors():
                await self.sites.save_offsets()
            with FailureLogger("AP health").catch_errors():
                await self.sites.sync(force=True)
            self.db.close()


async def _run_periodically(name: str, interval_s: float, action: Callable[[], Awaitable[None]]) -> None:
    failure_logger = FailureLogger(name)
    while True:
        await asyncio.sleep(interval_s)
        with failure_logger.catch_errors():
            await action()
