"""One step of a track: recognise repeated readings, run the two filters, and choose the answer."""

import math
from dataclasses import dataclass, field

from surefix.engine.data.posterior import FUSED, STALE, Gaussian, Posterior
from surefix.engine.data.readings import Movement
from surefix.engine.tracking.gaussian_filter import MAX_GAP_S, GaussianFilter, GaussianUpdate
from surefix.engine.tracking.likelihood import Likelihood
from surefix.engine.tracking.particle_filter import FreshScan, ParticleFilter, ParticleUpdate
from surefix.engine.tracking.repeated_readings import NO_MEMORY, recognise_repeats
from surefix.engine.tracking.track import Track

MIN_INTERVAL_S = 0.04  # no phone measures this often, so closer times are the arrival times of a burst
MIN_PASSIVE_INTERVAL_S = 0.2  # likewise for scans without ranges
BURST_INTERVAL_S = 3.0  # assumed between the scans of a burst
MAX_RECKONING_S = 120.0  # dead reckoning gives no fix after this long without a scan
MAX_FAILURE_PROBABILITY = 0.5  # above this, the filter that ignores movement answers
MIN_NORTH_CONCENTRATION = 0.9  # about 26 degrees; a vaguer north is not reported
# The two filters' errors differ, so the point is a weighted mean. Ranges make them about equally precise.
GAUSSIAN_SHARE, GAUSSIAN_SHARE_WITH_RANGES = 0.25, 0.5
MAX_DISAGREEMENT_SDS = 2.5  # if the points are further apart than this, ranges overrule the movement
# Stale fixes are calibrated on a walker who turns. One who keeps straight on needs 1.4 times that radius.
STRAIGHT_WALK_VARIANCE_FACTOR = 2.5
DRIFT_M_S = 0.6  # along one axis, of a phone whose movement is not to be trusted


@dataclass(frozen=True)
class Tracker:
    gaussian_filter: GaussianFilter = field(default_factory=GaussianFilter)
    particle_filter: ParticleFilter = field(default_factory=ParticleFilter)

    def predict_position(self, track: Track, t_s: float) -> Gaussian | None:
        """Where the phone should be at `t_s` before its scan, or None if the track is new or has lapsed."""
        if track.gaussian is None or t_s < track.t_s:
            return None
        age_s = track.gaussian.age_s + t_s - track.t_s
        return self.gaussian_filter.predict_position(track.gaussian._replace(age_s=age_s))

    def update(
        self, track: Track, likelihood: Likelihood, t_s: float, movement: Movement | None = None
    ) -> Posterior:
        """The posterior of one scan, which also advances `track`."""
        if movement is not None and not math.isfinite(movement.east_m + movement.north_m):
            movement = None  # NaN is "unknown", as in a scan file
        elapsed_s = t_s - track.t_s
        if -MAX_GAP_S < elapsed_s < 0:  # the scan is late; a much older one means that the clock was reset
            return likelihood.condition()
        if not 0 <= elapsed_s <= MAX_RECKONING_S:
            track.gaussian, track.particles, track.memory, elapsed_s = None, None, NO_MEMORY, 0.0
        is_new = track.gaussian is None and track.particles is None
        if movement is not None and track.particles is None:
            self._start_from_gaussian(track, likelihood)
        update, scan, elapsed_s = self._update_gaussian(track, likelihood, elapsed_s)
        track.t_s = t_s
        north_deg = likelihood.north_deg if track.north_deg is None else track.north_deg
        state, track.particles = track.particles, None
        if state is not None and movement is not None and state.scan_age_s + elapsed_s <= MAX_RECKONING_S:
            fused = self.particle_filter.update(state, likelihood, movement, elapsed_s, scan, north_deg)
            _store_particles(track, fused)
            return _choose_posterior(track, update, fused)
        # A first scan has no movement yet, and its particles keep more of it than a Gaussian does.
        if scan is not None and (is_new or movement is not None):
            position = scan.posterior.position
            track.particles = self.particle_filter.start(likelihood, position, scan, north_deg).state
        return update.posterior

    def _start_from_gaussian(self, track: Track, likelihood: Likelihood) -> None:
        """Give particles to a track that has had no movement, at its position before this one."""
        position = self.gaussian_filter.predict_position(track.gaussian)
        if position is not None:
            north_deg = likelihood.north_deg if track.north_deg is None else track.north_deg
            track.particles = self.particle_filter.start(likelihood, position, None, north_deg).state

    def _update_gaussian(
        self, track: Track, likelihood: Likelihood, elapsed_s: float
    ) -> tuple[GaussianUpdate, FreshScan | None, float]:
        """Also returns the scan if it is new evidence, and `elapsed_s` corrected for a burst."""
        if elapsed_s < MIN_INTERVAL_S and len(likelihood.readings):
            elapsed_s = BURST_INTERVAL_S
        track.memory_age_s += elapsed_s
        likelihood.readings, memory, novelty = recognise_repeats(
            likelihood.readings, track.memory, track.memory_age_s
        )
        if novelty.passive_share and not novelty.has_ranges and track.memory_age_s < MIN_PASSIVE_INTERVAL_S:
            elapsed_s = BURST_INTERVAL_S
        # Repeated readings that fitted poorly stay in use, so that they can still cause a refusal.
        use_passive = novelty.passive_share > 0 or not (track.does_memory_fit and len(memory.keys))
        state = track.gaussian and track.gaussian._replace(age_s=track.gaussian.age_s + elapsed_s)
        update = self.gaussian_filter.update(state, likelihood, novelty, use_passive)
        track.gaussian, posterior = update.state, update.posterior
        if posterior.ap_count:
            track.is_outside = not likelihood.is_accepted(posterior)
        if update.is_fresh or (posterior.ap_count and track.particles is None):
            track.other_floors, track.variance_inflation = (
                posterior.other_floors,
                posterior.variance_inflation,
            )
        if len(memory.keys):
            track.memory, track.memory_age_s = memory, 0.0
            track.does_memory_fit = not use_passive or likelihood.is_inlier(posterior)
        if posterior.kind == STALE and not posterior.range_count:
            inflation = STRAIGHT_WALK_VARIANCE_FACTOR * (1 + posterior.variance_inflation) - 1
            update = update._replace(posterior=posterior._replace(variance_inflation=inflation))
        # The particles need the RSSIs of the present position: a recent passive scan's, or else ranging's.
        use_passive = novelty.passive_age_s <= self.gaussian_filter.max_passive_age_s
        scan = FreshScan(posterior, update.predicted, novelty, use_passive) if update.is_fresh else None
        return update, scan, elapsed_s


