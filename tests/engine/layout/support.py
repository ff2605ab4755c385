"""Layouts of simulated buildings."""

from dataclasses import replace

import numpy as np

from surefix.engine.data.site_layout import FloorArea, KnownAp, SiteLayout


def create_layout(building, xy_m=None):
    """With the true AP positions, or with `xy_m` in their place."""
    xy_m = building.transmitters.xy_m if xy_m is None else xy_m
    rows = zip(building.aps, building.transmitters.floor.tolist(), np.asarray(xy_m).tolist(), strict=True)
    areas = dict.fromkeys(range(building.floors), FloorArea.from_bounds(0, 0, *building.size_m))
    return SiteLayout([KnownAp(ap, floor, *position) for ap, floor, position in rows], areas)


def remove_positions(scans):
    return replace(scans, xy_m=np.full_like(scans.xy_m, np.nan), floor=np.zeros_like(scans.floor))
