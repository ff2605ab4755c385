"""What is known of a site without a survey: where its APs are mounted, and where phones can be."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

MAX_KNOWN_APS_PER_FLOOR = 500  # several times a large floor's; the fit costs the cube of the count

type Ring = Sequence[Sequence[float]]
"""The (x_m, y_m) vertices of a polygon's boundary."""


class KnownAp(NamedTuple):
    ap: str  # any one BSSID of the radio
    floor: int
    x_m: float
    y_m: float
    z_m: float | None = None  # the height above its floor


class FloorArea(NamedTuple):
    """Where phones can be on one floor. By the even-odd rule, a ring inside another is a hole."""

    rings: Sequence[Ring]

    @classmethod
    def from_bounds(cls, x_min_m: float, y_min_m: float, x_max_m: float, y_max_m: float) -> Self:
        return cls([[(x_min_m, y_min_m), (x_max_m, y_min_m), (x_max_m, y_max_m), (x_min_m, y_max_m)]])


@dataclass(frozen=True)
class SiteLayout:
    """A floor without an entry in `areas` gets the bounding box of its APs and its survey, with a margin."""

    aps: Sequence[KnownAp]
    areas: Mapping[int, FloorArea] = field(default_factory=dict)


class ApFinding(NamedTuple):
    """A known AP position that the scans contradict, or that cannot be used."""

    kind: Literal["misplaced", "swapped", "unheard", "unusable"]
    aps: tuple[str, ...]  # two for "swapped", all of a floor for "unusable", otherwise one
    message: str
    suggested: tuple[KnownAp, ...] = ()  # where the scans put each of `aps`, if they put it anywhere


class CheckPoint(NamedTuple):
    """A position at which a surveyed place is still needed for calibration."""

    floor: int
    x_m: float
    y_m: float


class LayoutSummary(NamedTuple):
    """What training made of a layout."""

    aps: Sequence[KnownAp]  # those that were used, at their corrected positions
    unlabelled_scan_count: int  # that were used
    findings: Sequence[ApFinding]
    check_points: Sequence[CheckPoint] = ()
