"""Fillers and wrong units."""

import pytest
from polars.testing import assert_frame_equal

from surefix.errors import InputError
from surefix.formats.scans.summary import OptionRequiredError
from tests.formats.scans.support import create_long_file, read_text

CLEAN = create_long_file()


@pytest.mark.parametrize(
    "cells", [",0", ",-105", ",-100", ",-110", ",-200", ",100", "0,", "-1,", "0,0", "9999,-127"]
)
def test_fillers_read_like_absent_rows(cells):
    summaries = []
    assert_frame_equal(
        read_text(create_long_file(unheard=cells), on_summary=summaries.append), read_text(CLEAN)
    )
    assert all(note.endswith("as not heard (40 times).") for note in summaries[0].notes)
    assert len(summaries[0].notes) == len([cell for cell in cells.split(",") if cell])


def test_a_scan_of_only_fillers_is_kept_with_its_movement():
    table = read_text("scan_id,ap,rssi_dbm,steps\na,A,0,3\na,B,0,\nb,A,0,4\nb,B,-50,\n", survey=False)
    assert table.select("scan_id", "ap", "steps").rows() == [("a", None, 3), ("b", "B", 4)]


def test_weak_signals_in_a_smooth_tail_are_measurements():
    rows = [f"s{index},A,{-95 - index % 11}\n" for index in range(220)]
    assert read_text("scan_id,ap,rssi_dbm\n" + "".join(rows), survey=False)["rssi_dbm"].count() == 220


@pytest.mark.parametrize(("unit", "scale", "name"), [("cm", 100, "centimetres"), ("mm", 1000, "millimetres")])
def test_ranges_in_another_unit_are_refused_until_it_is_given(unit, scale, name):
    text = create_long_file(range_scale=scale)
    for survey_text in (text, text.replace("x_m,y_m", "time,note")):
        with pytest.raises(OptionRequiredError, match=f"probably in {name}"):
            read_text(survey_text, survey=None)
    assert_frame_equal(read_text(text, range_unit=unit), read_text(CLEAN))
    assert_frame_equal(read_text(text, columns=[f"rtt_{unit}=rtt_m"]), read_text(CLEAN))


def test_metres_under_a_millimetre_heading_are_refused():
    with pytest.raises(OptionRequiredError, match="probably in metres"):
        read_text(CLEAN.replace("rtt_m", "rtt_mm"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x_m,y_m,AP1 RSS\n0,0,0.4\n1,1,0.9\n", "not in dBm"),
        ("x_m,y_m,AP1\n51.5001,0.1201,-50\n51.5002,0.1202,-60\n51.5003,0.1201,-70\n", "degrees"),
        ("scan_id,x_m,y_m,ap,rtt_m,rtt_std_m\n" + "a,0,0,A,3.5,210\n" * 3, "rtt_std_mm"),
    ],
)
def test_other_columns_in_the_wrong_unit_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        read_text(text)


def test_an_invalid_cell_that_a_scan_repeats_is_named_by_its_first_row():
    with pytest.raises(InputError, match="row 23, x_m: 'east' is not a number"):
        read_text(create_long_file().replace("s7,1,1,", "s7,1,east,"))
