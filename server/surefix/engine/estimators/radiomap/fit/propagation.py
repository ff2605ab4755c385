"""The propagation model: where each AP seems to stand, and how each signal changes with the distance

    d = sqrt((x - ap_x)^2 + (y - ap_y)^2 + height^2).

All APs of a floor are fitted at once, by Levenberg-Marquardt on a Student-t loss with weak normal priors.
"""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Self

import numpy as np

from surefix.engine.data.arrays import Floats, Ints
from surefix.engine.estimators.radiomap.fit.reference_points import ReferencePoints
from surefix.engine.estimators.radiomap.signals import RANGE, RSSI, SIGNAL_COUNT, SIGNALS

POSITION_PRIOR_MEAN_M = (0, 0, 1.2)  # x and y are set per AP; an AP is usually mounted above the phone
POSITION_PRIOR_SD_M = (20, 20, 4)  # an AP may stand outside the survey, or on another floor
MIN_DISTANCE_M = 0.2  # keeps the logarithm finite at the AP
LOSS_DOF = 3  # of the Student-t loss
MAX_POINTS_PER_AP = 160  # eight parameters need no more
START_DIRECTIONS = np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])  # a line of points has mirror images
# Of starts that tie, the first wins. Rounding would otherwise put the APs on random sides of a line, and such
# a map misleads more phones beside that line.
TIED_LOSS = 0.01
DEFAULT_START_DISTANCE_M = 4  # from the loudest point, for an AP without ranges
START_DISTANCE_LIMITS_M = (2, 40)
STEP_COUNT, WARM_STEP_COUNT = 10, 4  # from a rough start, and from the fit to the whole survey

# An AP's parameters are its position, then those of each signal.
PRIOR_MEAN = np.concatenate([POSITION_PRIOR_MEAN_M, *(signal.prior_mean for signal in SIGNALS)])
PRIOR_SD = np.concatenate([POSITION_PRIOR_SD_M, *(signal.prior_sd for signal in SIGNALS)])
_POSITION, *_SIGNAL_PARAMETERS = (
    slice(*bounds) for bounds in pairwise(accumulate([0, 3, *(len(signal.prior_mean) for signal in SIGNALS)]))
)
_PROPAGATION_SD = np.array([signal.propagation_sd for signal in SIGNALS])


@dataclass(frozen=True)
class Propagation:
    parameters: Floats  # a row per AP

    @property
    def xy_m(self) -> Floats:
        return self.parameters[:, :2]

    def take(self, aps: Ints) -> Self:
        return type(self)(self.parameters[aps])

    def predict(self, xy_m: Floats, signal_count: int = SIGNAL_COUNT) -> Floats:
        """The signals by AP, signal and point. `xy_m` is one list of points, or one for each AP."""
        parameters = self.parameters.T[:, :, None].astype(xy_m.dtype)
        distance_m = _compute_distances(parameters, xy_m)
        pairs = zip(SIGNALS[:signal_count], _SIGNAL_PARAMETERS, strict=False)
        return np.stack([signal.predict(parameters[own], distance_m) for signal, own in pairs], axis=1)

    def compute_jacobian(self, xy_m: Floats, signal_count: int = SIGNAL_COUNT) -> Floats:
        """The derivatives of `predict` by AP, signal, point and parameter."""
        parameters = self.parameters.T[:, :, None]
        distance_m = _compute_distances(parameters, xy_m)
        ap_x_m, ap_y_m, height_m = parameters[_POSITION]
        offsets_m = np.broadcast_arrays(ap_x_m - xy_m[..., 0], ap_y_m - xy_m[..., 1], height_m)
        jacobian = np.zeros((len(self.parameters), signal_count, distance_m.shape[1], len(PRIOR_SD)))
        for index, (signal, own) in enumerate(zip(SIGNALS[:signal_count], _SIGNAL_PARAMETERS, strict=False)):
            by_distance, *by_parameter = signal.differentiate(parameters[own], distance_m)
            jacobian[:, index, :, _POSITION] = (
                np.stack(offsets_m, axis=-1) * (by_distance / distance_m)[..., None]
            )
            for column, derivative in enumerate(by_parameter, own.start):
                jacobian[:, index, :, column] = derivative
        return jacobian


def _compute_distances(parameters: Floats, xy_m: Floats) -> Floats:
    ap_x_m, ap_y_m, height_m = parameters[_POSITION]
    squared = (xy_m[..., 0] - ap_x_m) ** 2 + (xy_m[..., 1] - ap_y_m) ** 2 + (height_m**2 + MIN_DISTANCE_M**2)
    distance_m: Floats = np.sqrt(squared)
    return distance_m


