"""The random forest of Feng, Nguyen and Luo (Sensors 26(1):284, 2026).

scikit-learn grows the trees. They are kept as plain arrays, so a model needs no pickle and gives the same
results whether it was just fitted or loaded.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self, get_args

import numpy as np

from surefix.engine.data.arrays import Floats, Ints
from surefix.engine.data.posterior import Estimates
from surefix.engine.data.scans import Column, Scans
from surefix.engine.estimators.baselines.fingerprints import (
    Features,
    build_fingerprints,
    check_choice,
    check_integer,
    fill_missing_rssi,
    has_any_feature,
    limit_scans,
    split_into_chunks,
)
from surefix.engine.estimators.interface import Estimator
from surefix.errors import InputError

Signals = Literal["both", "ranges", "rssi"]
NOT_HEARD: dict[Column, float] = {"rtt_m": 100.0, "rssi_dbm": -200.0}  # as in the paper's data
BLOCK_SCAN_COUNT = 2048  # descend together; few enough for the temporary arrays to stay in cache


@dataclass(frozen=True)
class Trees:
    """The nodes of many trees, end to end."""

    root: Ints
    child: Ints  # left and right; -1 at a leaf
    feature: Ints
    threshold: Floats
    value: Floats

    @classmethod
    def from_sklearn(cls, forest: Any, is_classifier: bool) -> Self:
        trees = [member.tree_ for member in forest.estimators_]
        sizes = [tree.node_count for tree in trees]
        root = np.cumsum([0, *sizes[:-1]])
        child = np.vstack([np.column_stack([tree.children_left, tree.children_right]) for tree in trees])
        child = np.where(child < 0, -1, child + np.repeat(root, sizes)[:, None])
        values = [tree.value[:, 0].argmax(axis=1) if is_classifier else tree.value[..., 0] for tree in trees]
        return cls(
            root,
            child.astype(np.int32),
            np.concatenate([tree.feature for tree in trees]).astype(np.int32),
            np.concatenate([tree.threshold for tree in trees]),
            np.concatenate(values).astype(np.float32),
        )

    def collect_votes(self, table: Floats) -> Floats:
        """The value of the leaf that each row reaches in each tree."""
        node = np.tile(self.root, len(table))
        row_start = np.repeat(np.arange(len(table)) * table.shape[1], len(self.root))
        cells, child = table.ravel(), self.child.ravel()
        active = np.flatnonzero(child[2 * node] >= 0)
        while len(active):
            parent = node[active]
            is_right = cells[row_start[active] + self.feature[parent]] > self.threshold[parent]
            node[active] = reached = child[2 * parent + is_right]
            active = active[child[2 * reached] >= 0]
        return self.value[node.reshape(len(table), len(self.root))]


@dataclass(frozen=True)
class FittedForest:
    range_aps: tuple[str, ...]
    rssi_aps: tuple[str, ...]
    origin_m: Floats  # single precision cannot hold map coordinates
    floors: Ints
    position_trees: Trees
    floor_trees: Trees | None  # None with one floor


def list_feature_aps(survey: Scans, signals: Signals) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The APs whose ranges are features, and those whose RSSIs are."""
    return (
        survey.list_aps_with("rtt_m") if signals != "rssi" else (),
        survey.list_aps_with("rssi_dbm") if signals != "ranges" else (),
    )


class Forest(Estimator):
    """Regresses (x, y) on the ranges, RSSIs or both of every AP. A second forest classifies the floor."""

    method: ClassVar[str] = "forest"
    fitted: FittedForest

    def __init__(self, signals: Signals = "both", trees: int = 100, seed: int = 0) -> None:
        check_choice("signals", signals, get_args(Signals))
        self.signals = signals
        self.trees = check_integer("trees", trees, 1, 1000)
        self.seed = check_integer("seed", seed, 0, 2**32 - 1)

    def set_fitted(self, fitted: FittedForest) -> Self:
        self.fitted, self.aps = fitted, tuple(sorted({*fitted.range_aps, *fitted.rssi_aps}))
        return self

    def fit(self, survey: Scans) -> Self:
        survey = fill_missing_rssi(survey)
        if not any(aps := list_feature_aps(survey, self.signals)):
            required = {"both": "ranges or RSSI", "ranges": "ranges", "rssi": "RSSI"}[self.signals]
            raise InputError(f"the survey holds no {required} for the forest to learn from")
        return self.set_fitted(self._grow_trees(survey, *aps))

    def refit(self, part: Scans) -> Self:
        part = fill_missing_rssi(part)
        if not any(aps := list_feature_aps(part, self.signals)):
            aps = self.fitted.range_aps, self.fitted.rssi_aps
        return type(self)(self.signals, self.trees, self.seed).set_fitted(self._grow_trees(part, *aps))

    def _grow_trees(
        self, survey: Scans, range_aps: tuple[str, ...], rssi_aps: tuple[str, ...]
    ) -> FittedForest:
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        survey = limit_scans(survey)
        table = build_fingerprints(survey, [("rtt_m", range_aps), ("rssi_dbm", rssi_aps)], NOT_HEARD)
        options = {"n_estimators": self.trees, "random_state": self.seed, "n_jobs": -1}
        origin_m = survey.xy_m.min(axis=0)
        floors, floor = np.unique(survey.floor, return_inverse=True)
        position_trees = Trees.from_sklearn(
            RandomForestRegressor(**options).fit(table, survey.xy_m - origin_m), False
        )
        floor_trees = None
        if len(floors) > 1:
            floor_trees = Trees.from_sklearn(RandomForestClassifier(**options).fit(table, floor), True)
        return FittedForest(range_aps, rssi_aps, origin_m, floors, position_trees, floor_trees)

    def estimate(self, scans: Scans) -> Estimates:
        scans, fitted = fill_missing_rssi(scans), self.fitted
        features: Features = [("rtt_m", fitted.range_aps), ("rssi_dbm", fitted.rssi_aps)]
        xy_m, floor = np.zeros((len(scans), 2)), np.zeros(len(scans), np.int64)
        for rows in split_into_chunks(scans, len(self.aps)):
            table = build_fingerprints(scans.take(rows), features, NOT_HEARD)
            for first in range(0, len(rows), BLOCK_SCAN_COUNT):
                block = slice(first, first + BLOCK_SCAN_COUNT)
                xy_m[rows[block]] = fitted.position_trees.collect_votes(table[block]).mean(
                    axis=1, dtype=float
                )
                if fitted.floor_trees:
                    votes = fitted.floor_trees.collect_votes(table[block])
                    floor[rows[block]] = (votes[..., None] == np.arange(len(fitted.floors))).sum(1).argmax(1)
        known = has_any_feature(scans, features)
        return Estimates(known, fitted.floors[floor], xy_m + fitted.origin_m, np.ones_like(xy_m))
