"""How a phone's position and velocity change between two scans when its movement is unknown."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from surefix.engine.compiled import compiled
from surefix.engine.data.arrays import Floats


class MotionState(NamedTuple):
    """A normal distribution over x, y and their rates, in the site's frame."""

    mean: Floats
    covariance: Floats


class MotionModel(Protocol):
    @property
    def speed_sd_m_s(self) -> float:
        """Along one axis, when nothing is known of the velocity."""
        ...

    def predict(self, state: MotionState, elapsed_s: float) -> MotionState: ...


@dataclass(frozen=True)
class DampedVelocity:
    """The velocity is an Ornstein-Uhlenbeck process: dv = -v dt / tau + noise."""

    speed_sd_m_s: float = 1.1  # of a walker
    time_constant_s: float = 5.0  # a walker indoors turns about this often
    sway_m2_s: float = 0.02  # the phone moves in the hand

    def predict(self, state: MotionState, elapsed_s: float) -> MotionState:
        tau, variance = self.time_constant_s, self.speed_sd_m_s**2
        decay = math.exp(-elapsed_s / tau)
        gain_s = tau * (1 - decay)
        position_noise = variance * tau * (2 * elapsed_s - gain_s * (3 - decay)) + self.sway_m2_s * elapsed_s
        noise = position_noise, variance * gain_s * (1 - decay), variance * (1 - decay**2)
        return MotionState(*_predict_linear(*state, gain_s, decay, *noise))


@compiled
def _predict_linear(
    mean: Floats,
    covariance: Floats,
    gain_s: float,
    decay: float,
    position_noise: float,
    cross_noise: float,
    velocity_noise: float,
) -> tuple[Floats, Floats]:
    """F m and F P F' + Q, where F = [[1, gain_s], [0, decay]] and Q act on each axis alike."""
    new_mean, new = np.empty(4), np.empty((4, 4))
    for i in range(2):
        new_mean[i], new_mean[i + 2] = mean[i] + gain_s * mean[i + 2], decay * mean[i + 2]
        for j in range(2):
            velocity, is_diagonal = covariance[i + 2, j + 2], i == j
            cross = covariance[i, j + 2] + gain_s * velocity
            position = covariance[i, j] + gain_s * (covariance[i + 2, j] + cross)
            new[i, j] = position + is_diagonal * position_noise
            new[i, j + 2] = new[j + 2, i] = decay * cross + is_diagonal * cross_noise
            new[i + 2, j + 2] = decay * decay * velocity + is_diagonal * velocity_noise
    return new_mean, new
