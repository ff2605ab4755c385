"""Helpers for the engine's tests."""

import numpy as np

from surefix.formats.scans.table import from_scans, join_surveys, to_scans

SITE = {"seed": 3, "aps": 8, "size_m": (24.0, 14.0), "silent_aps": 1}


def compute_errors(fixes, scans):
    return np.hypot(*(fixes.xy_m - scans.xy_m).T)


def compute_rmse(fixes, scans):
    return float(np.sqrt(np.nanmean(compute_errors(fixes, scans) ** 2)))


def is_in_circle(fixes, scans):
    return (compute_errors(fixes, scans) <= fixes.radius_m) & fixes.lists_floor(scans.floor)


def is_in_rectangle(fixes, scans):
    return (np.abs(fixes.xy_m - scans.xy_m) <= fixes.half_m).all(axis=1) & fixes.lists_floor(scans.floor)


def scan_random_points(building, count, **options):
    return building.scan_at(*building.random_points(count), **options)


def join_scans(*surveys):
    """Several surveys as one, the later ones newer."""
    return to_scans(join_surveys([from_scans(survey) for survey in surveys]))
