"""The log posterior of the cells of one tile, as a vector.

    log p(cell) = log prior + sum over signals of w_signal * log p(measurements of the signal)
                  + w_heard * sum over heard APs of log P(heard)
                  + w_missed * sum over the others of log P(missed)

A measurement is Student-t about the map's mean plus an offset b that the whole scan shares. With a normal
prior of variance s^2 on b, and the weights u of one reweighted least-squares step, integrating b out adds

    (sum u r)^2 / (2 (sum u + 1 / s^2)) - log(1 + s^2 sum u) / 2        for the residuals r.

All terms of the passive scan are divided by 1 + n * correlation for n APs (Kish's design effect).
"""

from typing import NamedTuple

import numpy as np

from surefix.engine.compiled import Record, inlined
from surefix.engine.compiled.vectors import Vector, fill_vector, load_vector, select
from surefix.engine.data.arrays import Records
from surefix.engine.data.posterior import Gaussian
from surefix.engine.estimators.radiomap.grid_tree import (
    ANY_FLOOR,
    INAUDIBLE_LOG_HEARD,
    LOG_PROBABILITY_STEP,
    GridTree,
)
from surefix.engine.estimators.radiomap.signals import NOISE_MODELS, RSSI, SIGNAL_COUNT, SIGNALS
from surefix.engine.fast_math import Float32, approximate_log, approximate_log_linearly

f32 = np.float32
PRIOR_DOF = f32(6)  # a prior from a track or a stale scan is a Student-t, since walkers turn and stop
OTHER_FLOOR_NATS = f32(4)  # against a floor other than the prior's
MIN_PRIOR_LOG_DENSITY = f32(-17)  # per square metre, of having been carried anywhere at all
# Constants, so that the compiler leaves out the terms that a signal does not have.
_IS_SKEWED = tuple(signal.high_dof != signal.low_dof for signal in SIGNALS)
_HAS_SCAN_OFFSET = tuple(signal.scan_offset_sd > 0 for signal in SIGNALS)


@inlined
def score_tile(tree: GridTree, tile: int, observations: Records, is_complete: bool) -> Vector:
    """The log likelihood of the tile's cells."""
    settings = tree.settings[0]
    rssi_count = f32(0)
    for observation in observations:
        rssi_count += f32(0) if np.isnan(observation.value[RSSI]) else observation.freshness[RSSI]
    passive_weight = f32(1) / (f32(1) + settings.rssi_correlation * rssi_count)
    missed_weight = passive_weight * settings.missed_weight if is_complete else f32(0)
    scores = _score_presence(tree, tile, observations, passive_weight * settings.heard_weight, missed_weight)
    for signal in range(SIGNAL_COUNT):
        if signal < tree.signal_rows.shape[1]:
            weight = settings.weight[signal] * (passive_weight if signal == RSSI else f32(1))
            scores += weight * _score_signal(tree, tile, observations, signal)
    return scores


@inlined
def _score_presence(
    tree: GridTree, tile: int, observations: Records, heard_weight: Float32, missed_weight: Float32
) -> Vector:
    scores, inaudible = missed_weight * load_vector(tree.tiles[tile].log_all_missed), f32(0)
    for observation in observations:
        row = tree.row_index[tile, observation.ap]
        weight = heard_weight * observation.freshness[RSSI] if observation.is_passive else f32(0)
        if row < 0:
            inaudible += weight * INAUDIBLE_LOG_HEARD
        elif weight or missed_weight:
            presence = tree.presence_rows[row]
            missed_step = missed_weight * observation.freshness[RSSI] * LOG_PROBABILITY_STEP
            scores += weight * LOG_PROBABILITY_STEP * load_vector(presence.log_heard)
            scores -= missed_step * load_vector(presence.log_missed)
    return scores + inaudible


class Sums(NamedTuple):
    """Over the measurements of one signal, as vectors or as scalars."""

    log_density: Vector  # up to a constant
    precision: Vector  # sum u
    pull: Vector  # sum u r


