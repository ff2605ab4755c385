"""Summaries of a posterior: its moments and floors, and mixtures of two of them."""

from typing import NamedTuple

import numpy as np

from surefix.engine.compiled import compiled, inlined
from surefix.engine.data.arrays import Floats, Ints
from surefix.engine.data.posterior import OTHER_FLOOR_COUNT, Gaussian, OtherFloors


class SearchResult(NamedTuple):
    position: Gaussian  # the most probable floor, and the moments over all floors
    other_floors: OtherFloors
    cell: int  # the most probable one
    log_evidence: float
    beyond_m: float  # the expected distance from the surveyed area; 0 unless the phone is probably outside it


@inlined
def rank_floors(floors: Ints, masses: Floats) -> tuple[int, OtherFloors]:
    """The most probable floor and the next ones. A floor may be repeated. `masses` is overwritten."""
    total = 0.0
    for i in range(len(floors)):
        total += masses[i]
        for j in range(i):
            if floors[j] == floors[i]:
                masses[j], masses[i] = masses[j] + masses[i], 0.0
    best, _ = _pop_heaviest(floors, masses, total)
    second, third, fourth = (
        _pop_heaviest(floors, masses, total),
        _pop_heaviest(floors, masses, total),
        _pop_heaviest(floors, masses, total),
    )
    return best, OtherFloors((second[0], third[0], fourth[0]), (second[1], third[1], fourth[1]))


@inlined
def _pop_heaviest(floors: Ints, masses: Floats, total: float) -> tuple[int, float]:
    heaviest = 0
    for i in range(len(masses)):
        heaviest = i if masses[i] > masses[heaviest] else heaviest
    share, masses[heaviest] = masses[heaviest] / total, 0.0
    return floors[heaviest], share


@compiled
def mix_gaussians(a: Gaussian, b: Gaussian, b_share: float, floor: int) -> Gaussian:
    """The first two moments of a mixture."""
    a_share, dx, dy = 1 - b_share, b.x_m - a.x_m, b.y_m - a.y_m
    return Gaussian(
        floor,
        a.x_m + b_share * dx,
        a.y_m + b_share * dy,
        a_share * a.variance_x_m2 + b_share * (b.variance_x_m2 + a_share * dx * dx),
        a_share * a.covariance_m2 + b_share * (b.covariance_m2 + a_share * dx * dy),
        a_share * a.variance_y_m2 + b_share * (b.variance_y_m2 + a_share * dy * dy),
    )


@compiled
def move_centre(position: Gaussian, floor: int, dx: float, dy: float) -> Gaussian:
    """The second moments of `position` about another point."""
    _, x_m, y_m, xx, xy, yy = position
    return Gaussian(floor, x_m + dx, y_m + dy, xx + dx * dx, xy + dx * dy, yy + dy * dy)


@compiled
def add_log_prior(result: SearchResult, nats: float) -> SearchResult:
    return SearchResult(
        result.position, result.other_floors, result.cell, result.log_evidence + nats, result.beyond_m
    )


@compiled
def mix_results(a: SearchResult, b: SearchResult) -> SearchResult:
    """The posterior under either of two hypotheses, weighted by their evidence."""
    log_evidence = np.logaddexp(a.log_evidence, b.log_evidence)
    b_share = np.exp(b.log_evidence - log_evidence)
    floors, masses = np.empty(2 * (OTHER_FLOOR_COUNT + 1), np.int64), np.empty(2 * (OTHER_FLOOR_COUNT + 1))
    for first, result, share in ((0, a, 1 - b_share), (OTHER_FLOOR_COUNT + 1, b, b_share)):
        floors[first], masses[first] = result.position.floor, share
        for k in range(OTHER_FLOOR_COUNT):
            floors[first + k + 1], masses[first + k + 1] = (
                result.other_floors.floors[k],
                share * result.other_floors.shares[k],
            )
            masses[first] -= masses[first + k + 1]
    floor, other_floors = rank_floors(floors, masses)
    position = mix_gaussians(a.position, b.position, b_share, floor)
    cell, beyond_m = b.cell if b_share > 0.5 else a.cell, a.beyond_m + b_share * (b.beyond_m - a.beyond_m)
    return SearchResult(position, other_floors, cell, log_evidence, beyond_m)


@compiled
def recentre_result(wide: SearchResult, centre: SearchResult) -> SearchResult:
    """The point of `centre`, with the floors of `wide` and its second moments about that point."""
    a, b = wide.position, centre.position
    floors, shares = wide.other_floors
    if a.floor != b.floor:  # the centre's floor goes first, and the floor that it displaces comes next
        floors, shares = (
            (a.floor, floors[0], floors[1]),
            (1 - shares[0] - shares[1] - shares[2], shares[0], shares[1]),
        )
    position = move_centre(a, b.floor, b.x_m - a.x_m, b.y_m - a.y_m)
    return SearchResult(
        position, OtherFloors(floors, shares), centre.cell, wide.log_evidence, centre.beyond_m
    )
