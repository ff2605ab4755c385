"""The prior along a walk: a bounded speed, a steady velocity, and the movement that the phone measured.

Each term is a Student-t on a linear function D x - b of the positions, so that a turn or a gap costs little.
"""

import numpy as np
from scipy import sparse

from surefix.engine.data.arrays import Floats, Ints
from surefix.engine.estimators.radiomap.fit.layout.range_model import FloorScans

SPEED_SD_M_S = 6.0  # far above a walker's, since a tight prior shortens every walk at its ends
ACCELERATION_SD = 0.5  # the change of velocity in m/s over one second; it grows with the root of the time
MOVEMENT_SD_M, MOVEMENT_SD_PER_M = 0.3, 0.3  # of the step detector and the compass between two scans
MIN_MOVEMENT_COHERENCE = 0.7  # the correlation of measured and estimated movement below which it is ignored
BASELINE_SCANS = 8  # movement is aligned over this many scans, since one step drowns in the ranging noise
MOTION_DOF = 3.0


def build_motion_prior(scans: FloorScans, xy_m: Floats) -> tuple[sparse.csr_array, Floats]:
    """The reweighted Hessian, which both axes share, and the negated gradient at `xy_m`."""
    identity, interval_s = sparse.eye_array(len(scans), format="csr"), scans.interval_s
    later = np.flatnonzero(~np.isnan(interval_s))
    difference = identity[later] - identity[later - 1]
    velocity = sparse.diags_array(1 / interval_s[later]) @ difference
    pair = np.flatnonzero(np.diff(later) == 1)
    pair_interval_s = (interval_s[later[pair]] + interval_s[later[pair + 1]]) / 2
    measured = np.flatnonzero(~np.isnan(scans.movement_m[later]).any(axis=1))
    walk = np.cumsum(np.isnan(interval_s))[later[measured]]
    movement_m = _align_movement(scans.movement_m[later[measured]], difference[measured] @ xy_m, walk)
    is_aligned = ~np.isnan(movement_m[:, 0])
    measured, movement_m = measured[is_aligned], movement_m[is_aligned]
    terms: list[tuple[sparse.csr_array, Floats | float, Floats | float]] = [
        (velocity, 0.0, SPEED_SD_M_S),
        (velocity[pair + 1] - velocity[pair], 0.0, ACCELERATION_SD * np.sqrt(pair_interval_s)),
        (difference[measured], movement_m, MOVEMENT_SD_M + MOVEMENT_SD_PER_M * np.hypot(*movement_m.T)),
    ]
    hessian, gradient = sparse.csr_array(identity.shape), np.zeros_like(xy_m)
    for operator, expected, sd in terms:
        residual = expected - operator @ xy_m
        weight = (MOTION_DOF + 2) / (MOTION_DOF * sd**2 + (residual**2).sum(axis=1))
        weighted = operator.T @ sparse.diags_array(weight)
        hessian, gradient = hessian + weighted @ operator, gradient + weighted @ residual
    return hessian, gradient


def _align_movement(measured_m: Floats, estimated_m: Floats, walk: Ints) -> Floats:
    """`measured_m` in the site's frame, by a rotation and a scale per walk. NaN where the two disagree."""
    aligned = np.full(len(walk), complex(np.nan, np.nan))
    for rows in np.split(np.arange(len(walk)), np.flatnonzero(np.diff(walk)) + 1):
        if len(rows) >= 2 * BASELINE_SCANS:
            measured, estimated = (
                np.convolve(one[rows] @ [1, 1j], np.ones(BASELINE_SCANS), "valid")
                for one in (measured_m, estimated_m)
            )
            product, norms = np.vdot(measured, estimated), np.linalg.norm([measured, estimated], axis=1)
            if abs(product) > MIN_MOVEMENT_COHERENCE * norms.prod():
                # A least-squares scale would be diluted by the noise, and shrink the walk in every round.
                aligned[rows] = (measured_m[rows] @ [1, 1j]) * product / abs(product) * norms[1] / norms[0]
    return np.column_stack([aligned.real, aligned.imag])
