"""From one scan's readings to its posterior."""

import numpy as np

from surefix.engine.compiled import compiled, store_record
from surefix.engine.data.arrays import Floats, Ints, Records
from surefix.engine.data.posterior import NO_OTHER_FLOORS, POSTERIOR, SINGLE, STALE, Gaussian, Posterior
from surefix.engine.data.readings import MAX_FRESH_AGE_S, compute_passive_age
from surefix.engine.estimators.radiomap.grid_tree import GridTree
from surefix.engine.estimators.radiomap.infer.hypotheses import GOOD_MISFIT, match_observations
from surefix.engine.estimators.radiomap.infer.observations import (
    blank_faulty_aps,
    count_observations,
    count_unknown_aps,
    create_observations,
)
from surefix.engine.estimators.radiomap.infer.outlier_score import MIN_REDUNDANT_RANGES, compute_outlier_score
from surefix.engine.estimators.radiomap.infer.search import NO_PRIORS, Priors

DRIFT_M_S, MAX_DRIFT_M = 0.6, 20.0  # how far a walker moves along one axis after a reading
OWN_OFFSET_INFLATION = 1.0  # a free offset also absorbs multipath, which the posterior does not expect

NO_POSTERIOR = Posterior(
    Gaussian(0, 0.0, 0.0, 0.0, 0.0, 0.0),
    NO_OTHER_FLOORS,
    0,
    0.0,
    0,
    0,
    0.0,
    False,
    SINGLE,
    0.0,
    0.0,
)


@compiled
def solve_observations(
    tree: GridTree, observations: Records, unknown_count: int, priors: Priors
) -> Posterior:
    """`unknown_count` is the number of loud APs in the scan that the map does not know."""
    counts, settings = count_observations(observations, unknown_count), tree.settings[0]
    if not counts.ap_count:
        return NO_POSTERIOR
    match = match_observations(tree, observations, counts, priors)
    result = match.result
    inflation = settings.misfit_inflation * match.misfit + settings.few_aps_inflation / counts.ap_count
    inflation += (1 + inflation) * OWN_OFFSET_INFLATION * match.offset_probability
    score = compute_outlier_score(tree, observations, counts, result, match.misfit)
    return Posterior(
        result.position,
        result.other_floors,
        result.cell,
        result.log_evidence,
        counts.ap_count,
        counts.range_count,
        score,
        match.is_complete,
        SINGLE,
        inflation,
        match.offset_probability,
    )


@compiled
def infer_posterior(
    tree: GridTree, readings: Records, offsets: Floats, faults: Ints, priors: Priors
) -> Posterior:
    """The posterior of one scan.

    A stale passive scan is located by itself and blurred by how far the phone may have moved since. It is
    then a prior for the fresh readings, so it can narrow the fix but not drag it back. If it fitted nowhere,
    only many good ranges show that the phone has come back inside.
    """
    age_s, unknown_count = compute_passive_age(readings), count_unknown_aps(readings)
    is_stale = age_s > MAX_FRESH_AGE_S
    fresh = blank_faulty_aps(create_observations(tree, readings, offsets, not is_stale, True), faults)
    stale = NO_POSTERIOR
    if is_stale:
        passive = blank_faulty_aps(create_observations(tree, readings, offsets, True, False), faults)
        stale = solve_observations(tree, passive, unknown_count, NO_PRIORS)
    if not stale.ap_count:
        return solve_observations(tree, fresh, unknown_count, priors)
    drift_m = DRIFT_M_S * age_s / (1 + DRIFT_M_S * age_s / MAX_DRIFT_M)
    blurred = _add_variance(stale.position, drift_m**2)
    if not count_observations(fresh, 0).ap_count:
        return revise_posterior(stale, blurred, stale.outlier_score, STALE, 0.0)
    priors = Priors(priors.track, blurred, priors.likelihood_weight, priors.offset_probability)
    posterior = solve_observations(tree, fresh, 0, priors)
    score = posterior.outlier_score
    if posterior.range_count <= MIN_REDUNDANT_RANGES or score > GOOD_MISFIT:
        score = max(score, stale.outlier_score)
    return revise_posterior(posterior, posterior.position, score, STALE, posterior.variance_inflation)


@compiled
def infer_batch(
    tree: GridTree, start: Ints, readings: Records, scans: Ints, offsets: Floats, faults: Ints, priors: Priors
) -> Records:
    """A `POSTERIOR` record for each of `scans` by itself. `offsets` has a row for each."""
    posteriors = np.zeros(len(scans), POSTERIOR)
    for k, i in enumerate(scans):
        own_readings = readings[start[i] : start[i + 1]]
        store_record(posteriors, k, infer_posterior(tree, own_readings, offsets[k], faults, priors))
    return posteriors


@compiled
def revise_posterior(
    old: Posterior, position: Gaussian, score: float, kind: int, inflation: float
) -> Posterior:
    """Compiled code has no `_replace`."""
    return Posterior(
        position,
        old.other_floors,
        old.cell,
        old.log_evidence,
        old.ap_count,
        old.range_count,
        score,
        old.is_complete,
        kind,
        inflation,
        old.offset_probability,
    )


@compiled
def _add_variance(position: Gaussian, variance_m2: float) -> Gaussian:
    floor, x_m, y_m, variance_x_m2, covariance_m2, variance_y_m2 = position
    return Gaussian(floor, x_m, y_m, variance_x_m2 + variance_m2, covariance_m2, variance_y_m2 + variance_m2)
