"""The division of a survey's places into folds."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from surefix.engine.data.arrays import Bools, Ints
from surefix.engine.data.groups import compute_group_means, label_rows, sample_groups_evenly
from surefix.engine.data.places import compute_place_centres, stack_floors
from surefix.engine.data.posterior import Estimates
from surefix.engine.data.scans import Scans
from surefix.engine.model import HeldOut

ENOUGH_HELD_OUT_PLACES = 500  # fix a 90% quantile to about 1.3 points of coverage
MAX_SCANS_PER_PLACE, MAX_SAMPLE_SCANS = 8, 2500  # more scans of one place add little
RETRACED_DISTANCE_M = 1.0  # two walks this close cover the same ground
RETRACED_SHARE = 0.8  # of a walk's places; holding out any other walk would leave its area unmapped
MANY_WALKS = 40  # then one walk is a small part of the area, and a later walk is as far from the others
NEIGHBOUR_COUNT = 16  # enough to reach past a walk's own places


@dataclass(frozen=True)
class Folds:
    survey: Scans
    place: Ints
    fold: Ints
    used_count: int  # only the folds below this are held out, each with an estimator of its own

    @property
    def is_held_out(self) -> Bools:
        return self.fold < self.used_count

    def sample_held_out(self) -> Ints:
        """The held-out scans to locate."""
        held_out = np.flatnonzero(self.is_held_out)
        return held_out[sample_places(self.place[held_out], MAX_SAMPLE_SCANS)]

    def create_held_out(self, scans: Ints, estimates: Estimates, min_floor_share: float = 1.0) -> HeldOut:
        survey, floor = self.survey, self.survey.floor[scans]
        lists_true_floor = (estimates.list_floors(min_floor_share) == floor[:, None]).any(axis=1)
        return HeldOut(
            self.place[scans], survey.survey[scans], survey.xy_m[scans], floor, estimates, lists_true_floor
        )


def create_folds(survey: Scans, place: Ints, fold_count: int, max_used_count: int) -> Folds:
    """A large survey uses only as many folds as hold out ENOUGH_HELD_OUT_PLACES. One place uses none."""
    fold = assign_folds(survey, place, fold_count)
    place_counts = np.bincount(fold[np.unique(place, return_index=True)[1]])
    used_count = int(np.searchsorted(np.cumsum(place_counts)[:-1], ENOUGH_HELD_OUT_PLACES)) + 1
    return Folds(survey, place, fold, min(used_count, max_used_count) if len(place_counts) > 1 else 0)


def assign_folds(survey: Scans, place: Ints, fold_count: int) -> Ints:
    """The fold of each scan. A place is never divided, nor is a walk that the map can do without."""
    walks = np.unique(survey.walk[survey.walk >= 0])
    is_whole = np.isin(
        survey.walk, walks if len(walks) >= MANY_WALKS else _find_retraced_walks(survey, place)
    )
    unit = label_rows(np.where(is_whole, survey.walk, -1), np.where(is_whole, -1, place))
    return (np.random.default_rng(0).permutation(int(unit.max()) + 1) % fold_count)[unit]


def sample_places(place: Ints, max_scans: int) -> Ints:
    """Up to about `max_scans` scans: several of each place, or one each of as many places as that allows."""
    places = np.random.default_rng(0).permutation(np.unique(place))[:max_scans]
    scans_per_place = int(np.clip(max_scans // max(1, len(places)), 1, MAX_SCANS_PER_PLACE))
    return np.flatnonzero(sample_groups_evenly(place, scans_per_place) & np.isin(place, places))


def _find_retraced_walks(survey: Scans, place: Ints) -> Ints:
    points = stack_floors(*compute_place_centres(survey, place))
    walk = survey.walk[np.unique(place, return_index=True)[1]]
    neighbours = KDTree(points).query(points, NEIGHBOUR_COUNT, distance_upper_bound=RETRACED_DISTANCE_M)[1]
    exists = neighbours < len(points)
    is_retraced = (exists & (walk[np.where(exists, neighbours, 0)] != walk[:, None])).any(axis=1)
    return np.flatnonzero(compute_group_means(walk[walk >= 0], is_retraced[walk >= 0], 0) >= RETRACED_SHARE)
