"""An assumed density filter (Maybeck, Stochastic Models, Estimation and Control, volume 2, 1982).

The motion model's prediction is the prior of the scan's likelihood. The posterior's mean and covariance
become the new position, and the velocity follows through its correlation with the position.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from surefix.engine.compiled import compiled
from surefix.engine.data.arrays import Floats
from surefix.engine.data.posterior import STALE, TRACKED, Gaussian, Posterior
from surefix.engine.tracking.likelihood import Likelihood
from surefix.engine.tracking.motion_models import DampedVelocity, MotionModel, MotionState
from surefix.engine.tracking.repeated_readings import ScanNovelty

MAX_GAP_S = 30.0  # a walker may be anywhere on the floor after this
MAX_SQUARED_MAHALANOBIS = 25.0  # no walk explains a larger jump


class GaussianState(NamedTuple):
    age_s: float  # since the last scan that corrected it
    floor: int
    motion: MotionState


class GaussianUpdate(NamedTuple):
    state: GaussianState | None
    posterior: Posterior
    is_fresh: bool  # the scan was accepted, and is new evidence about the present position
    predicted: Gaussian | None = None  # the position before the scan, if the scan continued the track


@dataclass(frozen=True)
class GaussianFilter:
    motion_model: MotionModel = field(default_factory=DampedVelocity)
    multipath_distance_m: float = 0.12  # about a wavelength; a scan this far from the last is independent
    noise_time_s: float = 5.0  # and so is one this much later
    max_passive_age_s: float = 5.0  # an older scan describes an earlier position

    def predict_position(self, state: GaussianState | None) -> Gaussian | None:
        """Where the phone should be now, or None if the track is new or has lapsed."""
        if state is None or state.age_s > MAX_GAP_S:
            return None
        return _get_position(state.floor, self.motion_model.predict(state.motion, state.age_s))

    def update(
        self, state: GaussianState | None, likelihood: Likelihood, novelty: ScanNovelty, use_passive: bool
    ) -> GaussianUpdate:
        is_fresh = novelty.has_ranges or novelty.passive_age_s <= self.max_passive_age_s
        if state is not None and state.age_s > MAX_GAP_S:
            state = None
        if state is not None and is_fresh:
            predicted = self.motion_model.predict(state.motion, state.age_s)
            prior = _get_position(state.floor, predicted)
            weight = self._compute_independence(predicted, state.age_s, novelty)
            posterior = likelihood.condition(prior, weight, use_passive)
            if likelihood.is_accepted(posterior):
                floor, *moments = posterior.position
                mean, covariance, is_continued = _correct(*predicted, *moments)
                state = GaussianState(0.0, floor, MotionState(mean, covariance))
                state = state if is_continued else self._start(posterior.position)
                if novelty.has_ranges or posterior.kind != STALE:  # a stale scan alone ignores the prior
                    posterior = posterior._replace(kind=TRACKED)
                return GaussianUpdate(state, posterior, True, prior if is_continued else None)
        # There is no track, no fresh evidence for it, or the phone has been carried elsewhere.
        posterior = likelihood.condition()
        if not likelihood.is_accepted(posterior):
            return GaussianUpdate(state, posterior, False)
        expected = None if is_fresh else self.predict_position(state)
        if expected is not None and _sum_variances(expected) < _sum_variances(posterior.position):
            return GaussianUpdate(state, posterior._replace(position=expected, kind=STALE), False)
        return GaussianUpdate(self._start(posterior.position), posterior, is_fresh)

    def _start(self, position: Gaussian) -> GaussianState:
        floor, x_m, y_m, xx, xy, yy = position
        vv = self.motion_model.speed_sd_m_s**2
        covariance = np.array([xx, xy, 0, 0, xy, yy, 0, 0, 0, 0, vv, 0, 0, 0, 0, vv]).reshape(4, 4)
        return GaussianState(0.0, floor, MotionState(np.array([x_m, y_m, 0.0, 0.0]), covariance))

    def _compute_independence(self, predicted: MotionState, elapsed_s: float, novelty: ScanNovelty) -> float:
        """The share of a scan that is new evidence. Scans of a phone that stands still are near copies."""
        moved_m = math.hypot(*predicted.mean[2:].tolist()) * elapsed_s
        independence = min(1.0, moved_m / self.multipath_distance_m + elapsed_s / self.noise_time_s)
        return independence if novelty.has_ranges else independence * novelty.passive_share


def _get_position(floor: int, state: MotionState) -> Gaussian:
    (x_m, y_m, _, _), (x_row, y_row, _, _) = state.mean.tolist(), state.covariance.tolist()
    return Gaussian(floor, x_m, y_m, x_row[0], x_row[1], y_row[1])


def _sum_variances(position: Gaussian) -> float:
    return position.variance_x_m2 + position.variance_y_m2


@compiled
def _correct(
    mean: Floats, covariance: Floats, x_m: float, y_m: float, xx: float, xy: float, yy: float
) -> tuple[Floats, Floats, bool]:
    """The state whose position has the given moments, and whether a walk from the prediction explains them.

    With the gain G = P[:, :2] inv(P[:2, :2]), the mean moves by G times the change of the position's mean,
    and the covariance by G (the change of the position's covariance) G'.
    """
    a, b, d = covariance[0, 0], covariance[0, 1], covariance[1, 1]
    determinant, dx, dy = max(a * d - b * b, 1e-12), x_m - mean[0], y_m - mean[1]
    mahalanobis = (d * dx * dx - 2 * b * dx * dy + a * dy * dy) / determinant
    gain, new_mean, new = np.empty((4, 2)), np.empty(4), np.empty((4, 4))
    for i in range(4):
        gain[i, 0] = (covariance[i, 0] * d - covariance[i, 1] * b) / determinant
        gain[i, 1] = (covariance[i, 1] * a - covariance[i, 0] * b) / determinant
        new_mean[i] = mean[i] + gain[i, 0] * dx + gain[i, 1] * dy
        change_x = gain[i, 0] * (xx - a) + gain[i, 1] * (xy - b)
        change_y = gain[i, 0] * (xy - b) + gain[i, 1] * (yy - d)
        for j in range(i + 1):
            new[i, j] = new[j, i] = covariance[i, j] + change_x * gain[j, 0] + change_y * gain[j, 1]
    return new_mean, new, mahalanobis < MAX_SQUARED_MAHALANOBIS and xx + yy < 2 * (a + d)
