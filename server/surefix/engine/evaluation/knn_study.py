"""The experiments of Gonzalez Diaz, Zola and Martin-Escalona, Technologies 12(10):172, 2024.

The paper tests each mix of ranges and RSSIs on other scans of the surveyed points. A phone in use stands
anywhere, so the same mixes are also tested at held-out places.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from surefix.engine.data.arrays import Ints
from surefix.engine.data.limits import MAX_READINGS_PER_SCAN
from surefix.engine.data.places import compute_place_centres, find_places, stack_floors
from surefix.engine.data.scans import Scans
from surefix.engine.estimators.baselines.fingerprints import fill_missing_rssi
from surefix.engine.estimators.baselines.knn import Knn
from surefix.engine.evaluation.schema import KnnStudy, MixTable, PointScore, make_position, round_figure
from surefix.engine.ranging.airtime import compute_phone_capacity, compute_traffic_share
from surefix.engine.validation.folds import assign_folds

_FOLD_COUNT = 5  # as in the paper
_MAX_RANGE_COUNT = 4  # one more than determines a position
_RSSI_COUNTS = (0, 1, 2, 4, 16, 64)  # roughly logarithmic, so that the table stays narrow


class Fold(NamedTuple):
    """A fitted classifier and the scans to test it on."""

    classifier: Knn
    test: Scans


class PointScores(NamedTuple):
    accuracy: float  # the share of scans that were classified as their own point
    points: list[PointScore]


def _fit_folds(survey: Scans, fold: Ints, settings: dict[str, Any]) -> list[Fold]:
    return [
        Fold(Knn(**settings).refit(survey.take(~is_test)), survey.take(is_test))
        for is_test in (fold == number for number in np.unique(fold))
        if not is_test.all()
    ]


def fit_place_folds(survey: Scans, **settings: Any) -> list[Fold]:
    """Folds that hold out whole places."""
    return _fit_folds(survey, assign_folds(survey, find_places(survey), _FOLD_COUNT), settings)


def fit_stratified_folds(survey: Scans, **settings: Any) -> list[Fold]:
    """The paper's folds: each holds out a fifth of every point's scans."""
    order = np.lexsort((np.random.default_rng(0).random(len(survey)), find_places(survey)))
    return _fit_folds(survey, np.argsort(order) % _FOLD_COUNT, settings)


def apply_mix(folds: Iterable[Fold], range_count: int, rssi_count: int, use_std: bool = True) -> list[Fold]:
    return [
        Fold(classifier.change_signal_mix(range_count, rssi_count, use_std), test)
        for classifier, test in folds
    ]


def compute_rmse(folds: Iterable[Fold]) -> float | None:
    """In metres, over the scans that got an estimate; None if none did."""
    squared_errors: list[float] = []
    for classifier, test in folds:
        estimates = classifier.estimate(test)
        squared_errors += np.square(estimates.xy_m - test.xy_m).sum(axis=1)[estimates.known].tolist()
    return round_figure(np.sqrt(np.mean(squared_errors))) if squared_errors else None


def _build_mix_table(folds: Sequence[Fold], survey: Scans) -> MixTable:
    max_rssi_count = min(len(fill_missing_rssi(survey).list_aps_with("rssi_dbm")), MAX_READINGS_PER_SCAN)
    max_range_count = min(len(survey.list_aps_with("rtt_m")), _MAX_RANGE_COUNT)
    range_counts = list(range(0 if max_rssi_count else 1, max_range_count + 1))
    rssi_counts = [count for count in _RSSI_COUNTS if count < max_rssi_count and (count or max_range_count)]
    rssi_counts.append(max_rssi_count)
    rmse_m = [
        [compute_rmse(apply_mix(folds, ranges, rssis)) if ranges or rssis else None for rssis in rssi_counts]
        for ranges in range_counts
    ]
    return MixTable(ranges=range_counts, rssis=rssi_counts, rmse_m=rmse_m)


def score_points(folds: Iterable[Fold], survey: Scans) -> PointScores:
    """The classification accuracy, and each point's precision, recall and RMSE."""
    xy_m, floor = compute_place_centres(survey, find_places(survey))
    tree = KDTree(stack_floors(xy_m, floor))
    true_counts, predicted_counts, correct_counts, squared_errors = np.zeros((4, len(floor)))
    for classifier, test in folds:
        estimates = classifier.estimate(test)
        true_point = tree.query(stack_floors(test.xy_m, test.floor))[1][estimates.known]
        predicted_point = tree.query(stack_floors(estimates.xy_m, estimates.floor))[1][estimates.known]
        np.add.at(true_counts, true_point, 1)
        np.add.at(predicted_counts, predicted_point, 1)
        np.add.at(correct_counts, true_point, true_point == predicted_point)
        np.add.at(squared_errors, true_point, np.square(estimates.xy_m - test.xy_m).sum(1)[estimates.known])
    points = [
        PointScore(
            **make_position(floor[i], *xy_m[i]),
            precision=round_figure(correct_counts[i] / predicted_counts[i]) if predicted_counts[i] else None,
            recall=round_figure(correct_counts[i] / true_counts[i]),
            rmse_m=round_figure(np.sqrt(squared_errors[i] / true_counts[i])),
        )
        for i in np.flatnonzero(true_counts)
    ]
    return PointScores(round_figure(correct_counts.sum() / max(true_counts.sum(), 1)), points)


def compute_ap_share(folds: Iterable[Fold]) -> dict[str, float]:
    """Each AP's share of fixes, at one range a fix."""
    return compute_traffic_share(
        [aps for classifier, test in folds for aps in classifier.select_aps(test, frozenset(), 1)]
    )


def run_knn_study(survey: Scans, test: Scans | None = None, **settings: Any) -> KnnStudy:
    """The unseen places are those of `test` if it is given. `settings` are those of `Knn`."""
    unseen = (
        fit_place_folds(survey, **settings) if test is None else [Fold(Knn(**settings).fit(survey), test)]
    )
    surveyed = fit_stratified_folds(survey, **settings)
    scores, share = score_points(surveyed, survey), compute_ap_share(surveyed)
    return KnnStudy(
        unseen=_build_mix_table(unseen, survey),
        surveyed=_build_mix_table(surveyed, survey),
        accuracy=scores.accuracy,
        points=scores.points,
        share=share,
        phones=compute_phone_capacity(share),
    )
