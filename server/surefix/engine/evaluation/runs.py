"""The two kinds of evaluation run: on a model's held-out places, and on test scans."""

import time
from collections.abc import Sequence

import numpy as np

from surefix.engine.conformal.bins import Bin
from surefix.engine.conformal.calibrator import Calibration
from surefix.engine.conformal.quantile import compute_place_weights
from surefix.engine.data.places import find_places
from surefix.engine.data.scans import Scans
from surefix.engine.evaluation.metrics import Regions, Run
from surefix.engine.evaluation.schema import HEADLINE_CONFIDENCE
from surefix.engine.model import HeldOut, Model
from surefix.engine.online.fix_pipeline import FixPipeline

_CALIBRATION_FOLD_COUNT = 5  # each fold's regions are sized on four fifths of the places


def _cross_validate_regions(
    held_out: HeldOut, calibration: Calibration, confidences: Sequence[float]
) -> dict[float, Regions]:
    """Each place's regions as sized on other places, or by `calibration` where the others are too few."""
    spread_m = held_out.estimates.spread_m
    lists_true_floor = held_out.lists_true_floor
    regions = {
        level: Regions(*calibration.compute_regions(spread_m, level), lists_true_floor)
        for level in confidences
    }
    places, place_index = np.unique(held_out.place, return_inverse=True)
    if len(places) < _CALIBRATION_FOLD_COUNT:
        return regions
    fold = np.random.default_rng(0).permutation(len(places))[place_index] % _CALIBRATION_FOLD_COUNT
    for in_fold in (fold == number for number in range(_CALIBRATION_FOLD_COUNT)):
        fold_calibration = held_out.take(~in_fold).calibration
        for confidence, sizes in regions.items():
            radius_m, half_m = fold_calibration.compute_regions(spread_m[in_fold], confidence)
            if np.isfinite(radius_m).all() and np.isfinite(sizes.radius_m).all():
                sizes.radius_m[in_fold], sizes.half_m[in_fold] = radius_m, half_m
    return regions


def run_held_out(
    model: Model, confidences: Sequence[float] = (HEADLINE_CONFIDENCE,), *, ranged: int | None = None
) -> Run:
    """The cross-validation fixes that training stored, with `ranged` ranges or all. Places count equally."""
    key = Bin(range_count=ranged)
    held_out = model.held_out[key]
    answered = held_out.take(held_out.estimates.known)
    return Run(
        place=answered.place,
        weight=compute_place_weights(answered.place),
        truth_xy_m=answered.truth_xy_m,
        truth_floor=answered.truth_floor,
        xy_m=answered.estimates.xy_m,
        floor=answered.estimates.floor,
        regions=_cross_validate_regions(answered, model.held_out[key].calibration, confidences),
        answered_share=float(compute_place_weights(held_out.place) @ held_out.estimates.known),
    )


def run_replay(
    model: Model,
    scans: Scans,
    confidences: Sequence[float] = (HEADLINE_CONFIDENCE,),
    *,
    ranged: int | None = None,
    track: bool = False,
) -> Run:
    """`scans`, which have true positions, located in order as a server would. Scans count equally."""
    pipeline = FixPipeline(model, time.monotonic)
    solutions = pipeline.solver.solve_all(scans, ranged, track)
    fixes_by_confidence = {level: pipeline.create_fixes(scans, solutions, level) for level in confidences}
    fixes = fixes_by_confidence[confidences[0]]
    answered = np.flatnonzero(fixes.status == "ok")
    return Run(
        place=find_places(scans)[answered],
        weight=np.full(len(answered), 1 / max(len(answered), 1)),
        truth_xy_m=scans.xy_m[answered],
        truth_floor=scans.floor[answered],
        xy_m=fixes.xy_m[answered],
        floor=fixes.floor[answered],
        regions={
            level: Regions(
                level_fixes.radius_m[answered],
                level_fixes.half_m[answered],
                level_fixes.lists_floor(scans.floor)[answered],
            )
            for level, level_fixes in fixes_by_confidence.items()
        },
        answered_share=len(answered) / len(scans),
        ranged_aps=fixes.ranged or (),
    )


def run_model(
    model: Model,
    test: Scans | None,
    confidences: Sequence[float] = (HEADLINE_CONFIDENCE,),
    *,
    ranged: int | None = None,
) -> Run:
    """A replay of `test`, or the held-out places if it is None."""
    if test is None:
        return run_held_out(model, confidences, ranged=ranged)
    return run_replay(model, test, confidences, ranged=ranged)
