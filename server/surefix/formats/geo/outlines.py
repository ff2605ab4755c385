"""A zone as it is stored and sent: a name, a floor and plain lists of corners in metres."""

import re
from dataclasses import dataclass

import shapely

from surefix.engine.data.limits import MAX_COORDINATE_M, MAX_FLOOR, MAX_LABEL_LENGTH
from surefix.errors import InputError

MAX_CORNERS = 2_000  # in one zone; a room traced from a CAD drawing has a few dozen

Polygons = list[list[list[tuple[float, float]]]]  # polygons > rings (the outside, then holes) > corners


@dataclass(frozen=True)
class Outline:
    name: str
    floor: int
    polygons_m: Polygons

    def normalize(self) -> Outline:
        """The same zone with its parts merged and its rings open, or an InputError that names it."""
        name = self.name.strip()
        if not 0 < len(name) <= MAX_LABEL_LENGTH or any(c < " " or "\ud800" <= c <= "\udfff" for c in name):
            raise InputError(f"A zone's name is one line of 1 to {MAX_LABEL_LENGTH} characters.")
        if abs(self.floor) > MAX_FLOOR:
            raise InputError(f'Zone "{name}": floors run from -{MAX_FLOOR} to {MAX_FLOOR}.')
        return Outline(name, self.floor, normalize_polygons(self.polygons_m, f'Zone "{name}"'))


def normalize_polygons(polygons_m: Polygons, subject: str) -> Polygons:
    """Merge overlapping polygons and open their rings. The message of an InputError begins with `subject`."""
    try:
        return to_polygons(_to_valid_shape(polygons_m))
    except InputError as error:
        raise InputError(f"{subject}: {error}") from error


def to_shape(polygons_m: Polygons) -> shapely.Geometry:
    parts = [shapely.Polygon(rings[0], rings[1:]) for rings in polygons_m]
    return parts[0] if len(parts) == 1 else shapely.MultiPolygon(parts)


def to_polygons(shape: shapely.Geometry) -> Polygons:
    return [[ring.coords[:-1] for ring in (p.exterior, *p.interiors)] for p in shapely.get_parts(shape)]


def _to_valid_shape(polygons_m: Polygons) -> shapely.Geometry:
    rings = [ring for rings in polygons_m for ring in rings]
    if not polygons_m or not all(polygons_m) or any(len(set(ring)) < 3 for ring in rings):
        raise InputError("an outline needs at least three corners.")
    if sum(map(len, rings)) > MAX_CORNERS:
        raise InputError(f"it has more than {MAX_CORNERS} corners. Simplify it.")
    if not all(abs(value) <= MAX_COORDINATE_M for ring in rings for corner in ring for value in corner):
        raise InputError(f"its coordinates must be numbers within {MAX_COORDINATE_M:g} m of the origin.")
    shape = to_shape(polygons_m)
    for part in shapely.get_parts(shape):
        if not part.is_valid:
            raise InputError(_describe_invalid_polygon(part))
    return shape if shape.is_valid else shapely.union_all(shapely.get_parts(shape))


def _describe_invalid_polygon(polygon: shapely.Polygon) -> str:
    """Rewords GEOS's reason, which reads like "Self-intersection[39.9 58.8]"."""
    if polygon.convex_hull.area == 0:
        return "its corners lie on one line, so it has no area."
    reason, *coordinates = re.split(r"[\[\]]", shapely.is_valid_reason(polygon))
    fault = (
        "its outline crosses itself" if "intersection" in reason else "a hole does not lie inside its outline"
    )
    x_m, y_m = map(float, coordinates[0].split()[:2])
    return f"{fault} near x {x_m:.1f} m, y {y_m:.1f} m."
