"""The rectangle of Feng, Nguyen and Luo, Sensors 26(1):284, 2026: one conformal interval per axis.

Each interval has its nominal coverage, but two independent 90% intervals hold together only 81% of the
time. Fixes never use this rectangle; it is reported for comparison.
"""

import numpy as np

from surefix.engine.evaluation.metrics import Run
from surefix.engine.evaluation.schema import AxisIntervals, round_figure


def evaluate_axis_intervals(calibration: Run, test: Run, confidence: float) -> AxisIntervals | None:
    """Intervals sized on `calibration`, and their coverage on `test`. None with too few places."""
    half_m = [calibration.compute_conformal_bound(axis, confidence) for axis in calibration.axis_error_m.T]
    if not len(test) or not np.isfinite(half_m).all():
        return None
    is_inside = test.axis_error_m <= half_m
    return AxisIntervals(
        confidence=confidence,
        half_x_m=round_figure(half_m[0]),
        half_y_m=round_figure(half_m[1]),
        x=test.compute_mean(is_inside[:, 0]),
        y=test.compute_mean(is_inside[:, 1]),
        both=test.compute_mean(np.all(is_inside, axis=1)),
    )
