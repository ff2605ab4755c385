"""The clustered nearest-neighbour method of Gonzalez Diaz, Zola and Martin-Escalona
(Technologies 12(10):172, 2024).

K-means on passive RSSI names a cluster, extra trees rank the cluster's APs, and a vote among the
nearest survey scans, on the signals of the top APs, names a survey point.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import ClassVar, Self, get_args

import numpy as np
from scipy.spatial import KDTree

from surefix.engine.data.arrays import Bools, Floats, Ints
from surefix.engine.data.limits import MAX_RANGES, MAX_READINGS_PER_SCAN
from surefix.engine.data.posterior import Estimates
from surefix.engine.data.scans import Scans
from surefix.engine.estimators.baselines.fingerprints import (
    build_fingerprints,
    check_choice,
    check_integer,
    fill_missing_rssi,
    has_any_feature,
    split_into_chunks,
)
from surefix.engine.estimators.baselines.knn_fitting import (
    NOT_HEARD,
    FittedKnn,
    Strategy,
    find_nearest,
    fit_knn,
)
from surefix.engine.estimators.interface import Estimator
from surefix.errors import InputError

__all__ = ["Knn", "Strategy"]

type Search = Callable[[Floats], Ints]  # from rows of features to the points of their nearest survey scans
MAX_TREE_COLUMNS = 16  # with more, a k-d tree is slower than trying every scan
CACHED_SEARCH_COUNT = 64  # one per cluster and set of ranged APs


class Knn(Estimator):
    """Names the survey point whose scans are most like the given one. The defaults are the paper's choice.

    `ranges` and `rssis` are how many of the cluster's best APs give each signal, and `std` adds each
    range's std. `strategy` ranks APs for both signals by "rssi" or by "range", or each signal by itself
    ("separate"). If a scan has no range to a selected AP the next one is used, and a scan with no
    range at all is matched on every RSSI.
    """

    method: ClassVar[str] = "knn"
    fitted: FittedKnn

    def __init__(
        self,
        clusters: int = 5,
        ranges: int = 1,
        rssis: int = 1,
        std: bool = True,
        strategy: Strategy = "rssi",
        neighbours: int = 5,
        seed: int = 0,
    ) -> None:
        check_choice("strategy", strategy, get_args(Strategy))
        check_choice("std", std, (True, False))
        self.strategy, self.std = strategy, std
        self.clusters = check_integer("clusters", clusters, 1, 100)
        self.ranges = check_integer("ranges", ranges, 0, MAX_RANGES)
        self.rssis = check_integer("rssis", rssis, 0, MAX_READINGS_PER_SCAN)
        self.neighbours = check_integer("neighbours", neighbours, 1, 100)
        self.seed = check_integer("seed", seed, 0, 2**32 - 1)
        if not ranges and not rssis:
            raise InputError("knn needs at least one range or one RSSI, but ranges and rssis are both 0")

    def set_fitted(self, fitted: FittedKnn) -> Self:
        self.fitted, self.aps = fitted, tuple(sorted({*fitted.range_aps, *fitted.rssi_aps}))
        self._has_std = bool(fitted.survey.list_aps_with("rtt_std_m"))
        self._cluster_tables: dict[int, tuple[Floats, Ints]] = {}
        self._get_search = lru_cache(CACHED_SEARCH_COUNT)(self._build_search)
        return self

    def fit(self, survey: Scans) -> Self:
        survey = fill_missing_rssi(survey)
        if not survey.list_aps_with("rssi_dbm") and not (self.ranges and survey.list_aps_with("rtt_m")):
            raise InputError(
                f"the survey holds no {'ranges or RSSI' if self.ranges else 'RSSI'} for knn to learn from"
            )
        return self.set_fitted(fit_knn(survey, self.clusters, self.strategy, self.seed))

    def refit(self, part: Scans) -> Self:
        fitted = fit_knn(fill_missing_rssi(part), self.clusters, self.strategy, self.seed)
        return self._create_unfitted(self.ranges, self.rssis, self.std).set_fitted(fitted)

    def change_signal_mix(self, ranges: int, rssis: int, std: bool) -> Self:
        """A copy with the same clusters and rankings, and another mix of signals."""
        other = self._create_unfitted(ranges, rssis, std).set_fitted(self.fitted)
        other._cluster_tables = self._cluster_tables
        return other

    def _create_unfitted(self, ranges: int, rssis: int, std: bool) -> Self:
        return type(self)(self.clusters, ranges, rssis, std, self.strategy, self.neighbours, self.seed)

    def estimate(self, scans: Scans) -> Estimates:
        scans = fill_missing_rssi(scans)
        chunks = split_into_chunks(scans, 3 * len(self.aps) + self.neighbours**2)
        point = np.concatenate([self._classify_points(scans.take(rows)) for rows in chunks])
        xy_m = self.fitted.point_xy_m[point]
        return Estimates(point >= 0, self.fitted.point_floor[point], xy_m, np.ones_like(xy_m))

    def select_aps(self, scans: Scans, ranging_aps: frozenset[str], count: int) -> list[tuple[str, ...]]:
        """The best APs of each scan's cluster, from passive RSSI alone, and no more than knn uses."""
        range_aps = self.fitted.range_aps
        selected: list[tuple[str, ...]] = []
        for rows in split_into_chunks(scans, len(self.aps)):
            part = fill_missing_rssi(scans.take(rows))
            is_heard = np.isfinite(part.to_table("rssi_dbm", range_aps))
            is_heard[~is_heard.any(axis=1)] = True  # with no RSSI, any AP may answer
            best = self._select_best(self._classify_clusters(part), is_heard, min(count, self.ranges))
            selected += [tuple(range_aps[i] for i in row if i >= 0) for row in best.tolist()]
        return selected

    def _classify_clusters(self, scans: Scans) -> Ints:
        rssi_dbm = build_fingerprints(scans, [("rssi_dbm", self.fitted.rssi_aps)], NOT_HEARD)
        return find_nearest(rssi_dbm, self.fitted.centres, 1)[:, 0]

    def _select_best(self, cluster: Ints, is_available: Bools, count: int) -> Ints:
        """For each scan, the first `count` available ranging APs of its cluster, padded with -1."""
        order = self.fitted.range_order[cluster]
        is_available = np.take_along_axis(is_available, order, axis=1)
        first = np.argsort(~is_available, axis=1, kind="stable")[:, :count]
        return np.take_along_axis(np.where(is_available, order, -1), first, axis=1)

    def _build_table(self, scans: Scans) -> Floats:
        """The ranges, then their stds, then the RSSIs."""
        range_aps, rssi_aps = self.fitted.range_aps, self.fitted.rssi_aps
        return build_fingerprints(
            scans, [("rtt_m", range_aps), ("rtt_std_m", range_aps), ("rssi_dbm", rssi_aps)], NOT_HEARD
        )

    def _select_columns(self, cluster: int, ranged: Sequence[int]) -> Ints:
        """The columns of `_build_table` that a scan is matched on."""
        range_count = len(self.fitted.range_aps)
        stds = [range_count + ap for ap in ranged] if self.std and self._has_std else []
        rssis = self.fitted.rssi_order[cluster, : self.rssis if ranged or not self.ranges else None]
        return np.concatenate([ranged, stds, 2 * range_count + rssis]).astype(np.int64)

    def _build_search(self, cluster: int, ranged: tuple[int, ...]) -> Search:
        if cluster not in self._cluster_tables:
            rows = np.flatnonzero(self.fitted.is_member[cluster, self.fitted.scan_point])
            self._cluster_tables[cluster] = (
                self._build_table(self.fitted.survey.take(rows)),
                self.fitted.scan_point[rows],
            )
        table, point = self._cluster_tables[cluster]
        columns, count = self._select_columns(cluster, ranged), min(self.neighbours, len(point))
        if len(columns) > MAX_TREE_COLUMNS:
            return lambda rows: point[find_nearest(rows[:, columns], table[:, columns], count)]
        tree = KDTree(table[:, columns])
        return lambda rows: point[tree.query(rows[:, columns], range(1, count + 1))[1]]

    def _classify_points(self, scans: Scans) -> Ints:
        """The survey point that each scan is most like, or -1."""
        cluster, table = self._classify_clusters(scans), self._build_table(scans)
        ranged = self._select_best(
            cluster, np.isfinite(scans.to_table("rtt_m", self.fitted.range_aps)), self.ranges
        )
        is_usable = (ranged >= 0).any(axis=1) | has_any_feature(scans, [("rssi_dbm", self.fitted.rssi_aps)])
        groups: dict[tuple[int, ...], list[int]] = {}
        for row, *key in np.column_stack([np.arange(len(scans)), cluster, ranged])[is_usable].tolist():
            groups.setdefault(tuple(i for i in key if i >= 0), []).append(row)
        point = np.full(len(scans), -1)
        for (own_cluster, *own_ranged), rows in groups.items():
            neighbours = self._get_search(own_cluster, tuple(own_ranged))(table[rows])
            votes = (neighbours[:, :, None] == neighbours[:, None, :]).sum(axis=2)
            point[rows] = neighbours[np.arange(len(rows)), votes.argmax(axis=1)]  # a tie goes to the nearest
        return point
