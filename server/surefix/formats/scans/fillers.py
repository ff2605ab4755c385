"""Fillers: numbers that a file has in place of an empty cell, for an AP that was not heard."""

import numpy as np
import polars as pl

from surefix.engine.data.arrays import Bools, Floats, Ints
from surefix.formats.scans.table import HAS_SIGNAL, MEASURED, MOVEMENT, PER_SCAN_FIELDS, SCHEMA, get_scan_key

# In a wide file these are fillers however rare they are: the values of the public data sets, as written.
WIDE_MARKERS = {"rssi_dbm": (-200.0, 100.0), "rtt_m": (-100.0, 100_000.0)}
_ROUND_RANGES_M = (-0.001, 9.999, 65.535, 99, 99.99, 99.999, 100, 999, 1e3, 9999, 1e4, 65535, 99999, 1e5, 1e6)
_USUAL_RSSI_FILLERS_DBM = (-105, -110, -120, -127, -128)  # candidates even if they occur only once
_SENSITIVITY_DBM = -100  # few receivers report anything this weak
_WEAK_DBM = -90  # a filler is never stronger, since it must sort below the measurements
_MIN_COUNT = 3  # fewer equal values are chance
_MIN_WEAK_COUNT, _MIN_WEAK_SHARE = 50, 0.1  # a cached reading of a weak AP also repeats, but less often
_MIN_RANGE_SHARE = 0.005  # the most frequent real range has under 0.3% of any public survey
_PEAK_RATIO = 4  # in the public surveys no weak RSSI is more than twice as frequent as all its neighbours
_NEIGHBOURHOOD = {"rtt_m": 1.0, "rssi_dbm": 5.0, "rtt_rssi_dbm": 5.0}  # in each field's unit
_MAX_FILLERS = 8  # only the most frequent candidates are tested


def detect_fillers(field: str, values: pl.Series) -> list[float]:
    """Return the implausible values that are isolated peaks of the histogram. An RSSI of 0 is always one."""
    histogram = values.drop_nulls().alias("value").value_counts(sort=True)
    value, count = histogram["value"].to_numpy(), histogram["count"].to_numpy()
    is_candidate = _mark_candidates(field, value, count) & (count >= _MIN_COUNT)
    if field != "rtt_m":
        is_candidate |= np.isin(value, _USUAL_RSSI_FILLERS_DBM)
    fillers = {0.0} if field != "rtt_m" and (value == 0).any() else set()
    for index in np.flatnonzero(is_candidate)[:_MAX_FILLERS]:
        is_neighbour = (np.abs(value - value[index]) <= _NEIGHBOURHOOD[field]) & (value != value[index])
        if count[index] > _PEAK_RATIO * count[is_neighbour].max(initial=0):
            fillers.add(float(value[index]))
    return sorted(fillers)


def _mark_candidates(field: str, value: Floats, count: Ints) -> Bools:
    share = count / max(1, int(count.sum()))
    if field == "rtt_m":
        is_round = np.isin(value, _ROUND_RANGES_M) | ((value <= 0) & (value % 1 == 0))
        return np.asarray(is_round & (share >= _MIN_RANGE_SHARE))
    is_frequent = (count >= _MIN_WEAK_COUNT) & (share >= _MIN_WEAK_SHARE)
    return (value <= _SENSITIVITY_DBM) | (value > 0) | ((value <= _WEAK_DBM) & is_frequent)


def remove_fillers(table: pl.DataFrame) -> tuple[pl.DataFrame, dict[tuple[str, float], int]]:
    """Return `table` as if its fillers had been left out, and their counts by field and value."""
    fillers = {field: found for field in MEASURED if (found := detect_fillers(field, table[field]))}
    if not fillers:
        return table, {}
    counts = {
        (field, value): int((table[field] == value).sum()) for field in fillers for value in fillers[field]
    }
    is_filler = {field: pl.col(field).is_in(found).fill_null(False) for field, found in fillers.items()}
    scan_key = get_scan_key(table)
    table = table.with_columns(
        *(pl.when(~is_filler[field]).then(field) for field in fillers),
        pl.col(MOVEMENT).fill_null(pl.col(MOVEMENT).max().over(scan_key)),
        had_filler=pl.any_horizontal(is_filler.values()),
    ).with_columns(is_kept=HAS_SIGNAL | ~pl.col("had_filler"))
    # A scan that has lost every reading keeps one row, with no AP.
    is_placeholder = ~pl.col("is_kept").any().over(scan_key) & pl.struct(scan_key).is_first_distinct()
    per_reading = [field for field in SCHEMA if field not in PER_SCAN_FIELDS]
    table = table.filter(pl.col("is_kept") | is_placeholder)
    table = table.with_columns(pl.when("is_kept").then(pl.col(per_reading)))
    return table.drop("had_filler", "is_kept"), counts
