"""Named polygons: the one that a fix most likely lies in, and all that it plausibly does.

The plausible zones are those that the calibrated circle touches, so the set holds the true zone at
least as often as the circle holds the true position.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from surefix.engine.data.fixes import Fix
from surefix.engine.tracking.track import Track
from surefix.engine.zone_geometry import SAMPLE_COUNT, Polygons, measure_overlaps

HYSTERESIS = 0.45  # another zone must be this much more probable before a tracked phone is said to be in it


@dataclass(frozen=True)
class Zone:
    name: str
    floor: int
    polygon: Any  # a Shapely geometry in the site's metres


class Zones:
    def __init__(self, zones: Sequence[Zone]) -> None:
        self._floors = {}
        for floor in {zone.floor for zone in zones}:
            # Where zones nest, the smaller comes first, and so takes the votes of the samples in it.
            own = sorted((zone for zone in zones if zone.floor == floor), key=lambda zone: zone.polygon.area)
            polygons = Polygons.from_geometries([zone.polygon for zone in own])
            self._floors[floor] = [zone.name for zone in own], polygons

    def name_zones(self, fix: Fix, sd_m: float, track: Track | None) -> None:
        """Fill in the zones of a fix whose standard deviation along an axis is about `sd_m`."""
        if fix.x_m is None or fix.y_m is None:
            return
        touched: set[str] = set()
        for floor in self._floors.keys() & fix.floors:
            names, polygons = self._floors[floor]
            count = measure_overlaps(polygons, *map(float, (fix.x_m, fix.y_m, sd_m, fix.radius_m or 0)))
            votes: dict[str | None, int] = {}
            for index, sample_count, vote_count, is_touched in polygons.overlaps[:count].tolist():
                if is_touched:
                    touched.add(names[index])
                if sample_count and floor == fix.floor:
                    fix.zone_probabilities[names[index]] = sample_count / SAMPLE_COUNT
                    votes[names[index]] = vote_count
            if floor == fix.floor:
                fix.zone = _select_zone(votes | {None: SAMPLE_COUNT - sum(votes.values())}, track)
        if fix.radius_m is not None:
            others = sorted(
                touched - {fix.zone}, key=lambda name: (-fix.zone_probabilities.get(name, 0), name)
            )
            fix.zones = others if fix.zone is None else [fix.zone, *others]


def _select_zone(votes: dict[str | None, int], track: Track | None) -> str | None:
    """The zone with the most votes, where a track favours its previous zone. None stands for no zone."""
    if track is None:
        return max(votes, key=votes.__getitem__)
    bonus = HYSTERESIS * SAMPLE_COUNT
    zone = max(
        filter(votes.get, votes),
        key=lambda name: votes[name] + bonus * (_compute_checksum(name) == track.zone_checksum),
    )
    track.zone_checksum = _compute_checksum(zone)
    return zone


def _compute_checksum(name: str | None) -> int:
    return 1 if name is None else 2 + zlib.crc32(name.encode())
