"""Liveness, readiness and metrics."""

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from surefix.api.dependencies import CurrentCaller, Server, authorize
from surefix.service.access.roles import Permission

router = APIRouter(tags=["monitoring"])


@router.get("/healthz")
async def get_liveness() -> dict[str, str]:
    """The process has loaded its keys and models, and answers. It gives fixes even when it is not ready."""
    return {"status": "ok"}


@router.get("/readyz")
def get_readiness(server: Server) -> dict[str, str]:
    """The database and the broker answer too."""
    server.db.ping()
    server.shared_cache.ping()
    return {"status": "ok"}


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(caller: CurrentCaller, request: Request) -> PlainTextResponse:
    """This process's metrics for Prometheus. Any key will do that is not tied to a site."""
    authorize(caller, Permission.READ_METRICS, None)
    return PlainTextResponse(
        generate_latest(request.app.state.metrics.registry), media_type=CONTENT_TYPE_LATEST
    )
