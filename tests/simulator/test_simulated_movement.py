import numpy as np

from surefix.simulator import Building, Phone, get_movement_fields


def test_movement_follows_the_path_with_realistic_errors():
    walks = Building(north_deg=137).walk(60, [Phone()] * 20, rate_hz=1 / 6, movement=True)
    is_leg = np.diff(walks.walk) == 0
    true_m = (np.diff(walks.xy_m, axis=0) @ [1, 1j])[is_leg]
    reported_m = (walks.east_m + 1j * walks.north_m)[1:][is_leg] * np.exp(1j * np.radians(137))
    assert 0.6 < np.median(np.abs(reported_m - true_m)) < 1.6  # over 6 m
    assert 6 < np.mean(walks.steps[1:][is_leg]) < 9


def test_movement_is_optional_and_leaves_the_readings_unchanged():
    plain, moving = Building().walk(10), Building().walk(10, movement=True)
    np.testing.assert_array_equal(plain.rssi_dbm, moving.rssi_dbm)
    assert get_movement_fields(plain, 5) == get_movement_fields(moving, 0) == {}
    assert get_movement_fields(moving, 5).keys() == {"east_m", "north_m", "steps"}
