"""Dropping an upload that its client has cancelled."""

from fastapi import Request
from starlette.requests import ClientDisconnect


async def check_connected(request: Request) -> None:
    """Call it before storing. A cancelled body can still arrive whole, from the network's buffers."""
    if await request.is_disconnected():
        raise ClientDisconnect
