"""What a signal module defines."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from surefix.engine.data.arrays import Floats
from surefix.engine.data.scans import Column, Scans
from surefix.engine.fast_math import Float32


class NoiseModel(NamedTuple):
    """The constants of compiled code. Values are in the signal's unit."""

    max_penalty_nats: Float32  # a measurement that costs more is an outlier, and pulls no further
    inaudible_mean: Float32  # expected where the map has no row for the AP
    inaudible_inverse_scale: Float32
    mean_step: Float32  # the resolution of a mean that is stored in 16 bits
    inverse_scale_step: Float32
    outlier_z: Float32  # a residual of this many scales is wholly unexplained
    outlier_weight: Float32  # of one measurement in the outlier score
    fault_z: Float32  # a residual above this many scales counts against the AP
    fault_residual: Float32  # provided that it is also above this value

    def to_float32(self) -> Self:
        return type(self)(*map(np.float32, self))


@dataclass(frozen=True, eq=False)
class Signal:
    """One kind of measurement. Values without a unit in their name are in the signal's own unit."""

    column: Column
    noise: NoiseModel
    compute_weights: Callable[[Scans], Floats]  # the inverse relative variance of each reading
    # The likelihood, a two-sided Student-t.
    weight: float  # multiplies the log likelihood
    high_dof: float  # degrees of freedom above the mean
    low_dof: float  # and below it
    scan_offset_sd: float  # of an offset that all measurements of one scan share
    # The propagation model. Parameters lie along the first axis, and `distance_m` has a row per AP.
    prior_mean: tuple[float, ...]
    prior_sd: tuple[float, ...]
    predict: Callable[[Floats, Floats], Floats]
    differentiate: Callable[[Floats, Floats], list[Floats]]  # by the distance, then by each parameter
    propagation_sd: float  # the usual residual, which weighs this signal against the others
    # The map.
    min_sd: float
    scale_per_sd: float  # of the Student-t; its tails hold the rest of the variance
    extrapolation_sd_per_m: float  # the mean's error grows this fast beyond the surveyed area
    max_extrapolation_sd: float
    min_clip: float  # readings at one point are clipped this far from their median, or further
    device_offset_sd: float  # between the phones of one survey
    change_threshold: float  # a larger median difference between two surveys means that the AP has changed
