"""Files as their authors saved them, checked against the same measurements in our own format."""

import numpy as np
import polars as pl
import pytest

from surefix.errors import InputError
from surefix.formats.scan_file import read_scans, read_table


@pytest.mark.parametrize(
    ("published", "grid_m", "ours"),
    [
        ("database_office_train.csv", 0.455, "room/survey.csv.gz"),
        ("database_office_test.csv", 0.455, "room/test.csv.gz"),
        ("database_lecture_theatre_test.csv", 0.6, "theatre/test.csv.gz"),
    ],
)
def test_grids_match_their_converted_copies(datasets, published, grid_m, ours):
    scans = read_scans(datasets / "published" / published, survey=True, grid_m=grid_m)
    expected = read_scans(datasets / ours, survey=True)
    np.testing.assert_allclose(scans.xy_m, expected.xy_m)
    for signal in ("rtt_m", "rssi_dbm"):
        np.testing.assert_array_equal(
            scans.to_table(signal, expected.aps), expected.to_table(signal, expected.aps)
        )


def test_grid_units_are_never_guessed(datasets):
    path = datasets / "published/building_first_rows_tabs.csv"
    with pytest.raises(InputError, match="grid size"):
        read_table(path, survey=True)
    table = read_table(path, survey=True, grid_m=0.6)
    assert table.select("ap", "rtt_m", "rssi_dbm").row(0) == ("AP8", 34.413, -93)
    assert table["scan_id"].n_unique() == 1200


def test_upc_layout(datasets):
    table = read_table(datasets / "published/auditorium_rtt_day1.csv", survey=True)
    assert table.select("device", "y_m", "ap", "rtt_m").row(0) == ("Pixel 3a", 8, "30:23:03:87:17:80", 12.882)
    assert table.select("x_m", "y_m").n_unique() == 25
    assert table["rtt_m"].min() > -100


def test_ujiindoorloc_layout(datasets):
    table = read_table(datasets / "published/ujiindoorloc_first_rows.csv", survey=True)
    assert table.filter(pl.col("scan_id") == "0").select("floor", "ap", "rssi_dbm").rows() == [
        (1, "WAP037", -91)
    ]
    assert table["scan_id"].n_unique() == 200


@pytest.mark.parametrize("survey", [True, False])
def test_a_ranging_log_is_refused_with_the_reason(datasets, survey):
    with pytest.raises(InputError, match=r"ranging log.*no positions"):
        read_table(datasets / "published/rtt-log-2024-02-07-09-50-29.csv", survey=survey)


@pytest.mark.parametrize(("layout", "floor"), [("mac-ecoord", 4), ("wap-pos", 8), ("rssi-n", 0)])
def test_other_wide_layouts_need_only_the_grid_size(datasets, layout, floor):
    scans = read_scans(datasets / f"faults/{layout}-layout.csv", survey=True, grid_m=1)
    assert (scans.xy_m[0].tolist(), scans.floor[0]) == ([19.03, 20.05], floor)
    assert scans.rssi_dbm[:3].tolist() == [-74, -55, -67]
    assert scans.start[:3].tolist() == [0, 13, 14]
