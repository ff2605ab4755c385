"""The solver for a radio map: it adapts to the device, follows a track, and balances the ranging load."""

import math
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np

from surefix.engine.data.limits import MAX_RANGES
from surefix.engine.data.posterior import FUSED, TRACKED, compute_spread
from surefix.engine.data.scans import Scans
from surefix.engine.estimators.radiomap.infer.outlier_score import MIN_REDUNDANT_RANGES
from surefix.engine.estimators.radiomap.likelihood_map import ApNames, LikelihoodMap
from surefix.engine.estimators.radiomap.signals import RANGE, RSSI, SIGNAL_COUNT
from surefix.engine.online.ap_selector import ApSelector, count_selection
from surefix.engine.online.device_state import DeviceOffsets, DeviceState, SiteChanges
from surefix.engine.online.live_step import conclude_scan, solve_single_scan
from surefix.engine.online.replay import PlannedMap, replay_scans
from surefix.engine.online.scan_likelihood import ScanLikelihood, locate_scan
from surefix.engine.online.solver import Query, RadiusTest, Solution, Solutions
from surefix.engine.ranging.load import Load, add_requests
from surefix.engine.ranging.plan import RangingPlan

TRACKING_RANGE_COUNT = 2  # enough while a track fits well; any other fix gets one more, to check itself
MIN_PLACE_SIZE_M = 0.75  # multipath is alike within this distance
PLACE_SIZE_PER_ERROR = 2.0  # so that the noise of fixes at rest does not look like movement


class LikelihoodSolver:
    def __init__(
        self,
        likelihood: LikelihoodMap,
        plan: RangingPlan | None,
        outlier_limit: float,
        median_error_m: float,
        clock: Callable[[], float],
    ) -> None:
        self._likelihood, self._plan, self._outlier_limit = likelihood, plan, outlier_limit
        self._place_size_m = max(MIN_PLACE_SIZE_M, PLACE_SIZE_PER_ERROR * median_error_m)
        self._aps = likelihood.names.aps  # as they are ranged, which is by a replacement's BSSID
        self._clock = clock
        self._selector = ApSelector.create(likelihood.tree, plan, Load.create(plan, clock()))
        self._surveyed_names = likelihood.names
        self._site_changes = SiteChanges(*np.zeros((2, len(self._aps)), np.bool_))
        self._stateless_device = DeviceState.create(likelihood, None)

    def create_device_state(self, device: str | None, offsets: DeviceOffsets | None) -> DeviceState:
        """Scans with no `device` may come from many phones, so no offsets are learnt from them."""
        by_signal = {RANGE: offsets.range_m, RSSI: offsets.rssi_db} if offsets else {}
        state = DeviceState.create(
            self._likelihood, device, [by_signal.get(k, 0.0) for k in range(SIGNAL_COUNT)]
        )
        state.enable_monitoring(self._place_size_m, self._outlier_limit)
        if device:
            state.enable_offset_learning(device in self._likelihood.device_offsets)
        return state

    def set_site_faults(self, aps: Iterable[str]) -> None:
        self._site_changes = self._site_changes._replace(
            is_faulty=np.isin(self._surveyed_names.aps, list(aps))
        )

    def set_ap_replacements(self, replacements: Mapping[str, str]) -> None:
        aps, index = self._surveyed_names.aps, self._surveyed_names.index
        added = {new: index[old] for new, old in replacements.items() if old in index and new not in index}
        self._likelihood = replace(self._likelihood, names=ApNames(aps, {**index, **added}))
        new_names = {ap: new for new, ap in added.items()}
        self._aps = tuple(new_names.get(ap, name) for ap, name in enumerate(aps))
        self._site_changes = self._site_changes._replace(
            is_replaced=np.isin(range(len(aps)), list(new_names))
        )

    def take_request_counts(self) -> dict[str, int]:
        requests = self._selector.load.own_requests
        counts = {self._aps[ap]: int(requests[ap]) for ap in np.flatnonzero(requests)}
        requests[:] = 0
        return counts

    def add_request_counts(self, counts: Mapping[str, int]) -> None:
        index = self._likelihood.names.index
        for ap in counts.keys() & index.keys() if self._plan else ():
            add_requests(self._selector.load, index[ap], counts[ap], self._clock())

    def solve(self, query: Query) -> Solution:
        if query.is_small_enough:
            return self._solve_for_radius(query, query.is_small_enough)
        state, selector = query.device_state or self._stateless_device, self._selector
        state.apply_site_changes(self._site_changes)
        readings = self._likelihood.encode_readings(query.readings)
        count = MIN_REDUNDANT_RANGES if query.max_ranges is None else int(query.max_ranges)
        request_time_s = float(self._clock()) if query.counts_as_load else math.nan
        if query.track is None:
            count, fields = solve_single_scan(selector, readings, state.records, count, request_time_s)
        else:
            scan = ScanLikelihood(self._likelihood, readings, state, self._outlier_limit)
            t_s = time.time() if query.t_s is None else query.t_s
            posterior = locate_scan(scan, query.track, t_s, query.movement)
            if query.max_ranges is None and posterior.kind in (TRACKED, FUSED) and scan.is_inlier(posterior):
                count = TRACKING_RANGE_COUNT
            count, fields = conclude_scan(
                selector, scan.readings, state.records, posterior, True, count, request_time_s
            )
        return Solution([self._aps[ap] for ap in selector.selection.aps[:count].tolist()], *fields)

    def _solve_for_radius(self, query: Query, is_small_enough: RadiusTest) -> Solution:
        """Select as many APs as are allowed, and keep the fewest that should give a small enough circle."""
        max_ranges = MAX_RANGES if query.max_ranges is None else query.max_ranges
        solution = self.solve(
            replace(query, max_ranges=max_ranges, is_small_enough=None, counts_as_load=False)
        )
        if solution.is_known:
            del solution.range_next[self._count_needed_aps(solution, bool(query.track), is_small_enough) :]
        elif query.max_ranges is None:
            del solution.range_next[MIN_REDUNDANT_RANGES:]
        if query.counts_as_load:
            count_selection(self._selector, len(solution.range_next), float(self._clock()))
        return solution

    def _count_needed_aps(self, solution: Solution, is_tracked: bool, is_small_enough: RadiusTest) -> int:
        is_passive_fix = solution.outlier_score <= self._outlier_limit and not solution.range_count
        if is_passive_fix and is_small_enough(solution.kind, 0, solution.spread_x_m, solution.spread_y_m):
            return 0
        kind = TRACKED if is_tracked and solution.kind != FUSED else solution.kind
        expected_m2 = self._selector.selection.variances_m2[: len(solution.range_next)].tolist()
        for count, variances_m2 in enumerate(expected_m2, 1):
            spreads_m = (compute_spread(one, solution.variance_inflation) for one in variances_m2)
            if is_small_enough(kind, count, *spreads_m):
                return count
        return len(solution.range_next)

    def solve_all(self, scans: Scans, ranged: int | None, track: bool) -> Solutions:
        names = (*scans.devices, None)
        states = {
            device: self.create_device_state(names[device], None)
            for device in np.unique(scans.device).tolist()
        }
        for state in states.values():
            state.apply_site_changes(self._site_changes)
        maps = [PlannedMap(self._likelihood, self._plan)]
        solutions = replay_scans(
            scans, maps, np.zeros(len(scans), np.int64), states, self._outlier_limit, ranged, track
        )
        return replace(solutions, views=[state.create_view() for state in states.values()])
