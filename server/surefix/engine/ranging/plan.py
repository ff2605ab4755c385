"""The ranging plan that training stores: for each cluster of places, the APs worth ranging."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from surefix.engine.data.arrays import Floats, Ints, Records
from surefix.engine.data.places import stack_floors
from surefix.engine.estimators.radiomap.grid_tree import GridTree

CANDIDATE_COUNT = 16  # per cluster; more than a phone can range at once
CANDIDATE = np.dtype(
    [
        ("ap", np.int64),  # -1 in an unused record
        ("success_rate", np.float64),  # of ranging requests in the cluster
        ("x_m", np.float64),  # in the site's frame
        ("y_m", np.float64),
        ("height_m", np.float64),  # above or below the phone
    ],
    align=True,
)


@dataclass(frozen=True)
class Cluster:
    aps: list[str]  # best first
    floors: list[int]  # of its places
    xy_m: list[list[float]]


@dataclass(frozen=True)
class RangingPlan:
    aps: tuple[str, ...]
    place_floor: Ints
    place_xy_m: Floats
    place_cluster: Ints
    cell_cluster: Ints  # of each cell of the map, so that the selection follows the last position
    candidates: Records  # CANDIDATE; a row per cluster, best first, and a last row for an unknown position
    passive_covariance_m2: Floats  # per cluster, the usual xx, xy and yy of a fix without ranges
    price: Floats  # per AP, the penalty that keeps its share under the cap
    share: Floats  # per AP, of fixes with one range; NaN if it is never a candidate

    def assign_cells(self, tree: GridTree) -> Self:
        """The same plan for the cells of any map of the site."""
        from scipy.spatial import KDTree

        places = KDTree(stack_floors(self.place_xy_m, self.place_floor))
        nearest = places.query(stack_floors(*tree.compute_cell_centres()))[1]
        return replace(self, cell_cluster=self.place_cluster[nearest].astype(np.int16))

    def list_clusters(self) -> list[Cluster]:
        return [
            Cluster(
                [self.aps[ap] for ap in candidates["ap"] if ap >= 0],
                self.place_floor[self.place_cluster == number].tolist(),
                self.place_xy_m[self.place_cluster == number].tolist(),
            )
            for number, candidates in enumerate(self.candidates[:-1])
        ]

    def get_shares(self) -> dict[str, float]:
        """Each candidate AP's share of the fixes with one range."""
        return {ap: share for ap, share in zip(self.aps, self.share.tolist(), strict=True) if share >= 0}
