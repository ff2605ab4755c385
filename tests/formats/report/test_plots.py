import pytest
from matplotlib.figure import Figure

from surefix.errors import InputError
from surefix.formats.report import maps, plots


@pytest.fixture
def ax():
    return Figure().subplots()


def test_the_error_cdf_draws_the_percentiles(report, ax):
    assert plots.plot_error_cdf(report, ax) is ax
    assert list(ax.lines[0].get_xdata()) == report["error_percentiles_m"]


@pytest.mark.parametrize(("floor", "expected_floor"), [(None, 0), (1, 1)])
def test_the_error_map_draws_one_floor(report, ax, floor, expected_floor):
    dots = maps.plot_error_map(report, ax, floor=floor).collections[0]
    expected = [
        (p["x_m"], p["y_m"], p["error_m"]) for p in report["error_map"] if p["floor"] == expected_floor
    ]
    assert sorted(zip(*dots.get_offsets().T, dots.get_array(), strict=True)) == sorted(expected)


def test_what_cannot_be_plotted_is_named(report, ax):
    with pytest.raises(InputError, match=r"one of \[0, 1\], not 5"):
        maps.plot_error_map(report, ax, floor=5)
    for plot in (maps.plot_clusters, plots.plot_error_by_ranges):
        with pytest.raises(InputError, match="no ranging plan"):
            plot(report | {"ranging": None}, ax)
    with pytest.raises(InputError, match="no report"):
        plots.plot_coverage({}, ax)
