"""Locating a scan and learning from it, in one compiled step."""

from dataclasses import dataclass

import numpy as np

from surefix.engine.compiled import Record, Struct, compiled
from surefix.engine.data.arrays import Records
from surefix.engine.data.posterior import Gaussian, Posterior
from surefix.engine.data.readings import MAX_FRESH_AGE_S, compute_passive_age
from surefix.engine.estimators.radiomap.grid_tree import GridTree
from surefix.engine.estimators.radiomap.infer.hypotheses import MIN_TRIED_OFFSET_PROBABILITY
from surefix.engine.estimators.radiomap.infer.inference import infer_posterior, revise_posterior
from surefix.engine.estimators.radiomap.infer.observations import blank_faulty_aps, create_observations
from surefix.engine.estimators.radiomap.infer.search import Priors
from surefix.engine.estimators.radiomap.signals import RANGE, RSSI, SIGNAL_COUNT
from surefix.engine.online.ap_monitor import ApMonitor, record_ranging_failures, update_monitor
from surefix.engine.online.ap_offsets import correct_readings, has_ap_offsets
from surefix.engine.online.offset_learning import GRID_SHAPE, add_offset_evidence, estimate_offset

RECENT_PLACE_COUNT = 4  # a phone that stands on a corner of the hash grid alternates between four
INITIAL_UPDATES = 48  # an offset update costs many searches, and the offsets have converged by then
SETTLED_UPDATES = 6  # before this, a wrong offset would be blamed on the APs
UPDATE_INTERVAL_PLACES, REFUSED_UPDATE_INTERVAL_PLACES = 1024, 16  # after the initial updates
RANGE_CHANGE_WINDOW_SCANS, MAX_RANGE_CHANGE_M = 4, 1.5  # so that a move to another position is soon forgotten
REPEATED_CHANGE_M, REPEATED_OFFSET_ODDS = 0.33, 0.2  # the ranges of different phones change by about 0.8 m
OFFSET_PROBE_SCANS = 50  # a probe costs as much as ten fixes
MAX_OFFSET_PROBABILITY = 0.999  # several scans with small offsets in a row must not end the search
DOUBLING_OFFSET_DB, DOUBLING_OFFSET_M = 6.0, 0.3  # an unknown offset of this size doubles a fix's variance
UPDATE_LIMIT_SHARE = 0.7  # of the outlier limit, since free offsets improve the fit of any scan

DEVICE = np.dtype(
    [
        ("offset", np.float64, SIGNAL_COUNT),
        ("trained_offset", np.float64, SIGNAL_COUNT),
        ("offset_variance", np.float64, SIGNAL_COUNT),
        ("spike_probability", np.float64),  # the prior that `trained_offset` is right; 1 learns no offsets
        ("own_offset_probability", np.float64),  # that a scan has a range offset of its own; 0 if named
        ("previous_mean_range_m", np.float64),  # of the last scan that was searched
        ("range_change_m", np.float64),  # the running mean of its change
        ("place_size_m", np.float64),  # 0 learns nothing at all
        ("outlier_limit", np.float64),
        ("scan_count", np.int64),
        ("place_count", np.int64),
        ("update_count", np.int64),
        ("recent_place_hashes", np.uint8, RECENT_PLACE_COUNT),
        ("offset_log_evidence", np.float64, GRID_SHAPE),
    ],
    align=True,
)


@dataclass(frozen=True, eq=False)
class DeviceRecords(Struct):
    device: Records  # one DEVICE record
    monitor: ApMonitor


@compiled
def locate_and_adapt(tree: GridTree, readings: Records, records: DeviceRecords, priors: Priors) -> Posterior:
    """The posterior of one scan, which also updates `records`."""
    device, monitor = records.device[0], records.monitor
    if has_ap_offsets(tree, readings, monitor.offsets):
        readings = correct_readings(readings, monitor.offsets)
    priors = Priors(priors.track, priors.stale_scan, priors.likelihood_weight, device.own_offset_probability)
    posterior = infer_posterior(tree, readings, device.offset[:], monitor.faults, priors)
    return adapt_to_scan(tree, readings, records, priors, posterior)


@compiled
def adapt_to_scan(
    tree: GridTree, readings: Records, records: DeviceRecords, priors: Priors, posterior: Posterior
) -> Posterior:
    """Learn from a scan's `posterior`, and widen it by what is still unknown of the device."""
    device = records.device[0]
    if device.place_size_m > 0:
        posterior = _update_records(tree, readings, records, priors, posterior)
    inflation = device.offset_variance[RSSI] / DOUBLING_OFFSET_DB**2
    if posterior.range_count:
        inflation += device.offset_variance[RANGE] / DOUBLING_OFFSET_M**2
    return revise_posterior(
        posterior,
        posterior.position,
        posterior.outlier_score,
        posterior.kind,
        (1 + posterior.variance_inflation) * (1 + inflation) - 1,
    )


