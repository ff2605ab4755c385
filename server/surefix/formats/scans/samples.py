"""Tests of what a column's heading and first cells could be."""

import re

import polars as pl

from surefix.formats.scans.fillers import WIDE_MARKERS
from surefix.formats.scans.headings import split_words

ISO_DATETIME = r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d"
_MAJORITY = 0.8  # leaves room for glitches and for a filler that is not yet known
_RSSI_RANGE_DBM = (-120, -12)  # no building has a floor -12
_UNIX_TIME_RANGE_S = (1e9, 4e9)  # 2001 to 2096
_WIFI_RANGE_MHZ = (2400, 7200)
# Words in the headings of columns that loggers and public data sets add, and that are no field of ours.
_UNRELATED_WORD = re.compile(
    r"(?:unnamed|index|row|seq|sample|batch|run|trial|rep(?:eat|etition)?|round|session|day|month|year|user|"
    r"phone|device|building|room|space|zone|area|point|rp|label|class|relativeposition|orientation|direction|"
    r"angle|heading|azimuth|yaw|pitch|roll|mag|magnetic|acc|accel|gyro|pressure|battery|noise|snr|quality|"
    r"channel|band|bw|bandwidth|freq|frequency|n?los|ssid|notes?|comments?|count|time|timestamp|date|seen|age|"
    r"true|truth|gt|actual|real|error|accuracy|speed|tx|std|stdev|sd|sigma|variance|attempts|successes)"
    r"(?:id|no|number|[xyz]|\d+)?"
)


def is_unrelated(heading: str) -> bool:
    return any(_UNRELATED_WORD.fullmatch(word) for word in split_words(heading))


def parse_numbers(cells: pl.Series) -> pl.Series:
    """Parse leniently: a cell that is not a number becomes null."""
    text = cells.cast(pl.String).str.replace_many([",", "\u2212"], [".", "-"])
    return text.cast(pl.Float64, strict=False).fill_nan(None)


def is_rssi(cells: pl.Series) -> bool:
    return _is_mostly_between(_drop_markers(cells), *_RSSI_RANGE_DBM)


def is_never_heard(cells: pl.Series) -> bool:
    return (
        cells.cast(pl.String).cast(pl.Float64, strict=False).count() == cells.count()
        and _drop_markers(cells).is_empty()
    )


def is_positive(cells: pl.Series) -> bool:
    """Whether the distinct values are mostly positive; counting each once keeps a filler from deciding."""
    return _is_mostly_between(_drop_markers(cells.unique()), 0, float("inf"))


def is_frequency(cells: pl.Series) -> bool:
    return _is_mostly_between(parse_numbers(cells).drop_nulls(), *_WIFI_RANGE_MHZ)


def is_degrees(cells: pl.Series) -> bool:
    return not (parse_numbers(cells).abs() > 180).any()


def detect_time_unit(cells: pl.Series) -> str | None:
    """Return the unit of Unix times or ISO 8601 dates; None for other values, whose unit is unknown."""
    if cells.count() and cells.cast(pl.String).str.contains(ISO_DATETIME).all():
        return "s"
    numbers = parse_numbers(cells).drop_nulls()
    scales = {"s": 1, "ms": 1000}
    return next(
        (unit for unit in scales if _is_mostly_between(numbers / scales[unit], *_UNIX_TIME_RANGE_S)), None
    )


def _drop_markers(cells: pl.Series) -> pl.Series:
    numbers = parse_numbers(cells).drop_nulls()
    return numbers.filter(~numbers.is_in([0.0, *WIDE_MARKERS["rssi_dbm"]]))


def _is_mostly_between(numbers: pl.Series, low: float, high: float) -> bool:
    return numbers.is_between(low, high).sum() > _MAJORITY * len(numbers)
