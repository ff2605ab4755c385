"""Particles: hypotheses of a phone's position, its compass's angle to the site's frame, and its stride."""

import math
from typing import NamedTuple

import numpy as np

from surefix.engine.compiled import compiled
from surefix.engine.data.arrays import Floats, Records
from surefix.engine.fast_math import approximate_exp
from surefix.engine.tracking.random_numbers import draw_bits, get_uniform

PARTICLE_COUNT = 560  # of 8 bytes each, so that the token stays under 8 kB
ANGLE_STEP_RAD = 2 * math.pi / 65536
STRIDE_STEP, MIN_STRIDE, MAX_STRIDE = 1e-4, 0.4, 2.0  # no step detector is further off
MIN_RESOLUTION_M, MAX_STEPS = 0.002, 32000  # of a stored position
MEDIAN_ITERATIONS = 3  # the estimate has nearly converged by then
_DIRECTIONS = np.exp(2j * np.pi * (np.arange(1024) + 0.5) / 1024)  # to 0.2 degrees, and faster than sin

STORED_PARTICLE = np.dtype([(name, "<i2") for name in ("x", "y", "north", "stride")])
"""An equally weighted particle in fixed point. A track holds only these, so a token loses nothing."""

PARTICLE = np.dtype(
    [
        ("x_m", np.float64),
        ("y_m", np.float64),
        ("north_rad", np.float32),  # compass north, counterclockwise from +y
        ("stride", np.float32),  # true distance over reported distance
        ("log_weight", np.float32),
        ("log_likelihood", np.float32),
        ("log_prior", np.float32),
        ("cell", np.int32),
    ],
    align=True,
)


class ParticleCloud(NamedTuple):
    stored: Records  # STORED_PARTICLE
    origin_x_m: float
    origin_y_m: float
    resolution_m: float


class ParticleSummary(NamedTuple):
    x_m: float  # the smoothed geometric median, which a minor mode does not pull away
    y_m: float
    variance_x_m2: float  # second moments about that point
    covariance_m2: float
    variance_y_m2: float
    north_rad: float
    north_concentration: float  # the length of the mean direction: 1 is certain, 0 is unknown
    stride: float
    cell: int  # of the particle that is nearest to the point and on the map, or -1


@compiled
def get_direction(angle_rad: float) -> complex:
    """exp(i angle_rad)."""
    return complex(_DIRECTIONS[int(np.floor(angle_rad * (1024 / (2 * math.pi)))) & 1023])


@compiled
def normalise_weights(
    particles: Records, likelihood_weight: float, prior_weight: float, min_log_prior: float, weights: Floats
) -> float:
    """Write weights that sum to 1, and return the logarithm of their sum before that.

    log weight = log_weight + likelihood_weight log_likelihood + prior_weight max(log_prior, min_log_prior)
    """
    highest, total = -np.inf, 0.0
    for i, particle in enumerate(particles):
        log_prior = prior_weight * max(particle.log_prior, min_log_prior)
        weights[i] = particle.log_weight + likelihood_weight * particle.log_likelihood + log_prior
        highest = max(highest, weights[i])
    for i in range(len(weights)):
        weights[i] = approximate_exp(np.float32(weights[i] - highest))
        total += weights[i]
    for i in range(len(weights)):
        weights[i] /= total
    return float(highest + np.log(total))


@compiled
def summarise_particles(particles: Records, weights: Floats) -> ParticleSummary:
    """The point is found by Weiszfeld's iteration, smoothed so that it is the mean of a normal cloud."""
    x_m = y_m = stride = 0.0
    direction = 0j
    for i, particle in enumerate(particles):
        x_m, y_m = x_m + weights[i] * particle.x_m, y_m + weights[i] * particle.y_m
        stride += weights[i] * particle.stride
        direction += weights[i] * get_direction(particle.north_rad)
    dx, dy = np.empty(len(weights)), np.empty(len(weights))
    mean_distance_m = 0.0
    for i, particle in enumerate(particles):
        dx[i], dy[i] = particle.x_m - x_m, particle.y_m - y_m
        mean_distance_m += weights[i] * np.sqrt(dx[i] ** 2 + dy[i] ** 2)
    smoothing_m2, x, y = (mean_distance_m / 2) ** 2 + 1e-9, 0.0, 0.0
    for _ in range(MEDIAN_ITERATIONS):
        total = sum_x = sum_y = 0.0
        for i in range(len(weights)):
            weight = weights[i] / np.sqrt((dx[i] - x) ** 2 + (dy[i] - y) ** 2 + smoothing_m2)
            total, sum_x, sum_y = total + weight, sum_x + weight * dx[i], sum_y + weight * dy[i]
        x, y = sum_x / total, sum_y / total
    xx = xy = yy = 0.0
    cell, nearest_m2 = -1, np.inf
    for i, particle in enumerate(particles):
        u, v = dx[i] - x, dy[i] - y
        xx, xy, yy = xx + weights[i] * u * u, xy + weights[i] * u * v, yy + weights[i] * v * v
        if u * u + v * v < nearest_m2 and particle.cell >= 0:
            cell, nearest_m2 = particle.cell, u * u + v * v
    north_rad = math.atan2(direction.imag, direction.real)
    return ParticleSummary(x_m + x, y_m + y, xx, xy, yy, north_rad, abs(direction), stride, cell)


@compiled
def resample_particles(
    particles: Records, weights: Floats, origin_x_m: float, origin_y_m: float, seed: int, stored: Records
) -> float:
    """Systematic resampling (Kitagawa, JCGS 5(1), 1996) into `stored`. Returns their resolution in metres."""
    parents = np.empty(len(stored), np.int64)
    offset = get_uniform(draw_bits(seed, -1), 0)
    parent, cumulative, extent_m = 0, weights[0], 0.0
    for i in range(len(stored)):
        while cumulative * len(stored) < i + offset and parent + 1 < len(weights):
            parent += 1
            cumulative += weights[parent]
        parents[i], particle = parent, particles[parent]
        extent_m = max(extent_m, abs(particle.x_m - origin_x_m), abs(particle.y_m - origin_y_m))
    resolution_m = max(MIN_RESOLUTION_M, extent_m / MAX_STEPS)
    for i, target in enumerate(stored):
        particle = particles[parents[i]]
        target.x = np.rint((particle.x_m - origin_x_m) / resolution_m)
        target.y = np.rint((particle.y_m - origin_y_m) / resolution_m)
        target.north = int(np.rint(particle.north_rad / ANGLE_STEP_RAD))  # wraps around with the angle
        target.stride = np.rint(min(max(particle.stride, MIN_STRIDE), MAX_STRIDE) / STRIDE_STEP)
    return resolution_m
