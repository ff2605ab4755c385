"""The direction of compass north in the site's frame, from the movement recorded on a survey's walks."""

import numpy as np

from surefix.engine.data.scans import Scans

MIN_DISTANCE_M = 30.0  # magnetic disturbances of a shorter path do not average out
MIN_AGREEMENT = 0.7  # the mean cosine between legs; below it, the phone was not held in front


def estimate_north_deg(survey: Scans) -> float | None:
    """North in degrees counterclockwise from +y, or None if the survey does not determine it.

    This is the least-squares rotation arg(sum of d conj(m)) over the legs between consecutive scans, with
    the surveyed displacement d and the reported movement m as complex numbers.
    """
    order = np.argsort(survey.walk, kind="stable")
    previous, current = order[:-1], order[1:]
    surveyed_m = (survey.xy_m[current] - survey.xy_m[previous]) @ np.array([1, 1j])
    reported_m = survey.east_m[current] + 1j * survey.north_m[current]
    is_leg = (survey.walk[current] == survey.walk[previous]) & np.isfinite(reported_m)
    products = surveyed_m[is_leg] * reported_m[is_leg].conj()
    total = products.sum()
    if np.abs(reported_m[is_leg]).sum() < MIN_DISTANCE_M or abs(total) <= MIN_AGREEMENT * abs(products).sum():
        return None
    return float(np.angle(total, deg=True))
