"""Error and coverage metrics of fixes whose true positions are known."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from surefix.engine.conformal.quantile import ScoreDistribution
from surefix.engine.data.arrays import Bools, Floats, Ints
from surefix.engine.evaluation.schema import HEADLINE_CONFIDENCE, Coverage, Errors, round_figure

REPORTED_CONFIDENCES = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


class Regions(NamedTuple):
    """The regions of many fixes at one confidence. Sizes are not finite where a fix has no region."""

    radius_m: Floats
    half_m: Floats  # the rectangle's half width and half height
    lists_true_floor: Bools  # the regions hold on any of a fix's `floors`


@dataclass(frozen=True, eq=False)
class Run:
    """One evaluation run. The arrays have one entry per scan that got a fix."""

    place: Ints
    weight: Floats  # sums to 1
    truth_xy_m: Floats
    truth_floor: Ints
    xy_m: Floats
    floor: Ints
    regions: dict[float, Regions] = field(default_factory=dict)  # by confidence
    answered_share: float = 1.0  # of all scans
    ranged_aps: Sequence[tuple[str, ...]] = ()  # per scan, answered or not, if a ranging plan chose them

    def __len__(self) -> int:
        return len(self.place)

    @cached_property
    def axis_error_m(self) -> Floats:
        """The absolute error along x and along y."""
        return np.abs(self.xy_m - self.truth_xy_m)

    @cached_property
    def error_m(self) -> Floats:
        return np.hypot(self.axis_error_m[:, 0], self.axis_error_m[:, 1])

    @cached_property
    def is_right_floor(self) -> Bools:
        return np.equal(self.floor, self.truth_floor)

    def is_in_circle(self, confidence: float = HEADLINE_CONFIDENCE) -> Bools:
        regions = self.regions[confidence]
        return regions.lists_true_floor & (self.error_m <= regions.radius_m)

    def is_in_rectangle(self, confidence: float = HEADLINE_CONFIDENCE) -> Bools:
        is_inside: Bools = np.all(self.axis_error_m <= self.regions[confidence].half_m, axis=1)
        return self.regions[confidence].lists_true_floor & is_inside

    def compute_mean(self, values: Floats | Bools) -> float:
        return round_figure(self.weight @ values)

    def compute_conformal_bound(self, scores: Floats, confidence: float) -> float:
        """The score that a new place stays within. K places and infinity each weigh 1 / (K + 1)."""
        return ScoreDistribution.fit(scores, self.place).compute_quantile(confidence)

    def compute_error_percentiles(self) -> list[float]:
        """The weighted percentiles 0 to 100 of the error in metres; none for an empty run."""
        if not len(self):
            return []
        levels = np.linspace(0, 1, 101)
        errors_m = np.quantile(self.error_m, levels, weights=self.weight, method="inverted_cdf")
        return [round_figure(error_m) for error_m in errors_m]

    def compute_errors(self) -> Errors:
        percentiles_m = self.compute_error_percentiles()
        return Errors(
            rmse_m=round_figure(np.sqrt(self.weight @ self.error_m**2)),
            mean_m=self.compute_mean(self.error_m),
            median_m=percentiles_m[50],
            p95_m=percentiles_m[95],
            right_floor=self.compute_mean(self.is_right_floor),
            answered=round_figure(self.answered_share),
        )

    def compute_coverage(self, confidence: float = HEADLINE_CONFIDENCE) -> Coverage | None:
        """Over the fixes that have regions at `confidence`; None if none has."""
        radius_m, half_m = self.regions[confidence].radius_m, self.regions[confidence].half_m
        has_region = np.isfinite(radius_m) & np.isfinite(half_m).all(axis=1)
        if not has_region.any():
            return None
        weight = self.weight[has_region]

        def average(values: Floats | Bools) -> float:
            return round_figure(np.average(values[has_region], weights=weight))

        return Coverage(
            confidence=confidence,
            circle=average(self.is_in_circle(confidence)),
            rectangle=average(self.is_in_rectangle(confidence)),
            radius_m=round_figure(
                np.quantile(radius_m[has_region], 0.5, weights=weight, method="inverted_cdf")
            ),
            circle_area_m2=average(np.pi * radius_m**2),
            rectangle_area_m2=average(4 * half_m.prod(axis=1)),
        )
