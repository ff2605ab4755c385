import numpy as np

from surefix.engine.conformal.quantile import compute_place_weights
from surefix.engine.evaluation.metrics import Run


def make_run(axis_error_m, place=None, truth_xy_m=None, floor=None, regions=None):
    """Fixes that are off by `axis_error_m`. The truth is on floor 0, and by default at the origin."""
    axis_error_m = np.asarray(axis_error_m, float)
    place = np.arange(len(axis_error_m)) if place is None else np.asarray(place)
    truth_xy_m = np.zeros_like(axis_error_m) if truth_xy_m is None else truth_xy_m
    truth_floor = np.zeros(len(axis_error_m), int)
    return Run(
        place=place,
        weight=compute_place_weights(place),
        truth_xy_m=truth_xy_m,
        truth_floor=truth_floor,
        xy_m=truth_xy_m + axis_error_m,
        floor=truth_floor if floor is None else np.asarray(floor),
        regions=regions or {},
    )
