"""The survey fingerprints that are most like a scan, by cosine distance on exp(RSSI / scale).

A map averages over nearby points, and treats APs as independent. Nearest neighbours do neither, so their
errors differ from the map's, and the two together are more accurate than either.
"""

import numpy as np

from surefix.engine.compiled import compiled
from surefix.engine.data.arrays import Floats, Records
from surefix.engine.data.posterior import NO_PRIOR, Gaussian
from surefix.engine.estimators.radiomap.grid_tree import ANY_FLOOR, GridTree
from surefix.engine.estimators.radiomap.signals import RSSI

FEATURE_SCALE_DB = 22.0  # loud APs dominate, and a phone's gain cancels out in the cosine
MAX_FEATURE_DBM = -20.0  # anything louder is a glitch or a hotspot in the same pocket
NEIGHBOUR_COUNT = 12
WEIGHT_EXPONENT = 6  # a neighbour at 1.5 times the nearest's distance weighs a tenth as much
MIN_DISTANCE = 1e-3  # about the distance between two scans of a phone at rest


@compiled
def compute_feature(rssi_dbm: float) -> float:
    return float(np.exp(min(rssi_dbm, MAX_FEATURE_DBM) / FEATURE_SCALE_DB))


@compiled
def find_neighbours(tree: GridTree, observations: Records) -> Gaussian:
    """Where the nearest fingerprints put a scan, on any floor, or NO_PRIOR."""
    similarity, squared_norm = np.zeros(len(tree.fingerprints), np.float32), 0.0
    for observation in observations:
        if observation.is_passive:
            feature = np.float32(observation.freshness[RSSI] * compute_feature(observation.value[RSSI]))
            squared_norm += float(feature * feature)
            mapped = tree.aps[observation.ap]
            for posting in tree.postings[mapped.first_posting : mapped.end_posting]:
                similarity[posting.fingerprint] += feature * posting.feature
    if not squared_norm > 0:
        return NO_PRIOR
    return average_neighbours(
        tree.fingerprints, similarity, np.sqrt(squared_norm), tree.settings[0].neighbour_sd_m
    )


@compiled
def average_neighbours(fingerprints: Records, similarity: Floats, norm: float, sd_m: float) -> Gaussian:
    """The weighted moments of the most similar fingerprints, widened by `sd_m`."""
    nearest, best = np.zeros(NEIGHBOUR_COUNT, np.int64), np.zeros(NEIGHBOUR_COUNT, np.float32)
    for i in range(len(similarity)):
        if similarity[i] > best[-1]:
            k = NEIGHBOUR_COUNT - 1
            while k and similarity[i] > best[k - 1]:
                nearest[k], best[k], k = nearest[k - 1], best[k - 1], k - 1
            nearest[k], best[k] = i, similarity[i]
    if not best[0]:
        return NO_PRIOR
    min_distance, first = max(1 - best[0] / norm, MIN_DISTANCE), fingerprints[nearest[0]]
    mass = x = y = xx = xy = yy = 0.0
    for k in range(NEIGHBOUR_COUNT):
        weight = (min_distance / max(1 - best[k] / norm, MIN_DISTANCE)) ** WEIGHT_EXPONENT if best[k] else 0.0
        dx, dy = fingerprints[nearest[k]].x_m - first.x_m, fingerprints[nearest[k]].y_m - first.y_m
        mass, x, y = mass + weight, x + weight * dx, y + weight * dy
        xx, xy, yy = xx + weight * dx * dx, xy + weight * dx * dy, yy + weight * dy * dy
    x, y = x / mass, y / mass
    variance_x_m2, variance_y_m2 = xx / mass - x * x + sd_m**2, yy / mass - y * y + sd_m**2
    return Gaussian(ANY_FLOOR, first.x_m + x, first.y_m + y, variance_x_m2, xy / mass - x * y, variance_y_m2)
