"""Walls and multipath: a Gaussian process on the propagation model's residuals, per AP and signal.

The kernel is a sum of two. One is Matern 3/2 in position. Its length and noise ratio are pooled over a
site's APs, which steadies them on small surveys and lets one matrix product tabulate every AP. The other
is in the bearing from the AP, because an obstacle shadows everything behind it. Leave-one-out errors come
from Rasmussen and Williams, Gaussian Processes for Machine Learning (2006), equation 5.12.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.spatial.distance import cdist

from surefix.engine.data.arrays import Bools, Floats, Ints
from surefix.engine.estimators.radiomap.fit.reference_points import Summary

CANDIDATE_LENGTHS_M = (0.5, 1.0, 2.0, 4.0, 8.0, 16.0)
CANDIDATE_NOISE_RATIOS = (0.15, 0.4, 1.0, 2.5, 6.0)  # multipath at one point, over the smooth variance
PRIOR_LENGTH_M = 2.0  # with a noise ratio of 1, the kernel that a tiny survey tends to
SINGLE_READING_NOISE = 0.5  # the share by which one reading is noisier than the centre of many
REWEIGHTING_DOF = 4.0  # of the Student-t weights that keep outlying points from bending the mean
CLIP_SD = 3.0  # a point's error counts in the noise level up to this many standard deviations
POOLED_NOISE_POINTS = 20.0  # the weight of the site's noise level in an AP's own
AP_NOISE_POINTS = 1.5  # the weight of an AP's noise level in the local one
UNSUPPORTED_VARIANCE = 0.6  # the share by which the variance grows away from all points
SD_PER_MEDIAN_DEVIATION = 1.48  # for a normal distribution
RAY_COUNT = 180  # bearings are rounded to 2 degrees
SHADOW_WIDTH_RAD = 0.8  # about the angle that a nearby wall covers
SHADOW_ONSET_M = 2.5  # a shadow builds up over this distance from the AP
SHADOW_VARIANCE = 1.0  # relative to the total variance of the kernel in position

_RAY_ANGLES = np.arange(RAY_COUNT) * 2 * np.pi / RAY_COUNT
_RAY_CORRELATION = np.exp(-2 * np.abs(np.sin((_RAY_ANGLES[:, None] - _RAY_ANGLES) / 2)) / SHADOW_WIDTH_RAD)


type PointSum = Callable[[Floats], Floats]
"""From a table by AP and point to its weighted sums over the points, in the cells that are predicted."""


class Bearings(NamedTuple):
    """A row per AP and a column per point."""

    ray: Ints
    onset: Floats  # how much of the ray's shadow has built up at the point


def compute_bearings(aps_m: Floats, xy_m: Floats) -> Bearings:
    """`xy_m` is one list of points, or one for each AP."""
    dx, dy = (xy_m[..., axis] - aps_m[:, axis, None].astype(xy_m.dtype) for axis in (0, 1))
    ray = ((np.arctan2(dy, dx) + np.pi) * ((RAY_COUNT - 1e-3) / (2 * np.pi))).astype(np.int32)
    return Bearings(ray, -np.expm1(-np.sqrt(dx * dx + dy * dy) / SHADOW_ONSET_M))


def measure_distances(a_m: Floats, b_m: Floats) -> Floats:
    distance_m: Floats = cdist(a_m, b_m).astype(np.float32)
    return distance_m


@dataclass(frozen=True)
class Kernel:
    length_m: float
    noise_ratio: float = 0.0

    def evaluate(self, distance_m: Floats) -> Floats:
        """(1 + r) exp(-r) with r = sqrt(3) distance / length."""
        r = distance_m * np.float32(3**0.5 / self.length_m)
        np.minimum(r, 30, out=r)  # beyond this the result would be subnormal, and those are slow
        correlation: Floats = (1 + r) * np.exp(-r)
        return correlation

    def correlate(self, a_m: Floats, b_m: Floats) -> Floats:
        return self.evaluate(measure_distances(a_m, b_m))

    def compute_noise(self, reading_count: Floats) -> Floats:
        return self.noise_ratio * (1 + SINGLE_READING_NOISE / reading_count)


class ResidualSample(NamedTuple):
    """One AP's residuals at some of its points."""

    xy_m: Floats
    residual: Floats
    reading_count: Floats


