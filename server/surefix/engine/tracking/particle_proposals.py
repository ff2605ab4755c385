"""The two sources of particles: moving the stored ones, and drawing new ones near a scan's posterior."""

import math
from typing import NamedTuple

import numpy as np

from surefix.engine.compiled import compiled
from surefix.engine.data.arrays import Records
from surefix.engine.data.posterior import Gaussian
from surefix.engine.fast_math import approximate_log
from surefix.engine.tracking.particles import ANGLE_STEP_RAD, STRIDE_STEP, ParticleCloud, get_direction
from surefix.engine.tracking.random_numbers import draw_bits, get_normal, get_uniform

PRIOR_DOF = 6.0  # a prediction without movement is a Student-t, since walkers turn and stop
FLAT_LOG_DENSITY = -math.log(300.0)  # without a prediction: the square metres that a walker may have reached
FIRST_DRAW_COUNTER = 1 << 15  # keeps the random numbers of drawn particles apart from those of moved ones


class MovementNoise(NamedTuple):
    """The standard deviations that one reported movement adds."""

    position_m: float
    north_rad: float
    stride: float


class SensorPrior(NamedTuple):
    """What new particles assume of the compass and the stride."""

    north_rad: float
    north_sd_rad: float
    uniform_share: float  # of particles whose north is drawn from the whole circle
    stride: float
    stride_sd: float


@compiled
def move_particles(
    cloud: ParticleCloud, east_m: float, north_m: float, noise: MovementNoise, seed: int, particles: Records
) -> None:
    """position += stride exp(i north) (east_m + i north_m) + noise, and north and stride are random walks."""
    log_weight = -np.log(len(particles))
    for i, particle in enumerate(particles):
        parent, bits = cloud.stored[i], draw_bits(seed, i)
        particle.north_rad = parent.north * ANGLE_STEP_RAD + noise.north_rad * get_normal(bits, 0)
        particle.stride = parent.stride * STRIDE_STEP + noise.stride * get_normal(bits, 1)
        step_m = particle.stride * get_direction(particle.north_rad) * complex(east_m, north_m)
        x_m, y_m = parent.x * cloud.resolution_m + step_m.real, parent.y * cloud.resolution_m + step_m.imag
        particle.x_m = cloud.origin_x_m + x_m + noise.position_m * get_normal(bits, 2)
        particle.y_m = cloud.origin_y_m + y_m + noise.position_m * get_normal(bits, 3)
        particle.log_weight = log_weight


@compiled
def _compute_log_density(position: Gaussian, x_m: float, y_m: float) -> float:
    if np.isnan(position.variance_x_m2):
        return FLAT_LOG_DENSITY
    _, mean_x_m, mean_y_m, xx, xy, yy = position
    dx, dy, determinant = x_m - mean_x_m, y_m - mean_y_m, max(xx * yy - xy * xy, 1e-9)
    mahalanobis = max((yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / determinant, 0.0)
    deviance = (PRIOR_DOF + 2) * approximate_log(np.float32(1 + mahalanobis / PRIOR_DOF))
    return float(-0.5 * (deviance + approximate_log(np.float32(determinant))) - math.log(2 * math.pi))


@compiled
def draw_particles(
    proposal: Gaussian, scale: float, prior: Gaussian, sensors: SensorPrior, seed: int, particles: Records
) -> None:
    """Importance samples of `prior`, which is flat if it is NO_PRIOR.

    They come from a Student-t with 2 degrees of freedom and the shape of `proposal`, times `scale`. At the
    quantile 1 - u its squared radius is 2 (1 / u - 1) and its density u^2 / (2 pi sqrt(det)). The quantiles
    are evenly spaced and the directions follow the golden angle, which covers the plane more evenly than
    random draws.
    """
    sd_x_m = np.sqrt(max(proposal.variance_x_m2, 1e-4))
    slope_m = proposal.covariance_m2 / sd_x_m
    sd_y_m = np.sqrt(max(proposal.variance_y_m2 - slope_m**2, 1e-4))
    log_area = np.log(2 * math.pi * scale**2 * sd_x_m * sd_y_m / len(particles))
    for i, particle in enumerate(particles):
        bits, u = draw_bits(seed, FIRST_DRAW_COUNTER + i), (i + 0.5) / len(particles)
        offset = scale * np.sqrt(2 / u - 2) * get_direction((i + seed) * math.pi * (3 - math.sqrt(5)))
        particle.x_m = proposal.x_m + sd_x_m * offset.real
        particle.y_m = proposal.y_m + slope_m * offset.real + sd_y_m * offset.imag
        log_density = _compute_log_density(prior, particle.x_m, particle.y_m)
        particle.log_weight = log_density + log_area - 2 * approximate_log(np.float32(u))
        particle.stride = sensors.stride + sensors.stride_sd * get_normal(bits, 0)
        if get_uniform(bits, 1) < sensors.uniform_share:
            particle.north_rad = 2 * math.pi * get_uniform(bits, 2)
        else:
            particle.north_rad = sensors.north_rad + sensors.north_sd_rad * get_normal(bits, 2)
