"""The first stage of the fix pipeline: from readings to an uncalibrated position and the next APs."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from surefix.engine.data.arrays import Floats, Ints
from surefix.engine.data.fixes import ClientView
from surefix.engine.data.posterior import Estimates
from surefix.engine.data.readings import Movement, Readings
from surefix.engine.data.scans import Scans
from surefix.engine.online.device_state import DeviceOffsets, DeviceState
from surefix.engine.tracking.track import Track

type RadiusTest = Callable[[int, int, float, float], bool]
"""Whether a fix of this kind, number of ranges and spreads along x and y has a small enough circle."""


@dataclass(slots=True)
class Query:
    readings: Readings
    device_state: DeviceState | None
    track: Track | None
    t_s: float | None  # None is now
    movement: Movement | None
    max_ranges: int | None  # how many APs to select for the next scan; None leaves that to the solver
    is_small_enough: RadiusTest | None  # if given, select only as many APs as this needs
    counts_as_load: bool  # false for a client that never ranges


@dataclass(slots=True)
class Solution:
    """Where `is_known` is false, only `range_next` has a meaning."""

    range_next: list[str]
    is_known: bool
    floor: int
    other_floors: tuple[int, ...]  # see OtherFloors
    other_floor_shares: tuple[float, ...]
    x_m: float
    y_m: float
    spread_x_m: float
    spread_y_m: float
    sd_m: float | None  # along one axis, if the method has a posterior
    kind: int
    range_count: int
    outlier_score: float
    variance_inflation: float = 0.0  # see Posterior


@dataclass(frozen=True)
class Solutions:
    estimates: Estimates
    kind: Ints
    range_count: Ints
    outlier_score: Floats
    ranged: list[tuple[str, ...]] | None = None
    views: list[ClientView] = field(default_factory=list)


class Solver(Protocol):
    def solve(self, query: Query) -> Solution:
        """One scan, which also updates the query's device state and track."""
        ...

    def solve_all(self, scans: Scans, ranged: int | None, track: bool) -> Solutions:
        """Every scan in order, without changing the solver. See `Locator.locate_all`."""
        ...

    def create_device_state(self, device: str | None, offsets: DeviceOffsets | None) -> DeviceState: ...

    def set_site_faults(self, aps: Iterable[str]) -> None: ...

    def set_ap_replacements(self, replacements: Mapping[str, str]) -> None: ...

    def take_request_counts(self) -> dict[str, int]: ...

    def add_request_counts(self, counts: Mapping[str, int]) -> None: ...