@inlined
def _add_measurement(
    sums: Sums, settings: Record, observation: Record, signal: int, mean: Vector, inverse_scale: Vector
) -> Sums:
    """-log p = min((dof + 1) / 2 * log(1 + z^2 / dof), max_penalty) + log scale, with a dof for each side."""
    weight, freshness = observation.weight[signal], observation.freshness[signal]
    high_dof, max_penalty_nats = settings.high_dof[signal], NOISE_MODELS[signal].max_penalty_nats
    low_dof = settings.low_dof[signal] if _IS_SKEWED[signal] else high_dof
    z = (observation.value[signal] - mean) * inverse_scale
    log_density = sums.log_density + freshness * approximate_log_linearly(inverse_scale)
    curvature = select(z > 0, weight / high_dof, weight / low_dof)
    exponent = select(z > 0, f32(0.5) * (high_dof + f32(1)), f32(0.5) * (low_dof + f32(1)))
    base = f32(1) + curvature * z * z
    penalty = exponent * approximate_log(base)
    if max_penalty_nats < np.inf:
        penalty = min(penalty, max_penalty_nats)
    log_density -= freshness * penalty
    gain = f32(2) * freshness * exponent * curvature * inverse_scale / base  # u times the scale
    return Sums(log_density, sums.precision + gain * inverse_scale, sums.pull + gain * z)


@inlined
def _score_signal(tree: GridTree, tile: int, observations: Records, signal: int) -> Vector:
    """APs without a row on the tile contribute the same to every cell, and are summed as scalars."""
    settings, noise = tree.settings[0], NOISE_MODELS[signal]
    own, common = Sums(fill_vector(0), fill_vector(0), fill_vector(0)), Sums(f32(0), f32(0), f32(0))
    for observation in observations:
        if np.isnan(observation.value[signal]):
            continue
        row = tree.row_index[tile, observation.ap]
        if row < 0:
            common = _add_measurement(
                common, settings, observation, signal, noise.inaudible_mean, noise.inaudible_inverse_scale
            )
        else:
            stored = tree.signal_rows[row, signal]
            inverse_scale = load_vector(stored.inverse_scale) * noise.inverse_scale_step
            mean = load_vector(stored.location) * noise.mean_step
            own = _add_measurement(own, settings, observation, signal, mean, inverse_scale)
    scores = own.log_density + common.log_density
    if not _HAS_SCAN_OFFSET[signal]:
        return scores
    offset_variance = settings.scan_offset_sd[signal] ** 2
    ratio, pull = 1 + offset_variance * (own.precision + common.precision), own.pull + common.pull
    return scores + 0.5 * (offset_variance * pull * pull / ratio - approximate_log(ratio))


@inlined
def add_prior(tree: GridTree, tile_index: int, prior: Gaussian, scores: Vector) -> Vector:
    """`scores` plus the log density of `prior`, which is widened by each cell's own extent."""
    if np.isnan(prior.variance_x_m2):
        return scores
    tile = tree.tiles[tile_index]
    is_same_floor = prior.floor == ANY_FLOOR or tile.floor in (ANY_FLOOR, prior.floor)
    dx = load_vector(tile.x_m) - (prior.x_m - tree.origin_x_m)
    dy = load_vector(tile.y_m) - (prior.y_m - tree.origin_y_m)
    cell_variance_m2, xy = load_vector(tile.variance_m2), prior.covariance_m2
    xx, yy = cell_variance_m2 + prior.variance_x_m2, cell_variance_m2 + prior.variance_y_m2
    determinant = max(xx * yy - xy * xy, 1e-9)
    mahalanobis = max((yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / determinant, 0)
    deviance = (PRIOR_DOF + 2) * approximate_log(1 + mahalanobis / PRIOR_DOF) + approximate_log(determinant)
    return scores + max((0 if is_same_floor else -OTHER_FLOOR_NATS) - 0.5 * deviance, MIN_PRIOR_LOG_DENSITY)
