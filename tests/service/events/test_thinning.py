"""The selection of history points."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from surefix.service.events.thinning import PathThinner, Sample

MAX_GAP_S = 30
STEPS = st.tuples(st.floats(0.1, 40), st.floats(0, 3), st.sampled_from([None, "A", "B"]))


@given(st.lists(STEPS, min_size=1, max_size=50))
def test_thinning_preserves_the_time_in_each_zone(steps):
    times_s = list(itertools.accumulate(interval_s for interval_s, _, _ in steps))
    samples = [
        Sample(at_s, 0, x_m, 0, None, zone) for at_s, (_, x_m, zone) in zip(times_s, steps, strict=True)
    ]
    thinner = PathThinner(MAX_GAP_S)
    points = [point for sample in samples for point in thinner.add_sample(sample)] + thinner.flush_points()
    intervals = [(new.zone, new.at_s - old.at_s) for old, new in itertools.pairwise(samples)]
    for zone in (None, "A", "B"):
        expected_s = sum(
            interval_s for name, interval_s in intervals if name == zone and interval_s <= MAX_GAP_S
        )
        assert sum(point.duration_s for point in points if point.sample.zone == zone) == pytest.approx(
            expected_s
        )
    assert [point.sample.at_s for point in points] == sorted({point.sample.at_s for point in points})
