import csv
import gzip
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from surefix.errors import InputError
from surefix.formats.scan_file import read_scans, read_surveys, read_table, stream_csv, write_csv
from surefix.formats.scans import csv_text, reader
from surefix.formats.scans.table import RTT_MODES, SCHEMA, join_surveys, to_scans
from tests.formats.scans.support import read_text

CLEAN = """\
scan_id,floor,x_m,y_m,ap,rtt_m,rssi_dbm
a,1,0.5,2.25,AP1,3.125,-50
a,1,0.5,2.25,AP2,,-70
b,1,-1.5,2.25,AP1,-0.4,
"""
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
WIDE = "X\tY\tAP1 RTT(mm)\tAP1 RSS(dBm)\n1\t2\t{}\t-50\n"


def test_reads_values_as_written():
    assert read_text(CLEAN).select(HEADER.strip().split(",")).rows() == [
        ("a", 1, 0.5, 2.25, "AP1", 3.125, -50),
        ("a", 1, 0.5, 2.25, "AP2", None, -70),
        ("b", 1, -1.5, 2.25, "AP1", -0.4, None),
    ]
    assert read_text(CLEAN).schema == SCHEMA


VARIANTS = {
    "gzip": gzip.compress(CLEAN.encode()),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces": CLEAN.replace(",", " , "),
    "quoted": '"' + CLEAN.strip().replace(",", '", "').replace("\n", '"\n"') + '"',
    "title": "Survey of floor 1, east\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,,\n"),
    "headings in words": "Scan ID,Floor,X (m),Y [m],BSSID,RTT (m),RSSI (dBm)\n" + "".join(ROWS),
    "joined files": HEADER + ROWS[0] + ROWS[1] + "\ufeff" + HEADER + ROWS[2],
    "trailing separators": HEADER + "".join(ROWS).replace("\n", ",\n"),
    "notes": HEADER.replace("\n", ",note\n") + "".join(ROWS).replace("\n", ',"two\nlines"\n'),
    "inches": HEADER.replace("\n", ",note\n") + "".join(ROWS).replace("\n", ',5" off\n'),
    "from R": CLEAN.replace(",,", ",NA,"),
    "whole numbers with a point": CLEAN.replace(",1,", ",1.0,"),
}


@pytest.mark.parametrize("form", VARIANTS)
@pytest.mark.parametrize("block_length", [30, 2**20])
def test_files_as_people_save_them_read_like_clean_ones(form, block_length, monkeypatch):
    clean = read_text(CLEAN)
    monkeypatch.setattr(csv_text, "_BLOCK_LENGTH", block_length)
    assert_frame_equal(read_text(VARIANTS[form]), clean)


@pytest.mark.parametrize("cell", ["1758", "1758.0", "1,758.0", "1.758,0", "1 758"])
def test_unmistakable_thousands_separators(cell):
    assert read_text(WIDE.format(cell), grid_m=1)["rtt_m"].to_list() == [1.758]


