"""Decoding request bodies, and reporting those over a route's size limit."""

from dataclasses import dataclass

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from surefix.api.bodies import decompress_gzip
from surefix.api.error_handlers import ProblemResponse, create_problem, create_too_large_problem
from surefix.api.middleware.headers import get_header

_PLAIN_TEXT = (b"content-type", b"text/plain; charset=utf-8")
_CURL_DEFAULT_TYPE = (b"content-type", b"application/x-www-form-urlencoded")  # no route takes a form


@dataclass(frozen=True, slots=True)
class BodyDecodingMiddleware:
    """Decompresses gzip, and ignores the Content-Type that curl sends by default."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self.app
        match get_header(scope, b"content-encoding").lower():
            case b"gzip":
                receive = decompress_gzip(receive)
            case b"" | b"identity":
                pass
            case _:
                app = ProblemResponse(create_problem(415, "The only supported Content-Encoding is gzip."))
        scope["headers"] = [header for header in scope["headers"] if header != _CURL_DEFAULT_TYPE]
        await app(scope, receive, send)


@dataclass(frozen=True, slots=True)
class BodyLimitProblemMiddleware:
    """Replaces Starlette's plain-text 413 response with problem details that state the limit."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_replaced = False

        async def send_or_replace(message: Message) -> None:
            nonlocal is_replaced
            if message.get("status") == 413 and _PLAIN_TEXT in message["headers"]:
                is_replaced = True
                await ProblemResponse(create_too_large_problem(scope))(scope, receive, send)
            elif not is_replaced:
                await send(message)

        await self.app(scope, receive, send_or_replace)
