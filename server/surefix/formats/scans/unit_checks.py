"""Checks that a whole column is in the unit that its heading claims."""

import math

import polars as pl

from surefix.errors import InputError
from surefix.formats.scans.column_options import RangeUnit
from surefix.formats.scans.headings import METRES_PER_UNIT
from surefix.formats.scans.summary import OptionRequiredError
from surefix.formats.scans.table import HAS_USABLE_RANGE

_UNIT_NAMES = {"m": "metres", "cm": "centimetres", "mm": "millimetres"}
_MEDIAN_RANGE_BOUNDS_M = (0.1, 100.0)  # the public surveys have medians from 1.8 to 18 m
_TYPICAL_RANGE_M = 7.0  # their geometric mean
_TYPICAL_RANGE_PER_DIAGONAL = 0.5  # the median range over the survey's diagonal is 0.2 to 1 in them
_MIN_DIAGONAL_M = 2.0  # a smaller survey says nothing of the distances to its APs
_MIN_RANGE_COUNT = 3  # one or two wild ranges are ordinary
_MAX_MEDIAN_STD_M = 20.0  # real standard deviations have medians under 2 m
_MAX_MEDIAN_RSSI_DBM = -5.0  # above this the values are percentages or normalized
_MAX_DEGREE_EXTENT = 0.01  # about 1 km in degrees, and too little for a survey in metres


def correct_range_unit(
    table: pl.DataFrame, heading: str, scale: float, range_unit: RangeUnit | None
) -> tuple[pl.DataFrame, list[str]]:
    """Refuse implausible ranges, unless `range_unit` in place of the heading's `scale` explains them.

    Returns the table and a note on the conversion, if there was one.
    """
    ranges = table.select(pl.col("rtt_m").filter(HAS_USABLE_RANGE).abs())
    median_m = ranges.median().item()
    low_m, high_m = _MEDIAN_RANGE_BOUNDS_M
    if len(ranges) < _MIN_RANGE_COUNT or not median_m or low_m <= median_m <= high_m:
        return table, []
    written = median_m / scale
    if range_unit and low_m <= written * METRES_PER_UNIT[range_unit] <= high_m:
        factor = METRES_PER_UNIT[range_unit] / scale
        has_same_unit = factor > 1 or (table.select(pl.median("rtt_std_m")).item() or 0) * factor > low_m / 10
        fields = ["rtt_m", "rtt_std_m"] if has_same_unit else ["rtt_m"]
        note = f"read {' and '.join(fields)} in {_UNIT_NAMES[range_unit]}, despite the heading {heading!r}."
        return table.with_columns((pl.col(fields) * factor).round(9)), [note]
    diagonal_m = math.hypot(*_measure_extent(table))
    typical_m = _TYPICAL_RANGE_PER_DIAGONAL * diagonal_m if diagonal_m > _MIN_DIAGONAL_M else _TYPICAL_RANGE_M
    candidates = [unit for unit in _UNIT_NAMES if METRES_PER_UNIT[unit] != scale]
    unit = min(candidates, key=lambda unit: abs(math.log(written * METRES_PER_UNIT[unit] / typical_m)))
    raise OptionRequiredError(
        f"the median range under {heading!r} would be {median_m:,.4g} m, so the values are probably in "
        f"{_UNIT_NAMES[unit]}; give the range unit",
        "range_unit",
        [unit],
    )


def check_units(table: pl.DataFrame) -> None:
    std_m, rssi_dbm = table.select(
        pl.col("rtt_std_m").filter(HAS_USABLE_RANGE).median(), pl.median("rssi_dbm")
    ).row(0)
    if table["rtt_std_m"].count() >= _MIN_RANGE_COUNT and (std_m or 0) > _MAX_MEDIAN_STD_M:
        raise InputError(
            f"the median of rtt_std_m is {std_m:,.4g} m, so the values are probably in millimetres or "
            "centimetres; name the unit in the heading, as in rtt_std_mm"
        )
    if rssi_dbm is not None and rssi_dbm > _MAX_MEDIAN_RSSI_DBM:
        raise InputError(
            f"the median of rssi_dbm is {rssi_dbm:g}, so the values are not in dBm, which is negative"
        )
    if 0 < max(_measure_extent(table)) < _MAX_DEGREE_EXTENT and table.select("x_m", "y_m").n_unique() > 2:
        raise InputError("the positions all lie within 1 cm, so they may be in degrees; give them in metres")


def _measure_extent(table: pl.DataFrame) -> tuple[float, ...]:
    position = pl.col("x_m", "y_m")
    return table.select((position.max() - position.min()).fill_null(0)).row(0)
