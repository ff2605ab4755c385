"""`surefix.train` and `surefix.evaluate`: the commands `fit` and `evaluate` as functions."""

import logging
from collections.abc import Collection, Sequence
from typing import Any, Protocol

from surefix.engine.data.scans import Scans, join_scans
from surefix.engine.data.site_layout import KnownAp, SiteLayout
from surefix.engine.estimators.baselines.regressor import Regressor
from surefix.engine.estimators.interface import Estimator
from surefix.engine.evaluation.grading import DEFAULT_NEED_M
from surefix.engine.evaluation.report import build_test_report
from surefix.engine.evaluation.schema import Evaluation, wrap_report
from surefix.engine.model import Model
from surefix.errors import InputError
from surefix.formats.ap_file import ApSource, read_aps
from surefix.formats.scan_file import Source, read_scans, read_surveys
from surefix.service.training.evaluating import evaluate_survey
from surefix.service.training.fitting import ProgressCallback, create_layout, exclude_mistakes, fit_model

_logger = logging.getLogger(__name__)


class SklearnRegressor(Protocol):
    def fit(self, features: Any, targets: Any, /) -> Any: ...
    def predict(self, features: Any, /) -> Any: ...


type Survey = Scans | Source | list[Source] | tuple[Source, ...]
type Method = str | Estimator | SklearnRegressor


def train(
    survey: Survey | None = None,
    method: Method = "radiomap",
    *,
    aps: ApSource | Sequence[KnownAp] | SiteLayout | None = None,
    area: Sequence[float] | None = None,
    unlabelled: Survey | None = None,
    split: bool = False,
    need_m: float = DEFAULT_NEED_M,
    trust: Collection[str] = (),
    progress: ProgressCallback | None = None,
    **settings: Any,
) -> Model:
    """Train and calibrate a model, with its report in `model.report`, as `surefix fit` does.

    `survey` is scans, a path, a frame, or a list of paths and frames with the oldest first. `method` is
    "radiomap", "forest" or "knn" with its `settings`, an `Estimator`, or any scikit-learn regressor.
    `split` calibrates on places that are never trained on, and `need_m` is the report's accuracy target.
    Scans that the survey checks reject are logged and left out, unless `trust` names the finding.

    With `aps`, the known AP positions, `survey` is optional. `area` is (x_min, y_min, x_max, y_max),
    where phones can be; a `SiteLayout` has an area for each floor instead. `unlabelled` is scans without
    positions, in any form that `survey` takes. Findings about the APs are logged.
    """
    estimator = _resolve_method(method, settings)
    layout, walks = _read_layout(aps, area), _read_unlabelled(unlabelled)
    scans, left_out = (None, []) if survey is None else exclude_mistakes(_read_survey(survey), trust)
    model = fit_model(
        scans,
        estimator,
        settings,
        layout=layout,
        unlabelled=walks,
        split=split,
        need_m=need_m,
        left_out=left_out,
        progress=progress,
    )
    for finding in model.layout.findings if model.layout else ():
        _logger.warning(finding.message)
    return model


def evaluate(
    survey: Survey | Model,
    test: Scans | Source | None = None,
    method: Method = "radiomap",
    *,
    split: bool = False,
    need_m: float = DEFAULT_NEED_M,
    compare_methods: bool = False,
    trust: Collection[str] = (),
    progress: ProgressCallback | None = None,
    **settings: Any,
) -> Evaluation:
    """Train on `survey` and measure error and coverage on `test`, or else on held-out places.

    The result is what `surefix evaluate --json` prints. `compare_methods` adds the other methods, which
    takes several times as long. A trained model in place of `survey` is scored on `test` as it is. The other
    arguments are those of `train`.
    """
    test_scans = test if test is None or isinstance(test, Scans) else read_scans(test, survey=True)
    if isinstance(survey, Model):
        if test_scans is None:
            raise InputError("evaluating a trained model needs `test`; its held-out report is model.report")
        if method != "radiomap" or split or compare_methods or settings:
            raise InputError("method, split, compare_methods and settings need a survey, not a trained model")
        return wrap_report(build_test_report(survey, test_scans, need_m))
    scans, left_out = exclude_mistakes(_read_survey(survey), trust)
    return evaluate_survey(
        scans,
        test_scans,
        _resolve_method(method, settings),
        settings,
        split=split,
        need_m=need_m,
        left_out=left_out,
        compare_methods=compare_methods,
        progress=progress,
    )


def _read_survey(survey: Survey) -> Scans:
    if isinstance(survey, Scans):
        return survey
    sources = survey if isinstance(survey, list | tuple) else [survey]
    if not sources:
        raise InputError("survey is an empty list; give at least one path or frame")
    return read_surveys(sources)


def _read_layout(
    aps: ApSource | Sequence[KnownAp] | SiteLayout | None, area: Sequence[float] | None
) -> SiteLayout | None:
    if aps is None or isinstance(aps, SiteLayout):
        if area is not None:
            raise InputError("area needs aps as a path, a frame or a list of KnownAp")
        return aps
    if isinstance(aps, Sequence) and not isinstance(aps, str | bytes):
        return create_layout([KnownAp(*ap) for ap in aps], area)
    return create_layout(read_aps(aps), area)


def _read_unlabelled(sources: Survey | None) -> Scans | None:
    if sources is None or isinstance(sources, Scans):
        return sources
    return join_scans(
        [
            read_scans(one, survey=False)
            for one in (sources if isinstance(sources, list | tuple) else [sources])
        ]
    )


def _resolve_method(method: Method, settings: dict[str, Any]) -> str | Estimator:
    if isinstance(method, str):
        return method
    if settings:
        raise InputError(f"{next(iter(settings))} is a setting of a named method; set it on the estimator")
    return method if isinstance(method, Estimator) else Regressor(method)
