"""Reading request headers, and the default response headers."""

from dataclasses import dataclass

from starlette.types import ASGIApp, Message, Receive, Scope, Send

_DEFAULT_HEADERS = ((b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff"))


def get_header(scope: Scope, name: bytes) -> bytes:
    """The value of the request header with the lower-case `name`; empty if it is absent."""
    for key, value in scope["headers"]:
        if key == name:
            return bytes(value)
    return b""


@dataclass(frozen=True, slots=True)
class SecurityHeadersMiddleware:
    """Forbids caching and content sniffing, unless the route has set these headers itself."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_defaults(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = message.get("headers", ())
                present = dict(headers)
                message["headers"] = [*headers, *(h for h in _DEFAULT_HEADERS if h[0] not in present)]
            await send(message)

        await self.app(scope, receive, send_with_defaults)
