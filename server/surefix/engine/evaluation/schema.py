"""The schema of the JSON report on a model. Shares run from 0 to 1, and no number is NaN or infinite."""

from typing import Literal, NotRequired, SupportsFloat, TypedDict

REPORT_VERSION = 1
HEADLINE_CONFIDENCE = 0.9  # the default of every interface, and the level at which a model is graded

Basis = Literal["folds", "split", "test", "model"]
"""What was scored: each place held out in turn, the places set aside by a strict split, test scans, or scans
simulated from the noise model."""

Grade = Literal["good", "fair", "poor"]


class SurveySize(TypedDict):
    scans: int
    places: int
    walks: int
    aps: int
    ranging_aps: int
    floors: list[int]


class Errors(TypedDict):
    """Horizontal error of the scans that got a fix."""

    rmse_m: float
    mean_m: float
    median_m: float
    p95_m: float
    right_floor: float
    answered: float  # share of scans that got a fix


class Coverage(TypedDict):
    """How often the regions of one confidence contained the true position and floor, and their size."""

    confidence: float
    circle: float
    rectangle: float
    radius_m: float  # median
    circle_area_m2: float  # mean
    rectangle_area_m2: float  # mean


class Position(TypedDict):
    floor: int
    x_m: float
    y_m: float


class ErrorMapEntry(Position):
    error_m: float  # mean


class SurveySuggestion(Position):
    reason: str


class ApPosition(Position):
    ap: str


class Cluster(TypedDict):
    id: int
    aps: list[str]  # best first
    points: list[Position]


class RangesRow(TypedDict):
    """Fixes made from the passive scan and a limited number of ranges."""

    ranges: int
    errors: Errors
    coverage: Coverage | None  # at 90%


class Ranging(TypedDict):
    by_ranges: list[RangesRow]
    clusters: list[Cluster]
    share: dict[str, float]  # of fixes that range each AP, at one range a fix; busiest first
    phones: int  # served at one fix a second and one range a fix
    ideal_phones: int  # if every ranging AP took an equal share


class Grading(TypedDict):
    grade: Grade
    need_m: float  # the accuracy target: the bound on the 90th percentile of the error
    headline: str
    advice: list[str]  # most useful first


class ApFinding(TypedDict):
    kind: str  # see `engine.data.site_layout.ApFinding`
    aps: list[str]
    message: str
    suggested: list[ApPosition]


class Layout(TypedDict):
    """Of a model that was trained with known AP positions."""

    known_aps: int
    unlabelled_scans: int  # that were used
    check_points_needed: int  # until the regions are calibrated on surveyed places
    findings: list[ApFinding]


class Report(TypedDict):
    """Stored with every model. Its size does not grow with the number of scans or places."""

    version: int
    method: str
    basis: Basis
    survey: SurveySize
    scored_places: int
    calibration_places: int
    max_confidence: float
    verdict: Grading
    errors: Errors | None  # None if no scan could be scored
    error_percentiles_m: list[float]  # entry p is the error that p% of fixes stay within; 101 entries or none
    coverage: list[Coverage]  # for the confidences that can be had
    error_map: list[ErrorMapEntry]  # one per place; neighbours are merged on a large site
    survey_next: list[SurveySuggestion]  # most useful first
    aps: list[ApPosition]  # estimated positions, for methods that have them
    ranging: Ranging | None
    left_out: NotRequired[list[str]]  # findings of the survey checks, whose scans were not trained on
    calibration: NotRequired[Literal["survey", "model"]]  # what the regions rest on; "survey" if absent
    layout: NotRequired[Layout]
    repeats_survey: NotRequired[bool]  # with basis "test": most test scans were taken at surveyed points


class MethodRow(TypedDict):
    method: str
    scans: int  # trained on
    errors: Errors
    error_percentiles_m: list[float]
    coverage: Coverage | None  # at 90%


class AxisIntervals(TypedDict):
    """One interval per axis, each calibrated alone, and how often each and both contained the truth."""

    confidence: float
    half_x_m: float
    half_y_m: float
    x: float
    y: float
    both: float


class PointScore(Position):
    precision: float | None  # None if the point was never predicted
    recall: float
    rmse_m: float


class MixTable(TypedDict):
    """RMSE of `knn` with `ranges[i]` ranges and `rssis[j]` RSSIs, at `rmse_m[i][j]`."""

    ranges: list[int]
    rssis: list[int]
    rmse_m: list[list[float | None]]


class KnnStudy(TypedDict):
    unseen: MixTable  # tested at held-out places
    surveyed: MixTable  # tested on other scans of the surveyed points; the next two fields are too
    accuracy: float
    points: list[PointScore]
    share: dict[str, float]
    phones: int | None


class Evaluation(TypedDict):
    """The result of `surefix evaluate`: the report, and the parts too slow to compute for every model."""

    report: Report
    methods: list[MethodRow]
    per_axis: list[AxisIntervals]
    knn: KnnStudy | None


def make_position(floor: float, x_m: float, y_m: float) -> Position:
    """A position of plain Python numbers, rounded to a centimetre."""
    return Position(floor=int(floor), x_m=round(float(x_m), 2), y_m=round(float(y_m), 2))


def round_figure(value: SupportsFloat) -> float:
    """Four decimals keep the JSON short, and resolve 0.1 mm or 0.01%."""
    return round(float(value), 4)


def get_headline_coverage(report: Report) -> Coverage | None:
    return next((row for row in report["coverage"] if row["confidence"] == HEADLINE_CONFIDENCE), None)


def wrap_report(report: Report) -> Evaluation:
    """An evaluation that holds only `report` and the row of its own method."""
    methods = []
    if report["errors"]:
        methods.append(
            MethodRow(
                method=report["method"],
                scans=report["survey"]["scans"],
                errors=report["errors"],
                error_percentiles_m=report["error_percentiles_m"],
                coverage=get_headline_coverage(report),
            )
        )
    return Evaluation(report=report, methods=methods, per_axis=[], knn=None)
