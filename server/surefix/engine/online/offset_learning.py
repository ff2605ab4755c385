"""A device's range and RSSI offsets, as a posterior on a grid.

Each update adds the map's log evidence for every pair of offsets, with the position summed out. The prior
is a spike at the offsets that training knew, and a wide slab (Mitchell and Beauchamp, JASA 83, 1988).
"""

import numpy as np

from surefix.engine.compiled import compiled
from surefix.engine.data.arrays import Floats, Records
from surefix.engine.estimators.radiomap.grid_tree import GridTree
from surefix.engine.estimators.radiomap.infer.inference import solve_observations
from surefix.engine.estimators.radiomap.infer.observations import count_observations
from surefix.engine.estimators.radiomap.infer.search import NO_PRIORS
from surefix.engine.estimators.radiomap.signals import RANGE, RSSI

# The next three are in the order of the signals: dB, then metres.
GRID_STEP = (3.0, 0.3)  # about the noise of one reading
GRID_HALF_WIDTH = (6, 13)  # in steps; 18 dB and 3.9 m cover every phone in the public data
SLAB_SD = (7.0, 1.5)
GRID_SHAPE = (2 * GRID_HALF_WIDTH[RSSI] + 1, 2 * GRID_HALF_WIDTH[RANGE] + 1)
UPDATE_WEIGHT = 0.6  # nearby places share their errors
MAX_UPDATE_NATS = 10.0  # so that no single scan rules a pair out
FORGETTING_FACTOR = 0.97  # per update, so that a device's name can pass to another phone
RULED_OUT_NATS = 16.0  # a pair this far below the best is no longer searched


@compiled
def add_offset_evidence(
    tree: GridTree, observations: Records, log_evidence: Floats, search_all: bool
) -> float:
    """Add one scan, less the trained offsets, to `log_evidence`. Returns its best fit's outlier score."""
    has_ranges = count_observations(observations, 0).range_count > 0
    shifted, scores = observations.copy(), np.full(GRID_SHAPE, -np.inf)
    best, outlier_score, threshold = -np.inf, 1.0, _find_max(log_evidence) - RULED_OUT_NATS
    for j in range(GRID_SHAPE[RANGE]):
        for i in range(GRID_SHAPE[RSSI]):
            if not has_ranges and j and scores[i, j - 1] > -np.inf:
                scores[i, j] = scores[i, j - 1]
            elif search_all or log_evidence[i, j] >= threshold:
                for k in range(len(observations)):
                    shifted[k].value[RSSI] = observations[k].value[RSSI] - _get_grid_offset(RSSI, i)
                    shifted[k].value[RANGE] = observations[k].value[RANGE] - _get_grid_offset(RANGE, j)
                posterior = solve_observations(tree, shifted, 0, NO_PRIORS)
                scores[i, j] = posterior.log_evidence
                if scores[i, j] > best:
                    best, outlier_score = scores[i, j], posterior.outlier_score
    for i, j in np.ndindex(GRID_SHAPE):
        if scores[i, j] > -np.inf:
            update = UPDATE_WEIGHT * max(scores[i, j] - best, -MAX_UPDATE_NATS)
            log_evidence[i, j] = FORGETTING_FACTOR * log_evidence[i, j] + update
    return outlier_score


@compiled
def _get_grid_offset(signal: int, index: float) -> float:
    return (index - GRID_HALF_WIDTH[signal]) * GRID_STEP[signal]


@compiled
def _find_max(log_evidence: Floats) -> float:
    highest = -np.inf
    for value in log_evidence.flat:
        highest = max(highest, float(value))
    return highest


@compiled
def estimate_offset(log_evidence: Floats, spike_probability: float, signal: int) -> tuple[float, float]:
    """The posterior mean and variance of one signal's offset."""
    marginal, prior_mass, highest = np.zeros(GRID_SHAPE[signal]), 0.0, _find_max(log_evidence)
    for i, j in np.ndindex(GRID_SHAPE):
        z_rssi, z_range = (
            _get_grid_offset(RSSI, i) / SLAB_SD[RSSI],
            _get_grid_offset(RANGE, j) / SLAB_SD[RANGE],
        )
        prior = np.exp(-0.5 * (z_rssi**2 + z_range**2))
        prior_mass += prior
        marginal[i if signal == RSSI else j] += prior * np.exp(log_evidence[i, j] - highest) + 1e-200
    mass = mean = square = 0.0
    peak = 0
    for k in range(len(marginal)):
        mass, mean, square = mass + marginal[k], mean + k * marginal[k], square + k * k * marginal[k]
        peak = k if marginal[k] > marginal[peak] else peak
    mean, variance = mean / mass, square / mass - (mean / mass) ** 2
    if variance < 0.3 and 0 < peak < len(marginal) - 1:  # narrower than the grid: fit a parabola
        left, right = np.log(marginal[peak] / marginal[peak - 1]), np.log(marginal[peak] / marginal[peak + 1])
        mean = peak + 0.5 * (left - right) / max(left + right, 1e-9)
    mean, variance = _get_grid_offset(signal, mean), variance * GRID_STEP[signal] ** 2
    slab = (1 - spike_probability) * mass / prior_mass
    spike = spike_probability * np.exp(log_evidence[GRID_HALF_WIDTH[RSSI], GRID_HALF_WIDTH[RANGE]] - highest)
    slab /= slab + spike
    return slab * mean, slab * variance + slab * (1 - slab) * mean**2
