"""Paced fixes from many devices, and readers of the event stream, over raw sockets on loopback.

An HTTP library would need more CPU time than the server does.
"""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

_CONNECTIONS_PER_SERVER = 16
_CONTENT_LENGTH = re.compile(rb"content-length: (\d+)")


def encode_request(method: str, path: str, key: str, body: bytes = b"") -> bytes:
    headers = f"Host: localhost\r\nAuthorization: Bearer {key}\r\nContent-Length: {len(body)}"
    return f"{method} {path} HTTP/1.1\r\n{headers}\r\n\r\n".encode() + body


async def send_rounds(ports: Sequence[int], rounds: Sequence[Sequence[bytes]]) -> None:
    """Spread each round's requests over one second. Each index goes to the next server in the next round.

    Like a phone, an index waits for its response before its next request, even if a server falls behind.
    """

    async def send_share(port: int, requests: Sequence[tuple[int, int]]) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for second, index in requests:
            await asyncio.sleep(start_s + second + index / len(rounds[second]) - time.monotonic())
            if second:
                await answered[second - 1][index].wait()
            writer.write(rounds[second][index])
            head = await reader.readuntil(b"\r\n\r\n")
            if not head.startswith(b"HTTP/1.1 200") or not (length := _CONTENT_LENGTH.search(head)):
                raise RuntimeError(f"a fix failed: {head!r}")
            await reader.readexactly(int(length[1]))
            answered[second][index].set()
        writer.close()

    share_count = len(ports) * _CONNECTIONS_PER_SERVER
    shares: list[list[tuple[int, int]]] = [[] for _ in range(share_count)]
    answered = [[asyncio.Event() for _ in requests] for requests in rounds]
    for second, requests in enumerate(rounds):
        for index in range(len(requests)):
            shares[(index + second) % share_count].append((second, index))
    start_s = time.monotonic()
    await asyncio.gather(*(send_share(ports[i % len(ports)], share) for i, share in enumerate(shares)))


@asynccontextmanager
async def open_readers(ports: Sequence[int], request: bytes, count: int) -> AsyncIterator[list[bytearray]]:
    """Open `count` streams, spread over `ports`. Each bytearray collects one stream's raw response."""

    async def collect_response(reader: asyncio.StreamReader, received: bytearray) -> None:
        while chunk := await reader.read(1 << 16):
            received += chunk

    responses, writers = [bytearray() for _ in range(count)], []
    async with asyncio.TaskGroup() as group:
        for index, response in enumerate(responses):
            reader, writer = await asyncio.open_connection("127.0.0.1", ports[index % len(ports)])
            writer.write(request)
            await reader.readuntil(b"\r\n\r\n")
            writers.append(writer)
            group.create_task(collect_response(reader, response))
        yield responses
        for writer in writers:
            writer.close()
