"""Surveys, their uploads and what they cover."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from surefix.api.schemas.common import Label, Name, Point, Problem, RequestModel, ResponseModel, Seconds
from surefix.api.schemas.fixes import Displacement, Reading, StepCount
from surefix.api.schemas.layout import ApLocation
from surefix.engine.data.limits import MAX_READINGS_PER_SCAN
from surefix.formats.geo.fields import Coordinate, FloorNumber
from surefix.service.limits import MAX_SCANS_PER_REQUEST
from surefix.service.sites.surveys import MAX_DECISIONS


class SurveyScan(RequestModel):
    scan_id: Label = Field(description="Unique within the survey.")
    walk_id: Label | None = None
    t_s: Seconds | None = None
    floor: FloorNumber = 0
    x_m: Coordinate | None = Field(None, description="Absent in all the scans of an unlabelled survey.")
    y_m: Coordinate | None = None
    east_m: Displacement | None = Field(None, description="Movement since the walk's previous scan.")
    north_m: Displacement | None = None
    steps: StepCount | None = None
    readings: list[Reading] = Field(
        max_length=MAX_READINGS_PER_SCAN, fail_fast=True, description="May be empty if there is movement."
    )


class BatchUpload(RequestModel):
    name: Name | None = Field(None, description="Names the survey if this batch is its first.")
    device: Label | None = None
    ap_locations: list[ApLocation] = Field([], max_length=MAX_READINGS_PER_SCAN, fail_fast=True)
    scans: list[SurveyScan] = Field(min_length=1, max_length=MAX_SCANS_PER_REQUEST, fail_fast=True)


class BatchReceipt(ResponseModel):
    survey: str
    batch: str
    scans: int
    duplicate: bool = Field(description="An earlier attempt had already stored it.")


class SurveyUpdate(RequestModel):
    included: bool | None = Field(None, description="Whether training uses it.")
    test_walk: bool | None = Field(None, description="A test walk grades each model and is never trained on.")
    name: Name | None = None
    decisions: dict[Name, bool | None] | None = Field(
        None,
        max_length=MAX_DECISIONS,
        description="By a finding's `key`: true trains on its scans, false keeps them out, null undoes.",
    )


class SurveyPublic(ResponseModel):
    id: str
    name: str
    included: bool
    test_walk: bool
    unlabelled: bool = Field(description="Its scans have no positions, so it is not trained on as a survey.")
    created_at: datetime
    scans: int
    readings: int
    floors: list[int]
    devices: list[str]


class SurveyDetail(SurveyPublic):
    points: list[Point] = Field(description="One for each place.")


class SuspectPoint(Point):
    matched_x_m: float = Field(description="Where the other scans put this place.")
    matched_y_m: float


class SurveyFinding(ResponseModel):
    """A part of a survey whose positions contradict the other scans."""

    survey: str | None = Field(description="The survey's id; null in a preview.")
    key: str = Field(description="Names the finding in the survey's `decisions`.")
    kind: Literal["reversed_walk", "transformed_survey", "mistapped_points"]
    message: str
    scans: int
    points: list[SuspectPoint]
    trusted: bool | None = Field(
        description="The admin's decision. Training uses the scans only if it is true."
    )


class ColumnUse(ResponseModel):
    heading: str
    field: str | None = Field(description="The field that the column was read as; null if it was ignored.")
    ap: str | None = Field(description="Set if the column belongs to one AP.")
    example: str | None = Field(description="One of its cells.")


class ImportProblem(Problem):
    """If the file is ambiguous, the problem says which query parameter resolves it."""

    question: str | None = Field(None, description="`detail` without the syntax of the parameter.")
    parameter: Literal["grid_m", "range_unit", "column"] | None = None
    values: list[str] | None = Field(None, description="Likely values of `parameter`.")
    columns: list[ColumnUse] | None = None


class ImportResult(ResponseModel):
    id: str | None = Field(description="Of the survey; null in a preview.")
    scans: int
    readings: int
    aps: int
    floors: list[int]
    duplicate: bool = Field(description="The site already held every scan of this file.")
    points: list[Point] | None = Field(description="One for each place; only in a preview.")
    unlabelled: bool = Field(description="No scan has a position.")
    columns: list[ColumnUse] = Field(description="How each column of the file was read.")
    notes: list[str] = Field(description="Values that were dropped or converted.")
    findings: list[SurveyFinding] = Field(description="What the survey checks found in the file.")


class Coverage(ResponseModel):
    places: int
    points: list[Point] = Field(description="One for each place in the included surveys.")
    needed_for_90: int = Field(description="How many more places a 90% region needs.")
    needed_for_95: int
