"""Delivery of events to the operator's URLs, signed as in the Standard Webhooks specification 1.0."""

import asyncio
import hmac
import logging
import ssl
import time
from base64 import b64encode
from collections.abc import Iterable
from contextlib import suppress
from http import HTTPStatus

import httpx

from surefix.service.events.records import Event
from surefix.service.events.settings import EventSettings, decode_webhook_secret
from surefix.service.runtime.logs import log_event

RETRY_DELAYS_S = (1, 2, 4, 8, 16, 32, 60, 60, 60, 60)  # five minutes, which outlasts a receiver's restart
MAX_QUEUED_EVENTS = 10_000  # for each URL; the oldest is dropped first
_DRAIN_TIMEOUT_S = 3  # at shutdown
_MAX_REUSABLE_BODY_BYTES = 64 << 10  # a connection can be reused only after its response was read
_RETRIED_CLIENT_ERRORS = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


class WebhookSender:
    """Each URL has its own queue, and receives its events one at a time in order."""

    def __init__(self, settings: EventSettings) -> None:
        self._settings = settings
        self._key = decode_webhook_secret(settings.webhook_secret)
        self._queues = {url: asyncio.Queue[Event](MAX_QUEUED_EVENTS) for url in settings.webhook_urls}
        self._overflowing_urls: set[str] = set()
        self._tasks: list[asyncio.Task[None]] = []
        self._client = httpx.AsyncClient(
            follow_redirects=False, trust_env=False, timeout=None, verify=ssl.create_default_context()
        )

    def enqueue_events(self, events: Iterable[Event]) -> None:
        selected = [event for event in events if event.type in self._settings.webhook_events]
        for url, queue in self._queues.items():
            if queue.empty():
                self._overflowing_urls.discard(url)
            for event in selected:
                if queue.full():
                    queue.get_nowait()
                    queue.task_done()
                    if url not in self._overflowing_urls:
                        self._overflowing_urls.add(url)
                        _log_failure("webhook queue full", url)
                queue.put_nowait(event)

    def start(self) -> None:
        self._tasks = [asyncio.create_task(self._deliver_queue(url)) for url in self._queues]

    async def stop(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_DRAIN_TIMEOUT_S):
                for queue in self._queues.values():
                    await queue.join()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._client.aclose()

    async def _deliver_queue(self, url: str) -> None:
        queue = self._queues[url]
        while True:
            await self._deliver_event(url, await queue.get())
            queue.task_done()

    async def _deliver_event(self, url: str, event: Event) -> None:
        for attempt, delay_s in enumerate((0, *RETRY_DELAYS_S)):
            await asyncio.sleep(delay_s)
            try:
                status = await self._post_event(url, event)
            except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:  # TimeoutError is an OSError
                reason = type(error).__name__
            else:
                if httpx.codes.is_success(status):
                    return
                reason = f"HTTP {status}"
                if not httpx.codes.is_server_error(status) and status not in _RETRIED_CLIENT_ERRORS:
                    break
            if attempt == 0:
                _log_failure("webhook failed; retrying", url, reason=reason, event_id=event.id)
        _log_failure("webhook dropped", url, reason=reason, event_id=event.id)

    async def _post_event(self, url: str, event: Event) -> int:
        body, timestamp = event.json.encode(), int(time.time())
        signature = hmac.digest(self._key, b"%d.%d.%b" % (event.id, timestamp, body), "sha256")
        headers = {
            "content-type": "application/json",
            "webhook-id": str(event.id),
            "webhook-timestamp": str(timestamp),
            "webhook-signature": f"v1,{b64encode(signature).decode()}",
        }
        async with (
            asyncio.timeout(self._settings.webhook_timeout_s),
            self._client.stream("POST", url, content=body, headers=headers) as response,
        ):
            async for _ in response.aiter_raw():
                if response.num_bytes_downloaded > _MAX_REUSABLE_BODY_BYTES:
                    break
            return response.status_code


def _log_failure(message: str, url: str, **fields: object) -> None:
    """Only the host is logged, since the rest of a webhook URL is often its secret."""
    log_event(message, logging.WARNING, host=httpx.URL(url).host, **fields)
