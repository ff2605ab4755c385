"""The HTTP response that carries server-sent events."""

import asyncio
from contextlib import suppress

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from surefix.service.events.reader import Reader
from surefix.service.events.streams import StreamHub

_CLOSE_TIMEOUT_S = 1  # a client that has stopped reading cannot take the end of the response either


class EventStreamResponse(Response):
    """Unlike `StreamingResponse`, it ends when the hub closes `reader`, even while a write is blocked."""

    media_type = "text/event-stream"

    def __init__(self, hub: StreamHub, reader: Reader, status_code: int = 200) -> None:
        self._hub, self._reader = hub, reader
        self.status_code, self.background = status_code, None
        self.init_headers({"X-Accel-Buffering": "no"})  # nginx would otherwise buffer the events

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await send(
                {"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers}
            )
            async with asyncio.TaskGroup() as group:
                tasks = (
                    group.create_task(self._send_chunks(send)),
                    group.create_task(self._watch_client(receive)),
                )
                await self._reader.closed.wait()
                for task in tasks:
                    task.cancel()
            with suppress(TimeoutError):
                async with asyncio.timeout(_CLOSE_TIMEOUT_S):
                    await send({"type": "http.response.body"})
        finally:
            self._hub.remove_reader(self._reader)

    async def _send_chunks(self, send: Send) -> None:
        while chunk := await self._reader.read_chunk():
            await send({"type": "http.response.body", "body": chunk, "more_body": True})

    async def _watch_client(self, receive: Receive) -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        self._reader.close()
