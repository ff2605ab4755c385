"""Rough positions from a coarse grid. They start the adjustment away from its local minima."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax

from surefix.engine.data.arrays import Floats, Ints
from surefix.engine.estimators.radiomap.fit.layout.range_model import FloorScans, RangeModel, compute_loss

MIN_SPACING_M, MAX_POINT_COUNT = 1.0, 1200  # the adjustment refines the rest
NOISE_PER_SPACING = 0.3  # a scan lies this far from a grid point along one axis
NEIGHBOUR_WEIGHT, MAX_NEIGHBOUR_INTERVAL_S = 0.5, 3.0  # adjacent scans of a walk resolve mirror images


@dataclass(frozen=True)
class Grid:
    xy_m: Floats
    spacing_m: float

    def compute_losses(self, scans: FloorScans, model: RangeModel, aps: Ints | None = None) -> Floats:
        """The loss of the ranges to `aps`, or to all APs, by scan and grid point."""
        losses = np.zeros((len(scans), len(self.xy_m)), np.float32)
        for ap in np.arange(len(model.xy_m)) if aps is None else aps:
            rows, distance_m = ~np.isnan(scans.range_m[:, ap]), model.compute_distances(self.xy_m, ap)
            noise_m = np.hypot(model.compute_noise(distance_m), NOISE_PER_SPACING * self.spacing_m)
            predicted_m = model.predict(distance_m, ap).astype(np.float32)
            losses[rows] += compute_loss(
                scans.range_m[rows, ap, None] - predicted_m, noise_m.astype(np.float32)
            )
        return losses

    def estimate_positions(self, scans: FloorScans, losses: Floats) -> Floats:
        """The posterior mean of each unlabelled scan, and the label of each other."""
        link = np.float32(NEIGHBOUR_WEIGHT) * (scans.interval_s[1:, None] < MAX_NEIGHBOUR_INTERVAL_S)
        pooled = losses.copy()
        pooled[1:] += link * losses[:-1]
        pooled[:-1] += link * losses[1:]
        posterior = softmax(-pooled, axis=1).astype(np.float64)
        mean_m = posterior @ self.xy_m / posterior.sum(axis=1, keepdims=True)
        return np.where(scans.is_labelled[:, None], scans.label_m, mean_m)


def compute_log_evidence(losses: Floats) -> float:
    """Of all scans, with a uniform prior over the grid and up to a constant."""
    return float(logsumexp(-losses, axis=1).sum())
