from dataclasses import replace

import numpy as np
import pytest

from surefix.engine.locator import Locator
from surefix.engine.online import lookahead
from surefix.simulator import Phone
from tests.engine.support import join_scans, scan_random_points


def scan_with_a_new_phone(building):
    return scan_random_points(building, 600, phone=Phone("new", 1.4, -7))


def scan_while_an_ap_moves(building):
    moved = building.moved(building.aps[0], np.subtract(building.size_m, building.transmitters.xy_m[0]))
    return join_scans(*(scan_random_points(site, 200) for site in (building, moved, building)))


def scan_with_unnamed_phones(building):
    scans = scan_random_points(building, 600)
    offset_m = np.random.default_rng(0).normal(0, 0.8, len(scans)) * (np.arange(len(scans)) // 200 == 1)
    rtt_m = (scans.rtt_m + offset_m[scans.scan]).astype(np.float32)
    return replace(scans, device=np.full_like(scans.device, -1), rtt_m=rtt_m)


def scan_with_another_protocol(building):
    scans = scan_random_points(building, 600)
    is_az = (scans.ap == 0) & (scans.scan > 300)
    return replace(scans, rtt_az=is_az, rtt_m=(scans.rtt_m + 2 * is_az).astype(np.float32))


@pytest.mark.parametrize(
    "create_scans",
    [scan_with_a_new_phone, scan_while_an_ap_moves, scan_with_unnamed_phones, scan_with_another_protocol],
)
def test_inferring_ahead_changes_no_fix(model, building, monkeypatch, create_scans):
    scans, block_sizes = create_scans(building), []
    expected = Locator(model).locate_all(scans)

    def infer_batch(tree, start, readings, block, *assumptions, infer=lookahead.infer_batch):
        block_sizes.append(len(block))
        return infer(tree, start, readings, block, *assumptions)

    monkeypatch.setattr(lookahead, "infer_batch", infer_batch)
    monkeypatch.setattr(lookahead, "READINGS_PER_BLOCK", 200)
    monkeypatch.setattr(lookahead, "count_threads", lambda: 3)
    fixes = Locator(model).locate_all(scans)
    assert sum(block_sizes) == len(scans)
    np.testing.assert_allclose(fixes.xy_m, expected.xy_m, atol=1e-3)
    np.testing.assert_allclose(fixes.radius_m, expected.radius_m, atol=1e-3)
    assert fixes.views == expected.views
