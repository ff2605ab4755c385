"""The movement that a phone's step detector and compass would report along a known path."""

from dataclasses import replace

import numpy as np

from surefix.engine.data.arrays import Floats
from surefix.engine.data.scans import Scans

# These match the errors of a step detector on public walks: about 1.5 m over 6 m, and 4 m over 22 m.
STEP_LENGTH_M = 0.7
STRIDE_SD = 0.1  # of the log of the reported distance, between walks
STEP_LENGTH_SD, STEP_HEADING_SD_RAD = 0.15, 0.2  # between steps
COMPASS_BIAS_SD_RAD = 0.1  # between walks
DISTURBANCE_SD_RAD, DISTURBANCE_LENGTH_M = 0.15, 8.0  # steel deflects the compass over this distance


def simulate_movement(scans: Scans, north_deg: float, rng: np.random.Generator) -> Scans:
    """`scans` with `east_m`, `north_m` and `steps` along each walk. The first scan of a walk has none.

    `north_deg` is compass north, counterclockwise from +y. Only whole steps are reported.
    """
    movement_m, steps = np.full(len(scans), complex(np.nan, np.nan)), np.full(len(scans), np.nan)
    for walk in np.unique(scans.walk[scans.walk >= 0]):
        rows = np.flatnonzero(scans.walk == walk)
        movement_m[rows[1:]], steps[rows[1:]] = _simulate_walk(scans.xy_m[rows], north_deg, rng)
    east_m, north_m = (axis.astype(np.float32) for axis in (movement_m.real, movement_m.imag))
    return replace(scans, east_m=east_m, north_m=north_m, steps=steps.astype(np.float32))


def _simulate_walk(xy_m: Floats, north_deg: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The complex movement and the number of steps between consecutive points."""
    path_m = xy_m @ np.array([1, 1j])
    walked_m = np.concatenate([[0], np.cumsum(np.abs(np.diff(path_m)))])
    footfalls_m = np.arange(0, walked_m[-1] + STEP_LENGTH_M / 2, STEP_LENGTH_M)
    step_m = np.diff(np.interp(footfalls_m, walked_m, path_m))
    knots_m = np.arange(0, walked_m[-1] + 2 * DISTURBANCE_LENGTH_M, DISTURBANCE_LENGTH_M)
    disturbance_rad = np.interp(footfalls_m[1:], knots_m, rng.normal(0, DISTURBANCE_SD_RAD, len(knots_m)))
    heading_error_rad = rng.normal(rng.normal(0, COMPASS_BIAS_SD_RAD) + disturbance_rad, STEP_HEADING_SD_RAD)
    log_scale = rng.normal(rng.normal(0, STRIDE_SD), STEP_LENGTH_SD, len(step_m))
    step_m *= np.exp(log_scale + 1j * (heading_error_rad - np.radians(north_deg)))
    # A step is detected at the peak of its acceleration, halfway through it.
    step_count = np.minimum(np.rint(walked_m / STEP_LENGTH_M).astype(np.int64), len(step_m))
    return np.diff(np.concatenate([[0], np.cumsum(step_m)])[step_count]), np.diff(step_count)