INVALID_FILES = [
    ("", "the file is empty"),
    (HEADER, "no scans"),
    ("name,age\nAda,36\n", "no header"),
    (CLEAN.encode("utf-16"), "UTF-8"),
    (gzip.compress(CLEAN.encode())[:-12], "damaged or cut short"),
    (CLEAN + "c,1,0.5,2.25,AP1,3.", "row 5 stops in the middle"),
    (CLEAN.replace("scan_id", "id"), "no scan_id column"),
    (CLEAN.replace("rssi_dbm", "RTT_M"), "hold the same thing"),
    (CLEAN.replace("x_m", "east"), "needs the position"),
    (CLEAN.replace("x_m", "x"), "grid size"),
    (CLEAN.replace("rtt_m", "rtt"), "range unit"),
    ("Title\n\n" + CLEAN.replace("-70", "weak"), "row 5, rssi_dbm: 'weak' is not a number"),
    (CLEAN.replace("3.125", "NaN"), "row 2, rtt_m"),
    (CLEAN.replace("3.125", "inf"), "row 2, rtt_m"),
    (CLEAN.replace("-70", "-200"), "row 3, rssi_dbm.*left empty"),
    (CLEAN.replace("b,1,", "b,1.5,"), "row 4, floor.*whole"),
    (CLEAN.replace("b,1,", "b,,"), "row 4, floor: is empty"),
    (CLEAN.replace("-1.5", ""), "row 4, x_m: is empty"),
    (CLEAN + "c,1,150000,0,AP1,1,\n", "row 5, x_m.*mistyped"),
    (
        CLEAN.replace("b,", "a,"),
        "row 4, x_m: is -1.5, but row 2 of the same scan, 'a', has 0.5; is it mistyped",
    ),
    (CLEAN + "a,1,7,7,AP3,1,\na,1,7,7,AP4,1,\n", "row 5, x_m.*an id of its own"),
    (CLEAN.replace("a,1,0.5", "a,1,", 1), "row 2, x_m: is empty, and a survey"),
    (
        CLEAN.replace("a,1,0.5", "a,1,5", 1) + "a,1,0.5,2.25,AP3,1,\n",
        "row 2, x_m: is 5.0, but row 3.*mistyped\\?$",
    ),
    (CLEAN.replace("a,1,", "a,,", 1), "row 2, floor: is empty"),
    (CLEAN.replace("3.125,", ""), "row 2 has 6 cells where 7 are expected"),
    (CLEAN.replace("AP2,,", '"AP2",'), "row 3 has 6 cells"),
    (HEADER + ROWS[0].replace("\n", ",\n") * 9 + ROWS[1], "row 11 has 7 cells where 8"),
    (CLEAN + HEADER.replace("x_m,y_m", "y_m,x_m") + ROWS[0], "row 5 is a second header"),
    (CLEAN + HEADER.replace("rtt_m,rssi_dbm", "rssi_dbm,rtt_m") + ROWS[0], "row 5 is a second header"),
    (CLEAN + HEADER.replace(",rssi_dbm", "") + "c,1,0,0,AP1,1\n", "row 5 is a second header"),
    (b"\x89PNG\r\n\x1a\n\0\0", "^the file is a picture[^V]*$"),
    ("scan_id,x_m,y_m,ap,rssi_dbm,east_m,north_m\na,0,0,A,-50,1,\n", "row 2, north_m: is empty"),
    ("scan_id,x_m,y_m,ap,rssi_dbm,steps\na,0,0,A,-50,1\na,0,0,B,-50,2\n", "row 3, steps: is 2.0"),
    (CLEAN.replace("AP2", ""), "row 3, ap: is empty"),
    (CLEAN.replace("AP2", "x" * 200), "row 3, ap: is over"),
    (CLEAN.replace("3.125", "3,125"), "row 2 has more cells"),
    (CLEAN.replace("AP2", '"AP2'), "row 3 has a misplaced quotation mark"),
    (CLEAN.replace("3.125", '"3,125"'), "thousands separator"),
    (HEADER + "".join(f"a,0,0,0,AP{i},1,\n" for i in range(4200)), "row 4098.*more than 4096 readings"),
    ("WAP001,LONGITUDE,LATITUDE,BUILDINGID\n-50,-0.07,39.99,0\n", "may be in degrees"),
    ("n,x_m,y_m,A RSS\n1,0,0,-50\nTotal,0,0,-50\n", "row 3 sums up"),
    (WIDE.format("1.758").replace("X\tY", "x_m\ty_m"), "thousands separator"),
]


@pytest.mark.parametrize(("text", "message"), INVALID_FILES, ids=[message for _, message in INVALID_FILES])
def test_refusals_name_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        read_text(text)


def test_units_come_from_the_heading_or_else_the_user():
    unitless = CLEAN.replace("_m", "")
    assert read_text(unitless, grid_m=2, range_unit="cm").select("x_m", "rtt_m").row(0) == (1, 0.03125)
    assert_frame_equal(read_text(CLEAN, grid_m=2, range_unit="cm"), read_text(CLEAN))
    assert read_text(unitless, survey=False, range_unit="m")["x_m"].is_null().all()


def test_a_scan_that_heard_nothing_is_still_a_scan():
    scans = to_scans(read_text("A RSS,B RSS\n-50,-200\n-200,-200\n-60,-70\n", survey=False))
    assert scans.start.tolist() == [0, 1, 1, 3]


