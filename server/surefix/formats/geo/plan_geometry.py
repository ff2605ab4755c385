"""The scale and origin of a floor plan's picture in its site's frame."""

import math
from dataclasses import dataclass
from typing import Self

_NEGLIGIBLE_SHIFT_M = 0.001  # rounding error of a scale that was sent back unchanged


@dataclass(frozen=True)
class PlanGeometry:
    """Pixels are counted right and up from the picture's bottom-left corner, which lies at the origin."""

    width_px: int
    height_px: int
    m_per_px: float
    origin_x_m: float
    origin_y_m: float
    sha256: str  # of the picture
    anchor_px: tuple[float, float] | None = None  # the aligned point, which the console rescales around

    def to_site(self, right_px: float, up_px: float) -> tuple[float, float]:
        return self.origin_x_m + right_px * self.m_per_px, self.origin_y_m + up_px * self.m_per_px

    def to_pixels(self, x_m: float, y_m: float) -> tuple[float, float]:
        return (x_m - self.origin_x_m) / self.m_per_px, (y_m - self.origin_y_m) / self.m_per_px

    def measure_shift_m(self, other: Self) -> float:
        """The largest distance between a corner of this picture and the same corner of `other`."""
        return max(map(math.dist, self._get_corners(), other._get_corners(), strict=True))

    def has_same_extent(self, other: Self) -> bool:
        return self.measure_shift_m(other) <= _NEGLIGIBLE_SHIFT_M

    def _get_corners(self) -> list[tuple[float, float]]:
        return [self.to_site(right, up) for right in (0, self.width_px) for up in (0, self.height_px)]
