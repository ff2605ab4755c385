"""The one path from readings to a fix: solve, test for an outlier, size the regions, and name the zones."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from surefix.engine.conformal.bins import MANY_RANGES
from surefix.engine.conformal.regions import RegionFactors, check_confidence
from surefix.engine.data.fixes import Fix, Fixes, Status
from surefix.engine.data.posterior import SINGLE
from surefix.engine.data.scans import Scans
from surefix.engine.model import Model
from surefix.engine.online.likelihood_solver import LikelihoodSolver
from surefix.engine.online.point_solver import PointSolver
from surefix.engine.online.solver import Query, RadiusTest, Solutions, Solver
from surefix.engine.zones import Zones

CACHED_FACTOR_COUNT = 1024  # callers may ask for any confidence, but most ask for one
DEFAULT_RADIUS_M = 1.0  # gives a fix without a region a width for naming its zone


def create_solver(model: Model, clock: Callable[[], float]) -> Solver:
    if (likelihood := model.estimator.likelihood) is None:
        return PointSolver(model.estimator, model.ranging_aps)
    return LikelihoodSolver(likelihood, model.ranging_plan, model.outlier_limit, model.median_error_m, clock)


class FixPipeline:
    def __init__(self, model: Model, clock: Callable[[], float]) -> None:
        self.solver = create_solver(model, clock)
        self.zones: Zones | None = None
        self._outlier_limit, self._min_floor_share = model.outlier_limit, model.min_floor_share
        self._calibration = model.calibration

        @lru_cache(CACHED_FACTOR_COUNT)
        def get_factors(kind: int, range_count: int, confidence: float) -> RegionFactors:
            return model.get_calibration(kind, range_count).compute_factors(confidence)

        self._get_factors = get_factors

    def create_radius_test(self, confidence: float, radius_m: float) -> RadiusTest:
        def is_small_enough(kind: int, range_count: int, spread_x_m: float, spread_y_m: float) -> bool:
            return (
                self._get_factors(kind, range_count, confidence).scale_spread(spread_x_m, spread_y_m)[0]
                <= radius_m
            )

        return is_small_enough

    def locate(self, query: Query, confidence: float) -> Fix:
        check_confidence(confidence)
        solution = self.solver.solve(query)
        if not solution.is_known or solution.outlier_score > self._outlier_limit:
            max_confidence = self._get_factors(SINGLE, MANY_RANGES, confidence).max_confidence
            status: Status = "outside" if solution.is_known else "no_known_ap"
            return Fix(
                status,
                confidence,
                max_confidence,
                range_next=solution.range_next,
                calibration=self._calibration,
            )
        factors = self._get_factors(solution.kind, solution.range_count, confidence)
        floors = [solution.floor]
        if solution.other_floor_shares[0] > self._min_floor_share:
            others = zip(solution.other_floors, solution.other_floor_shares, strict=True)
            floors += [
                floor for floor, share in others if share > self._min_floor_share and floor != floors[0]
            ]
        radius_m = half_x_m = half_y_m = None
        if factors.circle < math.inf:
            radius_m, half_x_m, half_y_m = factors.scale_spread(solution.spread_x_m, solution.spread_y_m)
        fix = Fix(
            "ok",
            confidence,
            factors.max_confidence,
            solution.floor,
            solution.x_m,
            solution.y_m,
            radius_m,
            half_x_m,
            half_y_m,
            floors,
            self._calibration,
            solution.range_next,
        )
        if query.track:
            fix.north_deg, fix.stride_scale = query.track.north_deg, query.track.stride_scale
        if self.zones:
            self.zones.name_zones(fix, solution.sd_m or (fix.radius_m or DEFAULT_RADIUS_M) / 2, query.track)
        return fix

    def locate_all(self, scans: Scans, confidence: float, ranged: int | None, track: bool) -> Fixes:
        check_confidence(confidence)
        return self.create_fixes(scans, self.solver.solve_all(scans, ranged, track), confidence)

    def create_fixes(self, scans: Scans, solutions: Solutions, confidence: float) -> Fixes:
        estimates = solutions.estimates
        is_ok = estimates.known & (solutions.outlier_score <= self._outlier_limit)
        regions_m = np.full((len(scans), 3), np.nan)
        max_confidence = np.full(
            len(scans), self._get_factors(SINGLE, MANY_RANGES, confidence).max_confidence
        )
        bin_code = solutions.kind * (MANY_RANGES + 1) + np.minimum(solutions.range_count, MANY_RANGES)
        for code in np.flatnonzero(np.bincount(bin_code[is_ok])).tolist():
            rows = np.flatnonzero(is_ok & (bin_code == code))
            factors = self._get_factors(*divmod(code, MANY_RANGES + 1), confidence)
            max_confidence[rows] = factors.max_confidence
            if factors.circle < np.inf:
                regions_m[rows] = np.column_stack(factors.scale_spread(*estimates.spread_m[rows].T))
        return Fixes(
            status=np.array(["no_known_ap", "outside", "ok"])[estimates.known.astype(int) + is_ok],
            floor=estimates.floor,
            floors=np.where(is_ok[:, None], estimates.list_floors(self._min_floor_share), np.nan),
            xy_m=np.where(is_ok[:, None], estimates.xy_m, np.nan),
            radius_m=regions_m[:, 0],
            half_m=regions_m[:, 1:],
            max_confidence=max_confidence,
            scan_id=scans.scan_id,
            ranged=solutions.ranged,
            views=solutions.views,
            calibration=self._calibration,
        )
