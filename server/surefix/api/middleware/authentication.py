"""Identifying the caller by its API key."""

import asyncio
from dataclasses import dataclass

from starlette.datastructures import QueryParams
from starlette.types import ASGIApp, Receive, Scope, Send

from surefix.api.error_handlers import ProblemResponse, create_problem, to_problem
from surefix.api.middleware.headers import get_header
from surefix.api.middleware.paths import FIX_PATH, requires_key
from surefix.errors import UnavailableError
from surefix.service.access.key_cache import KeyCache


@dataclass(frozen=True, slots=True)
class AuthenticationMiddleware:
    """Sets `scope["caller"]`, or responds with 401."""

    app: ASGIApp
    key_cache: KeyCache

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        rejection = await self._authenticate(scope) if requires_key(scope["path"]) else None
        await (rejection or self.app)(scope, receive, send)

    async def _authenticate(self, scope: Scope) -> ProblemResponse | None:
        """Fix requests with a cached key never wait for the database; all others refresh the cache."""
        api_key = parse_api_key(scope)
        caller = self.key_cache.find(api_key)
        if api_key and not (caller and FIX_PATH.fullmatch(scope["path"])):
            try:
                await asyncio.to_thread(self.key_cache.refresh)
            except UnavailableError as error:
                if caller is None:
                    return ProblemResponse(to_problem(error))
            caller = self.key_cache.find(api_key)
        if caller is None:
            reason = (
                "The key is wrong, revoked or expired."
                if api_key
                else "Send a key as 'Authorization: Bearer KEY'."
            )
            return ProblemResponse(create_problem(401, reason), {"WWW-Authenticate": "Bearer"})
        scope["caller"] = caller
        self.key_cache.record_use(caller)
        return None


def parse_api_key(scope: Scope) -> str:
    scheme, _, api_key = get_header(scope, b"authorization").decode("latin-1").partition(" ")
    if scheme.lower() == "bearer":
        return api_key.strip()
    # A browser's WebSocket and the clients of geolocate cannot set the header.
    if scope["type"] == "websocket" or scope["path"] == "/v1/geolocate":
        return QueryParams(scope["query_string"]).get("key", "")
    return ""
