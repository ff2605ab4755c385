"""Every kind of fix that a model will give, made at held-out places so that each can be calibrated."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from surefix.engine.conformal.bins import MAX_BINNED_RANGES, Bin, list_range_counts
from surefix.engine.data.posterior import SINGLE, STALE, Estimates
from surefix.engine.estimators.interface import Estimator
from surefix.engine.estimators.radiomap.likelihood_map import LikelihoodMap
from surefix.engine.model import HeldOut, Model
from surefix.engine.online.device_state import DeviceState
from surefix.engine.online.point_solver import PointSolver
from surefix.engine.online.replay import PlannedMap, replay_scans
from surefix.engine.online.solver import Solutions
from surefix.engine.ranging.plan import RangingPlan
from surefix.engine.validation.drift import measure_drift_factor, select_min_floor_share, select_outlier_limit
from surefix.engine.validation.folds import Folds
from surefix.engine.validation.scenarios import Scenario, make_drifted, make_fresh, make_stale
from surefix.engine.validation.tours import create_tracking_scenarios

MAX_DRIFTED_SCANS = 500  # fix the drift factor to a few percent


def validate_point_estimator(estimator: Estimator, folds: Folds, refits: Iterable[Estimator]) -> Model:
    """Calibrate with every range and with a few. Only one refit at a time is in memory."""
    ranging_aps, sample = frozenset(folds.survey.list_aps_with("rtt_m")), folds.sample_held_out()
    sample = sample[np.argsort(folds.fold[sample], kind="stable")]
    parts = {count: [Estimates.create_empty()] for count in list_range_counts(bool(ranging_aps))}
    for number, refit in enumerate(refits):
        scans = folds.survey.take(sample[folds.fold[sample] == number])
        for count, estimates in parts.items():
            estimates.append(PointSolver(refit, ranging_aps).solve_all(scans, count, False).estimates)
    held_out = {
        Bin(SINGLE, count): folds.create_held_out(sample, Estimates.concatenate(parts[count]))
        for count in parts
    }
    return Model(estimator, held_out, ranging_aps=ranging_aps)


def validate_likelihood(
    estimator: Estimator,
    likelihood: LikelihoodMap,
    plan: RangingPlan | None,
    folds: Folds,
    refits: Sequence[LikelihoodMap],
) -> Model:
    """Replay each kind of fix through the fix pipeline, for each number of ranges.

    The devices have their trained offsets and learn nothing, so the order of the scenarios does not matter.
    """
    maps = [PlannedMap(refit, plan and plan.assign_cells(refit.tree)) for refit in refits or [likelihood]]
    names = enumerate((None, *folds.survey.devices), -1)
    states = {number: DeviceState.create(likelihood, name) for number, name in names}

    def replay_scenario(
        scenario: Scenario, range_count: int | None, outlier_limit: float = np.inf
    ) -> Solutions:
        map_index = np.where(folds.is_held_out[scenario.source], folds.fold[scenario.source], 0)
        return replay_scans(
            scenario.scans, maps, map_index, states, outlier_limit, range_count, scenario.is_tracked
        )

    sample = np.random.default_rng(0).permutation(folds.sample_held_out())  # a crowd arrives in no order
    scans, range_counts = folds.survey.take(sample), list_range_counts(plan is not None)
    fresh = Scenario(make_fresh(scans), sample)
    later = np.arange(min(len(sample), MAX_DRIFTED_SCANS))
    drifted_scenario = Scenario(make_drifted(fresh.scans.take(later)), sample[later])
    drifted = {
        count: replay_scenario(drifted_scenario, count)
        for count in range_counts
        if count != MAX_BINNED_RANGES
    }
    outlier_limit = select_outlier_limit([drifted[count] for count in range_counts if not count])
    min_floor_share = select_min_floor_share(drifted[None].estimates)

    held_out: dict[Bin, HeldOut] = {}
    scenarios = {
        SINGLE: fresh,
        STALE: Scenario(make_stale(scans), sample),
        **create_tracking_scenarios(folds),
    }
    for count in range_counts:
        bins = {}
        for kind, scenario in scenarios.items():
            # A tour also passes through places that no fold holds out. They are followed and not scored.
            is_scored = folds.is_held_out[scenario.source]
            estimates = replay_scenario(scenario, count, outlier_limit).estimates.take(is_scored)
            bins[kind] = folds.create_held_out(scenario.source[is_scored], estimates, min_floor_share)
        drift_factor = 1.0  # three or more ranges decide a fix, and they hardly change from day to day
        if plan is None or (count is not None and count < MAX_BINNED_RANGES):
            drift_factor = measure_drift_factor(
                bins[SINGLE].take(later), drifted[count].estimates, bool(count)
            )
        for kind, own in bins.items():
            # The error of a stale fix is mostly the walk since its scan, which does not drift.
            held_out[Bin(kind, count)] = own if kind == STALE else replace(own, drift_factor=drift_factor)
    return Model(estimator, held_out, plan, outlier_limit, min_floor_share)
