"""What inference concludes from a scan, before calibration turns it into a fix."""

import math
from dataclasses import dataclass, field, fields
from typing import Final, NamedTuple, Self

import numpy as np

from surefix.engine.compiled import create_dtype
from surefix.engine.data.arrays import Bools, Floats, Ints

# The kinds of fix, by the evidence used besides the scan's fresh readings. Each is calibrated separately.
SINGLE: Final = 0  # none
STALE: Final = 1  # passive readings taken at an earlier position
TRACKED: Final = 2  # a track
FUSED: Final = 3  # a track and the phone's own movement

SPREAD_EXPONENT = 0.75  # the posterior's standard deviation overstates how much the errors of fixes differ
MIN_VARIANCE_M2 = 0.01  # surveyed positions are themselves about 0.1 m off


class Gaussian(NamedTuple):
    """A normal distribution over positions on one floor, in the site's frame."""

    floor: int
    x_m: float
    y_m: float
    variance_x_m2: float
    covariance_m2: float
    variance_y_m2: float


NO_PRIOR = Gaussian(0, 0.0, 0.0, math.nan, math.nan, math.nan)
"""Stands for None in compiled code."""


OTHER_FLOOR_COUNT: Final = 3  # a single AP is rarely heard on more than four floors


class OtherFloors(NamedTuple):
    """The next most probable floors. An unused entry has the share 0."""

    floors: tuple[int, int, int]
    shares: tuple[float, float, float]


NO_OTHER_FLOORS = OtherFloors((0, 0, 0), (0.0, 0.0, 0.0))


class Posterior(NamedTuple):
    """Where `ap_count` is 0 the scan held nothing of use, and the other fields mean nothing."""

    position: Gaussian
    other_floors: OtherFloors
    cell: int  # the radio map's most probable cell
    log_evidence: float
    ap_count: int  # APs that gave a usable measurement
    range_count: int
    outlier_score: float  # from 0 to 1; it is high if the scan fits nowhere on the map
    is_complete: bool  # APs that are missing from the scan were taken to be inaudible
    kind: int
    variance_inflation: float  # the share that misfit, few APs and uncertain offsets add to the variance
    offset_probability: float  # that the scan has a range offset of its own


POSTERIOR = create_dtype(Posterior)


def compute_spread[Number: (float, Floats)](variance_m2: Number, variance_inflation: Number) -> Number:
    """The scale of a region along one axis."""
    spread: Number = (variance_m2 * (1 + variance_inflation) + MIN_VARIANCE_M2) ** (SPREAD_EXPONENT / 2)
    return spread


@dataclass(frozen=True)
class Estimates:
    """Uncalibrated results, one per scan. Where `known` is false the other fields mean nothing."""

    known: Bools  # the scan held an AP that the estimator knows
    floor: Ints
    xy_m: Floats
    spread_m: Floats  # uncertainty along x and y, in any consistent scale; all ones if the method has none
    other_floors: Ints = field(default_factory=lambda: np.empty(0, np.int32))  # with `other_floor_shares`,
    other_floor_shares: Floats = field(default_factory=lambda: np.empty(0))  # a row per scan; see OtherFloors

    def __post_init__(self) -> None:
        if self.other_floors.ndim == 1:  # the method gives one floor
            object.__setattr__(self, "other_floors", np.zeros((len(self.known), OTHER_FLOOR_COUNT), np.int32))
            object.__setattr__(self, "other_floor_shares", np.zeros(self.other_floors.shape, np.float32))

    def list_floors(self, min_share: float) -> Floats:
        """A row per scan: the most probable floor, then those above `min_share`, with NaN for the others."""
        is_listed = (self.other_floor_shares > min_share) & (self.other_floors != self.floor[:, None])
        return np.column_stack([self.floor, np.where(is_listed, self.other_floors, np.nan)])

    @classmethod
    def from_posteriors(cls, posteriors: np.ndarray) -> Self:
        """From an array of `POSTERIOR` records."""
        position = posteriors["position"]
        variance_m2 = np.column_stack([position["variance_x_m2"], position["variance_y_m2"]])
        return cls(
            posteriors["ap_count"] > 0,
            position["floor"].astype(np.int32),
            np.column_stack([position["x_m"], position["y_m"]]),
            compute_spread(variance_m2, posteriors["variance_inflation"][:, None]),
            posteriors["other_floors"]["floors"].astype(np.int32),
            posteriors["other_floors"]["shares"].astype(np.float32),
        )

    @classmethod
    def create_empty(cls) -> Self:
        return cls.from_posteriors(np.empty(0, POSTERIOR))

    @classmethod
    def concatenate(cls, parts: list[Self]) -> Self:
        return cls(
            *(np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(cls))
        )

    def take(self, which: Ints | Bools) -> Self:
        return type(self)(*(getattr(self, column.name)[which] for column in fields(self)))
