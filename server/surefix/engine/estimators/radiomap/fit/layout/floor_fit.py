"""One floor's known APs, checked against its scans, and the positions that they give its unlabelled scans."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from surefix.engine.data.arrays import Bools, Floats
from surefix.engine.data.groups import compute_group_medians, sample_groups_evenly
from surefix.engine.data.places import compute_place_centres, find_places
from surefix.engine.data.scans import Scans
from surefix.engine.data.site_layout import ApFinding, KnownAp
from surefix.engine.estimators.radiomap.fit.gaussian_process import Kernel
from surefix.engine.estimators.radiomap.fit.layout import grid_search
from surefix.engine.estimators.radiomap.fit.layout.adjustment import STEP_COUNT, Solution, adjust_floor
from surefix.engine.estimators.radiomap.fit.layout.ap_checks import Correction, FloorProblem, find_corrections
from surefix.engine.estimators.radiomap.fit.layout.area import sample_area
from surefix.engine.estimators.radiomap.fit.layout.floor_scans import (
    create_floor_scans,
    tabulate_ranges,
    tabulate_rssi,
    take_scans,
    thin_walks,
)
from surefix.engine.estimators.radiomap.fit.layout.prediction import FloorAps
from surefix.engine.estimators.radiomap.fit.layout.range_model import TYPICAL_SCALE, FloorScans, RangeModel

PHONE_HEIGHT_M, DEFAULT_AP_HEIGHT_M = 1.2, 2.4  # in the hand, and on a wall
MIN_HEIGHT_M = 0.3  # keeps distances above 0
UNMEASURED_NOISE_FACTOR = 1.5  # above that of any public site, since no scan has shown this one to be quiet
MAX_WALKED_SCANS, MAX_STANDING_SCANS = 1500, 300  # each is a reference point, and a fit costs their cube
MAX_LABELLED_SCANS, MAX_SCANS_PER_PLACE = 600, 6
CHECKED_SCANS_PER_AP, MIN_CHECKED_SCANS = 15, 150
MIN_STANDING_RANGES = 3  # fewer leave a position ambiguous, unless a walk connects it to others
MIN_WALK_RANGES = 20
REFINEMENT_STEP_COUNT = 6
BIAS_KERNEL = Kernel(length_m=5.0, noise_ratio=0.7)  # walls bias the ranges alike over about a room
MAX_BIAS_NOISES = 5.0  # a larger residual is an outlier and not the bias of its place


class FloorFit:
    """Both sets of scans are of this floor, and `unlabelled` is in the order of its walks."""

    def __init__(
        self,
        aps: Sequence[KnownAp],
        can_range: Bools,
        area: shapely.Geometry,
        survey: Scans,
        unlabelled: Scans,
    ) -> None:
        self.area, self._can_range, self._names = area, can_range, tuple(ap.ap for ap in aps)
        self.unlabelled = self._select_locatable(unlabelled)
        grid = grid_search.Grid(*sample_area(area, grid_search.MIN_SPACING_M, grid_search.MAX_POINT_COUNT))
        height_m = (
            np.array([DEFAULT_AP_HEIGHT_M if ap.z_m is None else ap.z_m for ap in aps]) - PHONE_HEIGHT_M
        )
        self._prior = RangeModel(
            xy_m=np.array([(ap.x_m, ap.y_m) for ap in aps], np.float64),
            height_m=np.where(np.abs(height_m) < MIN_HEIGHT_M, MIN_HEIGHT_M, height_m),
            offset_m=np.zeros(len(aps)),
            scale=np.full(len(aps), TYPICAL_SCALE),
            noise_factor=UNMEASURED_NOISE_FACTOR,
        )
        count = max(MIN_CHECKED_SCANS, CHECKED_SCANS_PER_AP * len(aps))
        sample = self._tabulate(thin_walks(self.unlabelled, count)).append(
            self._tabulate(_thin_places(survey, count))
        )
        corrections = find_corrections(FloorProblem(sample, area, grid), self._prior)
        self._prior = corrections[-1].prior if corrections else self._prior
        positions_m = self._prior.xy_m.tolist()
        self.aps = [ap._replace(x_m=x_m, y_m=y_m) for ap, (x_m, y_m) in zip(aps, positions_m, strict=True)]
        self.findings = [
            _describe_correction(one, aps, self.aps) for one in corrections if one.kind != "offset"
        ]

        # The start of each later refinement has seen no label, so that a fold's held-out places stay unseen.
        self._scans = self._tabulate(self.unlabelled)
        self._start = Solution(self._prior, np.empty((0, 2)), np.empty(0))
        if len(self._scans):
            problem = FloorProblem(self._scans, area, grid)
            self._start = problem.solve(
                self._prior, problem.solve(self._prior, self._prior).model, STEP_COUNT
            )

    def refine(self, survey: Scans) -> tuple[FloorAps, Scans]:
        """The APs' models, and the unlabelled scans with estimated positions, given this floor's `survey`."""
        survey, solution = _thin_places(survey, MAX_LABELLED_SCANS), self._start
        if len(survey):
            scans = self._scans.append(self._tabulate(survey))
            xy_m, offset_m = (
                np.vstack([solution.xy_m, survey.xy_m]),
                np.append(solution.device_offset_m, np.zeros(len(survey))),
            )
            solution = adjust_floor(scans, self.area, self._prior, Solution(solution.model, xy_m, offset_m))
            if len(self._scans):
                scans = replace(scans, range_m=scans.range_m - _interpolate_biases(scans, solution, survey))
                xy_m = adjust_floor(scans, self.area, self._prior, solution, REFINEMENT_STEP_COUNT).xy_m
                solution = replace(solution, xy_m=xy_m)
        rssi_dbm = np.vstack([tabulate_rssi(part, self._names) for part in (self.unlabelled, survey)])
        aps = FloorAps(self._names, solution.model, self._can_range, np.empty(0)).fit_gains(
            solution.xy_m, rssi_dbm
        )
        return aps, replace(self.unlabelled, xy_m=solution.xy_m[: len(self.unlabelled)])

    def _tabulate(self, scans: Scans) -> FloorScans:
        return create_floor_scans(scans, self._names)

    def _select_locatable(self, scans: Scans) -> Scans:
        is_ranged = ~np.isnan(tabulate_ranges(scans, self._names))
        is_usable = np.zeros(len(scans), np.bool_)
        for walk in np.unique(scans.walk[scans.walk >= 0]):
            ranges = is_ranged[scans.walk == walk]
            is_usable[scans.walk == walk] = (
                ranges.sum() >= MIN_WALK_RANGES and ranges.any(axis=0).sum() >= MIN_STANDING_RANGES
            )
        is_usable = (is_usable & is_ranged.any(axis=1)) | (is_ranged.sum(axis=1) >= MIN_STANDING_RANGES)
        for is_member, max_count in (
            (scans.walk < 0, MAX_STANDING_SCANS),
            (scans.walk >= 0, MAX_WALKED_SCANS),
        ):
            members = np.flatnonzero(is_usable & is_member)
            is_usable[members] = sample_groups_evenly(np.zeros_like(members), max_count)
        return take_scans(scans, np.flatnonzero(is_usable))


def _thin_places(survey: Scans, max_count: int) -> Scans:
    if not len(survey):
        return survey
    return thin_walks(survey.take(sample_groups_evenly(find_places(survey), MAX_SCANS_PER_PLACE)), max_count)


def _interpolate_biases(scans: FloorScans, solution: Solution, survey: Scans) -> Floats:
    """By scan and AP: a Gaussian process through each surveyed place's median residual."""
    residual_m, noise_m = (table[scans.is_labelled] for table in solution.compute_residuals(scans))
    residual_m = np.clip(residual_m, -MAX_BIAS_NOISES * noise_m, MAX_BIAS_NOISES * noise_m)
    place = find_places(survey)
    centres_m = compute_place_centres(survey, place)[0]
    among_places, to_scans = (BIAS_KERNEL.correlate(xy_m, centres_m) for xy_m in (centres_m, solution.xy_m))
    bias_m = np.zeros(scans.range_m.shape)
    for ap, is_ranged in enumerate(~np.isnan(residual_m.T)):
        if is_ranged.any():
            places, group = np.unique(place[is_ranged], return_inverse=True)
            median_m = compute_group_medians(group, residual_m[is_ranged, ap], len(places))
            covariance = among_places[np.ix_(places, places)] + BIAS_KERNEL.noise_ratio * np.eye(len(places))
            bias_m[:, ap] = to_scans[:, places] @ np.linalg.solve(covariance, median_m)
    return bias_m


def _describe_correction(
    correction: Correction, given: Sequence[KnownAp], corrected: Sequence[KnownAp]
) -> ApFinding:
    suggested = tuple(corrected[index] for index in sorted(correction.aps))
    names, first, old = tuple(ap.ap for ap in suggested), suggested[0], given[correction.aps[0]]
    if correction.kind == "swapped":
        message = (
            f"APs {names[0]} and {names[1]} on floor {first.floor} seem to be swapped: the ranges to each "
            "fit the position given for the other. The model has them exchanged; correct their positions."
        )
        return ApFinding("swapped", names, message, suggested)
    distance_m = np.hypot(first.x_m - old.x_m, first.y_m - old.y_m)
    message = (
        f"AP {first.ap} on floor {first.floor} seems to be misplaced: its ranges put it near "
        f"x = {first.x_m:.1f} m, y = {first.y_m:.1f} m, which is {distance_m:.0f} m from the given "
        "position. The model uses the estimate; check where the AP is mounted."
    )
    return ApFinding("misplaced", names, message, suggested)
