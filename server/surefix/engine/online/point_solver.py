"""The solver for an estimator that gives only a point. It neither tracks nor adapts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from surefix.engine.conformal.bins import MANY_RANGES, MAX_BINNED_RANGES
from surefix.engine.data.arrays import Bools, Ints
from surefix.engine.data.limits import MAX_RANGES
from surefix.engine.data.posterior import NO_OTHER_FLOORS, SINGLE
from surefix.engine.data.readings import READING_FIELDS, create_single_scan, encode_scans
from surefix.engine.data.scans import Scans
from surefix.engine.estimators.interface import Estimator
from surefix.engine.online.device_state import DeviceOffsets, DeviceState
from surefix.engine.online.solver import Query, Solution, Solutions
from surefix.engine.ranging.masking import mask_ranges
from surefix.errors import InputError


@dataclass
class PointSolver:
    estimator: Estimator
    ranging_aps: frozenset[str]
    replacements: Mapping[str, str] = field(default_factory=dict)

    def solve(self, query: Query) -> Solution:
        scan = self._rename_aps(create_single_scan(query.readings))
        new_names = {old: new for new, old in self.replacements.items()}
        solutions = self.solve_all(scan, None, False)
        estimates, count = solutions.estimates, MAX_RANGES if query.max_ranges is None else query.max_ranges
        (x_m, y_m), (spread_x_m, spread_y_m) = estimates.xy_m[0].tolist(), estimates.spread_m[0].tolist()
        return Solution(
            is_known=bool(estimates.known[0]),
            floor=int(estimates.floor[0]),
            other_floors=NO_OTHER_FLOORS.floors,
            other_floor_shares=NO_OTHER_FLOORS.shares,
            x_m=x_m,
            y_m=y_m,
            spread_x_m=spread_x_m,
            spread_y_m=spread_y_m,
            sd_m=None,
            kind=SINGLE,
            range_count=int(solutions.range_count[0]),
            outlier_score=0.0,
            range_next=[
                new_names.get(ap, ap) for ap in self.estimator.select_aps(scan, self.ranging_aps, count)[0]
            ],
        )

    def solve_all(self, scans: Scans, ranged: int | None, track: bool) -> Solutions:
        if track:
            raise InputError(f"only a radiomap model can track; this one is {self.estimator.method}")
        scans, asked = self._rename_aps(scans), None
        if ranged is not None:
            asked = self.estimator.select_aps(scans, self.ranging_aps, ranged)
            scans = _mask_scans(scans, asked)
        kind, outlier_score = np.full(len(scans), SINGLE), np.zeros(len(scans))
        return Solutions(
            self.estimator.estimate(scans), kind, self._count_ranges(scans), outlier_score, asked
        )

    def _rename_aps(self, scans: Scans) -> Scans:
        return replace(scans, aps=tuple(self.replacements.get(ap, ap) for ap in scans.aps))

    def _count_ranges(self, scans: Scans) -> Ints:
        """Each scan's number of ranges, at most MAX_BINNED_RANGES, or MANY_RANGES if none was withheld."""

        def count_readings(readings: Bools) -> Ints:
            return np.bincount(scans.scan[readings], minlength=len(scans))

        can_answer = scans.index_aps(tuple(self.ranging_aps)) >= 0
        range_count = count_readings(can_answer & ~np.isnan(scans.rtt_m))
        unasked_count = count_readings(can_answer & np.isnan(scans.rtt_m) & ~scans.rtt_failed)
        has_passive = count_readings(~np.isnan(scans.rssi_dbm)) > 0
        is_complete = (unasked_count == 0) & (has_passive | (range_count > MAX_BINNED_RANGES))
        return np.where(is_complete, MANY_RANGES, np.minimum(range_count, MAX_BINNED_RANGES))

    def create_device_state(self, device: str | None, offsets: DeviceOffsets | None) -> DeviceState:
        return DeviceState()

    def set_site_faults(self, aps: Iterable[str]) -> None:
        """A fingerprint has a fixed set of columns, so no AP can be left out."""

    def set_ap_replacements(self, replacements: Mapping[str, str]) -> None:
        self.replacements = {new: old for new, old in replacements.items() if new not in self.estimator.aps}

    def take_request_counts(self) -> dict[str, int]:
        return {}

    def add_request_counts(self, counts: Mapping[str, int]) -> None:
        """The selection does not depend on the load."""


def _mask_scans(scans: Scans, asked: list[tuple[str, ...]]) -> Scans:
    readings, index = encode_scans(scans, scans.ap), {ap: i for i, ap in enumerate(scans.aps)}
    for (first, end), aps in zip(pairwise(scans.start.tolist()), asked, strict=True):
        asked_aps = np.array([index[ap] for ap in aps if ap in index], np.int64)
        readings[first:end] = mask_ranges(readings[first:end], asked_aps)
    columns: dict[str, Any] = {name: readings[name].copy() for name in READING_FIELDS}
    return replace(scans, **columns)
