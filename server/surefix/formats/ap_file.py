"""Reading a CSV file of known AP positions, with the columns `ap,floor,x_m,y_m` and optionally `z_m`."""

import os
import re
from typing import BinaryIO

import polars as pl

from surefix.engine.data.scans import normalize_ap
from surefix.engine.data.site_layout import KnownAp
from surefix.errors import InputError
from surefix.formats.scans import csv_text
from surefix.formats.scans.cells import CellParser
from surefix.formats.scans.csv_text import ROW, Header
from surefix.formats.scans.frames import PandasFrame, convert_frame
from surefix.formats.scans.headings import METRES_PER_UNIT, Meaning, parse_field_heading, split_unit

type ApSource = str | os.PathLike[str] | bytes | pl.DataFrame | PandasFrame

MAX_ROWS = 10_000  # a large campus has a few thousand APs
_FIELD_TYPES = {
    "ap": pl.String(),
    "floor": pl.Int32(),
    "x_m": pl.Float64(),
    "y_m": pl.Float64(),
    "z_m": pl.Float64(),
}
_REQUIRED_FIELDS = ("ap", "x_m", "y_m")
_HEIGHT_STEM = re.compile("z|(?:pos(?:ition)?|coord(?:inate)?)z|(?:mount(?:ing)?)?height")
_TOTAL_LABEL = re.compile(r"(?:grand |sub)?totals?:?|sum|average|mean", re.IGNORECASE)
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_DEGREE_STEM = re.compile("lon|lng|longitude|lat|latitude")
_EXPECTED_COLUMNS = "a file of AP positions has the columns ap, floor, x_m, y_m and optionally z_m"


def read_aps(source: ApSource) -> tuple[KnownAp, ...]:
    """Return the AP positions of a CSV file or a frame. Without a `floor` column they are on floor 0."""
    if not isinstance(source, str | os.PathLike | bytes):
        return _parse_cells(*convert_frame(source))
    with csv_text.open_file(source) as stream:
        return _read_stream(stream)


def _read_stream(stream: BinaryIO) -> tuple[KnownAp, ...]:
    with csv_text.open_text(stream) as text:
        try:
            header = csv_text.find_header(text, _score_header)
        except csv_text.HeaderNotFoundError:
            raise InputError(f"found no header; {_EXPECTED_COLUMNS}") from None
        blocks = []
        for block in csv_text.read_blocks(text, header, stream.tell):
            blocks.append(block)
            if sum(map(len, blocks)) > MAX_ROWS:
                break
    return _parse_cells(header, pl.concat(blocks) if blocks else pl.DataFrame())


def _parse_heading(heading: str) -> Meaning | None:
    stem, unit = split_unit(heading)
    if _HEIGHT_STEM.fullmatch(stem) and unit in (None, *METRES_PER_UNIT):
        return Meaning("z_m", unit, rank=int(stem != "z"))
    meaning = parse_field_heading(heading)
    return meaning if meaning and meaning.field in _FIELD_TYPES and not _DEGREE_STEM.fullmatch(stem) else None


def _score_header(headings: list[str]) -> int:
    """One known heading could be a word of a title."""
    return max(0, len({meaning.field for meaning in map(_parse_heading, headings) if meaning}) - 1)


def _select_columns(headings: list[str]) -> dict[str, tuple[int, Meaning]]:
    columns = {}
    meanings = [(index, meaning) for index, meaning in enumerate(map(_parse_heading, headings)) if meaning]
    for field in _FIELD_TYPES:
        candidates = sorted((one for one in meanings if one[1].field == field), key=lambda one: one[1].rank)
        if len(candidates) > 1 and candidates[0][1].rank == candidates[1][1].rank:
            first, second = (headings[index] for index, _ in candidates[:2])
            raise InputError(f"the columns {first!r} and {second!r} could both be {field}; remove one")
        if candidates:
            columns[field] = candidates[0]
        elif field in _REQUIRED_FIELDS:
            raise InputError(f"the column {field} is missing; {_EXPECTED_COLUMNS}, in metres")
    return columns


def _parse_cells(header: Header, cells: pl.DataFrame) -> tuple[KnownAp, ...]:
    columns = _select_columns(header.headings)
    if cells.is_empty():
        raise InputError("there are no APs below the header")
    if len(cells) > MAX_ROWS:
        raise InputError(f"the file has more than {MAX_ROWS:,} rows; {_EXPECTED_COLUMNS}, and one row per AP")
    parser = CellParser(header.separator)
    table = pl.DataFrame({ROW: cells[ROW]}).with_columns(floor=0, z_m=None)
    for field, (index, meaning) in columns.items():

        def name_cell(row_index: int, heading: str = header.headings[index]) -> str:
            return f"row {cells[row_index, ROW]}, {heading}"

        values = parser.parse(cells[str(index)], _FIELD_TYPES[field], name_cell, in_mm=meaning.unit == "mm")
        for row_index in values.is_null().arg_true().head(int(field != "z_m")):
            raise InputError(f"{name_cell(row_index)} is empty")
        if meaning.unit not in (None, "m"):
            values = (values * METRES_PER_UNIT[meaning.unit]).round(6)
        table = table.with_columns(values.alias(field))
    parser.check_decimal_marks()
    first_rows: dict[str, tuple[int, KnownAp]] = {}
    for row, name, *position in table.select(ROW, *_FIELD_TYPES).rows():
        if _TOTAL_LABEL.fullmatch(name):
            raise InputError(f"row {row} is a spreadsheet's {name!r} row and not an AP; remove it")
        if _CONTROL_CHARACTER.search(name):  # no scan can have such a name
            raise InputError(f"row {row}, ap: {name!r} holds a line break or another control character")
        ap = KnownAp(normalize_ap(name), *position)
        first_row, first = first_rows.setdefault(ap.ap, (row, ap))
        if first != ap:
            raise InputError(
                f"rows {first_row} and {row} give AP {ap.ap} different positions; an AP has one row"
            )
    return tuple(ap for _, ap in first_rows.values())
