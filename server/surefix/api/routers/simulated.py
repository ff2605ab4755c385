"""Scans of the demo's building, for the Android app's simulated radio. Only the demo has this route."""

from typing import Any

from fastapi import APIRouter

from surefix.api.dependencies import SiteForReading
from surefix.errors import InputError, NotFoundError
from surefix.formats.geo.fields import Coordinate, FloorNumber
from surefix.simulator import Building, readings_of


def create_simulated_router(simulated_site: str, building: Building) -> APIRouter:
    router = APIRouter(prefix="/v1", include_in_schema=False)

    @router.get("/sites/{site}/simulated-scan")
    async def get_simulated_scan(
        site: SiteForReading, floor: FloorNumber, x_m: Coordinate, y_m: Coordinate
    ) -> dict[str, list[dict[str, Any]]]:
        """What a phone would measure there now, with every AP ranged."""
        if site != simulated_site:
            raise NotFoundError(f"The site {site} is not simulated.")
        if not 0 <= floor < building.floors:
            raise InputError(f"The simulated building has no floor {floor}.")
        return {"readings": readings_of(building.scan_at(floor, (x_m, y_m)), 0)}

    return router
