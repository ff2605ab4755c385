"""Helpers for the tracker's tests."""

from dataclasses import replace

import numpy as np

from surefix.engine.data.readings import list_movements
from surefix.simulator import readings_of


def locate_each(locator, track, scans, from_s=0.0, every_s=1.0, ranged=None):
    return [
        locator.locate(
            readings_of(scans, i, ranged), track=track, t_s=from_s + i * every_s, movement=movement
        )
        for i, movement in enumerate(list_movements(scans))
    ]


def measure_error(fix, xy_m):
    return np.hypot(fix.x_m - xy_m[0], fix.y_m - xy_m[1])


def scale_movement(scans, factor):
    """The movement as a complex number times `factor`: NaN removes it, and 0 is a cart's."""
    movement_m = (scans.east_m + 1j * scans.north_m) * factor
    return replace(scans, east_m=movement_m.real, north_m=movement_m.imag, steps=scans.steps * np.abs(factor))
