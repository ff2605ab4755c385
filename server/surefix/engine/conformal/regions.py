"""The circle and the rectangle of a fix, from its spread."""

from typing import NamedTuple

from surefix.engine.data.arrays import Floats
from surefix.errors import InputError


def check_confidence(confidence: float) -> None:
    if not 0 < confidence < 1:
        raise InputError(f"confidence must lie between 0 and 1, such as 0.9 for 90%, not {confidence}")


class RegionFactors(NamedTuple):
    """What multiplies a spread at one confidence. The factors are infinite above `max_confidence`."""

    circle: float
    half_x: float
    half_y: float
    max_confidence: float

    def scale_spread[Number: (float, Floats)](
        self, spread_x_m: Number, spread_y_m: Number
    ) -> tuple[Number, Number, Number]:
        """The circle's radius and the rectangle's half widths along x and y, for one fix or many."""
        radius_m = self.circle * (spread_x_m * spread_x_m + spread_y_m * spread_y_m) ** 0.5
        return radius_m, self.half_x * spread_x_m, self.half_y * spread_y_m
