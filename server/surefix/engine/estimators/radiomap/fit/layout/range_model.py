"""Ranges to APs at known positions, on one floor:

    range = offset + scale * distance + device offset + noise.

The noise is a two-piece Student-t whose scale grows with the distance. Its long side is wider and heavier,
because an obstacle can only lengthen a range.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from surefix.engine.data.arrays import Bools, Floats, Ints

NOISE_M, NOISE_PER_M = 0.3, 0.05  # the scale of the short side, at the AP and per metre of distance
LONG_SIDE_FACTOR = 2.5  # the scale of the long side, relative to the short one
LONG_DOF, SHORT_DOF = 1.5, 6.0
MAX_LOSS_NATS = 8.0  # some phones report kilometres with an ordinary std
TYPICAL_SCALE = 1.03  # most paths are direct

type ApIndex = Ints | int | np.integer | slice


@dataclass(frozen=True)
class RangeModel:
    """Arrays have a row per AP."""

    xy_m: Floats
    height_m: Floats  # above the phone
    offset_m: Floats
    scale: Floats
    noise_factor: float = 1.0  # multiplies the scale of the noise

    def compute_distances(self, xy_m: Floats, ap: ApIndex = slice(None)) -> Floats:
        """From the APs `ap` to `xy_m`, broadcast against each other."""
        distance_m: Floats = np.sqrt(((xy_m - self.xy_m[ap]) ** 2).sum(axis=-1) + self.height_m[ap] ** 2)
        return distance_m

    def predict(self, distance_m: Floats, ap: ApIndex = slice(None)) -> Floats:
        return self.offset_m[ap] + self.scale[ap] * distance_m

    def compute_noise(self, distance_m: Floats) -> Floats:
        """The scale of the noise's short side."""
        return self.noise_factor * (NOISE_M + NOISE_PER_M * distance_m)


@dataclass(frozen=True)
class FloorScans:
    """The scans of one floor with a column per known AP. A walk's scans are consecutive and in order."""

    range_m: Floats  # NaN if not measured
    weight: Floats  # of each range: the inverse of its relative variance
    label_m: Floats  # the surveyed position; NaN for an unlabelled scan
    device: Ints
    interval_s: Floats  # since the previous scan; NaN if that is not of the same walk
    movement_m: Floats  # east and north since the previous scan, by the phone's sensors; NaN if unknown

    def __len__(self) -> int:
        return len(self.range_m)

    @property
    def is_labelled(self) -> Bools:
        return ~np.isnan(self.label_m[:, 0])

    def append(self, other: Self) -> Self:
        names = (field.name for field in fields(self))
        return type(self)(*(np.concatenate([getattr(self, name), getattr(other, name)]) for name in names))


def standardise_residuals(residual_m: Floats, noise_m: Floats) -> tuple[Floats, Floats]:
    """The scale and the degrees of freedom of the side on which each residual lies."""
    is_long, number = residual_m > 0, residual_m.dtype.type
    return noise_m * np.where(is_long, number(LONG_SIDE_FACTOR), 1), np.where(
        is_long, number(LONG_DOF), number(SHORT_DOF)
    )


def compute_loss(residual_m: Floats, noise_m: Floats) -> Floats:
    """The negative log density of each residual, up to a constant."""
    scale_m, dof = standardise_residuals(residual_m, noise_m)
    penalty = np.minimum((dof + 1) / 2 * np.log1p((residual_m / scale_m) ** 2 / dof), MAX_LOSS_NATS)
    loss: Floats = penalty + np.log(noise_m)
    return loss
