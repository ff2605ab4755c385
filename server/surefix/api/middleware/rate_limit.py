"""Rejecting the requests of a key that is over its rate limit."""

import math
from dataclasses import dataclass

from starlette.types import ASGIApp, Receive, Scope, Send

from surefix.api.error_handlers import ProblemResponse, create_problem
from surefix.service.access.rate_limit import RateLimiter


@dataclass(frozen=True, slots=True)
class RateLimitMiddleware:
    app: ASGIApp
    rate_limiter: RateLimiter

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self.app
        if "caller" in scope and (delay_s := self.rate_limiter.acquire(scope["caller"])):
            problem = create_problem(429, "This key is over its rate limit.")
            app = ProblemResponse(problem, {"Retry-After": str(math.ceil(delay_s))})
        await app(scope, receive, send)
