"""Running the survey checks, and keeping what they find out of a model."""

import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import PurePath

import numpy as np

from surefix.engine.data.arrays import Bools, Floats, Ints
from surefix.engine.data.scans import Scans
from surefix.engine.evaluation.survey_checks.findings import Finding, FindingKind
from surefix.engine.evaluation.survey_checks.fingerprints import PlaceFingerprints
from surefix.engine.evaluation.survey_checks.mistaps import find_mistaps
from surefix.engine.evaluation.survey_checks.transforms import (
    find_suspect_parts,
    fit_axis_transform,
    fit_reversal,
)
from surefix.errors import InputError

POINTS, ALL = "points", "all"  # the names by which users trust the mistapped points, and every finding
_MAX_LISTED_POINTS = 30  # in a message; the finding has all of them
_logger = logging.getLogger(__name__)


def check_survey(survey: Scans) -> list[Finding]:
    """Return the mirrored surveys, reversed walks and mistapped points. Each check omits earlier findings."""
    if not len(survey.ap) or not np.isfinite(survey.xy_m).all():
        return []  # training reports these
    checker = _Checker(survey)
    return [*checker.check_surveys(), *checker.check_walks(), *checker.check_points()]


def exclude_findings(survey: Scans, findings: Sequence[Finding]) -> Scans:
    """Return `survey` without the scans of `findings`, or raise an InputError if none would remain."""
    if not findings:
        return survey
    is_kept = np.ones(len(survey), np.bool_)
    is_kept[np.concatenate([finding.scan_indices for finding in findings])] = False
    if not is_kept.any():
        names = " and ".join(repr(finding.name) for finding in findings[:_MAX_LISTED_POINTS])
        raise InputError(
            f"Nothing is left to train on: the positions of {names} contradict each other. "
            "Trust the one that is right, or correct the other."
        )
    return survey.take(is_kept)


def log_finding(finding: Finding) -> None:
    _logger.warning("%s Left out of the model; trust=[%r] keeps it.", finding.message, finding.name)


def screen_survey(
    survey: Scans, trust: Collection[str] = (), on_finding: Callable[[Finding], None] = log_finding
) -> Scans:
    """Return `survey` without the findings that `trust` does not name; each goes to `on_finding`."""
    trusted = {trust} if isinstance(trust, str) else set(trust)
    findings = [] if ALL in trusted else check_survey(survey)
    findings = [each for each in findings if not trusted & {each.name, PurePath(each.name).name}]
    for finding in findings:
        on_finding(finding)
    return exclude_findings(survey, findings)


class _Checker:
    def __init__(self, scans: Scans) -> None:
        self._scans, self._places = scans, PlaceFingerprints.from_scans(scans)
        self._is_active: Bools = np.ones(len(self._places.floor), np.bool_)

    def check_surveys(self) -> Iterator[Finding]:
        places = self._places
        if places.survey.min() == places.survey.max():
            return
        for suspect in find_suspect_parts(places, places.survey, self._is_active, fit_axis_transform):
            name = self._get_survey_name(suspect.part)
            reference = (
                f"the survey {self._get_survey_name(suspect.matched_part)!r}"
                if suspect.is_ambiguous
                else "the other surveys"
            )
            message = f"The survey {name!r} seems to have {suspect.transform}, compared with {reference}."
            walks = np.unique(places.walk[suspect.places])
            if len(walks) == 1 and walks[0] >= 0 and fit_reversal(suspect.located).is_suspect:
                continue  # a straight walk looks mirrored when it is reversed; `check_walks` names it
            yield self._report(
                "transformed_survey", name, message, suspect.places, suspect.located.estimates_m
            )

    def check_walks(self) -> Iterator[Finding]:
        places = self._places
        for suspect in find_suspect_parts(places, places.walk, self._is_active, fit_reversal):
            name = self._get_walk_id(suspect.part)
            other_places = np.flatnonzero(places.walk == suspect.matched_part)
            message = f"The positions of the walk {name!r} seem to run backwards against other scans."
            # Between surveys the earlier one sets the frame. Within a survey, neither walk is preferred.
            if suspect.is_ambiguous and places.survey[other_places[0]] == places.survey[suspect.places[0]]:
                other_name = self._get_walk_id(suspect.matched_part)
                template = (
                    "The positions of the walk {!r} run backwards against those of the walk {!r}, "
                    "and no other scan shows which of the two is right."
                )
                other_xy_m = places.xy_m[other_places][::-1]
                yield self._report(
                    "reversed_walk", other_name, template.format(other_name, name), other_places, other_xy_m
                )
                message = template.format(name, other_name)
            yield self._report(
                "reversed_walk", name, message, suspect.places, places.xy_m[suspect.places][::-1]
            )

    def check_points(self) -> Iterator[Finding]:
        places = self._places
        mistaps = find_mistaps(places, self._is_active)
        for survey in np.unique(places.survey[mistaps.places]).tolist():
            is_member = places.survey[mistaps.places] == survey
            members = mistaps.places[is_member]
            source = (
                f" of the survey {self._get_survey_name(survey)!r}"
                if self._scans.survey_names or places.survey.any()
                else ""
            )
            count = (
                "1 point" + source + " seems"
                if len(members) == 1
                else f"{len(members):,} points{source} seem"
            )
            listed = self._list_points(members)
            message = f"{count} mistapped, since the signals there match another position: {listed}."
            yield self._report("mistapped_points", POINTS, message, members, mistaps.matched_xy_m[is_member])

    def _report(
        self, kind: FindingKind, name: str, message: str, members: Ints, matched_xy_m: Floats
    ) -> Finding:
        """Create the finding, and take its places out of the later checks."""
        places = self._places
        self._is_active[members] = False
        scan_indices = np.flatnonzero(np.isin(places.place, members))
        survey = int(places.survey[members[0]])
        matched_xy_m = np.where(np.isnan(matched_xy_m), places.xy_m[members], matched_xy_m)
        return Finding(
            kind,
            survey,
            name,
            message,
            scan_indices,
            places.xy_m[members],
            places.floor[members],
            matched_xy_m,
        )

    def _list_points(self, members: Ints) -> str:
        places = self._places
        has_floors = places.floor.any()
        listed = [
            "({:g}, {:g})".format(*places.xy_m[index].round(2))
            + (f" on floor {places.floor[index]}" if has_floors else "")
            for index in members[:_MAX_LISTED_POINTS]
        ]
        omitted_count = len(members) - len(listed)
        return ", ".join(listed) + (f" and {omitted_count:,} more" if omitted_count else "")

    def _get_survey_name(self, survey: int) -> str:
        names = self._scans.survey_names
        return names[survey] if survey < len(names) else f"number {survey}"

    def _get_walk_id(self, walk: int) -> str:
        walk_ids = self._scans.walk_ids
        return walk_ids[walk] if walk < len(walk_ids) else f"number {walk}"
