"""How much of a scan the map fails to explain in one cell. A scan that fits no cell is outside the map."""

from typing import NamedTuple

import numpy as np

from surefix.engine.compiled import Record, compiled, inlined
from surefix.engine.data.arrays import Records
from surefix.engine.estimators.radiomap.grid_tree import (
    MIN_HEARD_PROBABILITY,
    MIN_MISSED_PROBABILITY,
    TILE_CELLS,
    GridTree,
    get_distribution,
    get_presence,
    is_audible,
)
from surefix.engine.estimators.radiomap.infer.moments import SearchResult
from surefix.engine.estimators.radiomap.infer.neighbours import compute_feature
from surefix.engine.estimators.radiomap.infer.observations import ObservationCounts
from surefix.engine.estimators.radiomap.signals import NOISE_MODELS, RANGE, RSSI

MISSED_OUTLIER_WEIGHT = 0.2  # of each nat of surprise at missed APs, relative to one range
ONE_AP_MISSED_NATS = -np.log(MIN_MISSED_PROBABILITY)  # any one AP may have been switched off
OUTVOTED_WEIGHT = 0.5  # of unexplained ranges when most agree, for then their APs have probably moved
PASSIVE_SCORE_FACTOR = 1.25  # a passive scan has no gross errors to allow for
PRIOR_INLIER_WEIGHT = 1.0  # one unexplained reading alone proves nothing
MAX_RADIOS_PER_ROUTER = 3  # one for each band
UNKNOWN_APS_PER_KNOWN = 3  # a site does not gain this many new APs between two surveys
MIN_RELOCATED_MISSED_NATS = 0.3  # some other AP of the site should have been heard
MIN_REDUNDANT_RANGES = 3  # fewer fit somewhere on almost any map


class Residual(NamedTuple):
    value: float  # measured less expected; NaN if not measured
    z: float  # the same in scales


@inlined
def compute_residual(tree: GridTree, observation: Record, cell: int, signal: int) -> Residual:
    mean, inverse_scale = get_distribution(tree, cell, observation.ap, signal)
    value = observation.value[signal] - mean
    return Residual(value, value * inverse_scale * np.sqrt(observation.weight[signal]))


@inlined
def compute_missed_nats(tree: GridTree, observations: Records, cell: int) -> float:
    """The surprise at the APs that have no observation."""
    nats = -np.float64(tree.tiles[cell // TILE_CELLS].log_all_missed[cell % TILE_CELLS])
    for observation in observations:
        nats += get_presence(tree, cell, observation.ap)[1]
    return nats


@inlined
def _estimate_scan_offset(tree: GridTree, observations: Records, cell: int, signal: int) -> float:
    """The posterior mean of the offset that the scan's measurements share, if the noise were normal."""
    variance, pull, precision = tree.settings[0].scan_offset_sd[signal] ** 2, 0.0, 0.0
    for observation in observations[: len(observations) if variance else 0]:
        if not np.isnan(observation.value[signal]):
            mean, inverse_scale = get_distribution(tree, cell, observation.ap, signal)
            weight = observation.freshness[signal] * inverse_scale**2
            pull, precision = pull + weight * (observation.value[signal] - mean), precision + weight
    return float(variance * pull / (1 + variance * precision))


@inlined
def _sum_outliers(tree: GridTree, observations: Records, cell: int, signal: int) -> tuple[float, float]:
    """The unexplained weight of one signal's measurements, and their total weight."""
    noise, unexplained, total = NOISE_MODELS[signal], 0.0, 0.0
    offset = _estimate_scan_offset(tree, observations, cell, signal)
    for observation in observations:
        if not np.isnan(observation.value[signal]):
            mean, inverse_scale = get_distribution(tree, cell, observation.ap, signal)
            z = (observation.value[signal] - offset - mean) * inverse_scale
            share = min(1.0, z * z * observation.weight[signal] / noise.outlier_z**2)
            is_impossible = signal == RANGE and not is_audible(tree, cell, observation.ap)
            weight = noise.outlier_weight * observation.freshness[signal]
            unexplained, total = unexplained + weight * (1.0 if is_impossible else share), total + weight
    return unexplained, total


@compiled
def compute_misfit(tree: GridTree, observations: Records, is_complete: bool, cell: int) -> float:
    """The weighted mean of min(1, (z / outlier_z)^2), in which each missed AP is unexplained.

    Few ranges fit somewhere on almost any map, so they cannot make up for a passive scan that does not fit.
    """
    unexplained_ranges, range_count = _sum_outliers(tree, observations, cell, RANGE)
    unexplained, total = _sum_outliers(tree, observations, cell, RSSI)
    if range_count - unexplained_ranges > max(MIN_REDUNDANT_RANGES + 0.5, unexplained_ranges):
        unexplained_ranges *= OUTVOTED_WEIGHT
    missed_nats = compute_missed_nats(tree, observations, cell) - ONE_AP_MISSED_NATS if is_complete else 0.0
    missed = MISSED_OUTLIER_WEIGHT * max(0.0, missed_nats)
    unexplained, total = unexplained + missed, total + missed + PRIOR_INLIER_WEIGHT
    score = (unexplained + unexplained_ranges) / (total + range_count)
    if is_complete and range_count <= MIN_REDUNDANT_RANGES:
        score = max(score, min(1.0, PASSIVE_SCORE_FACTOR * unexplained / total))
    return score


@compiled
def _compute_pattern_distance(tree: GridTree, observations: Records, cell: int) -> float:
    """|f - g|^2 / (|f|^2 + |g|^2) between the heard APs' features f and those that the map expects, g.

    Loud APs dominate it. Unknown and missed APs do not count, so it stays low while a building ages.
    """
    offset, difference, total = _estimate_scan_offset(tree, observations, cell, RSSI), 0.0, 1e-30
    for observation in observations:
        if not np.isnan(observation.value[RSSI]):
            audibility = 1.0
            if observation.is_passive:
                audibility = max(
                    0.0, np.exp(get_presence(tree, cell, observation.ap)[0]) - MIN_HEARD_PROBABILITY
                )
            measured = compute_feature(observation.value[RSSI] - offset)
            expected = compute_feature(get_distribution(tree, cell, observation.ap, RSSI)[0]) * np.sqrt(
                audibility
            )
            weight = observation.freshness[RSSI] ** 2
            difference += weight * (measured - expected) ** 2
            total += weight * (measured**2 + expected**2)
    return difference / total


@compiled
def compute_outlier_score(
    tree: GridTree, observations: Records, counts: ObservationCounts, result: SearchResult, misfit: float
) -> float:
    """From 0 to 1. It is 1 far from the surveyed area, and at another site to which a router has been moved.

    Many faint APs raise the misfit of an RSSI scan on any later day. Its score is therefore the geometric
    mean of the misfit and the pattern distance, which are both high on an unsurveyed floor.
    """
    settings = tree.settings[0]
    if (result.beyond_m > settings.max_beyond_m and counts.ap_count >= MIN_REDUNDANT_RANGES) or (
        counts.ap_count <= MAX_RADIOS_PER_ROUTER
        and counts.unknown_count > UNKNOWN_APS_PER_KNOWN * counts.ap_count
        and compute_missed_nats(tree, observations, result.cell) > MIN_RELOCATED_MISSED_NATS
    ):
        return 1.0
    if counts.range_count:
        return misfit
    pattern_distance = _compute_pattern_distance(tree, observations, result.cell)
    return float(max(np.sqrt(misfit * pattern_distance), settings.min_misfit_share * misfit))
