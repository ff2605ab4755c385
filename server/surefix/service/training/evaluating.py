"""Evaluates a survey: one method's report, with the other methods for comparison."""

from collections.abc import Mapping, Sequence
from typing import Any

from surefix.engine.data.places import find_places
from surefix.engine.data.scans import Scans
from surefix.engine.estimators.baselines.fingerprints import sample_places_evenly
from surefix.engine.estimators.interface import Estimator
from surefix.engine.estimators.methods import METHODS, create_estimator
from surefix.engine.evaluation.grading import DEFAULT_NEED_M
from surefix.engine.evaluation.knn_study import run_knn_study
from surefix.engine.evaluation.per_axis import evaluate_axis_intervals
from surefix.engine.evaluation.report import get_stored_report
from surefix.engine.evaluation.runs import run_held_out, run_model
from surefix.engine.evaluation.schema import Evaluation, MethodRow, wrap_report
from surefix.engine.training import train
from surefix.service.training.fitting import ProgressCallback, fit_model

# A forest is refitted for every fold, so on all of a large survey the comparison would take an hour.
_MAX_SAMPLE_READINGS = 60_000
_MIN_STUDY_SCANS_PER_PLACE = 2  # with fewer, no point has both a training scan and a test scan
_AXIS_CONFIDENCES = (0.9, 0.95)  # the levels of the forest paper's tables


def evaluate_survey(
    survey: Scans,
    test: Scans | None = None,
    method: str | Estimator = "radiomap",
    settings: Mapping[str, Any] | None = None,
    *,
    split: bool = False,
    need_m: float = DEFAULT_NEED_M,
    left_out: Sequence[str] = (),
    compare_methods: bool = True,
    progress: ProgressCallback | None = None,
) -> Evaluation:
    """Train `method` on `survey` and score it on `test`, or else on held-out places.

    With `compare_methods`, the other methods are scored in the same way, and `knn` with every mix of
    signals. On a large survey the published methods are trained on a sample of each place's scans.
    """
    method_name = method if isinstance(method, str) else method.method
    other_names = [name for name in METHODS if name != method_name and compare_methods]
    names = [method_name, *other_names]
    step_count = len(names) + compare_methods
    report_progress = progress or (lambda _fraction, _step: None)

    def make_step_callback(name: str) -> ProgressCallback:
        step_index = names.index(name)
        return lambda fraction, _step: report_progress(
            (step_index + fraction) / step_count, f"Training {name}"
        )

    model = fit_model(
        survey,
        method,
        settings,
        split=split,
        test=test,
        need_m=need_m,
        left_out=left_out,
        progress=make_step_callback(method_name),
    )
    evaluation = wrap_report(get_stored_report(model))
    calibration_run, test_run = run_held_out(model, ()), run_model(model, test)
    evaluation["per_axis"] = [
        row
        for level in _AXIS_CONFIDENCES
        if (row := evaluate_axis_intervals(calibration_run, test_run, level))
    ]
    if not compare_methods:
        return evaluation
    sample = _sample_scans(survey)
    for name in other_names:
        scans = survey if name == "radiomap" else sample
        run = run_model(
            train(scans, create_estimator(name), split=split, progress=make_step_callback(name)), test
        )
        if len(run):
            evaluation["methods"].append(
                MethodRow(
                    method=name,
                    scans=len(scans),
                    errors=run.compute_errors(),
                    error_percentiles_m=run.compute_error_percentiles(),
                    coverage=run.compute_coverage(),
                )
            )
    place_count = evaluation["report"]["survey"]["places"]
    if len(sample) >= min(len(survey), _MIN_STUDY_SCANS_PER_PLACE * place_count):
        report_progress(len(names) / step_count, "Testing each mix of ranges and RSSIs")
        knn_settings = settings if settings and method_name == "knn" else {}
        evaluation["knn"] = run_knn_study(
            sample, None if test is None else _sample_scans(test), **knn_settings
        )
    return evaluation


def _sample_scans(scans: Scans) -> Scans:
    scan_count = len(scans) * _MAX_SAMPLE_READINGS // max(len(scans.ap), 1)
    return scans.take(sample_places_evenly(find_places(scans), scan_count))
