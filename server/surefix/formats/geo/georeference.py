"""The transform between a site's frame in metres and WGS84.

Control points are projected with the azimuthal equidistant projection centred on the first of them. A
similarity transform g = mean(g) + a (s - mean(s)) maps site points s to projected points g, both complex
numbers. Its least-squares solution is a = sum(g conj(s)) / sum(|s|^2), over the centred points.
"""

import cmath
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

from pyproj import Geod

from surefix.errors import InputError

MAX_LATITUDE_DEG, MAX_LONGITUDE_DEG = 90, 180
MAX_CONTROL_POINTS = 16  # more add nothing to a transform with four parameters
MIN_BASELINE_M = 2.0  # closer control points leave the rotation undetermined
MAX_STRETCH = 0.1  # beyond this, the plan's scale or a coordinate is wrong
_MIN_RESIDUAL_TOLERANCE_M = 2.0  # typical error of a point read from an aerial image
_RELATIVE_RESIDUAL_TOLERANCE = 0.05  # of the distance between the control points

_WGS84 = Geod(ellps="WGS84")


@dataclass(frozen=True)
class ControlPoint:
    """One point, known both in the site's frame and on Earth."""

    x_m: float
    y_m: float
    lat_deg: float
    lon_deg: float
    floor: int | None = None  # whose plan it was picked on; None if that is unknown
    follows_plan: bool = True  # whether it moves with that plan's picture


def read_control_points(stored: Mapping[str, Any] | None) -> list[ControlPoint]:
    """From the stored form: `{"points": [point, ...]}`, or None for no points."""
    return [ControlPoint(**point) for point in stored["points"]] if stored else []


def write_control_points(points: Sequence[ControlPoint]) -> dict[str, Any] | None:
    return {"points": [asdict(point) for point in points]} if points else None


class Georeference:
    """Points are complex numbers here: x + iy in the site, east + i north on the ground."""

    def __init__(self, control_points: Sequence[ControlPoint]) -> None:
        site = [complex(point.x_m, point.y_m) for point in control_points]
        baseline_m = max((abs(a - b) for a in site for b in site), default=0.0)
        if baseline_m < MIN_BASELINE_M:
            raise InputError(
                f"Pin two points at least {MIN_BASELINE_M:g} m apart; opposite corners are best."
            )
        self._anchor = control_points[0]
        ground = [self._project(point.lat_deg, point.lon_deg) for point in control_points]
        self._site_mean = sum(site) / len(site)
        self._ground_mean = sum(ground) / len(ground)
        pairs = [(s - self._site_mean, g - self._ground_mean) for s, g in zip(site, ground, strict=True)]
        self._rotation_scale = sum(g * s.conjugate() for s, g in pairs) / sum(abs(s) ** 2 for s, _ in pairs)

        ground_m = max(abs(a - b) for a in ground for b in ground)
        if abs(ground_m / baseline_m - 1) > MAX_STRETCH:
            raise InputError(
                f"The pinned points are {baseline_m:.1f} m apart on the plan but {ground_m:.1f} m apart on "
                "Earth. Check the plan's scale, and that latitude comes before longitude."
            )
        residual_m = max(abs(g - self._rotation_scale * s) for s, g in pairs)
        if (
            residual_m > max(_MIN_RESIDUAL_TOLERANCE_M, _RELATIVE_RESIDUAL_TOLERANCE * baseline_m)
            or abs(self.stretch - 1) > MAX_STRETCH
        ):
            raise InputError(
                f"The pinned points disagree by {residual_m:.1f} m. One is mistyped, or the site is "
                "mirrored: with x to the right, y must point up."
            )

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(read_control_points(stored))

    @property
    def stretch(self) -> float:
        """Metres on the ground for one metre of the site."""
        return abs(self._rotation_scale)

    @property
    def y_bearing_deg(self) -> float:
        """The compass bearing of the site's y axis: 0 when north is up on the plan."""
        return -math.degrees(cmath.phase(self._rotation_scale)) % 360

    def to_wgs84(self, x_m: float, y_m: float) -> tuple[float, float]:
        """Latitude and longitude in degrees."""
        ground = self._ground_mean + self._rotation_scale * (complex(x_m, y_m) - self._site_mean)
        bearing_deg = math.degrees(math.atan2(ground.real, ground.imag))
        lon_deg, lat_deg, _ = _WGS84.fwd(self._anchor.lon_deg, self._anchor.lat_deg, bearing_deg, abs(ground))
        return lat_deg, lon_deg

    def to_site(self, lat_deg: float, lon_deg: float) -> tuple[float, float]:
        """x and y in metres."""
        site = self._site_mean + (self._project(lat_deg, lon_deg) - self._ground_mean) / self._rotation_scale
        return site.real, site.imag

    def get_distance_to_control_points_m(self, x_m: float, y_m: float) -> float:
        """How far a point of the site's frame is from the middle of the pinned points."""
        return abs(complex(x_m, y_m) - self._site_mean)

    def _project(self, lat_deg: float, lon_deg: float) -> complex:
        if not (abs(lat_deg) <= MAX_LATITUDE_DEG and abs(lon_deg) <= MAX_LONGITUDE_DEG):
            raise InputError(f"Latitude {lat_deg:g}, longitude {lon_deg:g} is no place on Earth (WGS84).")
        bearing_deg, _, distance_m = _WGS84.inv(self._anchor.lon_deg, self._anchor.lat_deg, lon_deg, lat_deg)
        return cmath.rect(distance_m, math.radians(90 - bearing_deg))
