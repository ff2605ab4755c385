"""Signal strength in dBm: RSSI = power - decay * log10(distance) - loss * distance.

This is log-distance path loss with linear attenuation (Devasirvatham et al., IEEE ICC 1990).
"""

import math

import numpy as np

from surefix.engine.data.arrays import Floats
from surefix.engine.estimators.radiomap.signals.interface import NoiseModel, Signal


def _compute_decades(distance_m: Floats) -> Floats:
    """log10, by the natural logarithm, which NumPy computes several times faster."""
    return np.log(distance_m) * (1 / math.log(10))


def _predict_rssi(parameters: Floats, distance_m: Floats) -> Floats:
    power_dbm, decay_db, loss_db_m = parameters
    rssi_dbm: Floats = power_dbm - decay_db * _compute_decades(distance_m) - loss_db_m * distance_m
    return rssi_dbm


def _differentiate_rssi(parameters: Floats, distance_m: Floats) -> list[Floats]:
    _, decay_db, loss_db_m = parameters
    return [
        -decay_db / (distance_m * np.log(10)) - loss_db_m,
        np.ones(1),
        -_compute_decades(distance_m),
        -distance_m,
    ]


RSSI_SIGNAL = Signal(
    column="rssi_dbm",
    noise=NoiseModel(
        max_penalty_nats=np.inf,  # an RSSI is bounded, so it needs no cap
        inaudible_mean=-92,  # about the sensitivity of a phone
        inaudible_inverse_scale=1 / 6,
        mean_step=0.01,
        inverse_scale_step=0.0001,
        outlier_z=4,
        outlier_weight=0.5,  # an RSSI says less about the position than a range
        fault_z=3,
        fault_residual=10,  # a body in the way costs nearly this much
    ).to_float32(),
    compute_weights=lambda scans: np.ones(len(scans.ap), np.float32),
    weight=0.9,  # a later day is noisier than the survey
    high_dof=20,
    low_dof=20,
    scan_offset_sd=2.0,  # the phone, the hand and the body change all RSSIs together
    prior_mean=(-40, 20, 0.1),  # free space, and a little loss in walls
    prior_sd=(15, 3, 0.1),
    predict=_predict_rssi,
    differentiate=_differentiate_rssi,
    propagation_sd=5.0,  # shadowing
    min_sd=2.0,  # a phone at rest varies this much
    scale_per_sd=0.8,
    extrapolation_sd_per_m=0.7,  # a wall in every few metres
    max_extrapolation_sd=5.0,
    min_clip=8.0,
    device_offset_sd=5.0,
    change_threshold=9.0,  # about twice the propagation residual
)
