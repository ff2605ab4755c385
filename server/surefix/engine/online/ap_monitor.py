"""One client's monitor of the APs: how often each reads far from the map, or is missed.

Each AP has a running fault rate per signal and one for its presence. An AP that is out of use is still
compared with the map, so it is taken back when it recovers.
"""

from dataclasses import dataclass
from typing import Final

import numpy as np

from surefix.engine.compiled import Record, Struct, compiled, inlined
from surefix.engine.data.arrays import Ints, Records
from surefix.engine.data.posterior import Posterior
from surefix.engine.estimators.radiomap.grid_tree import GridTree, get_distribution, get_presence
from surefix.engine.estimators.radiomap.infer.outlier_score import MIN_REDUNDANT_RANGES, compute_residual
from surefix.engine.estimators.radiomap.signals import NOISE_MODELS, RANGE, RSSI, SIGNAL_COUNT
from surefix.engine.online.ap_offsets import learn_ap_offsets

PRESENCE: Final = SIGNAL_COUNT  # the index of the test that follows those of the signals
SITE_FAULT: Final = 1 << (PRESENCE + 1)  # an AP's faults have a bit per test, and this one for the whole site
RATE_WINDOW_TESTS = 20.0  # a rate averages about this many
MIN_TESTS = 10  # multipath at a few places is no fault
SIGNAL_FAULT_RATE, PRESENCE_FAULT_RATE = 0.65, 0.9  # healthy APs of public sites stay below these
RECOVERY_RATE = 0.3  # well below them, so that an AP does not flap
RESIDUAL_WINDOW_TESTS, MAX_RESIDUAL_M = 10, 20.0  # of the mean range residual that describes a fault
CERTAIN_LOG_HEARD, CERTAIN_DBM = np.log(0.9), -80.0  # missing any other AP is no evidence
PROBE_INTERVAL_SCANS = 500  # a faulty AP is ranged again this often
FAILURE_BACKOFF_SCANS = 10  # an AP that failed to answer is skipped for this long

AP_STATISTICS = np.dtype(
    [
        ("fault_rate", np.float32, PRESENCE + 1),
        ("test_count", np.float32, PRESENCE + 1),
        ("mean_residual_m", np.float32),
        ("mean_absolute_residual_m", np.float32),
        ("skip_until_scan", np.int64),
    ],
    align=True,
)


@dataclass(frozen=True, eq=False)
class ApMonitor(Struct):
    """One entry per AP."""

    statistics: Records  # AP_STATISTICS
    faults: Ints  # int8
    offsets: Records  # AP_OFFSET


@inlined
def _record_test(monitor: ApMonitor, ap: int, test: int, has_failed: bool) -> None:
    statistics = monitor.statistics[ap]
    count = statistics.test_count[test] = min(statistics.test_count[test] + 1, RATE_WINDOW_TESTS)
    rate = statistics.fault_rate[test] + (has_failed - statistics.fault_rate[test]) / count
    statistics.fault_rate[test] = rate
    if count >= MIN_TESTS and rate > (PRESENCE_FAULT_RATE if test == PRESENCE else SIGNAL_FAULT_RATE):
        monitor.faults[ap] |= 1 << test
    elif rate < RECOVERY_RATE:
        monitor.faults[ap] &= ~(1 << test)


@inlined
def _is_far_from_map(tree: GridTree, observation: Record, cell: int, signal: int) -> bool:
    residual, noise = compute_residual(tree, observation, cell, signal), NOISE_MODELS[signal]
    return bool(abs(residual.z) > noise.fault_z and abs(residual.value) > noise.fault_residual)


@compiled
def _is_position_trusted(
    tree: GridTree, observations: Records, cell: int, is_refused: bool, faults: Ints
) -> bool:
    """Whether the APs in use agree so well that a disagreement is the fault of one AP."""
    agreeing = disagreeing = agreeing_ranges = 0
    for observation in observations:
        if not faults[observation.ap]:
            is_range_far = _is_far_from_map(tree, observation, cell, RANGE)
            is_far = is_range_far or _is_far_from_map(tree, observation, cell, RSSI)
            agreeing, disagreeing = agreeing + (not is_far), disagreeing + is_far
            agreeing_ranges += not (np.isnan(observation.value[RANGE]) or is_range_far)
    return agreeing >= max(2, disagreeing) and not (is_refused and agreeing_ranges < MIN_REDUNDANT_RANGES)


@compiled
def update_monitor(
    monitor: ApMonitor,
    tree: GridTree,
    observations: Records,
    posterior: Posterior,
    is_refused: bool,
    scan_count: int,
) -> None:
    """Compare a scan's observations with the map in the cell where the APs in use put it."""
    cell = posterior.cell
    if not _is_position_trusted(tree, observations, cell, is_refused, monitor.faults):
        return
    is_heard = np.zeros(len(monitor.faults), np.bool_)
    for observation in observations:
        ap, statistics = observation.ap, monitor.statistics[observation.ap]
        is_heard[ap] = True
        if not learn_ap_offsets(tree, observation, cell, monitor.offsets[ap]):
            continue
        for signal in range(SIGNAL_COUNT):
            if not np.isnan(observation.value[signal]):
                _record_test(monitor, ap, signal, _is_far_from_map(tree, observation, cell, signal))
        _record_test(monitor, ap, PRESENCE, False)
        if not np.isnan(observation.value[RANGE]):
            residual_m = min(
                max(compute_residual(tree, observation, cell, RANGE).value, -MAX_RESIDUAL_M), MAX_RESIDUAL_M
            )
            window = min(statistics.test_count[RANGE], RESIDUAL_WINDOW_TESTS)
            statistics.mean_residual_m += (residual_m - statistics.mean_residual_m) / window
            statistics.mean_absolute_residual_m += (
                abs(residual_m) - statistics.mean_absolute_residual_m
            ) / window
            if monitor.faults[ap] and _is_far_from_map(tree, observation, cell, RANGE):
                statistics.skip_until_scan = scan_count + PROBE_INTERVAL_SCANS
    for ap in range(len(is_heard) if posterior.is_complete else 0):
        if (
            not is_heard[ap]
            and get_presence(tree, cell, ap)[0] > CERTAIN_LOG_HEARD
            and get_distribution(tree, cell, ap, RSSI)[0] > CERTAIN_DBM
        ):
            _record_test(monitor, ap, PRESENCE, True)


@inlined
def record_ranging_failures(monitor: ApMonitor, readings: Records, scan_count: int) -> None:
    for reading in readings:
        if reading.rtt_failed and reading.ap >= 0:
            monitor.statistics[reading.ap].skip_until_scan = scan_count + FAILURE_BACKOFF_SCANS


@inlined
def should_skip_ap(monitor: ApMonitor, ap: int, scan_count: int, may_probe: bool) -> bool:
    """Whether not to range an AP. A faulty one is probed after its interval, if `may_probe`."""
    skip_until_scan = monitor.statistics[ap].skip_until_scan
    return bool(
        skip_until_scan > scan_count or (monitor.faults[ap] != 0 and not (may_probe and skip_until_scan > 0))
    )
