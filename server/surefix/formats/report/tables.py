"""The report's figures as rows of text, shared by the terminal summary and the HTML page."""

import re
from collections.abc import Sequence

from surefix.engine.evaluation.formatting import format_percent
from surefix.engine.evaluation.schema import AxisIntervals, Coverage, Errors, MethodRow, Ranging, Report

Rows = list[list[str]]
"""A table, whose first row holds the headings."""

MISSING, NO_BREAK = "-", "\N{NO-BREAK SPACE}"
_ERROR_HEADINGS = ["RMSE", "Mean", "Median", "95% within"]


def format_metres(value: float) -> str:
    return f"{value:.2f} m" if value < 10 else f"{value:,.1f} m"


def _format_area(value_m2: float) -> str:
    return f"{value_m2:.1f} m²" if value_m2 < 100 else f"{value_m2:,.0f} m²"


def bind_units(text: str) -> str:
    """With no-break spaces where a line must not end, as inside "x = 4.3 m"."""
    return re.sub(r"(?<=\d) (?=m\b)| (?==)|(?<==) |(?<=floor) (?=-?\d)", NO_BREAK, text)


def format_count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def describe_survey(report: Report) -> str:
    size = report["survey"]
    walks = f" along {format_count(size['walks'], 'walk')}" if size["walks"] else ""
    inputs = [f"{format_count(size['scans'], 'scan')} at {format_count(size['places'], 'place')}{walks}"]
    if layout := report.get("layout"):
        inputs = inputs if size["scans"] else ["No survey"]
        inputs += [
            format_count(layout["known_aps"], "known AP position"),
            format_count(layout["unlabelled_scans"], "unlabelled scan"),
        ]
    return (
        f"{', '.join(inputs)}, "
        f"{format_count(len(size['floors']), 'floor')}, {format_count(size['aps'], 'AP')} "
        f"({size['ranging_aps']} with ranging). Method: {report['method']}."
    )


def describe_basis(report: Report) -> str:
    places = format_count(report["scored_places"], "place")
    return {
        "folds": f"Tested at {places}, each time by a model that had never seen that place.",
        "split": f"Tested at {places} that were set aside and never trained on.",
        "test": f"Tested on separate test scans from {places}.",
        "model": "All figures are expected and not measured: they come from simulated scans.",
    }[report["basis"]]


def _format_errors(errors: Errors) -> list[str]:
    return [
        format_metres(v) for v in (errors["rmse_m"], errors["mean_m"], errors["median_m"], errors["p95_m"])
    ]


def _format_circle(coverage: Coverage | None) -> list[str]:
    return (
        [format_metres(coverage["radius_m"]), format_percent(coverage["circle"])]
        if coverage
        else [MISSING, MISSING]
    )


def tabulate_coverage(report: Report) -> Rows:
    return [["Confidence", "Circle held", "Radius", "Area", "Rectangle held", "Area"]] + [
        [
            format_percent(row["confidence"]),
            format_percent(row["circle"]),
            format_metres(row["radius_m"]),
            _format_area(row["circle_area_m2"]),
            format_percent(row["rectangle"]),
            _format_area(row["rectangle_area_m2"]),
        ]
        for row in report["coverage"]
    ]


def tabulate_methods(methods: Sequence[MethodRow], report: Report) -> Rows:
    """A star marks a method that was trained on a sample; `describe_sample` explains it."""
    has_floors = len(report["survey"]["floors"]) > 1
    return [["Method", *_ERROR_HEADINGS, "90% radius", "Held", *["Right floor"] * has_floors]] + [
        [
            row["method"] + "*" * (row["scans"] < report["survey"]["scans"]),
            *_format_errors(row["errors"]),
            *_format_circle(row["coverage"]),
            *[format_percent(row["errors"]["right_floor"], 1)] * has_floors,
        ]
        for row in methods
    ]


def describe_sample(methods: Sequence[MethodRow], report: Report) -> str:
    sample_size = min((row["scans"] for row in methods), default=report["survey"]["scans"])
    if sample_size == report["survey"]["scans"]:
        return ""
    return f"* Trained on {sample_size:,} of the scans, to save time. Name it with --method to use more."


def tabulate_ranges(ranging: Ranging) -> Rows:
    return [["Ranges", *_ERROR_HEADINGS, "90% radius", "Held"]] + [
        [str(row["ranges"]), *_format_errors(row["errors"]), *_format_circle(row["coverage"])]
        for row in ranging["by_ranges"]
    ]


def describe_capacity(ranging: Ranging) -> str:
    return (
        f"With one range per fix and one fix a second, the site serves about {ranging['phones']:,} phones at "
        f"once. Perfect sharing among the APs would serve {ranging['ideal_phones']:,}."
    )


def tabulate_axis_intervals(rows: Sequence[AxisIntervals]) -> Rows:
    return [["Confidence", "x within", "Held", "y within", "Held", "Both held"]] + [
        [
            format_percent(row["confidence"]),
            format_metres(row["half_x_m"]),
            format_percent(row["x"]),
            format_metres(row["half_y_m"]),
            format_percent(row["y"]),
            format_percent(row["both"]),
        ]
        for row in rows
    ]
