"""The part of a model file that holds a forest or a knn estimator. They are imported only when read."""

from typing import TYPE_CHECKING

import numpy as np

from surefix.engine.data.scans import Scans
from surefix.formats.model_file.container import Document, Section, require

if TYPE_CHECKING:
    from surefix.engine.estimators.baselines.forest import Forest, Trees
    from surefix.engine.estimators.baselines.knn import Knn


def write_forest(forest: Forest) -> Document:
    fitted = forest.fitted
    return {
        "signals": forest.signals,
        "trees": forest.trees,
        "seed": forest.seed,
        "range_aps": list(fitted.range_aps),
        "rssi_aps": list(fitted.rssi_aps),
        "origin_m": fitted.origin_m,
        "floors": fitted.floors,
        "position_trees": _write_trees(fitted.position_trees),
        "floor_trees": fitted.floor_trees and _write_trees(fitted.floor_trees),
    }


def read_forest(section: Section) -> Forest:
    from surefix.engine.estimators.baselines.forest import FittedForest, Forest

    range_aps, rssi_aps = (tuple(section.get_list(name, str)) for name in ("range_aps", "rssi_aps"))
    floors, feature_count = section.get_array("floors", np.int32, None), len(range_aps) + len(rssi_aps)
    fitted = FittedForest(
        range_aps=range_aps,
        rssi_aps=rssi_aps,
        origin_m=section.get_array("origin_m", np.float64, 2),
        floors=floors,
        position_trees=_read_trees(section.get_section("position_trees"), feature_count, 2),
        floor_trees=_read_trees(section.get_section("floor_trees"), feature_count)
        if len(floors) != 1
        else None,
    )
    settings = {name: section.fields.get(name) for name in ("signals", "trees", "seed")}
    return Forest(**settings).set_fitted(fitted)  # type: ignore[arg-type]  # the constructor checks them


def _write_trees(trees: Trees) -> Document:
    return {
        "root": trees.root,
        "child": trees.child,
        "feature": trees.feature,
        "threshold": trees.threshold,
        "value": trees.value,
    }


def _read_trees(section: Section, feature_count: int, *value_shape: int) -> Trees:
    from surefix.engine.estimators.baselines.forest import Trees

    threshold = section.get_array("threshold", np.float64, None)
    node_count = len(threshold)
    child = section.get_indices("child", node_count, node_count, 2, start=-1)
    is_leaf, is_forward = (child < 0).all(axis=1), (child > np.arange(node_count)[:, None]).all(axis=1)
    require((is_leaf | is_forward).all(), "a tree has a cycle")
    return Trees(
        root=section.get_indices("root", node_count, None),
        child=child.astype(np.int32),
        feature=section.get_indices("feature", feature_count, node_count, start=-2).astype(np.int32),
        threshold=threshold,
        value=section.get_array("value", np.float32, node_count, *value_shape),
    )


def write_knn(knn: Knn) -> Document:
    fitted = knn.fitted
    return {
        "clusters": knn.clusters,
        "ranges": knn.ranges,
        "rssis": knn.rssis,
        "std": knn.std,
        "strategy": knn.strategy,
        "neighbours": knn.neighbours,
        "seed": knn.seed,
        "aps": list(fitted.survey.aps),
        "range_aps": list(fitted.range_aps),
        "rssi_aps": list(fitted.rssi_aps),
        "scan_start": fitted.survey.start,
        "reading_ap": fitted.survey.ap,
        "rtt_m": fitted.survey.rtt_m,
        "rtt_std_m": fitted.survey.rtt_std_m,
        "rssi_dbm": fitted.survey.rssi_dbm,
        "scan_point": fitted.scan_point,
        "point_xy_m": fitted.point_xy_m,
        "point_floor": fitted.point_floor,
        "centres": fitted.centres,
        "is_member": fitted.is_member,
        "range_order": fitted.range_order,
        "rssi_order": fitted.rssi_order,
    }


def read_knn(section: Section) -> Knn:
    from surefix.engine.estimators.baselines.knn import Knn
    from surefix.engine.estimators.baselines.knn_fitting import FittedKnn

    aps = section.get_list("aps", str)
    ap = section.get_indices("reading_ap", len(aps), None)
    start = section.get_indices("scan_start", len(ap) + 1, None)
    require(
        len(start) and start[0] == 0 and start[-1] == len(ap) and (np.diff(start) >= 0).all(),
        "scan_start is not sorted",
    )
    columns = {
        name: section.get_array(name, np.float32, len(ap)) for name in ("rtt_m", "rtt_std_m", "rssi_dbm")
    }
    survey = Scans.of(aps, start, ap, (), scan_id=None, **columns)
    range_aps, rssi_aps = (tuple(section.get_list(name, str)) for name in ("range_aps", "rssi_aps"))
    range_count, rssi_count = len(range_aps), len(rssi_aps)
    is_member = section.get_array("is_member", np.bool_, None, None)
    cluster_count, point_count = is_member.shape
    fitted = FittedKnn(
        survey=survey,
        range_aps=range_aps,
        rssi_aps=rssi_aps,
        scan_point=section.get_indices("scan_point", point_count, len(survey)),
        point_xy_m=section.get_array("point_xy_m", np.float64, point_count, 2),
        point_floor=section.get_array("point_floor", np.int32, point_count),
        centres=section.get_array("centres", np.float32, cluster_count, rssi_count),
        is_member=is_member,
        range_order=section.get_indices("range_order", range_count, cluster_count, range_count),
        rssi_order=section.get_indices("rssi_order", rssi_count, cluster_count, rssi_count),
    )
    names = ("clusters", "ranges", "rssis", "std", "strategy", "neighbours", "seed")
    settings = {name: section.fields.get(name) for name in names}
    return Knn(**settings).set_fitted(fitted)  # type: ignore[arg-type]  # the constructor checks them
