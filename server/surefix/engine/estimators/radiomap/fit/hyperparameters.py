"""The hyperparameters that a survey selects for its own map: the kernels and the size of a cell."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from surefix.engine.estimators.radiomap.fit.gaussian_process import (
    Kernel,
    ResidualSample,
    estimate_sd,
    select_kernel,
)
from surefix.engine.estimators.radiomap.fit.propagation import Propagation
from surefix.engine.estimators.radiomap.fit.reference_points import ReferencePoints
from surefix.engine.estimators.radiomap.fit.surveyed_area import find_surveyed_area, measure_spacing
from surefix.engine.estimators.radiomap.signals import RANGE, RSSI, SIGNAL_COUNT

SAMPLE_AP_COUNT, SAMPLE_POINT_COUNT, MIN_SAMPLE_POINTS = 24, 150, 5  # enough to choose between kernels
CELL_PER_RANGE_SD, RANGING_CELL_LIMITS_M = 0.5, (0.25, 0.5)  # a mean over cells this fine loses nothing
CELL_PER_SPACING, RSSI_CELL_LIMITS_M = 0.4, (0.4, 2.0)  # nothing finer than the survey can be resolved
CELL_PER_KERNEL_LENGTH = 0.125  # nor does a smooth field change within less than this
MAX_MAP_BYTES = 100e6  # cells grow until the map is at most about this large
BYTES_PER_AP_CELL = 12


@dataclass(frozen=True)
class Hyperparameters:
    kernels: tuple[Kernel, ...]  # one per signal
    cell_m: float


def select_hyperparameters(floors: Sequence[tuple[ReferencePoints, Propagation]]) -> Hyperparameters:
    samples = [_sample_residuals(floors, signal) for signal in range(SIGNAL_COUNT)]
    kernels = tuple(map(select_kernel, samples))
    if samples[RANGE]:
        range_sd_m = estimate_sd(np.concatenate([sample.residual for sample in samples[RANGE]]), 0)
        cell_m = np.clip(CELL_PER_RANGE_SD * range_sd_m, *RANGING_CELL_LIMITS_M)
    else:
        spacing_m = np.median(np.concatenate([measure_spacing(points.xy_m) for points, _ in floors]))
        cell_m = np.clip(CELL_PER_SPACING * spacing_m, *RSSI_CELL_LIMITS_M)
        cell_m = max(cell_m, CELL_PER_KERNEL_LENGTH * kernels[RSSI].length_m)
    # A tile has rows for about twice as many APs as one point hears.
    ap_area_m2 = sum(
        len(find_surveyed_area(points.xy_m, 1.0).xy_m)
        * min(len(points.aps), 2 * (points.heard_count > 0).sum(axis=0).mean())
        for points, _ in floors
    )
    min_cell_m = (ap_area_m2 * BYTES_PER_AP_CELL / MAX_MAP_BYTES) ** 0.5
    return Hyperparameters(kernels, float(max(cell_m, min_cell_m)))


def _sample_residuals(
    floors: Sequence[tuple[ReferencePoints, Propagation]], signal: int
) -> list[ResidualSample]:
    """Residuals of the most widely heard APs, each over a compact patch of its points."""
    candidates = []
    for points, propagation in floors:
        summary = points.summaries[signal]
        residual = summary.centre - propagation.predict(points.xy_m)[:, signal]
        for ap in range(len(residual)):
            own = np.flatnonzero(summary.count[ap])
            if len(own) >= MIN_SAMPLE_POINTS:
                candidates.append(ResidualSample(points.xy_m[own], residual[ap, own], summary.count[ap, own]))
    samples = []
    for sample in sorted(candidates, key=lambda sample: -len(sample.xy_m))[:SAMPLE_AP_COUNT]:
        patch = np.argsort(np.hypot(*(sample.xy_m - sample.xy_m[len(sample.xy_m) // 2]).T))[
            :SAMPLE_POINT_COUNT
        ]
        samples.append(ResidualSample(*(column[patch] for column in sample)))
    return samples
