import os

import pytest

from surefix.engine.parallel import count_threads, map_in_threads


@pytest.mark.parametrize(("step_count", "expected_share"), [(1, 8), (2, 4), (3, 3), (20, 1)])
def test_steps_keep_their_order_and_share_the_cores(monkeypatch, step_count, expected_share):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 8)
    results = map_in_threads(lambda step: (step, count_threads()), range(step_count))
    assert results == [(step, expected_share) for step in range(step_count)]
    assert count_threads() == 8
