"""Cells to typed values, with errors that name the row and the column."""

from collections.abc import Callable

import polars as pl

from surefix.errors import InputError
from surefix.formats.csv_escaping import unescape_text
from surefix.formats.scans.samples import ISO_DATETIME

_NULL_SPELLINGS = ["na", "n/a", "#n/a", "null", "none"]  # of R, spreadsheets, SQL and Python
_BOOLEANS = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
_AMBIGUOUSLY_GROUPED = r"^-?[1-9]\d{0,2}[.,]\d{3}$"
_UNAMBIGUOUSLY_GROUPED = r"^-?\d{1,3}((,\d{3})+\.\d+|(\.\d{3})+,\d+|(\s\d{3})+([.,]\d+)?)$"
_MAX_QUOTED_LENGTH = 40  # of a cell in an error message

type CellNamer = Callable[[int], str]  # from a cell's index to its row and heading


class CellParser:
    """Parses the cells of one file, block by block. Call `check_decimal_marks` after the last block.

    "1,758" has a decimal comma only if the separator is a semicolon or other numbers have one. In a
    column of millimetres, where thousands are more likely than decimals, "1.758" needs such evidence too.
    """

    def __init__(self, separator: str) -> None:
        self._default_mark = "," if separator == ";" else "."
        self._ambiguous_cells: dict[str, str] = {}  # by mark, the first cell whose value depends on it
        self._decimal_marks: set[str] = set()  # those seen where they cannot separate thousands

    def parse(
        self, cells: pl.Series, dtype: pl.DataType, name_cell: CellNamer, *, in_mm: bool = False
    ) -> pl.Series:
        if not dtype.is_numeric():
            return _parse_text(cells, dtype, name_cell)
        numbers = cells.cast(pl.Float64, strict=False)
        if not cells.dtype.is_numeric():
            numbers = self._parse_local_numbers(cells, numbers, name_cell, in_mm)
        reason = "is not a number; what was not measured is left empty"
        _require(cells, numbers.is_finite(), name_cell, reason)
        if dtype == pl.Float64:
            return numbers
        integers = numbers.cast(dtype, strict=False)
        _require(cells, integers == numbers, name_cell, "is not a whole number")
        return integers

    def parse_times(self, cells: pl.Series, name_cell: CellNamer) -> pl.Series:
        """Parse numbers, or ISO 8601 dates to Unix seconds."""
        if cells.dtype != pl.String or not cells.drop_nulls().head(1).str.contains(ISO_DATETIME).any():
            return self.parse(cells, pl.Float64(), name_cell)
        try:
            times = cells.str.to_datetime(time_zone="UTC", strict=False)
        except pl.exceptions.ComputeError:  # no format fits any cell
            times = cells.clear(len(cells)).cast(pl.Datetime)
        _require(cells, times.is_not_null(), name_cell, "is not a date and time in ISO 8601")
        return times.dt.epoch("ms") / 1000

    def check_decimal_marks(self) -> None:
        for mark, cell in self._ambiguous_cells.items():
            if self._decimal_marks != {mark}:
                raise InputError(
                    f"{cell} could hold a decimal mark or a thousands separator; "
                    "save numbers with a decimal point and no separators"
                )

    def _parse_local_numbers(
        self, cells: pl.Series, numbers: pl.Series, name_cell: CellNamer, in_mm: bool
    ) -> pl.Series:
        text, marks = cells, "."
        if numbers.null_count() > text.null_count():
            text, marks = text.str.replace("\u2212", "-"), ".,"
            ungrouped = text.str.replace_all(r"([.,]\d+$)|[\s.,]", "$1")  # keeps only the last mark
            text = ungrouped.zip_with(text.str.contains(_UNAMBIGUOUSLY_GROUPED), text)
            numbers = text.str.replace(",", ".").cast(pl.Float64, strict=False)
        for mark in marks:
            needs_evidence = (mark != self._default_mark and mark != ".") or in_mm
            needs_evidence &= mark not in self._ambiguous_cells
            if mark in self._decimal_marks and not needs_evidence:
                continue
            has_mark, is_ambiguous = (
                text.str.contains(mark, literal=True),
                text.str.contains(_AMBIGUOUSLY_GROUPED),
            )
            if (has_mark & ~is_ambiguous).any():
                self._decimal_marks.add(mark)
            for index in (has_mark & is_ambiguous).arg_true().head(int(needs_evidence)):
                self._ambiguous_cells[mark] = _quote_cell(cells, index, name_cell)
        return numbers


def _parse_text(cells: pl.Series, dtype: pl.DataType, name_cell: CellNamer) -> pl.Series:
    # pandas stores integers with gaps as floats
    if cells.dtype.is_float() and (cells == cells.floor()).all():
        cells = cells.cast(pl.Int64, strict=False)
    text = cells.cast(pl.String)
    if dtype == pl.Boolean:
        booleans = text.str.to_lowercase().replace_strict(_BOOLEANS, default=None, return_dtype=dtype)
        _require(text, booleans.is_not_null(), name_cell, "is neither true nor false")
        return booleans
    if text.str.contains("'", literal=True).any():
        text = pl.select(unescape_text(pl.lit(text))).to_series()
    return text.cast(dtype)


def _require(cells: pl.Series, is_valid: pl.Series, name_cell: CellNamer, reason: str) -> None:
    """Raise an error for the first cell that is neither valid nor a spelling of null.

    `is_valid` is false or null for a null cell.
    """
    if is_valid.sum() == cells.count():
        return
    indices = (~is_valid.fill_null(False) & cells.is_not_null()).arg_true()
    is_null = cells.gather(indices).cast(pl.String).str.to_lowercase().is_in(_NULL_SPELLINGS)
    for index in indices.filter(~is_null).head(1):
        raise InputError(f"{_quote_cell(cells, index, name_cell)} {reason}")


def _quote_cell(cells: pl.Series, index: int, name_cell: CellNamer) -> str:
    return f"{name_cell(index)}: {str(cells[index])[:_MAX_QUOTED_LENGTH]!r}"
