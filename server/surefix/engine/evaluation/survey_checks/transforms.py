"""Walks and surveys whose positions fit the others much better after a transform.

Each place of a part is located by its nearest fingerprints in the other parts. For a transform T of the
recorded positions x, the residual is the median of |estimate - T(x) - t|, where t is the median offset. A
part is suspect if some T has a much smaller residual than the identity. The free offset keeps a part that
lies beside the others, and so projects onto them, from looking wrong.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from surefix.engine.data.arrays import Bools, Floats, Ints
from surefix.engine.evaluation.survey_checks.fingerprints import PlaceFingerprints

_NEIGHBOUR_COUNT = 3  # the median of three survives one bad match
_MIN_PLACES = 6  # with fewer, a transform can fit by chance
_MIN_RESIDUAL_M = 2.0  # a smaller contradiction is within the error of nearest-fingerprint estimates
_MIN_RESIDUAL_RATIO = 2.5  # recorded over transformed
_RESIDUAL_FLOOR_M = 0.5  # added to the divisor, so that an exact fit on a grid gives no infinite ratio
_MAX_WALK_OFFSET_M = 10.0  # a walk farther than this from all others cannot be tested against them
_MAX_RESIDUAL_PER_SPREAD = 0.5  # a transform must explain the shape of a survey, not only where it lies
_MAX_DISSIMILARITY_RATIO = 2.5  # to the typical one; another phone or day gives up to about 1.7
_MIN_MATCHED_PART_RATIO = 1.25  # a part that a transform fits this much better may be the wrong one
_MAX_ROUNDS = 5  # bounds the time; each round tests the parts without those already found

# The symmetries of a square, as matrices that multiply row vectors.
AXIS_TRANSFORMS = {
    "x and y swapped": ((0, 1), (1, 0)),
    "y mirrored": ((1, 0), (0, -1)),
    "x mirrored": ((-1, 0), (0, 1)),
    "x and y both mirrored": ((-1, 0), (0, -1)),
    "its axes rotated by 90 degrees": ((0, 1), (-1, 0)),
    "its axes rotated by 270 degrees": ((0, -1), (1, 0)),
    "x and y swapped and mirrored": ((0, -1), (-1, 0)),
}


class Fit(NamedTuple):
    transform: str
    ratio: float  # of the recorded positions' residual to the transformed ones'
    residual_m: float  # of the recorded positions

    @property
    def is_suspect(self) -> bool:
        return self.ratio > _MIN_RESIDUAL_RATIO and self.residual_m > _MIN_RESIDUAL_M


_NO_FIT = Fit("", 1.0, 0.0)


class SuspectPart(NamedTuple):
    part: int
    transform: str
    places: Ints
    located: LocatedPart
    matched_part: int  # the part that most of its places match, or -1 for places of no part
    is_ambiguous: bool  # nothing else supports the matched part, so either of the two may be wrong


class LocatedPart(NamedTuple):
    xy_m: Floats
    reversed_xy_m: Floats
    estimates_m: Floats  # NaN for a place that has no match
    is_well_matched: bool  # the matches are about as close as those of neighbouring places


type FitFunction = Callable[[LocatedPart], Fit]


def fit_reversal(part: LocatedPart) -> Fit:
    """Try the path backwards by distance, since a walk's places are equally long, and by time."""
    recorded = _compute_residual(part.xy_m, part.estimates_m)
    residuals = (_compute_residual(xy_m, part.estimates_m) for xy_m in (part.xy_m[::-1], part.reversed_xy_m))
    best = min(residuals, key=lambda residual: residual.centred_m)
    is_testable = part.is_well_matched and min(recorded.offset_m, best.offset_m) < _MAX_WALK_OFFSET_M
    return _compare_residuals("reversed", recorded.centred_m, best.centred_m) if is_testable else _NO_FIT


def fit_axis_transform(part: LocatedPart) -> Fit:
    """Try each transform with a free offset, and about the origin.

    A distant area can resemble the mirror image of a surveyed one, so the free offset needs close matches. A
    transform about the origin has no free parameter, and also holds after some APs have moved.
    """
    xy_m, estimates_m = part.xy_m, part.estimates_m
    recorded, spread_m = _compute_residual(xy_m, estimates_m), _compute_residual(xy_m, 0 * xy_m).centred_m
    fits = []
    for name, matrix in AXIS_TRANSFORMS.items():
        transformed = _compute_residual(xy_m @ np.array(matrix), estimates_m)
        if part.is_well_matched:
            fits.append(_compare_residuals(name, recorded.centred_m, transformed.centred_m))
        if transformed.raw_m < _MAX_RESIDUAL_PER_SPREAD * spread_m:
            fits.append(_compare_residuals(name, recorded.raw_m, transformed.raw_m))
    return max(fits, key=lambda fit: fit.ratio, default=_NO_FIT)


