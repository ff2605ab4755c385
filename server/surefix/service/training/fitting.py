"""Trains a model and attaches its report."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from surefix.engine.data.scans import NO_SCANS, Scans
from surefix.engine.data.site_layout import FloorArea, KnownAp, SiteLayout
from surefix.engine.estimators.interface import Estimator
from surefix.engine.estimators.methods import create_estimator
from surefix.engine.evaluation.grading import DEFAULT_NEED_M, check_accuracy_target
from surefix.engine.evaluation.report import build_report
from surefix.engine.evaluation.survey_checks import Finding, screen_survey
from surefix.engine.evaluation.survey_checks.screening import log_finding
from surefix.engine.model import Model
from surefix.engine.training import train
from surefix.errors import InputError

ProgressCallback = Callable[[float, str], None]
"""Takes the fraction that is done and the name of the current step."""


class ScreenedSurvey(NamedTuple):
    scans: Scans
    left_out: list[str]  # the message of each finding that was excluded


def exclude_mistakes(
    survey: Scans, trust: Collection[str] = (), on_finding: Callable[[Finding], None] = log_finding
) -> ScreenedSurvey:
    """Apply the survey checks, and keep their messages for the report."""
    messages: list[str] = []

    def record_finding(finding: Finding) -> None:
        messages.append(finding.message)
        on_finding(finding)

    return ScreenedSurvey(screen_survey(survey, trust, record_finding), messages)


def fit_model(
    survey: Scans | None,
    method: str | Estimator = "radiomap",
    settings: Mapping[str, Any] | None = None,
    *,
    layout: SiteLayout | None = None,
    unlabelled: Scans | None = None,
    split: bool = False,
    test: Scans | None = None,
    need_m: float = DEFAULT_NEED_M,
    left_out: Sequence[str] = (),
    progress: ProgressCallback | None = None,
) -> Model:
    """Train and calibrate `method`, which is a name that takes `settings` or an unfitted estimator.

    The report scores the model on `test`, which is never trained on, or else on its held-out places, and
    grades it against the accuracy target `need_m`. It repeats `left_out`, from `exclude_mistakes`.
    `layout` and `unlabelled` are those of `train`; with a `layout`, `survey` may be None.
    """
    check_accuracy_target(need_m)
    estimator = create_estimator(method, **(settings or {})) if isinstance(method, str) else method
    survey = NO_SCANS if survey is None else survey
    model = train(survey, estimator, layout=layout, unlabelled=unlabelled, split=split, progress=progress)
    report = build_report(model, survey, split=split, test=test, need_m=need_m, left_out=left_out)
    return replace(model, report=dict(report))


def create_layout(aps: Sequence[KnownAp], area: Sequence[float] | None) -> SiteLayout:
    """`area` is (x_min, y_min, x_max, y_max) in metres, and applies to every floor that has an AP."""
    if area is None:
        return SiteLayout(aps)
    if len(area) != 4 or not (
        -math.inf < area[0] < area[2] < math.inf and -math.inf < area[1] < area[3] < math.inf
    ):
        raise InputError(
            "the area must be XMIN,YMIN,XMAX,YMAX in metres, with XMIN < XMAX and YMIN < YMAX, "
            f"not {','.join(f'{bound:g}' for bound in area)}"
        )
    return SiteLayout(aps, dict.fromkeys((ap.floor for ap in aps), FloorArea.from_bounds(*area)))
