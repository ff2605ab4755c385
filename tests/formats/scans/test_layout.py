import pytest
from polars.testing import assert_frame_equal

from surefix.errors import InputError
from surefix.formats.scan_file import read_surveys
from surefix.formats.scans.summary import OptionRequiredError
from tests.formats.scans.support import create_long_file, read_text

CLEAN = create_long_file()


def rename(old, new, text=CLEAN):
    return text.replace(old, new, 1)


@pytest.mark.parametrize(
    ("field", "heading"),
    [
        *(("floor", heading) for heading in ("level", "Storey", "floor_no", "floor_id", "FloorID")),
        *(("rtt_m", heading) for heading in ("distance_m", "Range (m)", "RTT (meters)", "range in metres")),
        *(("rssi_dbm", heading) for heading in ("level", "Signal strength (dBm)", "RSS")),
        ("ap", "MAC address"),
        ("x_m", "Pos X [m]"),
    ],
)
def test_usual_spellings_are_read_as_their_field(field, heading):
    assert_frame_equal(read_text(rename(field, heading)), read_text(CLEAN))


def test_the_names_of_androids_classes_are_read():
    text = create_long_file("scanId,floor,x_m,y_m,macAddress,distanceMm,level", range_scale=1000)
    assert_frame_equal(read_text(text), read_text(CLEAN))


@pytest.mark.parametrize(
    ("field", "heading"),
    [
        ("floor", "Etage"),
        ("floor", "kat"),
        ("rtt_m", "Abstand"),
        ("rtt_m", "dist_to_ap"),
        ("rssi_dbm", "Pegel"),
    ],
)
def test_an_ignored_column_that_resembles_an_absent_field_is_a_question(field, heading):
    text = rename(field, heading)
    with pytest.raises(OptionRequiredError, match=f"'{heading}'.*read as {field}, or ignored") as raised:
        read_text(text)
    assert raised.value.values == [f"{field}={heading}", f"{heading}=ignore"]
    assert [column.heading for column in raised.value.columns if not column.field] == [heading]
    assert_frame_equal(read_text(text, columns=[f"{field}={heading}"]), read_text(CLEAN))
    assert read_text(text, columns={heading: "ignore"})[field].count() == 0


def test_floor_labels_and_heights_under_unknown_headings_are_questions():
    for text in (
        rename("floor", "kat", create_long_file(floor_prefix="F")),
        "x_m,y_m,z,AP1\n0,0,0,-50\n1,1,3.7,-60\n",
    ):
        with pytest.raises(OptionRequiredError, match="the floor"):
            read_text(text)


@pytest.mark.parametrize("heading", ["orientation", "user_id", "channel", "note"])
def test_unrelated_columns_are_ignored_and_reported(heading):
    summaries = []
    read_text(rename("rtt_m", "Range (m)", rename("floor", heading)), on_summary=summaries.append)
    assert summaries[0].format_lines() == [
        f"used scan_id, x_m, y_m, ap, Range (m) as rtt_m, rssi_dbm; ignored {heading}."
    ]


def test_each_interface_gets_its_own_syntax():
    with pytest.raises(OptionRequiredError) as raised:
        read_text(rename("floor", "Deck no"))
    error = raised.value
    assert error.format_message("shell").endswith("(--column 'floor=Deck no' or --column 'Deck no=ignore')")
    assert "columns=['floor=Deck no']" in str(error)
    assert "=" not in error.question


def test_a_file_with_no_known_heading_can_be_mapped():
    text = create_long_file("a,b,c,d,e,f,g", range_scale=100)
    with pytest.raises(OptionRequiredError, match="no header") as raised:
        read_text(text)
    assert [column.heading for column in raised.value.columns] == list("abcdefg")
    columns = dict(
        zip(["scan_id", "floor", "x_m", "y_m", "ap", "rtt_cm", "rssi_dbm"], "abcdefg", strict=True)
    )
    assert_frame_equal(read_text(text, columns=columns), read_text(CLEAN))
    columns["rtt_m"] = columns.pop("rtt_cm")
    assert_frame_equal(read_text(text, columns=columns, range_unit="cm"), read_text(CLEAN))


