"""Files of AP positions, as people save them."""

import gzip

import polars as pl
import pytest

from surefix.engine.data.site_layout import KnownAp
from surefix.errors import InputError
from surefix.formats.ap_file import MAX_ROWS, read_aps

CLEAN = "ap,floor,x_m,y_m,z_m\n58:cb:52:d7:b4:d9,0,1.5,-2.25,2.7\nKitchen,1,10,4.5,\n"
EXPECTED = (KnownAp("58:cb:52:d7:b4:d9", 0, 1.5, -2.25, 2.7), KnownAp("Kitchen", 1, 10, 4.5))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        "Access points, floor by floor\n\n" + CLEAN + ",,,,\n\n",
        CLEAN + "Kitchen,1,10,4.5,\n",
        "Y (m),X (m),Notes,BSSID,Level,Height\n-2.25,1.5,hall,58-CB-52-D7-B4-D9,0,2.7\n4.5,10,,Kitchen,1,\n",
        "AP,Floor,x_cm,y_cm,z_mm\n58cb52d7b4d9,0,150,-225,2700\nKitchen,1.0,1000,450,\n",
    ],
)
def test_variants_read_like_the_clean_file(text):
    assert read_aps(text.encode()) == EXPECTED


def test_paths_gzip_and_frames_are_read(tmp_path):
    (tmp_path / "aps.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert read_aps(tmp_path / "aps.csv.gz") == read_aps(pl.read_csv(CLEAN.encode())) == EXPECTED


def test_floor_and_height_are_optional():
    assert read_aps(b"ap,x,y\nA,1,2\n") == (KnownAp("A", 0, 1, 2),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the file is empty"),
        ("A,0,1,2\n", "found no header"),
        ("ap,floor,x_m,y_m\n", "no APs below the header"),
        ("ap,floor,x_m\nA,0,1\n", "the column y_m is missing"),
        ("ap,floor,longitude,latitude\nA,0,2.17,41.38\n", "the column x_m is missing.*in metres"),
        ("ap,x,y\nA,1,2\nTotal,1,2\n", "row 3 is a spreadsheet's 'Total' row"),
        ("ap,x,X,y\nA,1,2,3\n", "could both be x_m"),
        ("ap,floor,x_m,y_m\nA,0,,2\n", "row 2, x_m is empty"),
        ("ap,floor,x_m,y_m\nA,ground,1,2\n", "row 2, floor: 'ground' is not a number"),
        ("ap,floor,x_m,y_m\nA,0,1,2\nA,0,5,2\n", "rows 2 and 3 give AP A different positions"),
        pytest.param("ap,x,y\n" + "A,1,2\n" * (MAX_ROWS + 1), "more than 10,000 rows", id="too long"),
    ],
)
def test_a_bad_file_is_refused_with_the_reason(text, message):
    with pytest.raises(InputError, match=message):
        read_aps(text.encode())


def test_a_name_with_a_control_character_is_refused():
    with pytest.raises(InputError, match=r"row 3, ap: .* control character"):
        read_aps(b"ap,x_m,y_m\nhall,1,2\nlab\0,3,4\n")
