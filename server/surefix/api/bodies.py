"""Request bodies: decompressing, replaying and spooling them."""

import asyncio
import tempfile
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import HTTPException, Request
from starlette.types import Message, Receive

from surefix.formats.gzip_limit import MAX_EXPANSION, exceeds_expansion_limit

_CHUNK_BYTES = 1 << 20  # a few milliseconds of decompression


def decompress_gzip(receive: Receive) -> Receive:
    """Decompress in chunks, so that a route's size limit stops a gzip bomb early."""
    stream = zlib.decompressobj(zlib.MAX_WBITS | 16)
    has_more, finished, compressed_bytes, decompressed_bytes = True, False, 0, 0

    async def receive_chunk() -> Message:
        nonlocal has_more, finished, compressed_bytes, decompressed_bytes
        if finished:
            return await receive()
        data = stream.unconsumed_tail
        if not data and has_more:
            message = await receive()
            if message["type"] != "http.request":
                return message
            data, has_more = message.get("body", b""), message.get("more_body", False)
            compressed_bytes += len(data)
        try:
            chunk = stream.decompress(data, _CHUNK_BYTES)
        except zlib.error:
            raise HTTPException(400, "The body is not valid gzip.") from None
        decompressed_bytes += len(chunk)
        if exceeds_expansion_limit(compressed_bytes, decompressed_bytes):
            raise HTTPException(413, f"The gzip body expands more than {MAX_EXPANSION} times.")
        finished = not has_more and (stream.eof or not (chunk or stream.unconsumed_tail))
        if stream.unused_data or (finished and not stream.eof):
            raise HTTPException(400, "The gzip body is truncated, or has data after its end.")
        return {"type": "http.request", "body": chunk, "more_body": not finished}

    return receive_chunk


def replay_messages(messages: list[Message], receive: Receive) -> Receive:
    """`receive` with `messages` put back."""

    async def receive_replayed() -> Message:
        return messages.pop(0) if messages else await receive()

    return receive_replayed


@asynccontextmanager
async def spool_body(request: Request) -> AsyncIterator[Path]:
    """The body as a temporary file. It has no name on the disk, so not even a crash leaves it behind."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(415, "Send the file itself as the body (curl --data-binary), not a form.")
    with tempfile.TemporaryFile() as file:
        async for chunk in request.stream():
            await asyncio.to_thread(file.write, chunk)
        file.seek(0)
        yield Path(f"/dev/fd/{file.fileno()}")