def _compare_residuals(transform: str, recorded_m: float, transformed_m: float) -> Fit:
    return Fit(transform, recorded_m / (transformed_m + _RESIDUAL_FLOOR_M), recorded_m)


class _Residual(NamedTuple):
    raw_m: float  # the median distance to the estimates
    centred_m: float  # the same without the median offset
    offset_m: float


def _compute_residual(xy_m: Floats, estimates_m: Floats) -> _Residual:
    errors_m = (estimates_m - xy_m)[~np.isnan(estimates_m[:, 0])]
    offset_m = np.median(errors_m, axis=0)
    raw_m, centred_m = (float(np.median(np.hypot(*each.T))) for each in (errors_m, errors_m - offset_m))
    return _Residual(raw_m, centred_m, float(np.hypot(*offset_m)))


class _PartResult(NamedTuple):
    fit: Fit
    places: Ints
    located: LocatedPart
    matched_part: int


def find_suspect_parts(
    places: PlaceFingerprints, part: Ints, is_active: Bools, fit: FitFunction
) -> Iterator[SuspectPart]:
    """Yield the parts that a transform fits better. `part` labels each place, with -1 for none.

    A wrong part makes the parts that it overlaps look wrong too. The worst goes first, and the rest are
    tested again. Of two parts that contradict only each other, the later one is reported, as ambiguous.
    """
    checker = _PartChecker(places, part, is_active.copy(), fit)
    results = checker.check_parts(np.unique(part[is_active & (part >= 0)]).tolist())
    for _ in range(_MAX_ROUNDS):
        suspects = [label for label, result in results.items() if result.fit.is_suspect]
        outdated: set[int] = set()
        for label in sorted(suspects, key=lambda label: -results[label].fit.ratio):
            if label not in outdated and (suspect := checker.select_suspect(label, results)):
                yield suspect
                checker.is_active[suspect.places] = False
                outdated |= {suspect.part, suspect.matched_part}
                outdated |= {other for other in suspects if results[other].matched_part == suspect.part}
        if not outdated:
            return
        results = {label: each for label, each in results.items() if label not in outdated}
        results |= checker.check_parts(sorted(outdated - {-1}))


class _PartChecker(NamedTuple):
    places: PlaceFingerprints
    part: Ints
    is_active: Bools
    fit: FitFunction

    def check_parts(self, labels: list[int], without: int | None = None) -> dict[int, _PartResult]:
        """Locate each part by the other active parts, except `without`."""
        places, part = self.places, self.part
        is_reference = self.is_active if without is None else self.is_active & (part != without)
        is_query = self.is_active & np.isin(part, labels)
        matches, dissimilarity = places.find_matches(is_query, is_reference, part, _NEIGHBOUR_COUNT)
        is_matched = (matches >= 0).all(axis=1)
        estimates_m = np.where(is_matched[:, None], np.median(places.xy_m[matches], axis=1), np.nan)
        results = {}
        queries = np.flatnonzero(is_query)
        queries = queries[np.argsort(part[queries], kind="stable")]
        starts, ends = (np.searchsorted(part[queries], labels, side) for side in ("left", "right"))
        for label, start, end in zip(labels, starts, ends, strict=True):
            members = queries[start:end]
            if len(matched := members[is_matched[members]]) >= _MIN_PLACES:
                limit = _MAX_DISSIMILARITY_RATIO * places.typical_dissimilarity
                is_well_matched = bool(np.median(dissimilarity[matched, 0]) <= limit)
                located = LocatedPart(
                    places.xy_m[members], places.reversed_xy_m[members], estimates_m[members], is_well_matched
                )
                matched_part = int(np.bincount(part[matches[matched, 0]] + 1).argmax()) - 1
                results[label] = _PartResult(self.fit(located), members, located, matched_part)
        return results

    def select_suspect(self, label: int, results: dict[int, _PartResult]) -> SuspectPart | None:
        """Return the suspect part `label` or its matched part; None if third parts confirm `label`."""
        transform, matched_part = results[label].fit.transform, results[label].matched_part
        is_mutual = matched_part in results and results[matched_part].fit.ratio > _MIN_MATCHED_PART_RATIO
        is_ambiguous = is_mutual and not self._is_confirmed(matched_part, without=label)
        if is_ambiguous and self._is_confirmed(label, without=matched_part):
            return None
        if is_ambiguous and matched_part > label:
            label, matched_part = matched_part, label
            transform = results[label].fit.transform
        selected = results[label]
        if not self.is_active[selected.places[0]]:
            return None
        return SuspectPart(label, transform, selected.places, selected.located, matched_part, is_ambiguous)

    def _is_confirmed(self, label: int, without: int) -> bool:
        result = self.check_parts([label], without).get(label)
        return result is not None and result.fit.ratio < 1 / _MIN_RESIDUAL_RATIO
