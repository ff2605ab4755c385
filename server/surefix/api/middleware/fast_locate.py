"""The fast path of `/locate`. FastAPI's routing and dependencies cost several times as much as a fix."""

import re
from dataclasses import dataclass
from types import SimpleNamespace

from fastapi import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from surefix.api.bodies import replay_messages
from surefix.api.decoding import DecodingError, decode_message
from surefix.api.dependencies import authorize
from surefix.api.metrics import Metrics
from surefix.api.middleware.headers import get_header
from surefix.api.routers.fixes import encode_json
from surefix.api.schemas.fixes import LocateRequest
from surefix.errors import InputError
from surefix.service.access.roles import Caller, Permission
from surefix.service.limits import MAX_SCAN_BYTES
from surefix.service.serving.registry import SiteRegistry

_LOCATE_PATH = re.compile(r"/v1/sites/([^/]+)/locate")
_LOCATE_ROUTE = SimpleNamespace(path="/v1/sites/{site}/locate")  # the label of the request metrics


@dataclass(frozen=True, slots=True)
class FastLocateMiddleware:
    """Answers valid, authorized, uncompressed requests. The route gets all others and reports the error."""

    app: ASGIApp
    sites: SiteRegistry
    metrics: Metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        match = scope.get("method") == "POST" and _LOCATE_PATH.fullmatch(scope["path"])
        if not match or get_header(scope, b"content-encoding"):
            return await self.app(scope, receive, send)
        received: list[Message] = []
        body = await self._locate(scope["caller"], match[1], receive, received)
        if body is None:
            return await self.app(scope, replay_messages(received, receive), send)
        scope["route"] = _LOCATE_ROUTE
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        return await send({"type": "http.response.body", "body": body})

    async def _locate(
        self, caller: Caller, site: str, receive: Receive, received: list[Message]
    ) -> bytes | None:
        """The response body, or None if the route must respond. Appends what it reads to `received`."""
        if (served := self.sites.ready.get(site)) is None:
            return None
        try:
            authorize(caller, Permission.LOCATE, site)
            body = bytearray()
            while not received or received[-1].get("more_body"):
                received.append(await receive())
                body += received[-1].get("body", b"")
                if len(body) > MAX_SCAN_BYTES:
                    return None
            fix = await served.locate(caller, decode_message(LocateRequest, bytes(body)))
        except HTTPException, DecodingError, InputError:
            return None
        self.metrics.fixes(fix["status"]).inc()
        return encode_json(fix)
