"""The conformal quantile of scores that are grouped by place.

Scans of one place are not exchangeable with those of another. Each of K places therefore weighs
1 / (K + 1), shared among its scans, and the last share goes to an infinite score (Lee, Barber and
Willett, Distribution-free inference with hierarchical data, arXiv:2306.06342).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from surefix.engine.data.arrays import Floats, Ints

WEIGHT_TOLERANCE = 1e-9  # nine weights of 0.1 must reach 0.9 despite rounding


def compute_place_weights(place: Ints) -> Floats:
    """A weight for each scan, such that places count equally and all weights sum to 1."""
    _, index, scan_count = np.unique(place, return_inverse=True, return_counts=True)
    return 1 / (scan_count[index] * len(scan_count))


@dataclass(frozen=True)
class ScoreDistribution:
    """The finite conformity scores in ascending order, and their cumulative weights."""

    scores: Floats
    cumulative_weights: Floats

    @classmethod
    def fit(cls, scores: Floats, place: Ints) -> Self:
        place_count = len(np.unique(place))
        weights = compute_place_weights(place) * (place_count / (place_count + 1))
        order = np.argsort(scores)[: np.isfinite(scores).sum()]
        return cls(scores[order], np.cumsum(weights[order]))

    @property
    def max_confidence(self) -> float:
        """The highest confidence whose quantile is finite."""
        return round(float(self.cumulative_weights[-1]), 10) if len(self.scores) else 0.0

    def compute_quantile(self, confidence: float) -> float:
        """The score that a new place stays within at this confidence; infinite above `max_confidence`."""
        index = self.cumulative_weights.searchsorted(confidence - WEIGHT_TOLERANCE)
        return float(self.scores[index]) if index < len(self.scores) else np.inf
