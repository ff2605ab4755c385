"""Zone events against the truth, on real scans."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import shapely

from benchmarks import sites
from surefix.engine.data.arrays import Floats, Ints
from surefix.engine.data.fixes import Fix
from surefix.engine.data.scans import Scans
from surefix.engine.locator import Locator
from surefix.engine.tracking.track import Track
from surefix.engine.zones import Zone
from surefix.service.events.zone_filter import ZoneFilter
from surefix.simulator import readings_of

CELL_M = 4
TOLERANCE_S = 3  # an event may precede or follow the true visit by this long
LONG_VISIT_S = 5
_SCANS_PER_S = 4  # of the retimed walks; every fourth is used, as a phone makes one fix a second


class Visit(NamedTuple):
    zone: str | None
    start_s: float
    end_s: float


@dataclass
class Score:
    visits: int = 0
    missed: int = 0
    long_visits: int = 0
    long_missed: int = 0
    entries: int = 0
    false: int = 0
    delays_s: list[float] = field(default_factory=list)

    def add_walk(self, visits: Sequence[Visit], entries: Iterable[tuple[float, str]]) -> None:
        """Match each entry to the earliest unmatched visit of its zone. Any other entry is false."""
        unmatched = list(visits)
        for at_s, zone in entries:
            self.entries += 1
            matches = (
                v
                for v in unmatched
                if v.zone == zone and v.start_s - TOLERANCE_S <= at_s <= v.end_s + TOLERANCE_S
            )
            if visit := next(matches, None):
                unmatched.remove(visit)
                self.delays_s.append(at_s - visit.start_s)
            else:
                self.false += 1
        self.visits += len(visits)
        self.missed += len(unmatched)
        self.long_visits += sum(visit.end_s - visit.start_s >= LONG_VISIT_S for visit in visits)
        self.long_missed += sum(visit.end_s - visit.start_s >= LONG_VISIT_S for visit in unmatched)


def get_cell_name(x_m: float, y_m: float) -> str:
    return f"{math.floor(x_m / CELL_M)},{math.floor(y_m / CELL_M)}"


def create_grid(xy_m: Floats, floor: int) -> list[Zone]:
    """Return square zones that cover `xy_m` with a margin of one cell."""
    low, high = np.floor(xy_m.min(axis=0) / CELL_M) - 1, np.floor(xy_m.max(axis=0) / CELL_M) + 2
    corners = itertools.product(*(np.arange(*bounds) * CELL_M for bounds in zip(low, high, strict=True)))
    return [Zone(get_cell_name(x, y), floor, shapely.box(x, y, x + CELL_M, y + CELL_M)) for x, y in corners]


def locate_sequence(locator: Locator, scans: Scans, indices: Ints, *, tracked: bool = True) -> list[Fix]:
    track = Track() if tracked else None
    return [
        locator.locate(readings_of(scans, int(index)), track=track, t_s=second, ranges=0)
        for second, index in enumerate(indices)
    ]


def list_entries(fixes: Sequence[Fix]) -> list[tuple[float, str]]:
    """Return the second and the zone of each `enter` event."""
    zone_filter = ZoneFilter()
    return [
        (second, zone)
        for second, fix in enumerate(fixes)
        for zone in zone_filter.update(fix.floor if fix.status == "ok" else None, fix.zone_probabilities)[1]
    ]


def list_zone_changes(fixes: Sequence[Fix]) -> list[tuple[float, str]]:
    """Return what a client would get from watching each fix's most likely zone instead."""
    zones = [
        (second, max(p, key=p.__getitem__))
        for second, fix in enumerate(fixes)
        if (p := fix.zone_probabilities)
    ]
    return [next(group) for _, group in itertools.groupby(zones, key=lambda pair: pair[1])]


def replay_walks(site: str, part: str = "test") -> Iterator[tuple[list[Visit], list[Fix]]]:
    """Yield the true visits and the tracked fixes of each walk."""
    scans, locator = sites.load_scans(site, part), Locator(sites.train_model(site))
    locator.set_zones(create_grid(scans.xy_m, int(scans.floor[0])))
    for walk in np.unique(scans.walk):
        indices = np.flatnonzero(scans.walk == walk)[::_SCANS_PER_S]
        visits, start_s = [], 0
        for zone, group in itertools.groupby(get_cell_name(*xy_m) for xy_m in scans.xy_m[indices]):
            visits.append(Visit(zone, start_s, start_s := start_s + len(list(group))))
        yield visits, locate_sequence(locator, scans, indices)


def replay_borders(site: str, part: str, *, tracked: bool) -> Iterator[list[Fix]]:
    """Yield the fixes at each standing position, with a zone border exactly through it."""
    scans, locator = sites.load_scans(site, part), Locator(sites.train_model(site))
    positions, position_index = np.unique(scans.xy_m, axis=0, return_inverse=True)
    for index, (x_m, y_m) in enumerate(positions):
        indices = np.flatnonzero(position_index == index)
        halves = {"west": (x_m - 100, x_m), "east": (x_m, x_m + 100)}
        floor = int(scans.floor[indices[0]])
        locator.set_zones(
            [
                Zone(name, floor, shapely.box(x0, y_m - 100, x1, y_m + 100))
                for name, (x0, x1) in halves.items()
            ]
        )
        yield locate_sequence(locator, scans, indices, tracked=tracked)