def estimate_sd(residual: Floats, min_sd: float) -> float:
    """A standard deviation that outliers do not affect."""
    ordered, count = np.sort(np.abs(residual)), len(residual)  # np.median is slow on short arrays
    return max(min_sd, SD_PER_MEDIAN_DEVIATION * float(ordered[(count - 1) // 2] + ordered[count // 2]) / 2)


def select_kernel(samples: Sequence[ResidualSample]) -> Kernel:
    """The kernel with the highest marginal likelihood over the samples, each with its own amplitude."""

    limits = [CLIP_SD * estimate_sd(sample.residual, 1e-3) for sample in samples]
    distances_m = [measure_distances(sample.xy_m, sample.xy_m) for sample in samples]

    def compute_deviance(kernel: Kernel) -> float:
        total = float(np.log(kernel.length_m / PRIOR_LENGTH_M) ** 2 + np.log(kernel.noise_ratio) ** 2)
        for (_, residual, reading_count), distance_m, limit in zip(samples, distances_m, limits, strict=True):
            covariance = kernel.evaluate(distance_m) + np.diag(kernel.compute_noise(reading_count))
            factor = lapack.dpotrf(covariance, lower=True)[0]
            white = lapack.dtrtrs(factor, np.clip(residual, -limit, limit), lower=True)[0]
            total += len(white) * np.log(np.mean(white**2) + 1e-6) + 2 * np.log(factor.diagonal()).sum()
        return total

    kernels = (Kernel(*pair) for pair in product(CANDIDATE_LENGTHS_M, CANDIDATE_NOISE_RATIOS))
    return min(kernels, key=compute_deviance)


def compute_whitening(covariance: Floats, noise: Floats) -> Floats:
    """The inverse W of the Cholesky factor of K = covariance + diag(noise), so that inv(K) = W'W."""
    matrix = covariance.copy().T  # it is symmetric, and LAPACK works in place on this order
    np.einsum("ii->i", matrix)[:] += noise
    factorise, invert = lapack.get_lapack_funcs(("potrf", "trtri"), [matrix])
    factor = factorise(matrix, lower=True, overwrite_a=True)[0]
    whitening: Floats = invert(factor, lower=True, overwrite_c=True)[0]
    return whitening


@dataclass(frozen=True)
class GaussianProcess:
    """One signal's residual on one floor. Arrays have a row per AP and a column per point."""

    kernel: Kernel
    weights: Floats  # the mean is these times the kernel
    shadow: Floats  # per AP and ray
    is_measured: Floats
    squared_error: Floats  # expected of a reading at a point, had the point been left out
    mean_squared_error: Floats  # per AP

    @cached_property
    def is_ap_measured(self) -> Bools:
        return np.asarray(self.is_measured.any(axis=1))

    def predict(
        self, aps: Ints, bearings: Bearings, correlate: PointSum, smooth: PointSum
    ) -> tuple[Floats, Floats]:
        """The mean and the variance, with a row for each of `aps` and a column for each of its cells.

        `correlate` weights the points by the kernel. The variance is the local mean of the leave-one-out
        errors under the weights of `smooth`, and grows where the points give little support.
        """
        shadow = self.shadow.take(bearings.ray + (aps * RAY_COUNT).astype(np.int32)[:, None]) * bearings.onset
        unsupported = 1 / (1 + correlate(self.is_measured) / self.kernel.noise_ratio)
        typical = self.mean_squared_error[aps, None]
        local = (smooth(self.squared_error) + AP_NOISE_POINTS * typical) / (
            smooth(self.is_measured) + AP_NOISE_POINTS
        )
        return correlate(self.weights) + shadow, local + UNSUPPORTED_VARIANCE * typical * unsupported


def fit_gaussian_process(
    xy_m: Floats, bearings: Bearings, summary: Summary, predicted: Floats, kernel: Kernel, min_sd: float
) -> GaussianProcess:
    """Fit each AP's residual from `predicted`, with two rounds of reweighting.

    The noise keeps each kernel matrix so well conditioned that single precision is enough.
    """
    correlation = kernel.correlate(xy_m, xy_m)
    weights, squared_error = np.zeros((2, *predicted.shape), np.float32)
    is_measured, shadow = summary.count > 0, np.zeros((len(predicted), RAY_COUNT), np.float32)
    ray_covariance = (_RAY_CORRELATION * SHADOW_VARIANCE * (1 + kernel.noise_ratio)).astype(np.float32)
    for ap in np.flatnonzero(is_measured.any(axis=1)):
        points = np.flatnonzero(is_measured[ap])
        residual = (summary.centre[ap, points] - predicted[ap, points]).astype(np.float32)
        ray, onset = bearings.ray[ap, points], bearings.onset[ap, points].astype(np.float32)
        with_rays = ray_covariance[ray] * onset[:, None]
        covariance = correlation[points].take(points, axis=1) + with_rays.take(ray, axis=1) * onset
        noise = kernel.compute_noise(summary.count[ap, points])
        error = residual
        for _ in range(2):
            inflation = (REWEIGHTING_DOF + (error / estimate_sd(error, min_sd)) ** 2) / (REWEIGHTING_DOF + 1)
            whitening = compute_whitening(covariance, noise * inflation)
            weights[ap, points] = (whitening @ residual) @ whitening
            error = weights[ap, points] / np.einsum("ij,ij->j", whitening, whitening)
        shadow[ap] = weights[ap, points] @ with_rays
        squared = (
            np.minimum(error**2, (CLIP_SD * estimate_sd(error, min_sd)) ** 2) + summary.scatter[ap, points]
        )
        squared_error[ap, points] = squared * summary.weight[ap, points] + min_sd**2
    pooled = (squared_error.sum() + (4 * min_sd) ** 2) / (is_measured.sum() + 1)
    per_ap = (squared_error.sum(axis=1) + POOLED_NOISE_POINTS * pooled) / (
        is_measured.sum(axis=1) + POOLED_NOISE_POINTS
    )
    return GaussianProcess(
        kernel, weights, shadow, is_measured.astype(np.float32), squared_error, per_ap.astype(np.float32)
    )
