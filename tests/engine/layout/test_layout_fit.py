"""What the scans reveal about the APs, and which layouts are refused."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from surefix.engine.data.scans import NO_SCANS
from surefix.engine.data.site_layout import FloorArea, KnownAp, SiteLayout
from surefix.engine.estimators.radiomap.fit.layout.layout_fit import LayoutFit
from surefix.errors import InputError
from surefix.simulator import Building, Phone
from tests.engine.layout.support import create_layout, remove_positions

TRIANGLE = [KnownAp("A", 0, 0, 0), KnownAp("B", 0, 10, 0), KnownAp("C", 0, 0, 10)]


def fit_layout(layout, walks):
    return LayoutFit(layout, NO_SCANS, remove_positions(walks))


def measure_rmse(layout, walks):
    estimated = fit_layout(layout, walks).create_inputs(NO_SCANS).estimated
    return np.sqrt(((estimated.xy_m - walks.xy_m) ** 2).sum(axis=1).mean())


@pytest.mark.parametrize("seed", range(4))
def test_true_positions_raise_no_finding(seed):
    building = Building(seed=seed, aps=5 + seed)
    assert fit_layout(create_layout(building), building.walk(200)).findings == []


def test_a_misplaced_ap_is_named_and_corrected(building, walks):
    xy_m = building.transmitters.xy_m.copy()
    xy_m[2, 0] += 8 if xy_m[2, 0] < 14 else -8
    [finding] = fit_layout(create_layout(building, xy_m), walks).findings
    assert (finding.kind, finding.aps) == ("misplaced", (building.aps[2],))
    assert np.hypot(*(finding.suggested[0][2:4] - building.transmitters.xy_m[2])) < 2.5


def test_a_swapped_pair_is_named_and_corrected(building, walks):
    layout = create_layout(building, building.transmitters.xy_m[[0, 4, 2, 3, 1, 5]])
    [finding] = fit_layout(layout, walks).findings
    assert (finding.kind, finding.aps) == ("swapped", (building.aps[1], building.aps[4]))
    assert measure_rmse(layout, walks) == pytest.approx(
        measure_rmse(create_layout(building), walks), abs=0.05
    )


@pytest.mark.parametrize("offset_m", [-4, 4])
def test_an_ap_with_an_offset_of_its_own_is_learnt_and_not_reported(building, offset_m):
    walks = building.shifted(building.aps[0], offset_m).walk(150, [Phone("a"), Phone("b")])
    assert fit_layout(create_layout(building), walks).findings == []
    assert measure_rmse(create_layout(building), walks) < 1.2


def test_steps_improve_the_positions(building, walks):
    unknown = np.full(len(walks), np.nan, np.float32)
    without_steps = replace(walks, east_m=unknown, north_m=unknown)
    assert measure_rmse(create_layout(building), walks) < measure_rmse(create_layout(building), without_steps)


def test_an_ap_that_no_scan_lists_is_named(building, walks):
    layout = create_layout(building)
    [finding] = fit_layout(replace(layout, aps=[*layout.aps, KnownAp("typo", 0, 5, 5)]), walks).findings
    assert (finding.kind, finding.aps) == ("unheard", ("typo",))


def test_scans_of_another_site_are_refused(walks):
    with pytest.raises(InputError, match="no scan lists any of the 3 APs"):
        fit_layout(SiteLayout(TRIANGLE), walks)


def test_aps_that_do_not_range_are_not_counted():
    building = Building(aps=4, silent_aps=2)
    with pytest.raises(InputError, match=f"too few ranging APs.*: 2 .*no range to {building.aps[2]}"):
        fit_layout(create_layout(building), building.walk(60))


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        (SiteLayout([]), "no AP position is given"),
        (SiteLayout(TRIANGLE[:2]), "floor 0 has too few ranging APs"),
        (SiteLayout([*TRIANGLE, KnownAp("D", 1, 0, 0)]), "floor 1 has too few ranging APs"),
        (SiteLayout([*TRIANGLE, KnownAp("A", 0, 5, 5)]), "AP A is given 2 different positions"),
        (SiteLayout([*TRIANGLE, KnownAp("D", 0, np.nan, 5)]), "AP D is not finite"),
        (SiteLayout([*TRIANGLE, KnownAp("D", 0, 25_000, 5)]), "are x_m and y_m in metres"),
        (SiteLayout(TRIANGLE, {0: FloorArea.from_bounds(500, 500, 600, 600)}), "share an origin"),
        (SiteLayout(TRIANGLE, {0: FloorArea([[(0, 0), (1, 1)]])}), "at least 3 vertices"),
    ],
)
def test_an_unusable_layout_is_refused_with_the_reason(layout, message):
    with pytest.raises(InputError, match=message):
        fit_layout(layout, NO_SCANS)


@settings(max_examples=15)
@given(st.floats(0, np.pi), st.integers(3, 8), st.floats(0, 0.3))
def test_aps_in_a_line_are_refused_at_any_angle(angle, count, wobble_m):
    points = (np.arange(count) * 7 + 1j * wobble_m * (-1) ** np.arange(count)) * np.exp(1j * angle)
    aps = [KnownAp(f"AP{index}", 0, point.real, point.imag) for index, point in enumerate(points)]
    with pytest.raises(InputError, match="all in a line"):
        fit_layout(SiteLayout(aps), NO_SCANS)


def test_a_surveyed_floor_does_without_its_unusable_aps(building):
    layout = create_layout(building)
    fit = LayoutFit(replace(layout, aps=layout.aps[:2]), building.survey(4.0, 1), NO_SCANS)
    assert ([finding.kind for finding in fit.findings], fit.aps) == (["unusable"], [])
