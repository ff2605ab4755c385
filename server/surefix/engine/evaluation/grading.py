"""The grade of a report against an accuracy target, with a headline and advice for the admin."""

import math
from collections.abc import Iterator

from surefix.engine.evaluation.formatting import FloorNames, format_floor, format_percent
from surefix.engine.evaluation.schema import (
    HEADLINE_CONFIDENCE,
    Coverage,
    Errors,
    Grade,
    Grading,
    Report,
    get_headline_coverage,
)
from surefix.errors import InputError

DEFAULT_NEED_M = 3.0  # the default accuracy target, which tells one room from the next
_POOR_ERROR_RATIO = 2  # times the target; more surveying alone seldom halves the error
# K calibration places support a confidence of K / (K + 1).
_MIN_PLACES_FOR_90, _MIN_PLACES_FOR_95 = 9, 19
_MIN_RANGING_APS = 3  # the fewest that determine a position in the plane
_COVERAGE_TOLERANCE = 0.03  # a smaller shortfall is not worth an action, however many places confirm it
_MIN_ANSWERED_SHARE = 0.98  # the outlier limit refuses up to 2% of ordinary scans
_MAX_FINDING_MESSAGES = 10  # more would bury the other advice
_MIN_RIGHT_FLOOR_SHARE = 0.97  # stairs and atria cause a few wrong floors on any site


def check_accuracy_target(need_m: float) -> None:
    if not 0 < need_m < math.inf:
        raise InputError(f"need_m must be a distance above 0, not {need_m}")


def is_undercovering(coverage: Coverage, place_count: int) -> bool:
    """Whether coverage is below the confidence c by over two standard errors, sqrt(c (1 - c) / places)."""
    confidence = coverage["confidence"]
    standard_error = math.sqrt(confidence * (1 - confidence) / max(place_count, 1))
    tolerance = max(2 * standard_error, _COVERAGE_TOLERANCE)
    return min(coverage["circle"], coverage["rectangle"]) < confidence - tolerance


def grade_report(report: Report, need_m: float, floor_names: FloorNames | None = None) -> Grading:
    """Grade any report, new or stored, against the accuracy target `need_m`.

    It is good if the 90th percentile of the error is within `need_m` and the regions have their nominal
    coverage. It is poor if that percentile is over twice `need_m`, or if there are no 90% regions.
    """
    check_accuracy_target(need_m)
    errors, coverage = report["errors"], get_headline_coverage(report)
    if errors is None:
        headline = "Nothing could be checked: no scan outside the training data got a fix."
        first_step = (
            "Check that the test scans were taken inside the surveyed area and name the same APs."
            if report["basis"] == "test"
            else f"Survey at least {_MIN_PLACES_FOR_95} places, at least 1 m apart, that hear the same APs."
        )
        return Grading(grade="poor", need_m=need_m, headline=headline, advice=[first_step])
    if report["basis"] == "model":
        return _grade_simulation(report, need_m)
    grade, headline = _choose_grade(report, errors, coverage, need_m)
    meets_target = report["error_percentiles_m"][90] <= need_m and coverage is not None
    if report.get("left_out"):
        headline += " Some survey scans were left out as mistakes."
    advice = [
        *_advise_on_inputs(report),
        *_advise_on_test(report),
        *_advise_on_faults(report, errors, coverage),
        *_advise_on_accuracy(report, meets_target, floor_names),
        *(_advise_on_deployment(report, need_m) if meets_target else ()),
    ]
    return Grading(grade=grade, need_m=need_m, headline=headline, advice=advice)


def _grade_simulation(report: Report, need_m: float) -> Grading:
    """Nothing was measured, so the grade is never good."""
    p90_m = report["error_percentiles_m"][90]
    headline = (
        f"Not measured yet: the noise model expects 9 fixes in 10 within {p90_m:.1f} m. Its regions are a "
        "cautious estimate and carry no guarantee."
    )
    advice = list(_advise_on_inputs(report))
    grade: Grade = "poor" if p90_m > _POOR_ERROR_RATIO * need_m else "fair"
    return Grading(grade=grade, need_m=need_m, headline=headline, advice=advice)


def _advise_on_inputs(report: Report) -> Iterator[str]:
    for message in report.get("left_out", ()):
        yield f"{message} These scans were left out of the model."
    if (layout := report.get("layout")) is None:
        return
    messages = [finding["message"] for finding in layout["findings"]]
    yield from messages[:_MAX_FINDING_MESSAGES]
    if len(messages) > _MAX_FINDING_MESSAGES:
        yield f"There are {len(messages) - _MAX_FINDING_MESSAGES} more findings about AP positions."
    if count := layout["check_points_needed"]:
        if not layout["unlabelled_scans"]:
            yield "Record an unlabelled walk through the site, which teaches the model the range offsets."
        yield (
            f"Survey {count}{' more' * bool(report['survey']['places'])} check point{'s' * (count > 1)}, "
            "spread over the site, and train again. The regions are then calibrated on measured errors, and "
            "have a coverage guarantee."
        )


def _is_small_test(report: Report) -> bool:
    return report["basis"] == "test" and report["scored_places"] < _MIN_PLACES_FOR_90


