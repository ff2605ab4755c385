"""From a survey to a model: fit, hold out places, plan the ranging, and replay what will be deployed."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from surefix.engine.data.arrays import Bools
from surefix.engine.data.limits import MAX_SITE_EXTENT_M
from surefix.engine.data.places import find_places
from surefix.engine.data.scans import NO_SCANS, Scans
from surefix.engine.data.site_layout import LayoutSummary, SiteLayout
from surefix.engine.estimators.interface import Estimator
from surefix.engine.estimators.radiomap import RadioMap
from surefix.engine.estimators.radiomap.likelihood_map import LikelihoodMap
from surefix.engine.model import Model
from surefix.engine.parallel import map_in_threads
from surefix.engine.ranging.plan import RangingPlan
from surefix.engine.ranging.planning import build_ranging_plan
from surefix.engine.validation.check_points import MIN_CHECK_POINTS, suggest_check_points
from surefix.engine.validation.cross_validation import validate_likelihood, validate_point_estimator
from surefix.engine.validation.folds import Folds, create_folds, sample_places
from surefix.engine.validation.simulation import simulate_walks
from surefix.errors import InputError

FOLD_COUNT, SPLIT_FOLD_COUNT = 10, 3
SMALL_SURVEY_PLACES, SMALL_SURVEY_FOLD_COUNT = 200, 20  # a small map without a tenth of it is much worse
MAX_PLAN_SCANS = 40_000  # a few scans of each place of a large campus
MIN_LAYOUT_OUTLIER_LIMIT = 0.45  # a few check points or a simulation lack the worst ordinary scans

type Progress = Callable[[float, str], None]


def train(
    survey: Scans | None,
    estimator: Estimator | None = None,
    *,
    layout: SiteLayout | None = None,
    unlabelled: Scans | None = None,
    split: bool = False,
    progress: Progress | None = None,
) -> Model:
    """Fit and calibrate `estimator`, a radio map by default.

    By default every place is in the model and is held out once, in one of several folds. With `split` a
    third of the places stay out of the model for good, which costs accuracy and makes the guarantee exact.

    `layout` gives a radio map known AP positions. Then `survey` may be None, and `unlabelled` scans are used
    without their positions. Until the survey has enough places, the regions are sized on simulated scans.
    """
    survey, unlabelled, estimator = survey or NO_SCANS, unlabelled or NO_SCANS, estimator or RadioMap()
    if layout is None and len(unlabelled):
        raise InputError("unlabelled scans can be used only with known AP positions")
    if layout is None or len(survey):
        _check_survey(survey)
    report_progress = progress or (lambda _fraction, _step: None)
    with threadpool_limits(1, "blas"):  # the matrices are small, so BLAS threads only contend
        report_progress(0.05, "learning the site")
        if layout is None:
            folds = _create_folds(survey, split, estimator.has_cheap_refit)
            estimator = estimator.fit(survey.take(~folds.is_held_out) if split else survey)
            model = _cross_validate(estimator, folds, split, report_progress)
        elif isinstance(estimator, RadioMap):
            model = _train_with_layout(estimator, survey, layout, unlabelled, split, report_progress)
        else:
            raise InputError(f"known AP positions need the method radiomap, not {estimator.method}")
    report_progress(1.0, "done")
    return model


def _create_folds(survey: Scans, split: bool, has_cheap_refit: bool) -> Folds:
    place = find_places(survey)
    is_small = has_cheap_refit and place.max() < SMALL_SURVEY_PLACES
    fold_count = SPLIT_FOLD_COUNT if split else SMALL_SURVEY_FOLD_COUNT if is_small else FOLD_COUNT
    return create_folds(survey, place, fold_count, max_used_count=1 if split else fold_count)


def _cross_validate(
    estimator: Estimator,
    folds: Folds,
    split: bool,
    report_progress: Progress,
    plan: RangingPlan | None = None,
) -> Model:
    """Without a `plan`, a radio map gets one from the scans that it was fitted to."""

    def refit_without(fold: int) -> Estimator:
        step = f"holding out places, fold {fold + 1} of {folds.used_count}"
        report_progress(0.35 + 0.45 * fold / folds.used_count, step)
        return estimator if split else estimator.refit(folds.survey.take(folds.fold != fold))

    if (likelihood := estimator.likelihood) is None:
        return validate_point_estimator(estimator, folds, map(refit_without, range(folds.used_count)))
    refits = map_in_threads(refit_without, range(folds.used_count))
    fold_maps = [refit.likelihood for refit in refits if refit.likelihood]
    report_progress(0.8, "planning which APs to range")
    plan = plan or _plan_ranging(likelihood, folds, ~(folds.is_held_out & split))
    report_progress(0.85, "calibrating the regions")
    return validate_likelihood(estimator, likelihood, plan, folds, fold_maps)


def _plan_ranging(likelihood: LikelihoodMap, folds: Folds, is_fitted: Bools) -> RangingPlan | None:
    sample = np.flatnonzero(is_fitted)[sample_places(folds.place[is_fitted], MAX_PLAN_SCANS)]
    place = np.unique(folds.place[sample], return_inverse=True)[1]
    return build_ranging_plan(likelihood, folds.survey.take(sample), place)


def _train_with_layout(
    estimator: RadioMap,
    survey: Scans,
    layout: SiteLayout,
    unlabelled: Scans,
    split: bool,
    report_progress: Progress,
) -> Model:
    """Calibrate on the survey if it has enough places, and never on estimated positions."""
    folds = _create_folds(survey, split, has_cheap_refit=not len(unlabelled)) if len(survey) else None
    unlabelled = replace(unlabelled, xy_m=np.full((len(unlabelled), 2), np.nan))
    estimator.fit(survey.take(~folds.is_held_out) if folds and split else survey, layout, unlabelled)
    fit, inputs, likelihood = estimator.layout_fit, estimator.layout_inputs, estimator.likelihood
    assert fit and inputs
    summary = LayoutSummary(fit.aps, len(inputs.estimated), fit.findings)
    if folds and not inputs.priors:
        return replace(_cross_validate(estimator, folds, split, report_progress), layout=summary)

    simulated = simulate_walks(likelihood, inputs.model_error_m)
    simulated_folds = Folds(
        simulated, find_places(simulated), np.zeros(len(simulated), np.int64), used_count=1
    )
    plan = _plan_ranging(likelihood, simulated_folds, simulated_folds.is_held_out)
    check_points = suggest_check_points(
        survey, inputs.estimated, inputs.priors, MIN_CHECK_POINTS * (SPLIT_FOLD_COUNT if split else 1)
    )
    if folds and not check_points:
        model = _cross_validate(estimator, folds, split, report_progress, plan)
    else:
        report_progress(0.6, "sizing the regions from the noise model")
        model = validate_likelihood(estimator, likelihood, plan, simulated_folds, [likelihood])
        model = replace(model, calibration="model")
    outlier_limit = max(model.outlier_limit, MIN_LAYOUT_OUTLIER_LIMIT)
    return replace(model, outlier_limit=outlier_limit, layout=summary._replace(check_points=check_points))


def _check_survey(survey: Scans) -> None:
    if not len(survey.ap):
        raise InputError("there are no readings to train on; add a survey first")
    if not np.isfinite(survey.xy_m).all():
        raise InputError("every scan of a survey needs x_m and y_m")
    for name, axis in zip(("x_m", "y_m"), survey.xy_m.T, strict=True):
        if np.ptp(axis) > MAX_SITE_EXTENT_M:
            raise InputError(
                f"{name} runs from {axis.min():g} to {axis.max():g}, past the limit of "
                f"{MAX_SITE_EXTENT_M:g} m on a site's extent; is a coordinate mistyped?"
            )
