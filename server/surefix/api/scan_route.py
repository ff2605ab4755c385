"""The route class for request bodies that hold scans."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack
from typing import Any
from weakref import WeakValueDictionary

from fastapi import HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel

from surefix.api.decoding import DecodingError, decode_batch, decode_message
from surefix.service.limits import MAX_SCAN_BYTES

_READ_TIMEOUT_S = 60  # between chunks; a stalled upload must not hold its key's lock for ever
_large_body_locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()  # by key id


class ScanRoute(APIRoute):
    """Decodes a body that has `scans` or `readings` with `surefix.api.decoding`.

    Each key has one large body in memory at a time; its other large requests wait.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        model = self.body_field and self.body_field.field_info.annotation
        if not (
            isinstance(model, type)
            and issubclass(model, BaseModel)
            and {"scans", "readings"} & model.model_fields.keys()
        ):
            return handle

        async def handle_scans(request: Request) -> Response:
            async with AsyncExitStack() as stack:
                scan_request = _ScanRequest(request, model, await _read_body(request, stack))
                try:
                    return await handle(scan_request)
                except RequestValidationError as error:
                    raise RequestValidationError(scan_request.errors or error.errors()) from None

        return handle_scans


class _ScanRequest(Request):
    def __init__(self, request: Request, model: type[BaseModel], body: bytes) -> None:
        super().__init__(request.scope, request.receive)
        self._model, self._body = model, body
        self.errors: list[Any] = []

    async def json(self) -> Any:
        try:
            if "scans" in self._model.model_fields:
                return await decode_batch(self._model, self._body)
            return decode_message(self._model, self._body)
        except DecodingError as error:
            self.errors = error.errors
            return []  # FastAPI rejects this after the route's dependencies, so that 403 precedes 422


async def _read_body(request: Request, stack: AsyncExitStack) -> bytes:
    chunks: list[bytes] = []
    size, stream = 0, request.stream()
    while True:
        try:
            chunk = await asyncio.wait_for(anext(stream, None), _READ_TIMEOUT_S)
        except TimeoutError:
            raise HTTPException(408, f"No part of the body arrived for {_READ_TIMEOUT_S} s.") from None
        if chunk is None:
            return b"".join(chunks)
        chunks.append(chunk)
        if size <= MAX_SCAN_BYTES < size + len(chunk):
            await stack.enter_async_context(
                _large_body_locks.setdefault(request.scope["caller"].id, asyncio.Lock())
            )
        size += len(chunk)
        await asyncio.sleep(0)  # a gzip body yields chunks without waiting for the network
