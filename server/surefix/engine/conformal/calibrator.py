"""Normalised conformal regions (Papadopoulos, Gammerman and Vovk, AIA 2008) from held-out residuals.

    circle score    = |e| / |s|
    rectangle score = max over both axes of |e_i| / (s_i * aspect_i)

for a residual e and a spread s. Taking the maximum makes both axes hold together. A fix that does not
list the true floor scores infinity, which makes the floor part of the guarantee.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from surefix.engine.conformal.quantile import ScoreDistribution
from surefix.engine.conformal.regions import RegionFactors, check_confidence
from surefix.engine.data.arrays import Bools, Floats, Ints

MIN_ASPECT = 1e-6  # residuals along an axis are all zero on a survey of one line


class Residuals(NamedTuple):
    """One row per held-out scan."""

    place: Ints
    error_m: Floats  # along x and y
    spread_m: Floats  # along x and y
    is_on_floor: Bools


@dataclass(frozen=True)
class Calibration:
    circle: ScoreDistribution
    rectangle: ScoreDistribution
    aspect: Floats  # the mean of |e_i| / s_i along x and y

    @classmethod
    def fit(cls, residuals: Residuals) -> Self:
        place, error_m, spread_m, is_on_floor = residuals
        scaled = np.abs(error_m) / spread_m
        aspect = scaled[is_on_floor].sum(axis=0) / max(1, int(is_on_floor.sum())) + MIN_ASPECT
        circle, rectangle = (
            ScoreDistribution.fit(np.where(is_on_floor, scores, np.inf), place)
            for scores in (np.hypot(*error_m.T) / np.hypot(*spread_m.T), (scaled / aspect).max(axis=1))
        )
        return cls(circle, rectangle, aspect)

    @property
    def max_confidence(self) -> float:
        """The highest confidence that has a region."""
        return self.circle.max_confidence

    def compute_factors(self, confidence: float) -> RegionFactors:
        check_confidence(confidence)
        half_x, half_y = (self.rectangle.compute_quantile(confidence) * self.aspect).tolist()
        return RegionFactors(self.circle.compute_quantile(confidence), half_x, half_y, self.max_confidence)

    def compute_regions(self, spread_m: Floats, confidence: float) -> tuple[Floats, Floats]:
        """Each fix's radius, and its half widths along x and y."""
        radius_m, *half_m = self.compute_factors(confidence).scale_spread(spread_m[:, 0], spread_m[:, 1])
        return radius_m, np.column_stack(half_m)