@pytest.mark.parametrize(
    ("entry", "message"), [("flor=floor", "neither FIELD"), ("floor=deck", "no column has")]
)
def test_a_mistyped_mapping_is_refused(entry, message):
    with pytest.raises(InputError, match=message):
        read_text(CLEAN, columns=[entry])


def test_a_mapping_need_match_only_one_of_several_files():
    other = rename("floor", "deck").replace(",0,", ",2,")
    assert len(read_surveys([CLEAN.encode(), other.encode()], columns=["floor=deck"])) > 40


@pytest.mark.parametrize(
    "header",
    [
        "MAC1,MAC2,MAC3,ECoord,NCoord,FloorID",
        "rssi_1,rssi_2,rssi_3,x,y,level",
        "WAP001,WAP002,WAP003,Pos_x,Pos_y,Floor_ID",
        "58:cb:52:d7:b4:d9,58cb52d7b531,58-CB-52-D7-B5-5D,x_coord,y_coord,storey",
        "RSSI AP1 (dBm),RSSI AP2 (dBm),RSSI AP3 (dBm),Easting,Northing,Floor",
        "Lab (58:cb:52:d7:b4:d9),Lab (58:cb:52:d7:b5:31),Guest_58:cb:52:d7:b5:5d,X,Y,floor",
        "Kitchen,Lobby,Attic,X,Y,floor",
    ],
)
@pytest.mark.parametrize("filler", ["", "NaN", "100", "0", "-105", "-200"])
def test_a_column_per_ap_is_one_rule(header, filler):
    rows = f"-50,{filler},-70,1,2,3\n{filler},-61,{filler},4,5,6\n"
    table = read_text(f"{header}\n{rows}", grid_m=1)
    assert table.select("rssi_dbm", "x_m", "y_m", "floor").rows() == [
        (-50, 1, 2, 3),
        (-70, 1, 2, 3),
        (-61, 4, 5, 6),
    ]
    assert table["ap"].n_unique() == 3


@pytest.mark.parametrize("header", ["rtt_1 (m),rssi_1", "AP1 distance (m),ap1", "range_m_AP1,RSSI_AP1"])
def test_the_range_and_rssi_columns_of_one_ap_are_paired(header):
    table = read_text(f"x_m,y_m,{header}\n0,0,2.5,-50\n")
    assert table.select("ap", "rtt_m", "rssi_dbm").rows() == [("AP1", 2.5, -50)]


def test_positive_values_under_bare_aps_need_a_range_unit():
    text = "x_m,y_m,AP1,AP2\n0,0,2500,7100\n"
    with pytest.raises(OptionRequiredError, match="range unit"):
        read_text(text)
    assert read_text(text, range_unit="mm")["rtt_m"].to_list() == [2.5, 7.1]


def test_an_ap_column_outside_the_rule_is_a_question():
    text = "x_m,y_m,AP1,Kitchen\n0,0,-50,-60\n"
    with pytest.raises(OptionRequiredError, match="Kitchen"):
        read_text(text)
    assert read_text(text, columns=["rssi_dbm=Kitchen"])["ap"].to_list() == ["AP1", "Kitchen"]


@pytest.mark.parametrize(
    "time", ["1700000000.5", "1700000000500", "2023-11-14T22:13:20.5Z", "2023-11-14 22:13:20.500"]
)
def test_timestamps_are_read_as_unix_seconds(time):
    assert read_text(f"timestamp,x_m,y_m,AP1\n{time},0,0,-50\n")["t_s"].to_list() == [1700000000.5]


def test_an_empty_column_does_not_silently_outrank_a_filled_synonym():
    text = "scan_id,floor,level,x_m,y_m,ap,rssi_dbm\na,,2,0,0,A,-50\n"
    with pytest.raises(OptionRequiredError, match="'floor' and 'level' hold the same thing"):
        read_text(text)
    for columns in (["floor=ignore"], ["floor=level"]):
        assert read_text(text, columns=columns)["floor"].to_list() == [2]
