"""From known AP positions and unlabelled scans to the inputs of a radio map: more scans, and a prior."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from surefix.engine.data.limits import MAX_SITE_EXTENT_M
from surefix.engine.data.places import stack_floors
from surefix.engine.data.scans import Scans, join_scans, normalize_ap
from surefix.engine.data.site_layout import MAX_KNOWN_APS_PER_FLOOR, ApFinding, KnownAp, SiteLayout
from surefix.engine.estimators.radiomap.fit.ap_changes import drop_outdated_readings, find_first_surveys
from surefix.engine.estimators.radiomap.fit.cleaning import clean_readings
from surefix.engine.estimators.radiomap.fit.layout.area import build_area
from surefix.engine.estimators.radiomap.fit.layout.floor_fit import FloorFit
from surefix.engine.estimators.radiomap.fit.layout.floor_scans import assign_floors, order_walks, take_scans
from surefix.engine.estimators.radiomap.fit.layout.prediction import predict_floor
from surefix.engine.estimators.radiomap.fit.layout.prior_points import FloorPrior
from surefix.engine.estimators.radiomap.fit.radios import drop_sibling_readings, group_radios
from surefix.engine.estimators.radiomap.fit.reference_points import thin_survey
from surefix.errors import InputError

MIN_RANGING_APS = 3  # the fewest that determine a position in the plane
MIN_WIDTH_M, MIN_WIDTH_RATIO = 1.0, 0.03  # of the APs across their main axis; the ratio is to their length
MIN_READINGS_WITHOUT_RANGE = 10  # an AP that was heard this often and never ranged does not answer
SUPERSEDED_M = 0.75  # an estimated position this close to a surveyed one adds only its error
# The RMS error of estimated positions, as a line in the noise factor that lies above the public sites.
MODEL_ERROR_M, MODEL_ERROR_PER_NOISE_M = 0.5, 1.1
MAX_LISTED_APS = 5  # in one message


class LayoutInputs(NamedTuple):
    """What a radio map is fitted to."""

    scans: Scans  # the survey, and the unlabelled scans with estimated positions
    priors: dict[int, FloorPrior]
    radio_of: dict[str, str]  # for each BSSID, the one under which `scans` lists its radio
    estimated: Scans  # the unlabelled scans alone, including those that the survey supersedes
    model_error_m: float  # the expected RMS displacement of the map from the truth


class LayoutFit:
    """`unlabelled` has no positions. A floor whose APs cannot give positions needs a survey."""

    def __init__(self, layout: SiteLayout, survey: Scans, unlabelled: Scans) -> None:
        known = _check_aps(layout.aps)
        both = join_scans([thin_survey(survey), unlabelled])
        self._radio_of = group_radios(both)
        known = self._merge_siblings(known)
        both = self._rename_aps(both)
        names = tuple(ap.ap for ap in known)
        column = both.index_aps(names)
        heard, ranged = (
            np.bincount(column[(column >= 0) & rows], minlength=len(names))
            for rows in (True, ~np.isnan(both.rtt_m))
        )
        if len(both) and not heard.any():
            raise InputError(
                f"no scan lists any of the {len(names)} APs with a known position, such as {names[0]}; "
                f"the scans name their APs like {', '.join(both.aps[:MAX_LISTED_APS])}"
            )
        self.findings = [
            ApFinding(
                "unheard", (ap.ap,), f"No scan lists AP {ap.ap}. Check its name, or walk where it is audible."
            )
            for ap, count in zip(known, heard, strict=True)
            if len(both) and not count
        ]
        can_range = (ranged > 0) | (heard < MIN_READINGS_WITHOUT_RANGE)
        ap_floor = np.array([ap.floor for ap in known])
        unlabelled = assign_floors(order_walks(self._rename_aps(unlabelled)), names, ap_floor)
        survey = self._prepare_survey(survey)
        self._floors: dict[int, FloorFit] = {}
        for floor in np.unique(ap_floor).tolist():
            aps, on_floor = [ap for ap in known if ap.floor == floor], survey.take(survey.floor == floor)
            if reason := _explain_bad_geometry(floor, aps, can_range[ap_floor == floor].tolist()):
                if not len(on_floor):
                    raise InputError(f"{reason}, or survey that floor")
                message = f"The AP positions of floor {floor} were not used: {reason}."
                self.findings.append(ApFinding("unusable", tuple(ap.ap for ap in aps), message))
                continue
            area = build_area(
                floor, layout.areas.get(floor), np.array([(ap.x_m, ap.y_m) for ap in aps]), on_floor.xy_m
            )
            fit = FloorFit(
                aps, can_range[ap_floor == floor], area, on_floor, unlabelled.take(unlabelled.floor == floor)
            )
            self._floors[floor] = fit
            self.findings += fit.findings

    @property
    def aps(self) -> list[KnownAp]:
        """The known APs that are used, at their corrected positions."""
        return [ap for fit in self._floors.values() for ap in fit.aps]

    def create_inputs(self, survey: Scans) -> LayoutInputs:
        """Given `survey`, which may be only a part of the one that this was constructed with."""
        prepared = self._prepare_survey(survey)
        refined = {
            floor: fit.refine(prepared.take(prepared.floor == floor)) for floor, fit in self._floors.items()
        }
        aps_by_floor = {floor: aps for floor, (aps, _) in refined.items()}
        priors = {floor: predict_floor(floor, fit.area, aps_by_floor) for floor, fit in self._floors.items()}
        estimated = join_scans([scans for _, scans in refined.values()])
        estimated = replace(estimated, survey=np.full(len(estimated), survey.survey.max(initial=0), np.int32))
        gap_m = KDTree(stack_floors(survey.xy_m, survey.floor)).query(
            stack_floors(estimated.xy_m, estimated.floor)
        )[0]
        noise_factor = max((aps.model.noise_factor for aps in aps_by_floor.values()), default=0.0)
        scans = join_scans(
            [self._rename_aps(survey), take_scans(estimated, np.flatnonzero(gap_m > SUPERSEDED_M))]
        )
        return LayoutInputs(
            scans, priors, self._radio_of, estimated, MODEL_ERROR_M + MODEL_ERROR_PER_NOISE_M * noise_factor
        )

    def _merge_siblings(self, known: Sequence[KnownAp]) -> list[KnownAp]:
        """One entry per radio, under the name that stands for it."""
        renamed = (ap._replace(ap=self._radio_of.get(ap.ap, ap.ap)) for ap in known)
        return list({ap.ap: ap for ap in renamed}.values())

    def _rename_aps(self, scans: Scans) -> Scans:
        """One reading per radio and scan, preferably with a range."""
        names = tuple(dict.fromkeys(self._radio_of.get(ap, ap) for ap in scans.aps))
        radios = replace(scans, aps=tuple(self._radio_of.get(ap, ap) for ap in scans.aps))
        return (
            drop_sibling_readings(replace(scans, aps=names, ap=radios.index_aps(names)))
            if len(names) < len(scans.aps)
            else radios
        )

    def _prepare_survey(self, survey: Scans) -> Scans:
        """Without the readings of an AP from before it was moved."""
        survey = self._rename_aps(thin_survey(survey))
        if not len(survey.ap) or not np.ptp(survey.survey):
            return survey
        return drop_outdated_readings(
            survey, find_first_surveys(clean_readings(survey, np.zeros(len(survey.aps))))
        )


def _check_aps(aps: Sequence[KnownAp]) -> list[KnownAp]:
    known = [ap._replace(ap=normalize_ap(ap.ap)) for ap in aps]
    if not known:
        raise InputError(f"no AP position is given; each floor needs at least {MIN_RANGING_APS}")
    for ap in known:
        if not np.isfinite([ap.x_m, ap.y_m, ap.z_m or 0]).all():
            raise InputError(f"the position of AP {ap.ap} is not finite")
    name, count = Counter(ap.ap for ap in set(known)).most_common(1)[0]
    if count > 1:
        raise InputError(f"AP {name} is given {count} different positions")
    floor, count = Counter(ap.floor for ap in known).most_common(1)[0]
    if count > MAX_KNOWN_APS_PER_FLOOR:
        raise InputError(
            f"floor {floor} has {count:,} AP positions, past the limit of {MAX_KNOWN_APS_PER_FLOOR}"
        )
    if np.ptp([(ap.x_m, ap.y_m) for ap in known], axis=0).max() > MAX_SITE_EXTENT_M:
        raise InputError(f"the APs lie more than {MAX_SITE_EXTENT_M:g} m apart; are x_m and y_m in metres?")
    return known


def _explain_bad_geometry(floor: int, aps: Sequence[KnownAp], can_range: Sequence[bool]) -> str | None:
    xy_m = np.array([(ap.x_m, ap.y_m) for ap, is_ranging in zip(aps, can_range, strict=True) if is_ranging])
    if len(xy_m) < MIN_RANGING_APS:
        silent = [ap.ap for ap, is_ranging in zip(aps, can_range, strict=True) if not is_ranging][
            :MAX_LISTED_APS
        ]
        cause = f" (the scans have no range to {', '.join(silent)})" if silent else ""
        return (
            f"floor {floor} has too few ranging APs with a known position: {len(xy_m)}{cause}, where "
            f"a position needs at least {MIN_RANGING_APS} that are not in a line; add APs"
        )
    centred_m = xy_m - xy_m.mean(axis=0)
    length_m, width_m = np.ptp(centred_m @ np.linalg.svd(centred_m, full_matrices=False).Vh.T, axis=0)
    if width_m < MIN_WIDTH_M or (width_m < MIN_WIDTH_RATIO * length_m):
        return (
            f"the {len(xy_m)} ranging APs of floor {floor} are all in a line (collinear to within "
            f"{width_m:.1f} m), so their ranges cannot tell one side of it from the other; "
            "add an AP several metres off that line"
        )
    return None
