import io

import numpy as np
from PIL import Image

from surefix.simulator import Building, Phone, readings_of
from surefix.simulator.picture import floor_plan


def compute_medians(scans, signal, aps):
    return np.nanmedian(scans.to_table(signal, aps), axis=0)


def test_a_seed_fixes_every_scan():
    first, repeated, other = (Building(seed).survey().rtt_m for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, repeated)
    assert not np.array_equal(first, other, equal_nan=True)


def test_ranges_follow_distance_with_outliers_that_std_partly_predicts():
    building = Building(3)
    scans = building.scan_at(*building.random_points(3000))
    aps = building.transmitters
    error = scans.rtt_m - np.hypot(*(scans.xy_m[scans.scan] - aps.xy_m[scans.ap]).T) - aps.offset_m[scans.ap]
    assert 0.3 < np.nanmedian(np.abs(error)) < 1.5
    assert 0.002 < np.mean(error > 5) < 0.03
    assert np.nanmax(error) > 100
    assert np.median(np.abs(error[scans.rtt_std_m > 0.5])) > np.median(np.abs(error[scans.rtt_std_m < 0.1]))


def test_multipath_is_fixed_at_a_position_and_different_nearby():
    building = Building(4, size_m=(9, 9))
    line = np.column_stack([np.arange(1, 8, 0.7), np.full(10, 2.0)])
    first, repeated = (
        np.array([compute_medians(building.scan_at(0, xy, 100), "rtt_m", building.aps) for xy in line])
        for _ in range(2)
    )
    assert np.std(first - repeated) < 0.1
    assert np.std(np.diff(first, 2, axis=0)) > 0.5


def test_walls_and_floors_weaken_the_signal():
    building = Building(5, floors=2, aps=2)
    crossed = building.layout.count_walls(
        np.array([[1, 8], [1, 2], [1, 2]]), np.array([[27, 8], [27, 2], [1, 14]])
    )
    np.testing.assert_allclose(crossed, [0, 3, 2], atol=1e-3)
    below, above = (building.scan_at(floor, building.transmitters.xy_m[0], 50) for floor in (0, 1))
    assert (
        compute_medians(below, "rssi_dbm", building.aps[:1])
        > compute_medians(above, "rssi_dbm", building.aps[:1]) + 10
    )


def test_aps_that_are_silent_moved_shifted_or_off():
    building = Building(6, size_m=(9, 9), silent_aps=1)
    a, b, c, *_, silent = building.aps
    changed = building.moved(a, (20, 4)).shifted(b, 2).switched_off(c)
    after, before = (site.scan_at(0, (4, 4), 200) for site in (changed, building))
    moved, shifted = compute_medians(after, "rtt_m", [a, b]) - compute_medians(before, "rtt_m", [a, b])
    assert moved > 8
    assert abs(shifted - 2) < 0.1
    assert 2 in before.ap and 2 not in after.ap
    assert before.rtt_failed[before.index_aps([silent]) == 0].mean() == 1


def test_a_phone_adds_its_offsets():
    plain, other = (Building(7).survey(phone=phone) for phone in (Phone(), Phone("b", 1.5, -6)))
    np.testing.assert_allclose(other.rtt_m, plain.rtt_m + 1.5, atol=2e-3)
    np.testing.assert_allclose(other.rssi_dbm, plain.rssi_dbm - 6)
    assert other.devices == ("b",)


def test_a_walking_phone_repeats_its_passive_scan_until_the_next():
    building = Building(8)
    walk = building.walk(120, [Phone(passive_every_s=30)])
    rssi, age = (
        np.nan_to_num(walk.to_table("rssi_dbm", walk.aps)),
        np.nanmax(walk.to_table("age_s", walk.aps), axis=1),
    )
    assert age.max() == 29
    np.testing.assert_array_equal((rssi[1:] == rssi[:-1]).all(axis=1), age[1:] > 0)
    assert np.hypot(*np.diff(walk.xy_m, axis=0).T).max() <= 1.001
    assert (walk.xy_m > 0).all() and (walk.xy_m < building.size_m).all()


def test_readings_omit_the_ranges_that_were_not_requested():
    building = Building(9, size_m=(9, 9))
    readings = readings_of(building.scan_at(0, (4, 4)), 0, ranged=building.aps[:1])
    assert len(readings) == 6
    assert [reading["ap"] for reading in readings if "rtt_m" in reading] == [building.aps[0]]


def test_the_plan_has_the_shape_of_the_building():
    assert Image.open(io.BytesIO(floor_plan(Building(size_m=(28, 13)).layout, 0))).size == (1800, 900)
