"""Round-trip ranges in metres: range = offset + scale * distance, with a heavy tail on the long side."""

import numpy as np

from surefix.engine.compiled import compiled
from surefix.engine.data.arrays import Floats
from surefix.engine.estimators.radiomap.signals.interface import NoiseModel, Signal
from surefix.engine.fast_math import Float32, approximate_exp, approximate_log

TYPICAL_STD_M = 0.25  # of a burst; a range with this std has the weight 1
MIN_STD_M = 0.05  # multipath remains however steady a burst is
MAX_STD_M = 3.0  # above this the error grows no further in public data
STD_EXPONENT = 0.8  # the error's variance grows as this power of the reported std


@compiled
def compute_range_weight(std_m: Float32) -> Float32:
    """The inverse of a range's relative variance. A std of 0 comes from a single frame and is ignored."""
    if not std_m > 0:
        return np.float32(1)
    relative_std = (MIN_STD_M + min(std_m, MAX_STD_M)) / (MIN_STD_M + TYPICAL_STD_M)
    return approximate_exp(np.float32(-STD_EXPONENT) * approximate_log(np.float32(relative_std)))


@compiled
def _compute_range_weights(std_m: Floats) -> Floats:
    weights = np.empty(len(std_m), np.float32)
    for i in range(len(std_m)):
        weights[i] = compute_range_weight(std_m[i])
    return weights


def _predict_range(parameters: Floats, distance_m: Floats) -> Floats:
    offset_m, scale = parameters
    range_m: Floats = offset_m + scale * distance_m
    return range_m


def _differentiate_range(parameters: Floats, distance_m: Floats) -> list[Floats]:
    _, scale = parameters
    return [scale, np.ones(1), distance_m]


RANGE_SIGNAL = Signal(
    column="rtt_m",
    noise=NoiseModel(
        max_penalty_nats=9,  # some phones report kilometres with an ordinary std
        inaudible_mean=40,  # ranging rarely works further than this indoors
        inaudible_inverse_scale=1 / 60,
        mean_step=0.0125,  # 16 bits then reach 400 m
        inverse_scale_step=0.0005,
        outlier_z=8,  # the long tail makes smaller residuals common
        outlier_weight=1,
        fault_z=3.5,
        fault_residual=1,  # less does not harm a fix
    ).to_float32(),
    compute_weights=lambda scans: _compute_range_weights(scans.rtt_std_m.copy()),
    weight=1,
    high_dof=2,  # a reflection can only lengthen a range
    low_dof=6,
    scan_offset_sd=0,  # such offsets are rare and large, so `infer.hypotheses` searches for them
    prior_mean=(0, 1),
    prior_sd=(2, 0.1),  # APs differ by metres in offset, and walls lengthen paths by about a tenth
    predict=_predict_range,
    differentiate=_differentiate_range,
    propagation_sd=0.5,  # multipath at 80 MHz
    min_sd=0.1,  # about the error of a surveyed position
    scale_per_sd=0.72,
    extrapolation_sd_per_m=0.5,  # a survey along a line may put an AP on the wrong side
    max_extrapolation_sd=10.0,
    min_clip=1.0,
    device_offset_sd=1.0,
    change_threshold=1.5,  # three times the propagation residual
)
