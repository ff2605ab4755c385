"""The steps from a survey to a radio map, in order."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from surefix.engine.data.arrays import Floats
from surefix.engine.data.groups import compute_group_means
from surefix.engine.data.scans import Scans
from surefix.engine.estimators.radiomap.fit.ap_changes import drop_outdated_readings, find_first_surveys
from surefix.engine.estimators.radiomap.fit.cleaning import (
    clean_readings,
    drop_passing_aps,
    estimate_rssi_gaps,
)
from surefix.engine.estimators.radiomap.fit.device_offsets import fit_device_offsets
from surefix.engine.estimators.radiomap.fit.fingerprints import index_fingerprints
from surefix.engine.estimators.radiomap.fit.hyperparameters import select_hyperparameters
from surefix.engine.estimators.radiomap.fit.layout.prior_points import (
    NO_POINTS,
    FloorPrior,
    add_prior_points,
    create_cells,
    hide_prior_points,
)
from surefix.engine.estimators.radiomap.fit.north import estimate_north_deg
from surefix.engine.estimators.radiomap.fit.propagation import Propagation, fit_propagation, rank_proximity
from surefix.engine.estimators.radiomap.fit.radios import drop_sibling_readings, group_radios
from surefix.engine.estimators.radiomap.fit.reference_points import (
    ReferencePoints,
    summarise_floor,
    thin_survey,
)
from surefix.engine.estimators.radiomap.fit.surveyed_area import measure_spacing
from surefix.engine.estimators.radiomap.fit.tabulation import tabulate_floor
from surefix.engine.estimators.radiomap.fit.tree_building import Level, build_tree
from surefix.engine.estimators.radiomap.grid_tree import MAPPED_AP, GridTree
from surefix.engine.estimators.radiomap.likelihood_map import ApNames, LikelihoodMap, get_scan_offsets
from surefix.engine.estimators.radiomap.settings import create_settings
from surefix.engine.estimators.radiomap.signals import RANGE, SIGNALS
from surefix.engine.parallel import map_in_threads
from surefix.errors import InputError

MIN_BEYOND_LIMIT_M, BEYOND_LIMIT_SPACINGS = 3.5, 1.5  # further out, a fix is too vague to be of use
BEYOND_LIMIT_RSSI_SDS = 3.5  # without ranges, an ordinary error must not reach the limit
# Ranges place the APs so well that neighbours add little, and they pull a scan from outside onto the survey.
MAX_NEIGHBOUR_RANGING_SHARE = 0.5
SHORT_SCAN_QUANTILE, SHORT_SCAN_SHARE = 0.05, 0.75  # a scan with fewer APs than this share is short
# A map with fewer measured points has broad posteriors from its prior, and fine cells only cost time.
MIN_MEASURED_SHARE, PRIOR_CELL_M = 0.8, 0.5

type Priors = Mapping[int, FloorPrior]
type Floors = dict[int, tuple[ReferencePoints, Propagation]]


class SiteFit:
    """What is learnt once from the whole survey, and shared by its map and the maps of its folds.

    A floor with an entry in `priors` needs no scans. `aliases` has further BSSIDs of the APs in `survey`.
    """

    def __init__(self, survey: Scans, use_std: bool, priors: Priors, aliases: Mapping[str, str]) -> None:
        self._north_deg = estimate_north_deg(survey)
        survey = thin_survey(drop_passing_aps(survey))
        self._use_std = use_std
        self._origin_m = np.round(
            np.median(np.vstack([survey.xy_m, *(one.xy_m for one in priors.values())]), axis=0)
        )
        radio_of = {ap: ap for prior in priors.values() for ap in prior.aps} | group_radios(survey)
        self._names = ApNames.from_radios(
            radio_of | {bssid: radio_of[ap] for bssid, ap in aliases.items() if ap in radio_of}
        )
        survey = self._convert_to_map_frame(survey)
        self._rssi_gaps_db = estimate_rssi_gaps(survey)
        survey = clean_readings(survey, self._rssi_gaps_db)
        if not len(survey.ap) and not priors:
            raise InputError("the survey holds no usable range or RSSI")
        self._first_survey = find_first_surveys(survey)
        survey = drop_outdated_readings(survey, self._first_survey)
        if not len(survey.ap) and not priors:
            raise InputError(
                "every AP in the survey came and went like a hotspot, so there is nothing to map"
            )
        self._device_offsets = fit_device_offsets(survey, self._first_survey)
        self._min_complete_ap_count = _measure_min_ap_count(survey)
        is_range = ~np.isnan(survey.rtt_m)
        self._is_az = compute_group_means(survey.ap[is_range], survey.rtt_az[is_range], len(survey.aps)) > 0.5
        self._priors = self._translate_priors(priors)
        self._measured = self._summarise_floors(survey)
        points = self._add_priors(self._measured, self._priors)
        propagations = map_in_threads(fit_propagation, points.values())
        self._floors: Floors = dict(zip(points, zip(points.values(), propagations, strict=True), strict=True))
        self._hyperparameters = select_hyperparameters(
            [
                (hide_prior_points(points, self._measured.get(floor, NO_POINTS)), propagation)
                for floor, (points, propagation) in self._floors.items()
            ]
        )
        point_count, measured_count = (
            sum(len(one.xy_m) for one in part.values()) for part in (points, self._measured)
        )
        if measured_count < MIN_MEASURED_SHARE * point_count:
            self._hyperparameters = replace(
                self._hyperparameters, cell_m=max(self._hyperparameters.cell_m, PRIOR_CELL_M)
            )

    def build_map(self) -> LikelihoodMap:
        tree = self._build_tree(self._floors, self._measured, self._priors)
        return LikelihoodMap(
            self._names, tree, self._device_offsets, *self._locate_aps(), self._use_std, self._north_deg
        )

    def build_partial_tree(self, part: Scans, priors: Priors) -> GridTree:
        """The tree of a map that has seen only `part` of the survey, which `thin_survey` has thinned."""
        part = clean_readings(self._convert_to_map_frame(part), self._rssi_gaps_db)
        floors: Floors = {}
        measured = self._summarise_floors(drop_outdated_readings(part, self._first_survey))
        priors = self._translate_priors(priors)
        for floor, points in self._add_priors(measured, priors).items():
            all_points, propagation = self._floors[floor]
            is_fitted = np.isin(points.aps, all_points.aps).all()
            start = propagation.take(np.searchsorted(all_points.aps, points.aps)) if is_fitted else None
            floors[floor] = points, fit_propagation(points, start)
        return self._build_tree(floors, measured, priors)

    def _translate_priors(self, priors: Priors) -> Priors:
        return {floor: prior.translate(-self._origin_m) for floor, prior in priors.items()}

    def _add_priors(
        self, measured: Mapping[int, ReferencePoints], priors: Priors
    ) -> dict[int, ReferencePoints]:
        points = dict(measured)
        for floor, prior in priors.items():
            aps = np.array([self._names.index[ap] for ap in prior.aps])
            points[floor] = add_prior_points(measured.get(floor, NO_POINTS), prior, aps)
        return points

    def _convert_to_map_frame(self, survey: Scans) -> Scans:
        """Positions relative to the origin, and one reading per radio and scan, preferably with a range."""
        names = self._names
        survey = replace(
            survey, aps=names.aps, ap=names.index_readings(survey), xy_m=survey.xy_m - self._origin_m
        )
        survey = survey.keep_readings(survey.ap >= 0)
        if len(names.index) > len(names.aps):
            survey = drop_sibling_readings(survey)
        return survey if self._use_std else replace(survey, rtt_std_m=np.full_like(survey.rtt_m, np.nan))

    def _summarise_floors(self, survey: Scans) -> dict[int, ReferencePoints]:
        offsets = get_scan_offsets(self._device_offsets, survey).astype(np.float32)[survey.scan]
        for signal, offset in zip(SIGNALS, offsets.T, strict=True):
            survey = replace(survey, **{signal.column: getattr(survey, signal.column) - offset})
        return {
            int(floor): summarise_floor(survey.take(survey.floor == floor), self._first_survey)
            for floor in np.unique(survey.floor)
        }

    def _build_tree(
        self, floors: Floors, measured: Mapping[int, ReferencePoints], priors: Priors
    ) -> GridTree:
        aps = np.zeros(len(self._names.aps), MAPPED_AP)
        aps["rssi_gap_db"] = self._rssi_gaps_db
        for points, _ in floors.values():
            aps["has_signal"][points.aps] |= np.column_stack(
                [one.count.any(axis=1) for one in points.summaries]
            )
        signal_count = 1 + int(np.flatnonzero(aps["has_signal"].any(axis=0)).max(initial=0))
        aps["is_az"] = self._is_az
        all_points = [points for points, _ in floors.values()]
        index = index_fingerprints(all_points, len(aps), self._origin_m)
        aps["first_posting"], aps["end_posting"] = index.posting_start[:-1], index.posting_start[1:]
        if aps["has_signal"][:, RANGE].mean() > MAX_NEIGHBOUR_RANGING_SHARE:
            aps["end_posting"] = aps["first_posting"]
        spacing_m = np.median(np.concatenate([measure_spacing(points.xy_m) for points in all_points]))
        max_beyond_m = max(MIN_BEYOND_LIMIT_M, BEYOND_LIMIT_SPACINGS * float(spacing_m))
        if signal_count <= RANGE:
            max_beyond_m = max(max_beyond_m, BEYOND_LIMIT_RSSI_SDS * index.sd_m)
        settings = create_settings(index.sd_m, self._min_complete_ap_count, max_beyond_m)

        def tabulate_leaves(floor: int) -> Level:
            visited_m = measured.get(floor, NO_POINTS).xy_m
            cell_sets = (
                create_cells(visited_m, priors[floor], self._hyperparameters.cell_m)
                if floor in priors
                else ()
            )
            return tabulate_floor(floor, *floors[floor], self._hyperparameters, signal_count, cell_sets)

        leaves = map_in_threads(tabulate_leaves, floors)
        return build_tree(leaves, aps, index, settings, self._origin_m)

    def _locate_aps(self) -> tuple[Floats, Floats]:
        """Each AP's floor and position. It is on the floor where it is loudest or, with no RSSI, nearest."""
        ap_count = len(self._names.aps)
        ap_floor, ap_xy_m, best = (
            np.full(ap_count, np.nan),
            np.full((ap_count, 2), np.nan),
            np.full(ap_count, -np.inf),
        )
        for floor, (points, propagation) in self._floors.items():
            proximity = rank_proximity(points.range.centre, points.rssi.centre).max(axis=1)
            is_nearer = proximity > best[points.aps]
            aps = points.aps[is_nearer]
            best[aps], ap_floor[aps], ap_xy_m[aps] = proximity[is_nearer], floor, propagation.xy_m[is_nearer]
        return ap_floor, ap_xy_m + self._origin_m


def _measure_min_ap_count(survey: Scans) -> float:
    """The number of APs below which a passive scan is unlike those of the survey."""
    counts = np.bincount(survey.scan, ~np.isnan(survey.age_s), len(survey))
    return (
        SHORT_SCAN_SHARE * float(np.quantile(counts[counts > 0], SHORT_SCAN_QUANTILE))
        if counts.any()
        else 0.0
    )
