"""The current format of a model. Every name in the file is spelt out here, apart from the engine's names.

A change to what these functions write needs a new FORMAT_VERSION and a migration.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from surefix.engine.conformal.bins import Bin, list_range_counts
from surefix.engine.data.posterior import FUSED, SINGLE, STALE, TRACKED, Estimates
from surefix.engine.estimators.interface import Estimator
from surefix.engine.model import HeldOut, Model
from surefix.engine.ranging.plan import CANDIDATE, RangingPlan
from surefix.errors import InputError
from surefix.formats.model_file.baselines import read_forest, read_knn, write_forest, write_knn
from surefix.formats.model_file.container import Document, Section, require
from surefix.formats.model_file.radiomap import read_radiomap, write_radiomap


class _EstimatorFormat(NamedTuple):
    write: Callable[[Any], Document]
    read: Callable[[Section], Estimator]


_ESTIMATOR_FORMATS = {
    "radiomap": _EstimatorFormat(write_radiomap, read_radiomap),
    "forest": _EstimatorFormat(write_forest, read_forest),
    "knn": _EstimatorFormat(write_knn, read_knn),
}
_KINDS = {"single": SINGLE, "stale": STALE, "tracked": TRACKED, "fused": FUSED}
_KIND_NAMES = {kind: name for name, kind in _KINDS.items()}


def write_model(model: Model) -> Document:
    method = model.estimator.method
    if method not in _ESTIMATOR_FORMATS:
        raise InputError(
            f"a model file contains no pickle, so it holds only the methods {', '.join(_ESTIMATOR_FORMATS)}; "
            f"{method} cannot be saved"
        )
    return {
        "method": method,
        "estimator": _ESTIMATOR_FORMATS[method].write(model.estimator),
        "bins": [_write_bin(key, held_out) for key, held_out in model.held_out.items()],
        "ranging_plan": model.ranging_plan and _write_plan(model.ranging_plan),
        "outlier_limit": float(model.outlier_limit),
        "min_floor_share": model.min_floor_share,
        "ranging_aps": sorted(model.ranging_aps),
        "calibration": model.calibration,
        "report": model.report,
    }


def read_model(document: Section) -> Model:
    method = document.get("method", str)
    require(method in _ESTIMATOR_FORMATS, f"its method is {method!r}")
    estimator = _ESTIMATOR_FORMATS[method].read(document.get_section("estimator"))
    has_plan = document.fields.get("ranging_plan") is not None
    model = Model(
        estimator=estimator,
        held_out=dict(_read_bin(Section(fields)) for fields in document.get_list("bins", dict)),
        ranging_plan=_read_plan(document.get_section("ranging_plan"), estimator) if has_plan else None,
        outlier_limit=document.get("outlier_limit", float),
        min_floor_share=document.get("min_floor_share", float),
        ranging_aps=frozenset(document.get_list("ranging_aps", str)),
        calibration="model" if document.fields.get("calibration") == "model" else "survey",
        report=document.get("report", dict),
        format_version=document.get("trained_version", int),
    )
    kinds = _KINDS.values() if estimator.likelihood else [SINGLE]
    expected_bins = {Bin(kind, count) for kind in kinds for count in list_range_counts(model.has_ranges)}
    require(expected_bins <= model.held_out.keys(), "a calibration bin is missing")
    return model


def _write_bin(key: Bin, held_out: HeldOut) -> Document:
    return {
        "kind": _KIND_NAMES[key.kind],
        "range_count": key.range_count,
        "place": held_out.place,
        "survey": held_out.survey,
        "truth_xy_m": held_out.truth_xy_m,
        "truth_floor": held_out.truth_floor,
        "lists_true_floor": held_out.lists_true_floor,
        "drift_factor": held_out.drift_factor,
        "known": held_out.estimates.known,
        "floor": held_out.estimates.floor,
        "xy_m": held_out.estimates.xy_m,
        "spread_m": held_out.estimates.spread_m,
    }


def _read_bin(section: Section) -> tuple[Bin, HeldOut]:
    kind = section.get("kind", str)
    require(kind in _KINDS, f"a calibration bin is of kind {kind!r}")
    range_count = None if section.fields.get("range_count") is None else section.get("range_count", int)
    place = section.get_array("place", np.int64, None)
    count = len(place)
    estimates = Estimates(
        known=section.get_array("known", np.bool_, count),
        floor=section.get_array("floor", np.int32, count),
        xy_m=section.get_array("xy_m", np.float64, count, 2),
        spread_m=section.get_array("spread_m", np.float64, count, 2),
    )
    return Bin(_KINDS[kind], range_count), HeldOut(
        place=place,
        survey=section.get_array("survey", np.int32, count),
        truth_xy_m=section.get_array("truth_xy_m", np.float64, count, 2),
        truth_floor=section.get_array("truth_floor", np.int32, count),
        estimates=estimates,
        lists_true_floor=section.get_array("lists_true_floor", np.bool_, count),
        drift_factor=section.get("drift_factor", float),
    )


def _write_plan(plan: RangingPlan) -> Document:
    return {
        "place_floor": plan.place_floor,
        "place_xy_m": plan.place_xy_m,
        "place_cluster": plan.place_cluster,
        "cell_cluster": plan.cell_cluster,
        "candidate_ap": plan.candidates["ap"],
        "candidate_success_rate": plan.candidates["success_rate"],
        "candidate_x_m": plan.candidates["x_m"],
        "candidate_y_m": plan.candidates["y_m"],
        "candidate_height_m": plan.candidates["height_m"],
        "passive_covariance_m2": plan.passive_covariance_m2,
        "price": plan.price,
        "share": plan.share,
    }


def _read_plan(section: Section, estimator: Estimator) -> RangingPlan:
    ap_count = len(estimator.aps)
    cell_count = estimator.likelihood.tree.cell_count if estimator.likelihood else 0
    ap = section.get_indices("candidate_ap", ap_count, None, None, start=-1)
    candidates, cluster_count = np.empty(ap.shape, CANDIDATE), len(ap) - 1
    candidates["ap"] = ap
    candidates["success_rate"] = section.get_array("candidate_success_rate", np.float64, *ap.shape)
    candidates["x_m"] = section.get_array("candidate_x_m", np.float64, *ap.shape)
    candidates["y_m"] = section.get_array("candidate_y_m", np.float64, *ap.shape)
    candidates["height_m"] = section.get_array("candidate_height_m", np.float64, *ap.shape)
    place_floor = section.get_array("place_floor", np.int32, None)
    return RangingPlan(
        aps=estimator.aps,
        place_floor=place_floor,
        place_xy_m=section.get_array("place_xy_m", np.float64, len(place_floor), 2),
        place_cluster=section.get_indices("place_cluster", cluster_count, len(place_floor)),
        cell_cluster=section.get_indices("cell_cluster", cluster_count, cell_count).astype(np.int16),
        candidates=candidates,
        passive_covariance_m2=section.get_array("passive_covariance_m2", np.float64, cluster_count, 3),
        price=section.get_array("price", np.float64, ap_count),
        share=section.get_array("share", np.float64, ap_count),
    )
