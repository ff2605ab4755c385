"""Fixes: a point with its calibrated regions, or the reason why there is none."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypedDict

import numpy as np
from numpy.typing import NDArray

from surefix.engine.data.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    import polars

Status = Literal["ok", "no_known_ap", "outside"]
CalibrationBasis = Literal["survey", "model"]
FaultKind = Literal["moved", "dead", "offset"]


class Finding(TypedDict):
    kind: FaultKind
    test: Literal["ranged", "heard"]  # the list of a `ClientView` that could contradict it
    detail: str


class ClientView(TypedDict):
    """What one client's scans show about the APs."""

    faults: dict[str, Finding]
    ranged: list[str]  # APs whose ranges match the map
    heard: list[str]  # APs that are heard as the map expects


@dataclass(slots=True)
class Fix:
    """Only the status "ok" has a point, and it has regions only up to `max_confidence`."""

    status: Status
    confidence: float
    max_confidence: float
    floor: int | None = None
    x_m: float | None = None
    y_m: float | None = None
    radius_m: float | None = None
    half_x_m: float | None = None
    half_y_m: float | None = None
    floors: list[int] = field(default_factory=list)  # the regions hold on one of these; `floor` is first
    calibration: CalibrationBasis = "survey"
    range_next: list[str] = field(default_factory=list)
    zone: str | None = None
    zones: list[str] = field(default_factory=list)
    zone_probabilities: dict[str, float] = field(default_factory=dict)  # nested zones each count in full
    north_deg: float | None = None  # compass north, counterclockwise from +y, if a track has estimated it
    stride_scale: float | None = None  # true distance over reported distance, likewise


@dataclass(frozen=True)
class Fixes:
    """Many fixes as columns, with NaN where a `Fix` has None."""

    status: NDArray[Any]
    floor: Ints
    floors: Floats  # a row per fix, most likely floor first, padded with NaN
    xy_m: Floats
    radius_m: Floats
    half_m: Floats
    max_confidence: Floats
    calibration: CalibrationBasis = "survey"
    scan_id: NDArray[Any] | None = None
    ranged: list[tuple[str, ...]] | None = None  # the APs that a replay of the ranging protocol asked
    views: list[ClientView] = field(default_factory=list)  # one per device

    def __len__(self) -> int:
        return len(self.status)

    def lists_floor(self, floor: Ints) -> Bools:
        """Whether each fix has the given floor among its `floors`."""
        is_listed: Bools = (self.floors == floor[:, None]).any(axis=1)
        return is_listed

    def to_frame(self) -> polars.DataFrame:
        """A Polars frame with a row per scan, and null where a fix has no such value."""
        import polars as pl

        (x_m, y_m), (half_x_m, half_y_m) = self.xy_m.T, self.half_m.T
        numbers = {
            "floor": self.floors[:, 0],
            "x_m": x_m,
            "y_m": y_m,
            "radius_m": self.radius_m,
            "x_min_m": x_m - half_x_m,
            "x_max_m": x_m + half_x_m,
            "y_min_m": y_m - half_y_m,
            "y_max_m": y_m + half_y_m,
            "max_confidence": self.max_confidence,
        }
        scan_id = np.arange(len(self)) if self.scan_id is None else self.scan_id.tolist()
        floors = [pl.lit(pl.Series(column, nan_to_null=True)).cast(pl.Int32) for column in self.floors.T]
        frame = pl.DataFrame(
            {"scan_id": pl.Series(scan_id).cast(pl.String), "status": self.status, **numbers},
            nan_to_null=True,
        ).with_columns(
            pl.col("floor").cast(pl.Int32),
            floors=pl.concat_list(floors).list.drop_nulls(),
            calibration=pl.lit(self.calibration),
        )
        if self.ranged is None:
            return frame
        return frame.with_columns(
            ranged=pl.Series([list(aps) for aps in self.ranged], dtype=pl.List(pl.String))
        )