@compiled
def _update_records(
    tree: GridTree, readings: Records, records: DeviceRecords, priors: Priors, posterior: Posterior
) -> Posterior:
    """Learn from a scan, and return its posterior under the new offsets."""
    device, monitor = records.device[0], records.monitor
    device.scan_count += 1
    record_ranging_failures(monitor, readings, device.scan_count)
    if posterior.offset_probability:
        _update_offset_probability(tree, readings, device, posterior)
    if device.own_offset_probability and device.scan_count % OFFSET_PROBE_SCANS == OFFSET_PROBE_SCANS - 1:
        # With all APs on one side, an offset moves the fix and leaves no misfit that would start the search.
        device.own_offset_probability = max(device.own_offset_probability, MIN_TRIED_OFFSET_PROBABILITY)
    is_fresh = not compute_passive_age(readings) > MAX_FRESH_AGE_S
    if posterior.ap_count < 2 or not (is_fresh or posterior.range_count):
        return posterior
    if not _register_place(tree, device, posterior.position):
        return posterior
    if device.spike_probability < 1:
        is_refused = posterior.outlier_score > device.outlier_limit
        interval = REFUSED_UPDATE_INTERVAL_PLACES if is_refused else UPDATE_INTERVAL_PLACES
        if device.update_count < INITIAL_UPDATES or device.place_count % interval == 0:
            observations = create_observations(tree, readings, device.trained_offset[:], is_fresh, True)
            _update_offsets(tree, blank_faulty_aps(observations, monitor.faults), device, is_refused)
            posterior = infer_posterior(tree, readings, device.offset[:], monitor.faults, priors)
        if device.update_count < SETTLED_UPDATES:
            return posterior
    observations = create_observations(tree, readings, device.offset[:], is_fresh, True)
    is_refused = posterior.outlier_score > device.outlier_limit
    update_monitor(monitor, tree, observations, posterior, is_refused, device.scan_count)
    return posterior


@compiled
def _update_offset_probability(
    tree: GridTree, readings: Records, device: Record, posterior: Posterior
) -> None:
    """Each posterior is the next scan's prior, within limits: Page's CUSUM test (Biometrika 41, 1954).

    A client whose unnamed scans come from many phones is thus recognised within a few scans. Ranges that
    repeat the previous ones count against that, since their offset is the multipath at one position.
    """
    total_m, probability = 0.0, posterior.offset_probability
    for reading in readings:
        total_m += reading.rtt_m if reading.ap >= 0 and not np.isnan(reading.rtt_m) else 0.0
    mean_range_m = total_m / max(1, posterior.range_count)
    change_m = min(abs(mean_range_m - device.previous_mean_range_m), MAX_RANGE_CHANGE_M)
    device.range_change_m += (change_m - device.range_change_m) / RANGE_CHANGE_WINDOW_SCANS
    if device.range_change_m < REPEATED_CHANGE_M:
        odds = REPEATED_OFFSET_ODDS * device.own_offset_probability / (1 - device.own_offset_probability)
        probability = odds / (1 + odds)
    device.previous_mean_range_m = mean_range_m
    limit = tree.settings[0].own_offset_probability
    device.own_offset_probability = min(max(probability, limit), MAX_OFFSET_PROBABILITY)


@compiled
def _register_place(tree: GridTree, device: Record, position: Gaussian) -> bool:
    """Whether the place is new. Scans at one place repeat one error, so only a move is evidence.

    Places are kept as 8-bit hashes, so the state holds no position.
    """
    column = np.floor((position.x_m - tree.origin_x_m) / device.place_size_m)
    row = np.floor((position.y_m - tree.origin_y_m) / device.place_size_m)
    place_hash = 1 + (column * 7 + row * 71 + position.floor * 113) % 251
    for recent_hash in device.recent_place_hashes:
        if recent_hash == place_hash:
            return False
    device.recent_place_hashes[device.place_count % RECENT_PLACE_COUNT] = place_hash
    device.place_count += 1
    return True


@compiled
def _update_offsets(tree: GridTree, observations: Records, device: Record, is_refused: bool) -> None:
    """A scan from outside the map fits no offset, and is not learnt from."""
    log_evidence = device.offset_log_evidence.copy()
    if (
        add_offset_evidence(tree, observations, log_evidence, is_refused)
        > UPDATE_LIMIT_SHARE * device.outlier_limit
    ):
        return
    for i, j in np.ndindex(GRID_SHAPE):
        device.offset_log_evidence[i, j] = log_evidence[i, j]
    device.update_count += 1
    for signal in range(SIGNAL_COUNT):
        shift, device.offset_variance[signal] = estimate_offset(
            log_evidence, device.spike_probability, signal
        )
        device.offset[signal] = device.trained_offset[signal] + shift
