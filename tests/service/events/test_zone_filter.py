"""The hysteresis of zone events."""

import random

from hypothesis import given
from hypothesis import strategies as st

from surefix.service.events.zone_filter import ZoneFilter


def list_crossings(fixes):
    """Return "-zone" for each exit and "+zone" for each entry. A fix is its floor and its probabilities."""
    zone_filter, crossings = ZoneFilter(), []
    for floor, probabilities in fixes:
        exited, entered = zone_filter.update(floor, probabilities)
        crossings += [f"-{zone}" for zone in exited] + [f"+{zone}" for zone in entered]
    return crossings


def test_one_outlier_causes_no_event_for_a_settled_device():
    stay = [(0, {"A": 1})] * 10
    assert list_crossings([*stay, (0, {"B": 1}), *stay, (None, {}), *stay]) == ["+A"]


def test_walking_device_is_followed_without_delay():
    assert list_crossings((0, {zone: 1}) for zone in "AABBC") == ["+A", "-A", "+B", "-B", "+C"]


def test_device_that_leaves_a_border_is_followed():
    on_border = [(0, {"A": 0.7, "B": 0.3})] + [(0, {"A": 0.5, "B": 0.5})] * 100
    assert list_crossings(on_border + [(0, {"B": 1})] * 7) == ["+A", "-A", "+B"]


def test_zones_with_one_name_on_two_floors_differ():
    assert list_crossings([(0, {"Lift": 1})] + [(1, {"Lift": 1})] * 3) == ["+Lift", "-Lift", "+Lift"]


def test_device_is_in_all_nested_zones():
    at_desk, in_hall = [(0, {"Desk": 0.9, "Hall": 1})] * 4, [(0, {"Hall": 1})] * 4
    crossings = list_crossings(at_desk + in_hall + at_desk + [(0, {})] * 4)
    assert crossings == ["+Hall", "+Desk", "-Desk", "+Desk", "-Desk", "-Hall"]


def test_fixes_without_a_point_end_in_an_exit():
    assert list_crossings([(0, {"A": 1})] + [(None, {})] * 20) == ["+A", "-A"]


def test_device_on_a_border_rarely_changes_zone():
    generator = random.Random(1)
    probabilities = [generator.random() for _ in range(3600)]
    crossings = list_crossings((0, {"A": p, "B": 1 - p}) for p in probabilities)
    assert 1 <= sum(crossing.startswith("+") for crossing in crossings) <= 5


@given(st.lists(st.tuples(st.sampled_from([0, 0, 1]), st.floats(0, 1), st.floats(0, 1)), max_size=60))
def test_entries_and_exits_of_disjoint_zones_alternate(fixes):
    crossings = list_crossings((floor, {"A": p, "B": (1 - p) * share}) for floor, p, share in fixes)
    assert all(crossing.startswith("+") for crossing in crossings[::2])
    assert crossings[1::2] == [f"-{crossing[1:]}" for crossing in crossings[:-1:2]]
