"""The ASGI application: the routers and the middleware around them."""

import asyncio
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from surefix.api.console import add_console
from surefix.api.error_handlers import MEDIA_TYPE, add_error_handlers
from surefix.api.metrics import Metrics
from surefix.api.middleware.authentication import AuthenticationMiddleware
from surefix.api.middleware.fast_locate import FastLocateMiddleware
from surefix.api.middleware.headers import SecurityHeadersMiddleware
from surefix.api.middleware.rate_limit import RateLimitMiddleware
from surefix.api.middleware.request_body import BodyDecodingMiddleware, BodyLimitProblemMiddleware
from surefix.api.middleware.telemetry import TelemetryMiddleware
from surefix.api.routers import (
    aps,
    archive,
    devices,
    events,
    fixes,
    floor_plans,
    geojson,
    geolocate,
    georeference,
    history,
    imports,
    keys,
    layout,
    monitoring,
    sites,
    surveys,
    training,
    zones,
)
from surefix.api.schemas.common import Problem
from surefix.service.limits import MAX_MESSAGE_BYTES
from surefix.service.runtime.address import Address
from surefix.service.runtime.backend import Backend

_EXPOSED_HEADERS = ["Content-Disposition", "ETag", "Location", "Plan-Pages", "Retry-After"]
ROUTERS = [
    fixes.router,
    aps.router,
    layout.router,
    sites.router,
    surveys.router,
    imports.router,
    training.router,
    floor_plans.router,
    zones.router,
    georeference.router,
    geojson.router,
    geolocate.router,
    archive.router,
    events.router,
    devices.router,
    history.router,
    keys.router,
    monitoring.router,
]


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """FastAPI would file errors under the media type of each route's success."""
        document = super().openapi()
        content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
        for path in document["paths"].values():
            for operation in path.values():
                operation["responses"]["default"]["content"] = content
                for status, response in operation["responses"].items():
                    if status.startswith("4"):  # a route with errors of its own still gets the common ones
                        response["content"] = response.get("content", {}) | content
        return document


def create_api() -> FastAPI:
    """The routes alone, which is enough for their OpenAPI document."""
    api = _Api(
        title="Surefix",
        summary="Indoor Wi-Fi positioning that says how sure it is.",
        version=version("surefix"),
        docs_url=None,  # both pages load scripts from other hosts
        redoc_url=None,
        lifespan=lambda app: app.state.backend.run(),
        responses={"default": {"model": Problem, "description": "What went wrong"}},
        generate_unique_id_function=lambda route: route.name,
        max_body_size=MAX_MESSAGE_BYTES,
        strict_content_type=False,  # it guards cookies, and keys are never cookies
    )
    api.state.import_lock = asyncio.Lock()  # bounds memory, and imports that wait hold no thread
    add_error_handlers(api)
    for router in ROUTERS:
        api.include_router(router)
    add_console(api)
    return api


class Application:
    """The API inside its middleware."""

    def __init__(self, backend: Backend, address: Address) -> None:
        self.api, metrics = create_api(), Metrics(backend.sites)
        self.api.state.backend, self.api.state.address, self.api.state.metrics = backend, address, metrics
        app: ASGIApp = BodyLimitProblemMiddleware(self.api)  # innermost first
        app = BodyDecodingMiddleware(app)
        app = FastLocateMiddleware(app, backend.sites, metrics)
        app = RateLimitMiddleware(app, backend.rate_limiter)
        app = AuthenticationMiddleware(app, backend.key_cache)
        if origins := backend.settings.allowed_origins:  # outside authentication: a preflight has no key
            app = CORSMiddleware(
                app, origins, allow_methods=["*"], allow_headers=["*"], expose_headers=_EXPOSED_HEADERS
            )
        app = SecurityHeadersMiddleware(app)
        self._middleware = TelemetryMiddleware(app, metrics)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self.api if scope["type"] == "lifespan" else self._middleware)(scope, receive, send)
