"""Observations: a scan's readings with one record per known AP, corrected for the device's offsets."""

from typing import NamedTuple

import numpy as np

from surefix.engine.compiled import Record, compiled, inlined
from surefix.engine.data.arrays import Floats, Ints, Records
from surefix.engine.data.readings import compute_passive_age
from surefix.engine.estimators.radiomap.grid_tree import GridTree
from surefix.engine.estimators.radiomap.signals import RANGE, RSSI, SIGNAL_COUNT
from surefix.engine.estimators.radiomap.signals.range import compute_range_weight

SCAN_DURATION_S = 3.0  # readings of one passive scan differ in age by up to this
AGE_TIME_CONSTANT_S = 2.0  # an older reading is a cached one, of an AP that the latest scan missed
MAX_EXCESS_AGE_S = 6.0  # its weight is below a twentieth by then
MIN_UNKNOWN_DBM = -85.0  # a survey may well have missed a fainter AP

OBSERVATION = np.dtype(
    [
        ("ap", np.int32),
        ("is_passive", np.bool_),  # a passive scan heard the AP
        ("value", np.float32, SIGNAL_COUNT),  # NaN is "not measured"
        ("weight", np.float32, SIGNAL_COUNT),  # the inverse relative variance
        ("freshness", np.float32, SIGNAL_COUNT),  # multiplies the log likelihood
    ],
    align=True,
)


class ObservationCounts(NamedTuple):
    ap_count: int  # APs with a measurement
    range_count: int
    has_passive: bool
    unknown_count: int  # loud APs that the map does not know


@compiled
def _clear_observation(observation: Record, ap: int) -> None:
    observation.ap, observation.is_passive = ap, False
    for signal in range(SIGNAL_COUNT):
        observation.value[signal], observation.weight[signal], observation.freshness[signal] = np.nan, 1, 1


@compiled
def create_observations(
    tree: GridTree, readings: Records, offsets: Floats, use_passive: bool, use_ranging: bool
) -> Records:
    """From the passive readings, the ranging results or both.

    A passive reading that is older than its scan counts less, by exp(-excess age / AGE_TIME_CONSTANT_S).
    For the rest, its AP counts as missed.
    """
    max_fresh_age_s = compute_passive_age(readings) + SCAN_DURATION_S if use_passive else np.nan
    observations, count = np.empty(len(readings), OBSERVATION), 0
    for reading in readings:
        if reading.ap < 0:
            continue
        mapped = tree.aps[reading.ap]
        range_m = reading.rtt_m if use_ranging and mapped.has_signal[RANGE] else np.nan
        rssi_dbm = reading.rssi_dbm if use_passive and mapped.has_signal[RSSI] else np.nan
        if reading.age_s > max_fresh_age_s + MAX_EXCESS_AGE_S:
            rssi_dbm = np.nan
        is_passive = not np.isnan(rssi_dbm)
        if use_ranging and not is_passive and mapped.has_signal[RSSI]:
            rssi_dbm = reading.rtt_rssi_dbm - mapped.rssi_gap_db
        if np.isnan(range_m) and np.isnan(rssi_dbm):
            continue
        index = 0
        while index < count and observations[index].ap != reading.ap:
            index += 1
        observation = observations[index]
        if index == count:
            count += 1
            _clear_observation(observation, reading.ap)
        if not np.isnan(range_m):
            observation.value[RANGE] = range_m - offsets[RANGE]
            observation.weight[RANGE] = compute_range_weight(reading.rtt_std_m)
        freshness = 1.0
        if is_passive and reading.age_s > max_fresh_age_s:
            freshness = np.exp((max_fresh_age_s - reading.age_s) / AGE_TIME_CONSTANT_S)
        is_fresher = is_passive and freshness > observation.freshness[RSSI]
        if not np.isnan(rssi_dbm) and (not observation.is_passive or is_fresher):
            observation.value[RSSI], observation.is_passive = rssi_dbm - offsets[RSSI], is_passive
            observation.freshness[RSSI] = freshness
    return observations[:count]


@compiled
def blank_faulty_aps(observations: Records, faults: Ints) -> Records:
    """Give every faulty AP an empty observation, so that neither its signals nor its absence count."""
    faulty_count = 0
    for ap in range(len(faults)):
        faulty_count += faults[ap] != 0
    if not faulty_count:
        return observations
    kept, count = np.empty(len(observations) + faulty_count, OBSERVATION), 0
    for observation in observations:
        if not faults[observation.ap]:
            kept[count] = observation
            count += 1
    for ap in range(len(faults)):
        if faults[ap]:
            _clear_observation(kept[count], ap)
            count += 1
    return kept[:count]


@inlined
def count_unknown_aps(readings: Records) -> int:
    """Of the loud APs in the passive scan."""
    count = 0
    for reading in readings:
        count += reading.ap < 0 and reading.rssi_dbm > MIN_UNKNOWN_DBM
    return count


@inlined
def count_observations(observations: Records, unknown_count: int) -> ObservationCounts:
    ap_count = range_count = passive_count = 0
    for observation in observations:
        range_count += not np.isnan(observation.value[RANGE])
        ap_count += not (np.isnan(observation.value[RANGE]) and np.isnan(observation.value[RSSI]))
        passive_count += observation.is_passive
    return ObservationCounts(ap_count, range_count, passive_count > 0, unknown_count)
