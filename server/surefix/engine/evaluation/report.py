"""Builds the report that is stored with each model."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from scipy.spatial import KDTree

from surefix.engine.conformal.bins import MAIN_BIN, MANY_RANGES
from surefix.engine.data.arrays import Floats, Ints
from surefix.engine.data.places import find_places, stack_floors
from surefix.engine.data.scans import Scans
from surefix.engine.data.site_layout import LayoutSummary
from surefix.engine.evaluation.error_map import MAX_MAP_POINTS, build_error_map, suggest_survey_points
from surefix.engine.evaluation.grading import DEFAULT_NEED_M, grade_report
from surefix.engine.evaluation.metrics import REPORTED_CONFIDENCES
from surefix.engine.evaluation.runs import run_model
from surefix.engine.evaluation.schema import (
    REPORT_VERSION,
    ApFinding,
    ApPosition,
    Basis,
    Cluster,
    Grading,
    Layout,
    RangesRow,
    Ranging,
    Report,
    SurveySize,
    SurveySuggestion,
    make_position,
    round_figure,
)
from surefix.engine.model import Model
from surefix.engine.ranging.airtime import RANGES_PER_AP_PER_S, compute_phone_capacity, compute_traffic_share
from surefix.errors import InputError

_MAX_APS_PER_CLUSTER = 5  # a phone seldom ranges an AP further down the list
_MAX_LEFT_OUT_MESSAGES = 10  # bounds the report's size
_SAME_POINT_M = 0.05  # closer than anyone stands by chance, so the survey's mark was reused


def get_stored_report(model: Model) -> Report:
    if not model.report:
        raise InputError("the model has no report; train it with surefix.train or surefix fit")
    return cast(Report, model.report)


def build_report(
    model: Model,
    survey: Scans,
    *,
    split: bool = False,
    test: Scans | None = None,
    need_m: float = DEFAULT_NEED_M,
    left_out: Sequence[str] = (),
) -> Report:
    """Score `model`, which was trained on `survey`, on `test` or else on its held-out places.

    `left_out` has the messages of the survey findings whose scans were excluded from `survey`.
    """
    basis: Basis = "model" if model.calibration == "model" else "split" if split else "folds"
    report = _measure_model(model, _measure_survey(survey), basis if test is None else "test", test)
    if model.layout:
        _add_layout(report, model, model.layout)
    if left_out:
        report["left_out"] = list(left_out[:_MAX_LEFT_OUT_MESSAGES])
    if test is not None and len(survey):
        report["repeats_survey"] = _repeats_points(test, survey.xy_m, survey.floor)
    report["verdict"] = grade_report(report, need_m)
    return report


def build_test_report(model: Model, test: Scans, need_m: float = DEFAULT_NEED_M) -> Report:
    """Score a stored model on `test`. Its held-out places stand in for its survey, which may be gone."""
    stored, held_out = get_stored_report(model), model.held_out[MAIN_BIN]
    report = _measure_model(model, stored["survey"], "test", test)
    if "left_out" in stored:
        report["left_out"] = stored["left_out"]
    if "layout" in stored:
        report["calibration"], report["layout"] = model.calibration, stored["layout"]
    if model.calibration == "model":
        report["survey_next"] = stored["survey_next"]
    report["repeats_survey"] = _repeats_points(test, held_out.truth_xy_m, held_out.truth_floor)
    report["verdict"] = grade_report(report, need_m)
    return report


def _measure_model(model: Model, survey_size: SurveySize, basis: Basis, test: Scans | None) -> Report:
    """The report with a placeholder for its grading."""
    if test is not None and not (len(test) and np.isfinite(test.xy_m).all()):
        raise InputError("a test needs at least one scan, and every test scan needs x_m and y_m")
    run = run_model(model, test, REPORTED_CONFIDENCES)
    held_out = model.held_out[MAIN_BIN]
    error_map = build_error_map(run)
    ap_positions = model.estimator.get_ap_positions()
    return Report(
        version=REPORT_VERSION,
        method=model.estimator.method,
        basis=basis,
        survey=survey_size,
        scored_places=len(np.unique(run.place)),
        calibration_places=len(np.unique(held_out.place[held_out.estimates.known]))
        * (model.calibration == "survey"),
        max_confidence=float(model.max_confidence),
        verdict=Grading(grade="poor", need_m=DEFAULT_NEED_M, headline="", advice=[]),
        errors=run.compute_errors() if len(run) else None,
        error_percentiles_m=run.compute_error_percentiles(),
        coverage=[row for confidence in run.regions if (row := run.compute_coverage(confidence))],
        error_map=error_map,
        survey_next=suggest_survey_points(error_map, is_surveyed=test is None),
        aps=[
            ApPosition(ap=ap, **make_position(*position))
            for ap, position in ap_positions.items()
            if np.isfinite(position).all()
        ],
        ranging=_measure_ranging(model, test),
    )


def _add_layout(report: Report, model: Model, layout: LayoutSummary) -> None:
    report["calibration"] = model.calibration
    report["layout"] = Layout(
        known_aps=len(layout.aps),
        unlabelled_scans=layout.unlabelled_scan_count,
        check_points_needed=len(layout.check_points),
        findings=[
            ApFinding(
                kind=finding.kind,
                aps=list(finding.aps),
                message=finding.message,
                suggested=[
                    ApPosition(ap=ap.ap, **make_position(ap.floor, ap.x_m, ap.y_m))
                    for ap in finding.suggested
                ],
            )
            for finding in layout.findings
        ],
    )
    size = report["survey"]
    size["floors"] = sorted({*size["floors"], *(ap.floor for ap in layout.aps)})
    size["aps"] = len(model.aps)
    if likelihood := model.estimator.likelihood:
        size["ranging_aps"] = int(likelihood.tree.ranging_aps.sum())
    if layout.check_points:
        reason = "A check point here measures the real error."
        report["survey_next"] = [
            SurveySuggestion(**make_position(*point), reason=reason) for point in layout.check_points
        ]


def _repeats_points(test: Scans, survey_xy_m: Floats, survey_floor: Ints) -> bool:
    """Whether most of `test` was taken at the survey's standing points, or copies the survey's walks."""
    tree = KDTree(np.unique(stack_floors(survey_xy_m, survey_floor), axis=0))
    distance_m = tree.query(stack_floors(test.xy_m, test.floor))[0]
    return bool(np.mean(distance_m <= np.where(test.walk < 0, _SAME_POINT_M, 0)) > 0.5)


def _measure_survey(survey: Scans) -> SurveySize:
    return SurveySize(
        scans=len(survey),
        places=int(find_places(survey).max()) + 1 if len(survey) else 0,
        walks=len(np.unique(survey.walk[survey.walk >= 0])),
        aps=int(np.count_nonzero(np.bincount(survey.ap))),
        ranging_aps=len(survey.list_aps_with("rtt_m")),
        floors=np.unique(survey.floor).tolist(),
    )


def _measure_ranging(model: Model, test: Scans | None) -> Ranging | None:
    if model.ranging_plan is None:
        return None
    clusters, planned_share = model.ranging_plan.list_clusters(), model.ranging_plan.get_shares()
    runs = {count: run_model(model, test, ranged=count) for count in range(MANY_RANGES)}
    share = planned_share if test is None else compute_traffic_share(runs[1].ranged_aps)
    phone_capacity = compute_phone_capacity(share)
    if phone_capacity is None:
        return None
    point_stride = len(model.ranging_plan.place_cluster) // MAX_MAP_POINTS + 1
    return Ranging(
        by_ranges=[
            RangesRow(ranges=count, errors=run.compute_errors(), coverage=run.compute_coverage())
            for count, run in runs.items()
            if len(run)
        ],
        clusters=[
            Cluster(
                id=number,
                aps=cluster.aps[:_MAX_APS_PER_CLUSTER],
                points=[
                    make_position(floor, *xy_m)
                    for floor, xy_m in zip(
                        cluster.floors[::point_stride], cluster.xy_m[::point_stride], strict=True
                    )
                ],
            )
            for number, cluster in enumerate(clusters)
        ],
        share={ap: round_figure(share[ap]) for ap in sorted(share, key=lambda ap: -share[ap])},
        phones=phone_capacity,
        ideal_phones=max(RANGES_PER_AP_PER_S * len(planned_share), phone_capacity),
    )
