"""Finding APs whose given position or usual offset the ranges contradict.

Cheap searches on a grid propose corrections: swap two APs, move one, or give one an offset of its own. Each
proposal is verified by a full adjustment, and the best is accepted if it lowers the loss by enough.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np
import shapely

from surefix.engine.data.arrays import Floats, Ints
from surefix.engine.estimators.radiomap.fit.layout.adjustment import Solution, adjust_floor, count_patches
from surefix.engine.estimators.radiomap.fit.layout.grid_search import Grid, compute_log_evidence
from surefix.engine.estimators.radiomap.fit.layout.range_model import FloorScans, RangeModel, compute_loss

MAX_CORRECTIONS = 5  # per floor; with more mistakes the scans cannot be located well enough to find them
SUSPECT_COUNT, VERIFIED_COUNT = 7, 2  # the APs that fit worst, and the proposals of each kind to verify
MIN_AP_COUNT = 4  # three APs fit almost any ranges
MIN_RANGES, MIN_PATCHES = 20, 4  # of one AP; fewer could all pass through one wall
MIN_MOVE_M = 2.5  # walls shift an AP's apparent position by up to this
MIN_GAIN_NATS = 0.5  # per range of the corrected AP
MOVE_PENALTY_NATS = 0.1  # a move has more freedom than a swap or an offset, so it must fit better
SEARCH_SIDE, SEARCH_ROUNDS = 15, 3  # each round searches two cells around the best of the last
STEP_COUNT = 7
TRUSTED_RANGE_M = 10.0  # a longer range has often passed through walls, and says less about its AP


class Correction(NamedTuple):
    kind: Literal["misplaced", "swapped", "offset"]
    aps: Ints
    prior: RangeModel  # with the correction applied


@dataclass(frozen=True)
class FloorProblem:
    scans: FloorScans
    area: shapely.Geometry
    grid: Grid

    def solve(self, prior: RangeModel, start: RangeModel, step_count: int = STEP_COUNT) -> Solution:
        """Adjust from the positions that `start` gives on the grid."""
        xy_m = self.grid.estimate_positions(self.scans, self.grid.compute_losses(self.scans, start))
        return adjust_floor(
            self.scans, self.area, prior, Solution(start, xy_m, np.zeros(len(xy_m))), step_count
        )


def find_corrections(problem: FloorProblem, prior: RangeModel) -> list[Correction]:
    """In the order of their acceptance, so the last one's `prior` includes all."""
    corrections: list[Correction] = []
    range_counts = (~np.isnan(problem.scans.range_m)).sum(axis=0)
    if (range_counts >= MIN_RANGES).sum() < MIN_AP_COUNT:
        return corrections
    solution, trust = problem.solve(prior, prior), _compute_trust(problem.scans.range_m)
    while len(corrections) < MAX_CORRECTIONS:
        shared_m = np.median(solution.model.offset_m - prior.offset_m)
        start = replace(prior, offset_m=prior.offset_m + shared_m, noise_factor=solution.model.noise_factor)
        solution = problem.solve(prior, start)
        loss, best_gain, best = np.nansum(trust * solution.compute_losses(problem.scans)), MIN_GAIN_NATS, None
        for proposal in _propose_corrections(problem, prior, start, solution):
            trial_start = replace(
                start, xy_m=proposal.prior.xy_m, offset_m=proposal.prior.offset_m + shared_m
            )
            trial = problem.solve(proposal.prior, trial_start)
            gain = loss - np.nansum(trust * trial.compute_losses(problem.scans))
            gain /= np.nansum(trust[:, proposal.aps], axis=0).max()
            gain -= MOVE_PENALTY_NATS * (proposal.kind == "misplaced")
            if gain > best_gain:
                best_gain, best = gain, (proposal, trial)
        if best is None:
            break
        corrections.append(best[0])
        prior, solution = best[0].prior, best[1]
    return corrections


