"""The scikit-learn methods that Surefix is measured against. Their predictions are cached."""

import hashlib
import os
from typing import Any, Literal

import numpy as np
import sklearn
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

from benchmarks.cache import open_cache_directory
from surefix.engine.conformal.quantile import compute_place_weights
from surefix.engine.data.arrays import Floats
from surefix.engine.data.places import find_places
from surefix.engine.data.scans import Scans
from surefix.engine.estimators.baselines.fingerprints import Features, build_fingerprints
from surefix.engine.estimators.baselines.forest import NOT_HEARD
from surefix.engine.evaluation.metrics import Run
from surefix.engine.validation.folds import assign_folds

Peer = Literal["forest", "forest, 70% of features", "extra trees"]
TUNED: tuple[Peer, ...] = ("forest, 70% of features", "extra trees")
_FOLDS = 10


def create_regressor(peer: Peer = "forest") -> Any:
    """An unfitted peer. The plain forest has scikit-learn's defaults: 100 trees and one core."""
    if peer == "extra trees":
        return ExtraTreesRegressor(random_state=0)
    return RandomForestRegressor(max_features=1.0 if peer == "forest" else 0.7, random_state=0)


def build_features(survey: Scans, scans: Scans) -> Floats:
    """The table that a peer fitted on `survey` reads: every range, then every RSSI."""
    columns: Features = [
        ("rtt_m", survey.list_aps_with("rtt_m")),
        ("rssi_dbm", survey.list_aps_with("rssi_dbm")),
    ]
    return build_fingerprints(scans, columns, NOT_HEARD)


def predict(survey: Scans, scans: Scans, peer: Peer = "forest") -> Floats:
    """Where a peer fitted on `survey` puts `scans`."""
    training_rows, test_rows, model = (
        build_features(survey, survey),
        build_features(survey, scans),
        create_regressor(peer),
    )
    key = hashlib.sha256(repr((sklearn.__version__, model, training_rows.shape, test_rows.shape)).encode())
    for array in (training_rows, survey.xy_m, test_rows):
        key.update(array.tobytes())
    file = open_cache_directory() / f"{key.hexdigest()}.npy"
    if not file.exists():
        temporary_file = file.with_suffix(f".{os.getpid()}.npy")
        np.save(
            temporary_file, model.set_params(n_jobs=-1).fit(training_rows, survey.xy_m).predict(test_rows)
        )
        temporary_file.replace(file)
    xy_m: Floats = np.load(file)
    return xy_m


def make_run(scans: Scans, xy_m: Floats, *, by_place: bool = False) -> Run:
    """Bare positions on one floor, ready to be scored. Scans count equally unless `by_place`."""
    place = find_places(scans) if by_place else np.arange(len(scans))
    return Run(
        place,
        compute_place_weights(place),
        scans.xy_m,
        scans.floor,
        xy_m,
        scans.floor,
        {},
        answered_share=1.0,
    )


def compute_rmse(survey: Scans, scans: Scans, peer: Peer = "forest") -> float:
    return make_run(scans, predict(survey, scans, peer)).compute_errors()["rmse_m"]


def hold_out_forest(survey: Scans) -> Run:
    """The forest's fixes at places that it had not learnt, to calibrate its regions by place."""
    fold, xy_m = assign_folds(survey, find_places(survey), _FOLDS), np.empty_like(survey.xy_m)
    for held in (fold == k for k in np.unique(fold)):
        xy_m[held] = predict(survey.take(~held), survey.take(held))
    return make_run(survey, xy_m, by_place=True)