def _store_particles(track: Track, fused: ParticleUpdate) -> None:
    track.particles, summary = fused
    is_known = summary.north_concentration >= MIN_NORTH_CONCENTRATION
    track.north_deg = math.degrees(summary.north_rad) % 360 if is_known else None
    track.stride_scale = summary.stride if is_known else None


def _choose_posterior(track: Track, update: GaussianUpdate, fused: ParticleUpdate) -> Posterior:
    """The particles answer, unless the phone is outside the map or its movement is not to be trusted."""
    posterior, (state, summary) = update.posterior, fused
    if track.is_outside or (posterior.ap_count and state.failure_probability > MAX_FAILURE_PROBABILITY):
        return posterior
    drift_m2 = state.failure_probability * (DRIFT_M_S * state.scan_age_s) ** 2
    # While north is unknown, the surveyed area confines the particles more than it does the walker.
    drift_m2 += (1 - summary.north_concentration) * state.scan_distance_m**2 / 2
    xx, yy = summary.variance_x_m2 + drift_m2, summary.variance_y_m2 + drift_m2
    position, share = posterior.position, GAUSSIAN_SHARE if update.is_fresh else 0.0
    dx_m, dy_m = position.x_m - summary.x_m, position.y_m - summary.y_m
    if update.is_fresh and posterior.range_count:
        if dx_m**2 + dy_m**2 > MAX_DISAGREEMENT_SDS**2 * (position.variance_x_m2 + position.variance_y_m2):
            return posterior
        share = GAUSSIAN_SHARE_WITH_RANGES
    x_m, y_m = summary.x_m + share * dx_m, summary.y_m + share * dy_m
    return posterior._replace(
        position=Gaussian(state.floor, x_m, y_m, xx, summary.covariance_m2, yy),
        cell=summary.cell if summary.cell >= 0 else posterior.cell,
        ap_count=max(posterior.ap_count, 1),
        other_floors=track.other_floors,
        kind=FUSED,
        variance_inflation=track.variance_inflation,
    )
