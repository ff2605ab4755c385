"""The area of one floor where phones can be, as a Shapely geometry."""

from functools import reduce

import numpy as np
import shapely

from surefix.engine.data.arrays import Floats
from surefix.engine.data.site_layout import FloorArea
from surefix.errors import InputError

DEFAULT_MARGIN_M = 3.0  # around the APs and the survey, if no area is given; APs are often at the walls
MAX_RANGING_DISTANCE_M = 40.0  # ranging rarely works further than this indoors
MIN_AREA_M2 = 4.0  # a smaller area is a mistake of units


def build_area(floor: int, area: FloorArea | None, ap_xy_m: Floats, survey_xy_m: Floats) -> shapely.Geometry:
    """The part of `area` within ranging distance of an AP, which also bounds the size of the map."""
    geometry: shapely.Geometry
    if area is None:
        xy_m = np.vstack([ap_xy_m, survey_xy_m])
        geometry = shapely.box(*(xy_m.min(axis=0) - DEFAULT_MARGIN_M), *(xy_m.max(axis=0) + DEFAULT_MARGIN_M))
    elif area.rings and all(len(ring) >= 3 and np.isfinite(ring).all() for ring in area.rings):
        polygons = (shapely.make_valid(shapely.Polygon(ring), method="structure") for ring in area.rings)
        geometry = reduce(shapely.symmetric_difference, polygons)
    else:
        raise InputError(
            f"the area of floor {floor} needs rings of at least 3 vertices with finite x_m and y_m"
        )
    geometry = geometry.intersection(shapely.multipoints(ap_xy_m).buffer(MAX_RANGING_DISTANCE_M))
    if geometry.area < MIN_AREA_M2:
        raise InputError(
            f"less than {MIN_AREA_M2:g} m² of the area of floor {floor} lies within "
            f"{MAX_RANGING_DISTANCE_M:g} m of its APs; both must be in metres and share an origin"
        )
    shapely.prepare(geometry)
    return geometry


def sample_area(area: shapely.Geometry, min_spacing_m: float, max_count: int) -> tuple[Floats, float]:
    """A square grid of at most about `max_count` points that covers `area`, and its spacing."""
    spacing_m = max(min_spacing_m, (area.area / max_count) ** 0.5)
    parts = []
    for part in shapely.get_parts(area):
        low_m, high_m = np.reshape(part.bounds, (2, 2))
        counts = np.ceil((high_m - low_m) / spacing_m).astype(int)
        axes = (np.linspace(low_m[k], high_m[k], 2 * counts[k] + 1)[1::2] for k in (0, 1))
        xy_m = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
        nearest_m = project_onto_area(area, xy_m)  # keeps a corridor that is narrower than the spacing
        parts.append(nearest_m[np.hypot(*(nearest_m - xy_m).T) <= spacing_m / 2])
    return np.vstack(parts), spacing_m


def project_onto_area(area: shapely.Geometry, xy_m: Floats) -> Floats:
    """The nearest point of `area` to each point."""
    nearest_m, is_outside = xy_m.astype(np.float64), ~shapely.contains_xy(area, *xy_m.T)
    lines = shapely.shortest_line(area, shapely.points(nearest_m[is_outside]))
    nearest_m[is_outside] = shapely.get_coordinates(lines)[::2]
    return nearest_m
