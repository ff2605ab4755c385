import itertools

import numpy as np
import pytest
import shapely

from surefix.engine.locator import Locator
from surefix.engine.tracking.track import Track
from surefix.engine.zones import Zone
from surefix.simulator import Phone, readings_of
from tests.engine.support import compute_rmse, is_in_circle, scan_random_points
from tests.engine.tracking.support import locate_each, measure_error


def test_tracking_lowers_the_error_and_keeps_the_promise(model, building):
    walks, locator = building.walk(60, [Phone()] * 8, rate_hz=3), Locator(model)
    for ranged, gain in ((None, 0.95), (2, 0.85), (0, 0.85)):
        tracked = locator.locate_all(walks, ranged=ranged, track=True)
        assert compute_rmse(tracked, walks) < gain * compute_rmse(
            locator.locate_all(walks, ranged=ranged), walks
        )
        assert is_in_circle(tracked, walks).mean() > 0.88
        assert np.nanmedian(tracked.radius_m) < np.nanmedian(
            locator.locate_all(walks, ranged=ranged).radius_m
        )


def test_standing_still_is_not_fresh_evidence(model, building):
    locator, held = Locator(model), []
    for xy_m in building.random_points(60)[1]:
        last = locate_each(locator, Track(), building.scan_at(0, xy_m, 60), every_s=0.1)[-1]
        held.append(measure_error(last, xy_m) <= last.radius_m)
    assert np.mean(held) > 0.85


@pytest.mark.parametrize("gap_s", [1, 3600, -3600])
def test_a_phone_carried_elsewhere_is_found_at_once(model, building, gap_s):
    locator, track = Locator(model), Track()
    locate_each(locator, track, building.scan_at(0, (3, 3), 10))
    assert (
        measure_error(locate_each(locator, track, building.scan_at(0, (20, 11)), 9 + gap_s)[0], (20, 11)) < 2
    )


def test_a_late_scan_is_answered_and_leaves_the_track_alone(model, building):
    locator, track = Locator(model), Track()
    locate_each(locator, track, building.scan_at(0, (3, 3), 10))
    before = track.to_bytes()
    assert measure_error(locate_each(locator, track, building.scan_at(0, (9, 3)), 2)[0], (9, 3)) < 2
    assert track.to_bytes() == before


def create_zoned_locator(model):
    locator = Locator(model)
    boxes = {"west": (-5, -5, 12, 20), "east": (12, -5, 30, 20), "desk": (2, 2, 7, 7)}
    locator.set_zones(
        [Zone(name, 0, shapely.box(*box)) for name, box in boxes.items()]
        + [Zone("up", 1, shapely.box(0, 0, 30, 30))]
    )
    return locator


def test_the_plausible_zones_hold_the_true_one(model, building):
    locator, test = create_zoned_locator(model), scan_random_points(building, 200)
    fixes = [locator.locate(readings_of(test, i)) for i in range(len(test))]
    truth = np.where(test.xy_m[:, 0] < 12, "west", "east")
    assert np.mean([zone in fix.zones for zone, fix in zip(truth, fixes, strict=True)]) > 0.95
    inner = locator.locate(readings_of(building.scan_at(0, (4.5, 4.5)), 0))
    assert (inner.zone, inner.zones) == ("desk", ["desk", "west"])
    assert set(locator.locate(readings_of(building.scan_at(0, (12, 10)), 0), 0.98).zones) == {"west", "east"}


def test_a_tracked_zone_does_not_flap_on_a_border_but_follows_a_crossing(model, building):
    def count_changes(fixes):
        return sum(a.zone != b.zone for a, b in itertools.pairwise(fixes))

    locator, single, tracked = create_zoned_locator(model), 0, 0
    for y_m in range(8, 14):
        border, track = building.scan_at(0, (12, y_m), 60), Track()
        single += count_changes(locate_each(locator, None, border))
        tracked += count_changes(locate_each(locator, track, border))
    assert tracked < single / 5
    assert locate_each(locator, track, building.scan_at(0, (15, 13), 3), 62)[-1].zone == "east"
