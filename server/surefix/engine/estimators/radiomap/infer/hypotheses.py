"""The posterior of one set of observations, averaged over the ways in which a scan can be unusual.

A passive scan may have been truncated by its client, and then the missing APs say nothing. A scan without
a device name may come from a phone whose ranges have an unknown offset.
"""

from typing import NamedTuple

import numpy as np

from surefix.engine.compiled import compiled
from surefix.engine.data.arrays import Records
from surefix.engine.data.posterior import NO_PRIOR
from surefix.engine.estimators.radiomap.grid_tree import GridTree
from surefix.engine.estimators.radiomap.infer.moments import (
    SearchResult,
    add_log_prior,
    mix_gaussians,
    mix_results,
    recentre_result,
)
from surefix.engine.estimators.radiomap.infer.neighbours import find_neighbours
from surefix.engine.estimators.radiomap.infer.observations import ObservationCounts
from surefix.engine.estimators.radiomap.infer.outlier_score import compute_misfit, compute_missed_nats
from surefix.engine.estimators.radiomap.infer.search import Priors, search_tree
from surefix.engine.estimators.radiomap.signals import RANGE, RSSI

GOOD_MISFIT, DOUBTFUL_MISFIT = 0.15, 0.25  # most held-out scans are below the first
# The prior against a passive scan having been truncated. It is weaker if the complete scan fits nowhere.
TRUNCATION_NATS, TRUNCATION_NATS_PER_AP, MISFIT_TRUNCATION_NATS = 2.5, 0.35, 1.0
SHORT_SCAN_TRUNCATION_NATS = -1.0  # a scan shorter than the survey's is more likely truncated than not
MISSED_NATS_PER_AP = 1.5  # an ordinary scan misses fewer
NEAR_DBM, SINGLE_AP_NEAR_DBM = -60.0, -76.0  # a scan of only fainter APs may really be far away
RANGE_OFFSET_SD_M, RANGE_OFFSET_STEP_M, RANGE_OFFSET_STEPS = 0.8, 0.4, 5  # between phones, to 2.5 sd
# Offsets cost ten searches, so they are tried only if they are probable or the scan fits poorly without.
MIN_TRIED_OFFSET_PROBABILITY, MAX_UNTRIED_MISFIT = 0.2, 0.08


class Match(NamedTuple):
    result: SearchResult
    misfit: float
    is_complete: bool
    offset_probability: float  # the posterior that the scan has a range offset of its own
    used_neighbours: bool


@compiled
def match_observations(
    tree: GridTree, observations: Records, counts: ObservationCounts, priors: Priors
) -> Match:
    is_complete, settings = counts.has_passive, tree.settings[0]
    neighbours = NO_PRIOR
    if is_complete and not counts.range_count:
        neighbours = find_neighbours(tree, observations)
    used_neighbours = not np.isnan(neighbours.variance_x_m2)
    result = search_tree(tree, observations, is_complete, priors, neighbours)
    misfit = compute_misfit(tree, observations, is_complete, result.cell)
    match = Match(result, misfit, is_complete, 0.0, used_neighbours)
    is_offset_likely = (
        priors.offset_probability >= MIN_TRIED_OFFSET_PROBABILITY or misfit > MAX_UNTRIED_MISFIT
    )
    if counts.range_count and priors.offset_probability and is_offset_likely:
        match = _mix_range_offsets(tree, observations, priors, match)
    if is_complete and counts.unknown_count <= counts.ap_count + 1:  # or else the client lists all it hears
        match = _mix_truncation(tree, observations, counts, priors, match)
    if used_neighbours and match.is_complete and np.isnan(priors.track.variance_x_m2):
        position, other_floors, cell, log_evidence, beyond_m = match.result
        position = mix_gaussians(position, neighbours, np.float64(settings.neighbour_share), position.floor)
        result = SearchResult(position, other_floors, cell, log_evidence, beyond_m)
        match = Match(result, match.misfit, True, match.offset_probability, True)
    return match


@compiled
def _mix_range_offsets(tree: GridTree, observations: Records, priors: Priors, plain: Match) -> Match:
    shifted, misfit = observations.copy(), plain.misfit
    without_offset = np.log1p(-priors.offset_probability) + plain.result.log_evidence
    mixture, best = add_log_prior(plain.result, np.log1p(-priors.offset_probability)), without_offset
    log_scale = np.log(
        priors.offset_probability * RANGE_OFFSET_STEP_M / (RANGE_OFFSET_SD_M * np.sqrt(2 * np.pi))
    )
    for step in range(-RANGE_OFFSET_STEPS, RANGE_OFFSET_STEPS + 1):
        offset_m = step * RANGE_OFFSET_STEP_M
        for k in range(len(observations)):
            shifted[k].value[RANGE] = observations[k].value[RANGE] - offset_m
        result = search_tree(tree, shifted, plain.is_complete, priors, NO_PRIOR) if step else plain.result
        result = add_log_prior(result, log_scale - 0.5 * (offset_m / RANGE_OFFSET_SD_M) ** 2)
        if result.log_evidence > best:
            best, misfit = (
                result.log_evidence,
                compute_misfit(tree, shifted, plain.is_complete, result.cell),
            )
        mixture = mix_results(mixture, result)
    return Match(mixture, misfit, plain.is_complete, -np.expm1(without_offset - mixture.log_evidence), False)


@compiled
def _mix_truncation(
    tree: GridTree, observations: Records, counts: ObservationCounts, priors: Priors, complete: Match
) -> Match:
    """A scan of only faint APs keeps its point and is only widened, since it may really be far from all."""
    ap_count, is_near = counts.ap_count, _is_near_an_ap(observations)
    missed_nats = compute_missed_nats(tree, observations, complete.result.cell)
    if ap_count < tree.settings[0].min_complete_ap_count and not counts.range_count:
        prior_nats = SHORT_SCAN_TRUNCATION_NATS
    elif is_near and complete.misfit > DOUBTFUL_MISFIT and missed_nats > MISSED_NATS_PER_AP * ap_count:
        prior_nats = MISFIT_TRUNCATION_NATS
    else:
        prior_nats = TRUNCATION_NATS + TRUNCATION_NATS_PER_AP * ap_count
        if not is_near or tree.settings[0].missed_weight * missed_nats <= prior_nats:
            return complete
    truncated = search_tree(tree, observations, False, priors, NO_PRIOR)
    misfit = compute_misfit(tree, observations, False, truncated.cell)
    if misfit >= GOOD_MISFIT:
        return complete
    # The two evidences are comparable only without the neighbours.
    whole = (
        search_tree(tree, observations, True, priors, NO_PRIOR)
        if complete.used_neighbours
        else complete.result
    )
    gain_nats = truncated.log_evidence - whole.log_evidence - priors.likelihood_weight * prior_nats
    truncated = add_log_prior(truncated, complete.result.log_evidence + gain_nats - truncated.log_evidence)
    mixture = mix_results(complete.result, truncated)
    if not is_near or ap_count == 1:  # the missed APs are then the only clue to the bearing
        mixture = recentre_result(mixture, complete.result)
    if is_near and gain_nats > 0:
        return Match(mixture, misfit, False, complete.offset_probability, False)
    return Match(mixture, complete.misfit, True, complete.offset_probability, complete.used_neighbours)


@compiled
def _is_near_an_ap(observations: Records) -> bool:
    is_near = False
    for observation in observations:
        is_near |= observation.value[RSSI] > (NEAR_DBM if len(observations) > 1 else SINGLE_AP_NEAR_DBM)
    return is_near
