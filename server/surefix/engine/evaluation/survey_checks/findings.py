"""What a survey check reports."""

from dataclasses import dataclass
from typing import Literal

from surefix.engine.data.arrays import Floats, Ints

type FindingKind = Literal["reversed_walk", "transformed_survey", "mistapped_points"]


@dataclass(frozen=True, eq=False)
class Finding:
    """A part of one survey whose positions contradict the other scans."""

    kind: FindingKind
    survey: int  # a value of `Scans.survey`
    name: str  # the walk's id, the survey's name, or "points"; users trust a finding by this name
    message: str
    scan_indices: Ints
    # One entry per place.
    xy_m: Floats
    floor: Ints
    matched_xy_m: Floats  # where the other scans put it
