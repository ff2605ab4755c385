"""Request metrics and the request log."""

import logging
from dataclasses import dataclass
from http import HTTPMethod
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from surefix.api.metrics import Metrics
from surefix.api.middleware.paths import FIX_PATH
from surefix.service.runtime.logs import log_event

_METHODS = frozenset(HTTPMethod)


@dataclass(frozen=True, slots=True)
class TelemetryMiddleware:
    """Times every request, and logs errors and changes. Successful reads and fixes are not logged."""

    app: ASGIApp
    metrics: Metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started_at, status = perf_counter(), 500

        async def send_and_record_status(message: Message) -> None:
            nonlocal status
            status = 101 if message["type"] == "websocket.accept" else message.get("status", status)
            await send(message)

        try:
            await self.app(scope, receive, send_and_record_status)
        finally:
            self._record_request(scope, status, perf_counter() - started_at)

    def _record_request(self, scope: Scope, status: int, duration_s: float) -> None:
        """Records the route's pattern, because a client may put a secret in the path or the query."""
        method, route = scope.get("method", "GET"), getattr(scope.get("route"), "path", "")
        method = method if method in _METHODS else "other"
        self.metrics.requests(method, route, status).observe(duration_s)
        if status >= 400 or not (method in ("GET", "HEAD", "OPTIONS") or FIX_PATH.fullmatch(scope["path"])):
            caller = scope.get("caller")
            site = scope.get("path_params", {}).get("site") if status < 400 else None
            fields = {"method": method, "route": route, "site": site, "key_id": caller and caller.id}
            log_event("request", logging.INFO, **fields, status=status, ms=round(duration_s * 1000, 1))
