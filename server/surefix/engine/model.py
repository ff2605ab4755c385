"""The immutable result of training."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from surefix.engine.conformal.bins import MAIN_BIN, Bin, select_bin
from surefix.engine.conformal.calibrator import Calibration, Residuals
from surefix.engine.data.arrays import Bools, Floats, Ints
from surefix.engine.data.fixes import CalibrationBasis
from surefix.engine.data.posterior import Estimates
from surefix.engine.data.site_layout import LayoutSummary
from surefix.engine.estimators.interface import Estimator
from surefix.engine.ranging.plan import RangingPlan


@dataclass(frozen=True)
class HeldOut:
    """Estimates for survey scans, each by an estimator that never saw the scan's place."""

    place: Ints
    survey: Ints
    truth_xy_m: Floats
    truth_floor: Ints
    estimates: Estimates
    lists_true_floor: Bools
    drift_factor: float = 1.0  # by which the errors of a later day exceed these

    def take(self, which: Ints | Bools) -> Self:
        truth = self.truth_xy_m[which], self.truth_floor[which]
        return type(self)(
            self.place[which],
            self.survey[which],
            *truth,
            self.estimates.take(which),
            self.lists_true_floor[which],
            self.drift_factor,
        )

    @cached_property
    def calibration(self) -> Calibration:
        known = self.take(self.estimates.known)
        error_m = (known.estimates.xy_m - known.truth_xy_m) * self.drift_factor
        return Calibration.fit(
            Residuals(known.place, error_m, known.estimates.spread_m, known.lists_true_floor)
        )


@dataclass(frozen=True)
class Model:
    estimator: Estimator
    held_out: dict[Bin, HeldOut]
    ranging_plan: RangingPlan | None = None
    outlier_limit: float = 1.0  # a scan with a higher outlier score is outside the map
    min_floor_share: float = 1.0  # a fix also lists the floors that are more probable than this
    ranging_aps: frozenset[str] = frozenset()  # for an estimator that has no ranging plan
    calibration: CalibrationBasis = "survey"  # with "model", `held_out` is of simulated scans
    layout: LayoutSummary | None = None  # for the report; a model file does not store it
    report: dict[str, Any] = field(default_factory=dict)
    format_version: int | None = None  # that was current when the model was trained; None before it is saved

    @property
    def aps(self) -> tuple[str, ...]:
        return self.estimator.aps

    @property
    def bssids(self) -> Collection[str]:
        """Every name that the model knows, including those merged into one of `aps`."""
        return self.estimator.likelihood.names.index.keys() if self.estimator.likelihood else self.aps

    @property
    def has_ranges(self) -> bool:
        return self.ranging_plan is not None or bool(self.ranging_aps)

    @property
    def max_confidence(self) -> float:
        """The highest confidence at which a single fix with every range has a region."""
        return self.held_out[MAIN_BIN].calibration.max_confidence

    @cached_property
    def median_error_m(self) -> float:
        """Of held-out single fixes with every range; 0 if there are none."""
        held_out = self.held_out[MAIN_BIN]
        error_m = np.hypot(*(held_out.estimates.xy_m - held_out.truth_xy_m)[held_out.estimates.known].T)
        return float(np.median(error_m)) if len(error_m) else 0.0

    def get_calibration(self, kind: int, range_count: int) -> Calibration:
        """Training calibrates every bin that a fix can fall into, so a missing one is a KeyError."""
        return self.held_out[select_bin(kind, range_count, self.has_ranges)].calibration