def _choose_grade(
    report: Report, errors: Errors, coverage: Coverage | None, need_m: float
) -> tuple[Grade, str]:
    """The grade and its headline, from the first check that fails."""
    p90_m = report["error_percentiles_m"][90]
    accuracy = f"9 fixes in 10 are within {math.ceil(round(p90_m * 10, 3)) / 10:.1f} m of the truth"
    if coverage is None:
        has_few_places = report["calibration_places"] < _MIN_PLACES_FOR_90
        cause = "Too few places" if has_few_places else "Too many wrong floors"
        return "poor", f"{cause} for 90% regions. So far {accuracy}."
    if p90_m > need_m:
        grade: Grade = "poor" if p90_m > _POOR_ERROR_RATIO * need_m else "fair"
        return grade, f"Not yet good enough for {need_m:g} m: {accuracy}."
    if is_undercovering(coverage, report["scored_places"]):
        return "fair", f"Accurate enough, but overconfident: {accuracy}, and the regions miss too often."
    if errors["answered"] * errors["right_floor"] < HEADLINE_CONFIDENCE:
        return "fair", f"Accurate but unreliable: {accuracy}, yet many scans get no fix or the wrong floor."
    if report.get("repeats_survey"):
        return "fair", f"Not a fair test: {accuracy}, but at the very points that were surveyed."
    if _is_small_test(report):
        return "fair", f"Too small a test to be sure: {accuracy}."
    return "good", f"Good enough for {need_m:g} m: {accuracy}."


def _advise_on_test(report: Report) -> Iterator[str]:
    if report.get("repeats_survey"):
        yield (
            "Most test scans were taken at surveyed points, which makes every method look better than it "
            "is. Test at other positions."
        )
    if _is_small_test(report):
        yield f"Test at {_MIN_PLACES_FOR_90} places or more, spread over the site."


def _advise_on_faults(report: Report, errors: Errors, coverage: Coverage | None) -> Iterator[str]:
    place_count = report["calibration_places"]
    if place_count < _MIN_PLACES_FOR_95 and report.get("calibration") != "model":
        # A strict split calibrates on only some of the surveyed places.
        surveyed_per_calibrated = report["survey"]["places"] / place_count if place_count else 1
        missing_for_90, missing_for_95 = (
            math.ceil((required - place_count) * surveyed_per_calibrated)
            for required in (_MIN_PLACES_FOR_90, _MIN_PLACES_FOR_95)
        )
        for_90 = f"{missing_for_90} more for 90% regions, and " if missing_for_90 > 0 else ""
        yield f"Survey more places: it takes {for_90}{missing_for_95} more for 95% regions."
    if coverage and is_undercovering(coverage, report["scored_places"]):
        covered = format_percent(min(coverage["circle"], coverage["rectangle"]))
        yield (
            f"The 90% regions held the truth only {covered} of the time, so these scans differ from the "
            "survey: another phone, another day, a moved AP or an area that was never surveyed. "
            "Add a survey made under the same conditions, and train again."
        )
    if errors["answered"] < _MIN_ANSWERED_SHARE:
        yield (
            f"{format_percent(1 - errors['answered'])} of scans got no fix, as they heard no known AP or "
            "seemed to be outside the surveyed area. Survey every area where people go."
        )
    if errors["right_floor"] < _MIN_RIGHT_FLOOR_SHARE:
        yield (
            f"{format_percent(1 - errors['right_floor'])} of fixes named the wrong floor. Check each "
            "survey's floor number, and survey stairs and open halls on every floor that they reach."
        )


def _advise_on_accuracy(report: Report, meets_target: bool, floor_names: FloorNames | None) -> Iterator[str]:
    survey = report["survey"]
    has_ranging = survey["ranging_aps"] >= _MIN_RANGING_APS
    if not meets_target and not has_ranging:
        yield (
            f"The survey has ranges to {survey['ranging_aps']} of its {survey['aps']} APs. Signal "
            "strength alone is good to several metres at best. Install APs that answer Wi-Fi RTT ranging, "
            f"so that {_MIN_RANGING_APS} or more reach every position, and survey again."
        )
    if not meets_target and report["method"] != "radiomap":
        yield f"Try the default method, radiomap. It is usually more accurate than {report['method']}."
    if report["survey_next"]:
        point = report["survey_next"][0]
        floor = f" ({format_floor(point['floor'], floor_names)})" if len(survey["floors"]) > 1 else ""
        opening = "To do better still, survey" if meets_target else "Survey"
        yield (
            f"{opening} new places where the error is largest, starting near x = {point['x_m']:.1f} m, "
            f"y = {point['y_m']:.1f} m{floor}. New places help far more than extra scans at old ones."
        )
    elif not meets_target:
        yield "The error is much the same everywhere. Survey new places between the old ones."
    if not meets_target and has_ranging:
        yield "If a denser survey is not enough, add a ranging AP in sight of the weakest area."


def _advise_on_deployment(report: Report, need_m: float) -> Iterator[str]:
    rows = report["ranging"]["by_ranges"] if report["ranging"] else []
    if sufficient_counts := [row["ranges"] for row in rows if row["errors"]["p95_m"] <= need_m]:
        count = min(sufficient_counts)
        opening = {0: "Even without ranges", 1: "With one range per fix"}.get(
            count, f"With {count} ranges per fix"
        )
        yield f"{opening}, the site still meets {need_m:g} m. Fewer ranges let it serve more phones."
    if report["basis"] != "test":
        yield "Before you rely on it, check it with a test walk or test file from another day."
