"""A particle filter that fuses reported movement with scans (Gordon, Salmond and Smith, IEE Proc. F, 1993).

Each scan compares two models, as in Blom and Bar-Shalom's interacting multiple models (IEEE TAC 33(8), 1988).
Either the movement is right and the stored particles follow it, or it is wrong and new particles are drawn
from the filter that ignores movement. That one rule recovers from a lost track, a pocketed or carried phone,
and a cart that reports no steps.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from surefix.engine.data.arrays import Floats, Records
from surefix.engine.data.posterior import NO_PRIOR, Gaussian, Posterior
from surefix.engine.data.readings import Movement
from surefix.engine.tracking.likelihood import Likelihood
from surefix.engine.tracking.particle_proposals import (
    MovementNoise,
    SensorPrior,
    draw_particles,
    move_particles,
)
from surefix.engine.tracking.particles import (
    PARTICLE,
    PARTICLE_COUNT,
    STORED_PARTICLE,
    ParticleCloud,
    ParticleSummary,
    normalise_weights,
    resample_particles,
    summarise_particles,
)
from surefix.engine.tracking.repeated_readings import ScanNovelty

SEED_COUNT = 1 << 32  # the seed counts a track's updates, and is stored in 4 bytes
MAX_LOG_ODDS = 30.0  # keeps the exponential finite


class ParticleState(NamedTuple):
    cloud: ParticleCloud
    floor: int
    seed: int
    failure_probability: float  # that the reported movement does not describe the phone's path
    scan_age_s: float = 0.0  # since the last scan that weighted the particles
    scan_distance_m: float = 0.0  # reported since then
    step_age_s: float = 0.0  # since the last movement that was not zero


class FreshScan(NamedTuple):
    """An accepted scan that is new evidence, with what the filter that ignores movement made of it."""

    posterior: Posterior
    predicted: Gaussian | None
    novelty: ScanNovelty
    use_passive: bool


class ParticleUpdate(NamedTuple):
    state: ParticleState
    summary: ParticleSummary


@dataclass(frozen=True)
class FailureRates:
    """A Markov chain: how often per second the reported movement becomes wrong, and becomes right again."""

    onset_hz: float
    recovery_hz: float

    def update_probability(self, previous: float, elapsed_s: float, log_odds: float) -> float:
        """Bayes' rule, where `log_odds` is a scan's log evidence for a failure less that against it."""
        rate_hz = self.onset_hz + self.recovery_hz
        prior = previous + (previous - self.onset_hz / rate_hz) * math.expm1(-rate_hz * elapsed_s)
        weighted = prior * math.exp(min(max(log_odds, -MAX_LOG_ODDS), MAX_LOG_ODDS))
        return weighted / (weighted + 1 - prior)


@dataclass(frozen=True)
class ParticleFilter:
    # The errors of a step detector and a compass, as measured on public walks in a shopping centre.
    position_noise_m2_m: float = 0.15  # per axis and metre walked
    north_drift_rad2_m: float = 0.02**2  # steel deflects a compass
    stride_drift_m: float = 0.01**2  # the variance of the stride scale grows by this per metre
    north_sd_rad: float = 0.14  # between walks on one site
    stride_sd: float = 0.12  # between walkers
    stride_memory: float = 0.95  # of the learnt stride in new particles, since the walker is the same
    unknown_north_share: float = 0.05  # of tracks whose compass does not agree with the survey's
    sway_m2_s: float = 0.02  # the phone moves in the hand
    walking_speed_m_s: float = 1.0  # indoors, while looking at a phone
    max_step_interval_s: float = 1.2  # zero movement this soon after a step is not yet standing still
    # Nearby scans share their errors, so each counts as 1 - exp(-distance / correlation_m - time /
    # correlation_s) of a scan.
    range_correlation_m: float = 0.2  # multipath
    range_correlation_s: float = 5.0  # people and doors move
    passive_correlation_m: float = 7.0  # shadowing
    passive_correlation_s: float = 120.0  # shadowing hardly changes at one position
    passive_weight: float = 0.65  # the posterior of a passive scan is narrower than its errors
    walkable_weight_m: float = 0.08  # the power of the map's prior for each metre walked
    min_walkable_log_prior: float = -4.0  # people do leave the surveyed area
    walking_failure: FailureRates = FailureRates(0.004, 0.12)  # a phone is pocketed every few minutes
    standing_failure: FailureRates = FailureRates(0.02, 0.01)  # a cart reports no steps for its whole trip
    ranging_failure: FailureRates = FailureRates(0.1, 0.05)  # ranges may be more precise than whole steps
    start_count: int = 1600  # particles drawn for a new track
    restart_count: int = 96  # and at each later scan
    proposal_scale: float = 1.5  # the proposal must be wider than the posterior

    def start(
        self, likelihood: Likelihood, position: Gaussian, scan: FreshScan | None, north_deg: float | None
    ) -> ParticleUpdate:
        """New particles from the posterior of `scan`, which is about `position`, or else from `position`."""
        particles, weights = np.empty(self.start_count, PARTICLE), np.empty(self.start_count)
        prior = position if scan is None else scan.predicted or NO_PRIOR
        draw_particles(
            position, self.proposal_scale, prior, self._create_prior(north_deg, 1.0, 0.0), 0, particles
        )
        likelihood.score_points(
            position.floor, particles, scan and scan.posterior, not scan or scan.use_passive
        )
        weight = self._compute_weight(scan.novelty, math.inf, 0.0) if scan else 0.0
        normalise_weights(particles, weight, 1.0, 2 * self.min_walkable_log_prior, weights)
        cloud, summary = _resample(particles, weights, 0)
        return ParticleUpdate(ParticleState(cloud, position.floor, 1, 0.0), summary)

    def update(
        self,
        state: ParticleState,
        likelihood: Likelihood,
        movement: Movement,
        elapsed_s: float,
        scan: FreshScan | None,
        north_deg: float | None,
    ) -> ParticleUpdate:
        """Move the particles and, if there is a `scan`, weight them by it."""
        distance_m, seed = math.hypot(movement.east_m, movement.north_m), state.seed
        step_age_s = 0.0 if distance_m else state.step_age_s + elapsed_s
        age_s, scan_distance_m = state.scan_age_s + elapsed_s, state.scan_distance_m + distance_m
        count = PARTICLE_COUNT + (self.restart_count if scan else 0)
        particles, weights = np.empty(count, PARTICLE), np.empty(count)
        moved, moved_weights = particles[:PARTICLE_COUNT], weights[:PARTICLE_COUNT]
        noise = self._compute_noise(distance_m, elapsed_s, step_age_s)
        move_particles(state.cloud, float(movement.east_m), float(movement.north_m), noise, seed, moved)
        walkable = min(1.0, self.walkable_weight_m * distance_m), self.min_walkable_log_prior
        if scan is None:
            floor, failure = state.floor, state.failure_probability
            likelihood.score_points(floor, particles, None, False)
            normalise_weights(particles, 0.0, *walkable, weights)
        else:
            position, failure = scan.posterior.position, state.failure_probability
            floor, drawn, drawn_weights = position.floor, particles[len(moved) :], weights[len(moved) :]
            stride = 1 + self.stride_memory * (float(moved["stride"].sum()) / len(moved) - 1)
            sensors = self._create_prior(north_deg, stride, failure)
            draw_particles(position, self.proposal_scale, scan.predicted or NO_PRIOR, sensors, seed, drawn)
            likelihood.score_points(floor, particles, scan.posterior, scan.use_passive)
            # If the movement is wrong, the phone may have moved without steps, and the scan is then new.
            possible_m = max(scan_distance_m, self.walking_speed_m_s * age_s)
            model_weight = self._compute_weight(scan.novelty, possible_m, age_s)
            log_odds = normalise_weights(drawn, model_weight, *walkable, drawn_weights)
            log_odds -= normalise_weights(moved, model_weight, *walkable, moved_weights)
            rates = self._get_failure_rates(scan.novelty, scan_distance_m)
            failure = rates.update_probability(failure, age_s, log_odds)
            if possible_m > scan_distance_m:
                weight = self._compute_weight(scan.novelty, scan_distance_m, age_s)
                normalise_weights(moved, weight, *walkable, moved_weights)
            moved_weights *= 1 - failure
            drawn_weights *= failure
            age_s = scan_distance_m = 0.0
        cloud, summary = _resample(particles, weights, seed)
        seed = (seed + 1) % SEED_COUNT
        return ParticleUpdate(
            ParticleState(cloud, floor, seed, failure, age_s, scan_distance_m, step_age_s), summary
        )

    def _create_prior(
        self, north_deg: float | None, stride: float, failure_probability: float
    ) -> SensorPrior:
        uniform_share = 1.0 if north_deg is None else max(self.unknown_north_share, failure_probability)
        north_rad = math.radians(north_deg or 0.0)
        return SensorPrior(north_rad, self.north_sd_rad, uniform_share, stride, self.stride_sd)

    def _compute_noise(self, distance_m: float, elapsed_s: float, step_age_s: float) -> MovementNoise:
        is_between_steps = 0 < step_age_s < self.max_step_interval_s
        walked_m = self.walking_speed_m_s * elapsed_s if is_between_steps else distance_m
        return MovementNoise(
            math.sqrt(self.position_noise_m2_m * walked_m + self.sway_m2_s * elapsed_s),
            math.sqrt(self.north_drift_rad2_m * distance_m),
            math.sqrt(self.stride_drift_m * distance_m),
        )

    def _compute_weight(self, novelty: ScanNovelty, distance_m: float, elapsed_s: float) -> float:
        """The power of the likelihood of a scan that is `distance_m` and `elapsed_s` from the last."""
        if novelty.has_ranges:
            return -math.expm1(-distance_m / self.range_correlation_m - elapsed_s / self.range_correlation_s)
        exponent = distance_m / self.passive_correlation_m + elapsed_s / self.passive_correlation_s
        return -math.expm1(-exponent) * self.passive_weight * novelty.passive_share

    def _get_failure_rates(self, novelty: ScanNovelty, distance_m: float) -> FailureRates:
        if novelty.has_ranges:
            return self.ranging_failure
        return self.walking_failure if distance_m else self.standing_failure


def _resample(particles: Records, weights: Floats, seed: int) -> tuple[ParticleCloud, ParticleSummary]:
    summary, stored = summarise_particles(particles, weights), np.empty(PARTICLE_COUNT, STORED_PARTICLE)
    resolution_m = resample_particles(particles, weights, summary.x_m, summary.y_m, seed, stored)
    return ParticleCloud(stored, summary.x_m, summary.y_m, resolution_m), summary
