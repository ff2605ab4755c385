"""Selects the fixes of a device that its history stores."""

import math
from dataclasses import dataclass
from typing import NamedTuple

MIN_STEP_M = 1.0  # a shorter movement is within the error of a fix
MAX_INTERVAL_S = 10  # between the points of a device that stands still
IDLE_S = 2  # after this long without a fix, the latest one is stored


class Sample(NamedTuple):
    at_s: float
    floor: int
    x_m: float
    y_m: float
    radius_m: float | None
    zone: str | None


class PathPoint(NamedTuple):
    sample: Sample
    duration_s: float  # since the previous point, or 0 at the start of a path


@dataclass(slots=True)
class PathThinner:
    """The durations of the selected points add up to the time for which the device shared.

    The last sample before a movement is also selected, so that a stay counts for the position where it was.
    Samples more than `max_gap_s` apart belong to different paths.
    """

    max_gap_s: float
    _selected: Sample | None = None
    _latest: Sample | None = None

    def add_sample(self, sample: Sample) -> list[PathPoint]:
        points = []
        if self._latest and sample.at_s - self._latest.at_s > self.max_gap_s:
            points += self.flush_points()
            self._selected = None
        selected = self._selected
        has_moved = (
            selected is None
            or (sample.floor, sample.zone) != (selected.floor, selected.zone)
            or math.hypot(sample.x_m - selected.x_m, sample.y_m - selected.y_m) >= MIN_STEP_M
        )
        if has_moved and selected:
            points += self.flush_points()
        self._latest = sample
        if has_moved or (selected and sample.at_s - selected.at_s >= MAX_INTERVAL_S):
            points += self.flush_points()
        return points

    def flush_points(self, idle_since_s: float = math.inf) -> list[PathPoint]:
        """Select the latest sample, unless it is already selected or newer than `idle_since_s`."""
        latest, selected = self._latest, self._selected
        if latest is None or latest is selected or latest.at_s > idle_since_s:
            return []
        self._selected = latest
        return [PathPoint(latest, latest.at_s - selected.at_s if selected else 0.0)]

    def has_ended(self, now_s: float) -> bool:
        return self._latest is None or now_s - self._latest.at_s > self.max_gap_s