def _propose_corrections(
    problem: FloorProblem, prior: RangeModel, start: RangeModel, solution: Solution
) -> Iterator[Correction]:
    scans, grid = problem.scans, problem.grid
    residual_m, noise_m = solution.compute_residuals(scans)
    is_ranged = ~np.isnan(residual_m)
    misfit = np.nansum(compute_loss(residual_m, noise_m) - np.log(noise_m), axis=0) / np.maximum(
        is_ranged.sum(axis=0), 1
    )
    suspects = [
        ap
        for ap in np.argsort(-misfit)
        if is_ranged[:, ap].sum() >= MIN_RANGES
        and count_patches(solution.xy_m[is_ranged[:, ap]]) >= MIN_PATCHES
    ][:SUSPECT_COUNT]
    total = grid.compute_losses(scans, start)
    own = {ap: grid.compute_losses(scans, start, np.array([ap])) for ap in suspects}

    swaps, moves, offsets = [], [], []
    for pair in map(np.array, combinations(suspects, 2)):
        if np.hypot(*np.subtract(*prior.xy_m[pair])) >= MIN_MOVE_M:
            xy_m, height_m = (
                _assign_rows(prior.xy_m, pair, prior.xy_m[pair[::-1]]),
                _assign_rows(prior.height_m, pair, prior.height_m[pair[::-1]]),
            )
            losses = (
                total
                - own[pair[0]]
                - own[pair[1]]
                + grid.compute_losses(scans, replace(start, xy_m=xy_m), pair)
            )
            swaps.append(
                (
                    compute_log_evidence(losses),
                    Correction("swapped", pair, replace(prior, xy_m=xy_m, height_m=height_m)),
                )
            )
    for ap in suspects:
        aps, others, rows = np.array([ap]), total - own[ap], is_ranged[:, ap]
        scan_xy_m, range_m = grid.estimate_positions(scans, others)[rows], scans.range_m[rows, ap]
        xy_m = _assign_rows(prior.xy_m, aps, _locate_ap(start, ap, scan_xy_m, range_m))
        if np.hypot(*(xy_m - prior.xy_m)[ap]) >= MIN_MOVE_M:
            losses = others + grid.compute_losses(scans, replace(start, xy_m=xy_m), aps)
            moves.append(
                (compute_log_evidence(losses), Correction("misplaced", aps, replace(prior, xy_m=xy_m)))
            )
        excess_m = range_m - start.predict(start.compute_distances(scan_xy_m, ap), ap)
        shift_m = _assign_rows(np.zeros(len(xy_m)), aps, np.quantile(excess_m, [0.35]))
        losses = others + grid.compute_losses(scans, replace(start, offset_m=start.offset_m + shift_m), aps)
        offsets.append(
            (
                compute_log_evidence(losses),
                Correction("offset", aps, replace(prior, offset_m=prior.offset_m + shift_m)),
            )
        )
    for proposals in (swaps, moves, offsets):
        yield from (proposal for _, proposal in sorted(proposals, key=lambda one: -one[0])[:VERIFIED_COUNT])


def _compute_trust(range_m: Floats) -> Floats:
    trust: Floats = 1 / (1 + (range_m / TRUSTED_RANGE_M) ** 2)
    return trust


def _assign_rows(array: Floats, rows: Ints, values: Floats) -> Floats:
    copy = array.copy()
    copy[rows] = values
    return copy


def _locate_ap(model: RangeModel, ap: int, scan_xy_m: Floats, range_m: Floats) -> Floats:
    """The position that best explains the AP's ranges from `scan_xy_m`, by a coarse-to-fine search."""
    best_m: Floats = scan_xy_m.mean(axis=0)
    half_width_m = np.ptp(scan_xy_m, axis=0).max() / 2 + abs(np.median(range_m))
    steps = np.stack(np.meshgrid(*[np.linspace(-1, 1, SEARCH_SIDE)] * 2), axis=-1).reshape(-1, 2)
    noise_m = model.compute_noise(np.abs(range_m))
    for _ in range(SEARCH_ROUNDS):
        candidates_m, cell_m = best_m + half_width_m * steps, 2 * half_width_m / (SEARCH_SIDE - 1)
        distance_m = np.hypot(np.linalg.norm(candidates_m[:, None] - scan_xy_m, axis=2), model.height_m[ap])
        losses = compute_loss(range_m - model.predict(distance_m, ap), np.hypot(noise_m, cell_m / 2))
        best_m, half_width_m = candidates_m[(losses @ _compute_trust(range_m)).argmin()], 2 * cell_m
    return best_m
