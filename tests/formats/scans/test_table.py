import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surefix.engine.data.scans import MEASUREMENTS
from surefix.errors import InputError
from surefix.formats.scans.checks import check_table
from surefix.formats.scans.table import SCHEMA, from_scans, join_surveys, to_scans
from surefix.simulator import Building, Phone


def create_table(*rows):
    return pl.DataFrame([{"scan_id": "s", "ap": "A", **row} for row in rows], SCHEMA)


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from("ABC"), st.integers(1, 9)), min_size=1))
def test_rows_in_any_order_are_grouped_by_scan(rows):
    table = create_table(*({"scan_id": scan, "ap": ap, "rtt_m": rtt} for scan, ap, rtt in rows))
    scans = to_scans(table)
    ids = scans.scan_id.tolist()
    assert ids == list(dict.fromkeys(scan for scan, _, _ in rows))
    readings = [
        (ids[s], scans.aps[a], rtt) for s, a, rtt in zip(scans.scan, scans.ap, scans.rtt_m, strict=True)
    ]
    first_values = {(scan, ap): rtt for scan, ap, rtt in reversed(rows)}
    assert sorted(readings) == sorted((*key, rtt) for key, rtt in first_values.items())


def test_two_rows_and_two_spellings_of_one_ap_make_one_reading():
    scans = to_scans(
        create_table(
            {"ap": "AA-BB-CC-00-11-22", "rssi_dbm": -50, "rtt_failed": True},
            {"ap": "aa:bb:cc:00:11:22", "rtt_m": 2},
        )
    )
    assert scans.aps == ("aa:bb:cc:00:11:22",)
    assert (scans.rssi_dbm.tolist(), scans.rtt_m.tolist(), scans.rtt_failed.tolist()) == ([-50], [2], [False])


def test_one_sided_ranges_and_empty_readings_never_reach_the_engine():
    scans = to_scans(
        create_table(
            {"rtt_m": 2400, "rssi_dbm": -50, "rtt_mode": "one_sided"},
            {"ap": "B", "rtt_m": 2400, "rtt_mode": "one_sided"},
            {"ap": "C"},
            {"ap": "D", "rtt_m": 3, "rtt_mode": "az"},
        )
    )
    assert [scans.aps[ap] for ap in scans.ap] == ["A", "D"]
    np.testing.assert_array_equal(scans.rtt_m, [np.nan, 3])


def test_surveys_may_reuse_scan_and_walk_ids():
    one = create_table({"walk_id": "w", "rtt_m": 1, "device": "p"}, {"scan_id": "t", "rtt_m": 2})
    scans = to_scans(join_surveys([join_surveys([one, one]), one]))
    assert scans.survey.tolist() == [0, 0, 1, 1, 2, 2]
    assert scans.walk.tolist() == [0, -1, 1, -1, 2, -1]
    assert scans.device.tolist() == [0, -1] * 3


def test_an_empty_table_has_no_scans():
    assert len(to_scans(create_table())) == 0


def test_scans_round_trip_through_a_table():
    walks = Building(silent_aps=1).walk(20, [Phone("p", passive_every_s=5), Phone()])
    walks = walks.keep_readings(~np.isin(walks.scan, [0, 7]))
    table = from_scans(walks)
    check_table(table, survey=True)
    back = to_scans(table)
    for signal in MEASUREMENTS:
        np.testing.assert_allclose(
            back.to_table(signal, walks.aps), walks.to_table(signal, walks.aps), atol=1e-3
        )
    for name in ("start", "walk", "device", "t_s", "xy_m", "rtt_failed"):
        np.testing.assert_allclose(getattr(back, name), getattr(walks, name), atol=1e-3)


@pytest.mark.parametrize(
    ("field", "value"),
    [("rtt_m", float("nan")), ("t_s", float("inf")), ("rtt_std_m", -1), ("rtt_mode", "x"), ("device", "")],
)
def test_checks_name_the_row_in_the_callers_words(field, value):
    table = create_table({"rtt_m": 1}, {"scan_id": "t", "rtt_m": 1, field: value})
    with pytest.raises(InputError, match=f"reading 1, {field}"):
        check_table(table, False, lambda row: f"reading {row}")


def test_the_range_of_a_failed_attempt_is_ignored():
    scans = to_scans(create_table({"rtt_m": -0.001, "rtt_std_m": 0, "rtt_failed": True, "rssi_dbm": -50}))
    assert np.isnan([scans.rtt_m, scans.rtt_std_m]).all()
    assert (scans.rtt_failed.tolist(), scans.rssi_dbm.tolist()) == ([True], [-50])


def test_every_notation_of_a_bssid_is_one_ap():
    notations = ["58cb52d7b4d9", "58CB.52D7.B4D9", "58:cb:52:d7:b4:d9"]
    table = create_table(*({"scan_id": ap, "ap": ap, "rtt_m": 1} for ap in notations))
    assert to_scans(table).aps == ("58:cb:52:d7:b4:d9",)
