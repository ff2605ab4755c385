"""The geolocation call of Google and Ichnaea, so that their clients work unchanged."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute

from surefix.api.dependencies import CurrentCaller, Server, require_permission
from surefix.api.routers.fixes import count_fix
from surefix.api.schemas.fixes import LocateRequest, Reading
from surefix.api.schemas.geolocate import GeolocateFailure, GeolocateRequest, Geolocation, WifiAccessPoint
from surefix.engine.data.scans import BSSID, normalize_ap
from surefix.service.access.roles import Permission
from surefix.service.limits import MAX_SCAN_BYTES

_CONFIDENCE = 0.95  # the meaning of `accuracy` in Ichnaea's documentation
_MIN_KNOWN_APS = 2  # as in Ichnaea, so that one BSSID does not reveal an AP's position
_MIN_RSSI_DBM = -150  # weaker values are placeholders


def _create_error_response(code: int, domain: str, reason: str, message: str) -> JSONResponse:
    errors = [{"domain": domain, "reason": reason, "message": message}]
    return JSONResponse({"error": {"errors": errors, "code": code, "message": message}}, code)


class _GeolocateRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_with_parse_errors(request: Request) -> Response:
            try:
                return await handle(request)
            except RequestValidationError, RecursionError:
                return _create_error_response(400, "global", "parseError", "Parse Error")

        return handle_with_parse_errors


router = APIRouter(prefix="/v1", tags=["earth"], route_class=_GeolocateRoute)


def _to_readings(access_points: list[WifiAccessPoint]) -> dict[str, Reading]:
    """By AP, each with its own age. Clients send 0 for an unknown strength."""
    readings = {}
    for observed in access_points:
        ap, strength = normalize_ap((observed.mac_address or "").strip()), observed.signal_strength or 0
        if (
            BSSID.fullmatch(ap)
            and _MIN_RSSI_DBM < strength < 0
            and not (observed.ssid or "").endswith("_nomap")
        ):
            age_s = None if observed.age is None else max(observed.age, 0) / 1000
            readings[ap] = Reading.model_validate({"ap": ap, "rssi_dbm": strength, "age_s": age_s})
    return readings


@router.post(
    "/geolocate",
    dependencies=[require_permission(Permission.LOCATE)],
    response_model=Geolocation,
    max_body_size=MAX_SCAN_BYTES,
    responses={
        400: {"model": GeolocateFailure, "description": "`parseError`"},
        404: {"model": GeolocateFailure, "description": "`notFound`"},
    },
)
async def geolocate(
    caller: CurrentCaller,
    server: Server,
    request: Request,
    scan: GeolocateRequest | None = None,
    key: Annotated[str, Query(description="The key, in place of the Authorization header.")] = "",
) -> Any:
    """Looks in the georeferenced sites that the key may use, first in the one that knows most of the APs."""
    readings = _to_readings((scan and scan.wifi_access_points) or [])
    candidates = [
        (known, served, georeference)
        for site, served in server.sites.ready.items()
        if caller.can_access_site(site)
        and (georeference := served.map.georeference)
        and (known := served.count_known_aps(readings)) >= _MIN_KNOWN_APS
    ]
    query = LocateRequest.model_validate(
        {"readings": list(readings.values()), "confidence": _CONFIDENCE, "ranges": 0}
    )
    for _, served, georeference in sorted(candidates, key=lambda candidate: -candidate[0]):
        fix = count_fix(request, await served.locate(caller, query))
        if fix["circle"]:
            lat, lng = georeference.to_wgs84(fix["point"]["x_m"], fix["point"]["y_m"])
            return {
                "location": {"lat": lat, "lng": lng},
                "accuracy": fix["circle"]["radius_m"] * georeference.stretch,
            }
    return _create_error_response(404, "geolocation", "notFound", "Not found")