def rank_proximity(range_m: Floats, rssi_dbm: Floats) -> Floats:
    """Higher is nearer to the AP: the RSSI if there is one, and below all of those, the negated range."""
    return np.nan_to_num(np.where(np.isnan(rssi_dbm), -200 - np.abs(range_m), rssi_dbm), nan=-1e9)


def fit_propagation(points: ReferencePoints, start: Propagation | None = None) -> Propagation:
    """Fit every AP of `points`. From a `start` near the optimum, a few steps are enough."""
    parameters = np.empty((len(points.aps), len(PRIOR_SD)))
    random_order = np.random.default_rng(0).permutation(len(points.xy_m))
    is_heard = points.heard_count[:, random_order] > 0
    # APs with similar numbers of points are fitted together, so that little of the work is padding.
    sample_sizes = np.minimum(2 ** np.ceil(np.log2(np.maximum(is_heard.sum(axis=1), 8))), MAX_POINTS_PER_AP)
    for size in np.unique(sample_sizes).astype(int):
        aps = np.flatnonzero(sample_sizes == size)
        sample = random_order[np.argsort(~is_heard[aps], axis=1, kind="stable")[:, :size]]
        measured = np.stack([one.centre[aps[:, None], sample] for one in points.summaries], axis=1)
        parameters[aps] = _fit_aps(points.xy_m[sample], measured, start and start.take(aps))
    return Propagation(parameters)


def _fit_aps(xy_m: Floats, measured: Floats, start: Propagation | None) -> Floats:
    aps, nearest = (
        np.arange(len(measured)),
        rank_proximity(measured[:, RANGE], measured[:, RSSI]).argmax(axis=1),
    )
    prior = np.tile(PRIOR_MEAN, (len(measured), 1))
    prior[:, :2] = xy_m[aps, nearest]
    if start is not None:
        return _minimise_loss(start.parameters, prior, xy_m, measured, WARM_STEP_COUNT)[0]
    nearest_range_m = np.nan_to_num(measured[aps, RANGE, nearest], nan=DEFAULT_START_DISTANCE_M)
    attempts = []
    for direction in START_DIRECTIONS:
        guess = prior.copy()
        guess[:, :2] += np.clip(nearest_range_m, *START_DISTANCE_LIMITS_M)[:, None] * direction
        attempts.append(_minimise_loss(guess, prior, xy_m, measured, STEP_COUNT))
    fits, losses = map(np.array, zip(*attempts, strict=True))
    best = fits[(losses <= losses.min(axis=0) + TIED_LOSS).argmax(axis=0), aps]
    return _minimise_loss(best, prior, xy_m, measured, STEP_COUNT)[0]


def _minimise_loss(
    parameters: Floats, prior: Floats, xy_m: Floats, measured: Floats, step_count: int
) -> tuple[Floats, Floats]:
    """Each AP's parameters and loss after `step_count` steps of Levenberg-Marquardt."""
    signal_count = 1 + int(np.flatnonzero(np.isfinite(measured).any(axis=(0, 2))).max(initial=0))
    measured, sd = measured[:, :signal_count], _PROPAGATION_SD[:signal_count, None]

    def compute_loss(parameters: Floats) -> tuple[Floats, Floats]:
        z = np.nan_to_num((measured - Propagation(parameters).predict(xy_m, signal_count)) / sd)
        prior_loss = (((parameters - prior) / PRIOR_SD) ** 2).sum(axis=1)
        return z, (LOSS_DOF + 1) * np.log1p(z**2 / LOSS_DOF).sum(axis=(1, 2)) + prior_loss

    ap_count, parameter_count = parameters.shape
    z, loss = compute_loss(parameters)
    damping = np.full(ap_count, 1e-3)
    for _ in range(step_count):
        jacobian = Propagation(parameters).compute_jacobian(xy_m, signal_count) / sd[..., None]
        jacobian = jacobian.reshape(ap_count, -1, parameter_count)
        weight = (~np.isnan(measured) * (LOSS_DOF + 1) / (LOSS_DOF + z**2)).reshape(ap_count, -1, 1)
        weighted = (jacobian * weight).transpose(0, 2, 1)
        hessian = weighted @ jacobian + np.diag(PRIOR_SD**-2)
        gradient = weighted @ z.reshape(ap_count, -1, 1) + ((prior - parameters) / PRIOR_SD**2)[:, :, None]
        damped = hessian * (1 + damping[:, None, None] * np.eye(parameter_count))
        trial = parameters + np.linalg.solve(damped, gradient)[:, :, 0]
        trial_z, trial_loss = compute_loss(trial)
        is_better = trial_loss < loss
        parameters = np.where(is_better[:, None], trial, parameters)
        z, loss = np.where(is_better[:, None, None], trial_z, z), np.minimum(loss, trial_loss)
        damping *= np.where(is_better, 0.2, 10)
    return parameters, loss
