"""Any scikit-learn regressor as an estimator, so that it gets regions calibrated by place.

Feng, Nguyen and Luo, Robust Indoor Positioning with Hybrid WiFi RTT-RSS Signals, Sensors 26(1):284, 2026.
"""

from copy import copy
from typing import Any, ClassVar, Self, get_args

import numpy as np

from surefix.engine.data.posterior import Estimates
from surefix.engine.data.scans import Scans
from surefix.engine.estimators.baselines.fingerprints import (
    Features,
    build_fingerprints,
    check_choice,
    fill_missing_rssi,
    has_any_feature,
    limit_scans,
    split_into_chunks,
)
from surefix.engine.estimators.baselines.forest import NOT_HEARD, Signals, list_feature_aps
from surefix.engine.estimators.interface import Estimator
from surefix.errors import InputError


class Regressor(Estimator):
    """Regresses (x, y) on each AP's range and then each AP's RSSI, with the APs in sorted order.

    `regressor` and `floor_classifier` (by default a random forest) are cloned, never fitted themselves.
    A model file cannot hold this estimator, because that would take a pickle.
    """

    method: ClassVar[str] = "regressor"

    def __init__(self, regressor: Any, signals: Signals = "both", floor_classifier: Any = None) -> None:
        from sklearn.base import BaseEstimator, is_classifier

        check_choice("signals", signals, get_args(Signals))
        if not (isinstance(regressor, BaseEstimator) and hasattr(regressor, "predict")) or is_classifier(
            regressor
        ):
            raise InputError(f"expected an instance of a scikit-learn regressor, not {regressor!r}")
        self.regressor, self.signals, self.floor_classifier = regressor, signals, floor_classifier

    def fit(self, survey: Scans) -> Self:
        survey = fill_missing_rssi(survey)
        range_aps, rssi_aps = list_feature_aps(survey, self.signals)
        self._features: Features = [("rtt_m", range_aps), ("rssi_dbm", rssi_aps)]
        self.aps = tuple(sorted({*range_aps, *rssi_aps}))
        if not self.aps:
            raise InputError(f"the survey holds no readings for signals={self.signals!r}")
        return self._fit_clones(survey)

    def refit(self, part: Scans) -> Self:
        """The features stay those of the whole survey, since a pipeline may select columns by index."""
        return copy(self)._fit_clones(fill_missing_rssi(part))

    def _fit_clones(self, survey: Scans) -> Self:
        from sklearn.base import clone
        from sklearn.dummy import DummyClassifier
        from sklearn.ensemble import RandomForestClassifier
        from sklearn.multioutput import MultiOutputRegressor
        from sklearn.utils import get_tags

        survey = limit_scans(survey)
        table = build_fingerprints(survey, self._features, NOT_HEARD)
        regressor = clone(self.regressor)
        if not get_tags(regressor).target_tags.multi_output:
            regressor = MultiOutputRegressor(regressor)
        self._origin_m = survey.xy_m.mean(axis=0)  # many regressors shrink their output towards zero
        self._fitted_regressor = regressor.fit(table, survey.xy_m - self._origin_m)
        if np.ptp(survey.floor) == 0:
            classifier = DummyClassifier()
        elif self.floor_classifier is None:
            classifier = RandomForestClassifier(random_state=0)
        else:
            classifier = clone(self.floor_classifier)
        self._fitted_classifier = classifier.fit(table, survey.floor)
        return self

    def estimate(self, scans: Scans) -> Estimates:
        scans = fill_missing_rssi(scans)
        xy_m, floor = np.zeros((len(scans), 2)), np.zeros(len(scans), np.int32)
        for rows in filter(len, split_into_chunks(scans, len(self.aps))):
            table = build_fingerprints(scans.take(rows), self._features, NOT_HEARD)
            xy_m[rows], floor[rows] = (
                self._fitted_regressor.predict(table),
                self._fitted_classifier.predict(table),
            )
        known = has_any_feature(scans, self._features) & np.isfinite(xy_m).all(axis=1)
        return Estimates(known, floor, xy_m + self._origin_m, np.ones_like(xy_m))
