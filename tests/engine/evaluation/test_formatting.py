import pytest
from hypothesis import given
from hypothesis import strategies as st

from surefix.engine.evaluation.formatting import format_percent


@pytest.mark.parametrize(
    ("share", "expected"),
    [
        (1, "100%"),
        (0.9999, "99.9%"),
        (0.995, "99.5%"),
        (0.994, "99%"),
        (0.9, "90%"),
        (0.004, "0.4%"),
        (0, "0%"),
    ],
)
def test_format_percent(share, expected):
    assert format_percent(share) == expected


@given(st.floats(0, 1, exclude_min=True, exclude_max=True), st.integers(0, 1))
def test_a_partial_share_never_reads_as_none_or_all(share, decimals):
    percent = float(format_percent(share, decimals).removesuffix("%"))
    assert 0 < percent < 100
    assert percent == pytest.approx(100 * share, abs=0.501)
