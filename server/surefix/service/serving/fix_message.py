"""A fix in the form that goes on the wire, which `surefix.api.schemas.fixes.Fix` documents."""

from typing import Any

from surefix.engine.data.fixes import Fix
from surefix.formats.geo.georeference import Georeference

type FixMessage = dict[str, Any]


def to_fix_message(fix: Fix, model_number: int, georeference: Georeference | None) -> FixMessage:
    point = circle = rectangle = wgs84 = None
    x_m, y_m, half_x_m, half_y_m = fix.x_m, fix.y_m, fix.half_x_m, fix.half_y_m
    if x_m is not None and y_m is not None:
        point = {"x_m": x_m, "y_m": y_m, "floor": fix.floor}
        if fix.radius_m is not None and half_x_m is not None and half_y_m is not None:
            circle = {"radius_m": fix.radius_m}
            rectangle = {
                "x_min_m": x_m - half_x_m,
                "x_max_m": x_m + half_x_m,
                "y_min_m": y_m - half_y_m,
                "y_max_m": y_m + half_y_m,
            }
        if georeference:
            lat_deg, lon_deg = georeference.to_wgs84(x_m, y_m)
            wgs84 = {"lat_deg": lat_deg, "lon_deg": lon_deg}
    return {
        "status": fix.status,
        "confidence": fix.confidence,
        "max_confidence": fix.max_confidence,
        "model": model_number,
        "point": point,
        "circle": circle,
        "rectangle": rectangle,
        "floors": fix.floors,
        "calibration": fix.calibration,
        "north_deg": fix.north_deg,
        "stride_scale": fix.stride_scale,
        "range_next": fix.range_next,
        "track": None,
        "zone": fix.zone,
        "zones": fix.zones,
        "wgs84": wgs84,
    }
