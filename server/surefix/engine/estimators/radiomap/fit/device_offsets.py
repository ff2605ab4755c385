"""Offsets between the phones of one survey, so that they map the same building.

Each phone's reference points enter the Gaussian process separately, and its offset is the generalised
least squares estimate over all APs. Where two phones share no area, only the propagation model ties them
together, and the estimate shrinks towards zero.
"""

import numpy as np

from surefix.engine.data.arrays import Floats, Ints
from surefix.engine.data.scans import Scans
from surefix.engine.estimators.radiomap.fit.gaussian_process import Kernel, compute_whitening, estimate_sd
from surefix.engine.estimators.radiomap.fit.hyperparameters import select_hyperparameters
from surefix.engine.estimators.radiomap.fit.propagation import PRIOR_SD, Propagation, fit_propagation
from surefix.engine.estimators.radiomap.fit.reference_points import ReferencePoints, summarise_floor
from surefix.engine.estimators.radiomap.signals import SIGNAL_COUNT, SIGNALS

APS_PER_FLOOR, POINTS_PER_AP = 20, 300  # thousands of residuals fix one number per phone well enough
MAX_DEVICES = 200  # beyond this, those with the fewest scans get no offset
CLIP_SD = 4  # residuals are clipped at this many standard deviations


def fit_device_offsets(survey: Scans, first_survey: Ints) -> dict[str, list[float]]:
    """Each device's offset per signal, with a mean of zero over the scans. "" is the unnamed device."""
    devices, scan_counts = np.unique(survey.device, return_counts=True)
    busiest = np.argsort(-scan_counts, kind="stable")[:MAX_DEVICES]
    devices, share = devices[busiest], scan_counts[busiest] / scan_counts.sum()
    offsets = np.zeros((len(devices), SIGNAL_COUNT))
    if len(devices) > 1:
        floors = []
        for number in np.unique(survey.floor):
            floor = survey.take(survey.floor == number)
            most_heard = np.argsort(-np.bincount(floor.ap, minlength=1), kind="stable")[:APS_PER_FLOOR]
            points = summarise_floor(
                floor.keep_readings(np.isin(floor.ap, most_heard)), first_survey, by_device=True
            )
            floors.append((points, fit_propagation(points)))
        for signal, kernel in enumerate(select_hyperparameters(floors).kernels):
            normal = np.sum(
                [_build_normal_equations(*floor, signal, kernel, devices) for floor in floors], axis=0
            )
            prior_precision = np.eye(len(devices)) / SIGNALS[signal].device_offset_sd ** 2
            offsets[:, signal] = np.linalg.solve(normal[:, :-1] + prior_precision, normal[:, -1])
        offsets -= share @ offsets
    names = (*survey.devices, "")
    return {names[device]: offset for device, offset in zip(devices, offsets.tolist(), strict=True)}


def _build_normal_equations(
    points: ReferencePoints, propagation: Propagation, signal: int, kernel: Kernel, devices: Ints
) -> Floats:
    """D'PD beside D'Pr, where D assigns points to devices and P is the precision of the residuals r."""
    summary = points.summaries[signal]
    residuals = summary.centre - propagation.predict(points.xy_m)[:, signal]
    jacobians = propagation.compute_jacobian(points.xy_m)[:, signal] * PRIOR_SD
    normal = np.zeros((len(devices), len(devices) + 1))
    for residual, reading_count, jacobian in zip(residuals, summary.count, jacobians, strict=True):
        own = np.random.default_rng(0).permutation(np.flatnonzero(reading_count))[:POINTS_PER_AP]
        if len(own) < 2:
            continue
        sd = estimate_sd(residual[own], SIGNALS[signal].min_sd)
        amplitude = sd**2 / (1 + kernel.noise_ratio)
        covariance = (
            amplitude * kernel.correlate(points.xy_m[own], points.xy_m[own]) + jacobian[own] @ jacobian[own].T
        )
        design = (points.device[own, None] == devices).astype(np.float64)
        whitening = compute_whitening(covariance, amplitude * kernel.compute_noise(reading_count[own]))
        weighted = (whitening @ design).T @ whitening
        normal += weighted @ np.column_stack([design, np.clip(residual[own], -CLIP_SD * sd, CLIP_SD * sd)])
    return normal
