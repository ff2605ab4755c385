"""What the fingerprinting methods share: scans as rows of a table with no gaps."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from surefix.engine.data.arrays import Bools, Floats, Ints
from surefix.engine.data.groups import rank_in_group
from surefix.engine.data.places import find_places
from surefix.engine.data.scans import Column, Scans
from surefix.errors import InputError

MAX_SCANS = 60_000  # the largest survey in either paper; both methods grow with every scan they keep
MAX_TABLE_CELLS = 10_000_000  # scans times APs, at 4 bytes each

type Features = Sequence[tuple[Column, Sequence[str]]]
"""The columns of a table: for each measurement, its APs."""


def build_fingerprints(scans: Scans, features: Features, not_heard: Mapping[Column, float]) -> Floats:
    """A row per scan and a column per feature, with `not_heard` for what is missing."""
    tables = [
        np.nan_to_num(scans.to_table(name, aps), copy=False, nan=not_heard[name]) for name, aps in features
    ]
    return np.hstack(tables)


def fill_missing_rssi(scans: Scans) -> Scans:
    """Where the passive RSSI is missing, use the ranging result's. A phone makes few passive scans."""
    return replace(scans, rssi_dbm=np.where(np.isnan(scans.rssi_dbm), scans.rtt_rssi_dbm, scans.rssi_dbm))


def has_any_feature(scans: Scans, features: Features) -> Bools:
    """Which scans hold a measurement for at least one of the features."""
    has_feature = np.zeros(len(scans), np.bool_)
    for name, aps in features:
        has_feature[scans.scan[(scans.index_aps(aps) >= 0) & np.isfinite(getattr(scans, name))]] = True
    return has_feature


def split_into_chunks(scans: Scans, column_count: int) -> list[Ints]:
    """The indices of `scans`, in chunks short enough for one table."""
    return np.array_split(np.arange(len(scans)), len(scans) * column_count // MAX_TABLE_CELLS + 1)


def sample_places_evenly(place: Ints, size: int) -> Ints:
    """Sorted indices of at most `size` scans, drawn from every place in turn."""
    if len(place) <= size:
        return np.arange(len(place))
    shuffled = np.random.default_rng(0).permutation(len(place))
    return np.sort(shuffled[np.argsort(rank_in_group(place[shuffled]), kind="stable")[:size]])


def limit_scans(survey: Scans) -> Scans:
    """At most `compute_scan_limit` scans, drawn evenly from the places."""
    limit = compute_scan_limit(survey)
    return survey if len(survey) <= limit else survey.take(sample_places_evenly(find_places(survey), limit))


def compute_scan_limit(survey: Scans) -> int:
    """How many scans of `survey` a fingerprinting method learns from."""
    return min(MAX_SCANS, MAX_TABLE_CELLS // max(len(survey.aps), 1))


def check_integer(name: str, value: object, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not low <= value <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high}, not {value!r}")
    return value


def check_choice(name: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}")
