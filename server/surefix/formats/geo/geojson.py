"""GeoJSON (RFC 7946): zones in and out, fixes and APs out. Always WGS84, longitude first."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import shapely

from surefix.engine.data.limits import MAX_SITE_EXTENT_M
from surefix.errors import InputError
from surefix.formats.geo.georeference import Georeference
from surefix.formats.geo.outlines import Outline, Polygons, to_polygons, to_shape

MEDIA_TYPE = "application/geo+json"
_DECIMALS = 9  # of a degree: a tenth of a millimetre
_FIX_PROPERTIES = (
    "status",
    "confidence",
    "max_confidence",
    "model",
    "zone",
    "zones",
    "range_next",
    "track",
    "floors",
    "calibration",
    "north_deg",
    "stride_scale",
)

Json = dict[str, Any]


def to_feature_collection(features: Iterable[Json]) -> Json:
    return {"type": "FeatureCollection", "features": list(features)}


def to_fix_feature(georeference: Georeference, fix: Json, **extra_properties: Any) -> Json:
    """A fix in its wire form as a Point. Properties are flat, as map tools want them."""
    properties = {name: fix[name] for name in _FIX_PROPERTIES}
    regions = (fix["circle"] or {"radius_m": None}) | (fix["rectangle"] or {})
    return _to_point_feature(georeference, fix["point"], extra_properties | properties | regions)


def to_ap_feature(georeference: Georeference, state: Json) -> Json:
    return _to_point_feature(
        georeference, state["position"], {k: v for k, v in state.items() if k != "position"}
    )


def to_zone_feature(georeference: Georeference, zone: Outline) -> Json:
    oriented = to_polygons(shapely.orient_polygons(to_shape(zone.polygons_m)))  # the right-hand rule
    polygons = [
        [[_to_position(georeference, x, y) for x, y in [*ring, ring[0]]] for ring in rings]
        for rings in oriented
    ]
    geometry: Json = (
        {"type": "Polygon", "coordinates": polygons[0]}
        if len(polygons) == 1
        else {"type": "MultiPolygon", "coordinates": polygons}
    )
    return {"type": "Feature", "geometry": geometry, "properties": {"name": zone.name, "floor": zone.floor}}


def read_zones(data: bytes, georeference: Georeference, floor: int | None = None) -> list[Outline]:
    """The zones in a FeatureCollection or a Feature. `floor` is for features that name none.

    Features that share a name and a floor are parts of one zone.
    """
    try:
        # The hook runs Python code for each object, which lets other threads take the interpreter lock.
        document = json.loads(data, object_hook=lambda members: members)
    except (ValueError, RecursionError) as error:
        raise InputError(f"This is not GeoJSON: {error}.") from error
    match document:
        case {"type": "FeatureCollection", "features": list(features)}:
            pass
        case {"type": "Feature"}:
            features = [document]
        case _:
            raise InputError("Expected a GeoJSON FeatureCollection or Feature.")
    parts: dict[tuple[str, int], Polygons] = defaultdict(list)
    for number, feature in enumerate(features, 1):
        try:
            polygons_m = _read_polygons(feature, georeference)
            parts[_read_name_and_floor(feature.get("properties"), floor)] += polygons_m
        except InputError as error:
            raise InputError(f"Feature {number}: {error}") from error
    return [Outline(name, level, polygons_m) for (name, level), polygons_m in parts.items()]


def _to_point_feature(georeference: Georeference, point: Json | None, properties: Json) -> Json:
    geometry = point and {
        "type": "Point",
        "coordinates": _to_position(georeference, point["x_m"], point["y_m"]),
    }
    coordinates = {name: point and point[name] for name in ("floor", "x_m", "y_m")}
    return {"type": "Feature", "geometry": geometry, "properties": properties | coordinates}


def _to_position(georeference: Georeference, x_m: float, y_m: float) -> list[float]:
    lat_deg, lon_deg = georeference.to_wgs84(x_m, y_m)
    return [round(lon_deg, _DECIMALS), round(lat_deg, _DECIMALS)]


def _read_name_and_floor(properties: object, default_floor: int | None) -> tuple[str, int]:
    items = properties.items() if isinstance(properties, Mapping) else ()
    fields = {key.strip().lower(): value for key, value in items if value not in (None, "")}
    name = fields.get("name")
    if not isinstance(name, str | int):
        raise InputError('it needs a "name" property.')
    floor = fields.get("floor", fields.get("level", default_floor))  # OpenStreetMap says "level"
    if floor is None:
        raise InputError('it has no "floor" property. Add one, or say which floor the file is for.')
    try:
        if float(floor).is_integer():
            return str(name).strip(), int(float(floor))
    except TypeError, ValueError, OverflowError:
        pass
    raise InputError(f"its floor, {floor!r}, is not a whole number.")


def _read_polygons(feature: object, georeference: Georeference) -> Polygons:
    match feature:
        case {"geometry": {"type": "Polygon", "coordinates": rings}}:
            polygons = [rings]
        case {"geometry": {"type": "MultiPolygon", "coordinates": polygons}}:
            pass
        case _:
            raise InputError("a zone must be a Polygon or a MultiPolygon.")
    try:
        polygons_m = [
            [[georeference.to_site(p[1], p[0]) for p in ring] for ring in rings] for rings in polygons
        ]
    except InputError as error:
        raise InputError(f"{error} Export the file as EPSG:4326.") from error
    except (TypeError, LookupError, OverflowError) as error:
        raise InputError("its coordinates are not rings of [longitude, latitude].") from error
    distance_m = max(
        (
            georeference.get_distance_to_control_points_m(*p)
            for rings in polygons_m
            for ring in rings
            for p in ring
        ),
        default=0,
    )
    if distance_m > MAX_SITE_EXTENT_M:
        raise InputError(f"it lies {distance_m / 1000:.0f} km from the site. GeoJSON puts longitude first.")
    return polygons_m