@pytest.mark.parametrize("filler", [b"\n", b"0", b"a,1,0,0,AP1,1,-50\n"])
def test_gzip_that_expands_hugely_is_refused(filler):
    megabyte = gzip.compress(filler * (2**20 // len(filler)))
    with pytest.raises(InputError, match=r"expands|longer than|fewer cells"):
        read_text(gzip.compress(HEADER.encode()) + megabyte * 2000)


def test_too_many_rows_are_refused(monkeypatch):
    monkeypatch.setattr(reader, "MAX_READINGS", 2)
    with pytest.raises(InputError, match="more than 2 readings"):
        read_text(CLEAN)


@given(
    st.integers(0, len(CLEAN)),
    st.integers(0, 5),
    st.binary(max_size=4) | st.sampled_from([b'"', b",", b"\n"]),
)
def test_damaged_files_are_read_or_refused_but_never_crash(at, cut, insert):
    data = CLEAN.encode()
    try:
        table = read_text(data[:at] + insert + data[at + cut :])
    except InputError:
        return
    assert 1 <= len(to_scans(table)) <= 4


labels = st.text("=+-@' \",;|#a0é", min_size=1, max_size=5) | st.text(
    st.characters(exclude_categories=["Cc", "Cs"]), min_size=1, max_size=8
)


def make_optional(**fields):
    return {name: st.none() | strategy for name, strategy in fields.items()}


scan_fields = st.fixed_dictionaries(
    {"floor": st.integers(-5, 5), "x_m": st.floats(1, 99), "y_m": st.integers(-99, 99).map(float)}
    | make_optional(walk_id=labels, device=labels, t_s=st.floats(0, 2e9), steps=st.floats(0, 9))
)
reading_fields = st.fixed_dictionaries(
    {"ap": labels}
    | make_optional(
        rtt_m=st.floats(0.1, 60),
        rtt_std_m=st.floats(0, 9),
        rssi_dbm=st.floats(-99, -20),
        age_s=st.floats(0, 60),
        rtt_rssi_dbm=st.floats(-99, -20),
        rtt_failed=st.booleans(),
        frequency_mhz=st.integers(2400, 7200),
        rtt_mode=st.sampled_from(RTT_MODES),
        rtt_successes=st.integers(0, 31),
        rtt_attempts=st.integers(0, 31),
    )
)
tables = st.dictionaries(
    labels, st.tuples(scan_fields, st.lists(reading_fields, min_size=1, max_size=3)), min_size=1, max_size=4
).map(
    lambda scans: pl.DataFrame(
        [{"scan_id": name, **scan, **row} for name, (scan, rows) in scans.items() for row in rows], SCHEMA
    )
)


@settings(phases=[Phase.generate])  # shrinking a table takes minutes
@given(tables)
def test_export_loses_nothing_and_holds_no_formula(table):
    data = write_csv(table)
    assert_frame_equal(read_text(data), table, check_exact=True)
    for row in csv.DictReader(io.StringIO(data.decode())):
        for name in ("scan_id", "walk_id", "device", "ap"):
            assert not row[name].lstrip().startswith(("=", "+", "-", "@"))


def test_export_keeps_surveys_apart_and_in_order():
    back = read_text(write_csv(join_surveys([read_text(CLEAN), read_text(CLEAN.replace("2.25", "9"))])))
    assert to_scans(back).survey.tolist() == [0, 0, 1, 1]
    assert to_scans(back.drop("survey")).xy_m[:, 1].tolist() == [2.25, 2.25, 9, 9]


def test_export_in_parts_equals_export_at_once():
    table = join_surveys([read_text(CLEAN), read_text(CLEAN)])
    ids = table.select("survey", "scan_id").unique()
    assert b"".join(stream_csv(ids, table.iter_slices(2))) == write_csv(table)


@pytest.mark.parametrize("load", [str, pl.read_csv, pd.read_csv, lambda path: pd.read_csv(path, index_col=0)])
def test_paths_and_frames_read_like_bytes(load, tmp_path):
    path = tmp_path / "survey.csv"
    path.write_text(CLEAN)
    assert_frame_equal(read_table(load(path)), read_text(CLEAN))
    assert read_scans(load(path)).scan_id.tolist() == ["a", "b"]


def test_a_frame_is_checked_like_a_file_and_its_rows_count_from_zero():
    frame = pd.DataFrame(
        {"scan_id": [1.0, 2.0], "ap": "A", "rtt_m": [3, np.inf], "rtt_failed": [False, None]}
    )
    with pytest.raises(InputError, match="row 1, rtt_m: 'inf' is not a number"):
        read_table(frame)
    assert read_table(frame[:1]).select("scan_id", "rtt_m", "rtt_failed").rows() == [("1", 3, False)]
    assert read_scans(pd.DataFrame({"AP1": [-50, np.nan], "AP2": [-60, -70]})).start.tolist() == [0, 2, 3]


def test_movement_and_the_protocol_reach_the_engine():
    scans = read_scans(
        b"scan_id,ap,rtt_m,rtt_protocol,east_m,north_m,steps\n"
        b"a,A,1,az,,,\na,B,2,mc,,,\nb,,,,0,0,0\nc,A,3,,,,\nc,B,4,AZ,1.5,-2,4\n"
    )
    assert (scans.start.tolist(), scans.rtt_az.tolist()) == ([0, 2, 2, 4], [True, False, False, True])
    np.testing.assert_array_equal(
        [scans.east_m, scans.north_m, scans.steps], [[np.nan, 0, 1.5], [np.nan, 0, -2], [np.nan, 0, 4]]
    )


def test_surveys_that_a_site_does_not_train_on_stay_out():
    surveys = join_surveys([read_text(CLEAN.replace("2.25", str(y_m))) for y_m in range(3)])
    export = write_csv(
        surveys.with_columns(
            survey_included=pl.col("survey") != 0,
            survey_purpose=pl.when(survey=2).then(pl.lit("test")).otherwise(pl.lit("training")),
        )
    )
    for scans in (read_scans(export), read_surveys([export])):
        assert scans.xy_m[:, 1].tolist() == [1, 1]
    assert len(read_scans(export, survey=False)) == 6


def test_scans_that_two_files_share_count_once():
    summaries = []
    longer = (CLEAN.replace("a,", "x,") + "c,1,9,9,AP1,1,\n").encode()
    assert read_surveys([CLEAN.encode(), longer], on_summary=summaries.append).scan_id.tolist() == [
        "a",
        "b",
        "c",
    ]
    assert summaries[1].notes == ["left out 2 scans that an earlier file holds."]
