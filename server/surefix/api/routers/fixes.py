"""Fixes: one, a batch, or a stream over a WebSocket."""

from collections import Counter
from contextlib import suppress
from typing import Any

import orjson
from fastapi import APIRouter, Response, WebSocket, WebSocketDisconnect
from starlette.requests import HTTPConnection
from starlette.status import WS_1008_POLICY_VIOLATION

from surefix.api.decoding import DecodingError, decode_message
from surefix.api.dependencies import CurrentCaller, Server, SiteForLocating
from surefix.api.error_handlers import create_problem, to_problem, to_validation_problem
from surefix.api.scan_route import ScanRoute
from surefix.api.schemas.fixes import BatchRequest, Fix, Fixes, LocateRequest
from surefix.errors import InputError
from surefix.service.limits import MAX_BATCH_BYTES, MAX_SCAN_BYTES

router = APIRouter(prefix="/v1/sites/{site}", tags=["fixes"], route_class=ScanRoute)


def encode_json(message: Any) -> bytes:
    return orjson.dumps(message, option=orjson.OPT_SERIALIZE_NUMPY)


def count_fix(connection: HTTPConnection, fix: dict[str, Any]) -> dict[str, Any]:
    connection.app.state.metrics.fixes(fix["status"]).inc()
    return fix


@router.post("/locate", response_model=Fix, max_body_size=MAX_SCAN_BYTES)
async def locate(
    site: SiteForLocating,
    query: LocateRequest,
    caller: CurrentCaller,
    server: Server,
    connection: HTTPConnection,
) -> Response:
    """Where a scan was taken. A scan with no ranges gets a rough fix, and `range_next` says what to range."""
    fix = await (await server.sites.get(site)).locate(caller, query)
    return Response(encode_json(count_fix(connection, fix)), media_type="application/json")


@router.post("/locate/batch", response_model=Fixes, max_body_size=MAX_BATCH_BYTES)
async def locate_batch(
    site: SiteForLocating,
    batch: BatchRequest,
    caller: CurrentCaller,
    server: Server,
    connection: HTTPConnection,
) -> Response:
    """A fix for each scan, in order and from one model. No ranges are handed out."""
    server.rate_limiter.charge_requests(caller, max(len(batch.scans) - 1, 0))  # the middleware charged one
    served, parts, token = await server.sites.get(site), [], batch.track
    async for fixes in served.locate_batch(caller, batch):
        parts.append(encode_json(fixes)[1:-1])  # the items without the brackets
        token = fixes[-1]["track"]
        for status, count in Counter(fix["status"] for fix in fixes).items():
            connection.app.state.metrics.fixes(status).inc(count)
    body = b'{"fixes":[%b],"track":%b}' % (b",".join(parts), encode_json(token))
    return Response(body, media_type="application/json")


@router.websocket("/track")
async def track(site: SiteForLocating, socket: WebSocket, caller: CurrentCaller, server: Server) -> None:
    """Each message is a locate request, answered by a fix or a problem. The socket remembers the track."""
    await server.sites.get(site)
    await socket.accept()
    token = ""

    async def handle_message(body: bytes) -> dict[str, Any]:
        nonlocal token
        if server.rate_limiter.acquire(caller):
            return create_problem(429, "This key is over its rate limit.").model_dump()
        try:
            query = decode_message(LocateRequest, body)
            query.track = token if query.track is None else query.track
            fix = await (await server.sites.get(site)).locate(caller, query)
        except DecodingError as error:
            return to_validation_problem(error.errors).model_dump()
        except InputError as error:
            return to_problem(error).model_dump()
        token = fix["track"]
        return count_fix(socket, fix)

    with suppress(WebSocketDisconnect):
        while (message := await socket.receive())["type"] == "websocket.receive":
            if not server.key_cache.is_valid(caller.digest):
                return await socket.close(WS_1008_POLICY_VIOLATION, "The key is revoked or expired.")
            server.key_cache.record_use(caller)
            body = message.get("bytes") or (message.get("text") or "").encode()
            await socket.send_text(encode_json(await handle_message(body)).decode())
    return None
