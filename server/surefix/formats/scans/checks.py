"""What a scan table must satisfy before it is stored or used."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from surefix.engine.data import limits
from surefix.errors import InputError
from surefix.formats.scans.table import (
    HAS_SIGNAL,
    LABELS,
    MOVEMENT,
    RTT_MODES,
    SURVEY_PURPOSES,
    collect_per_scan,
    conform_table,
    factorize_label,
    mark_purpose,
)

_RSSI_BOUNDS_DBM = (-150, 30)  # past any receiver, but short of the usual fillers, -200 and 100
_MAX_COUNT = 1_000_000  # of bursts or steps; only keeps a value in 32 bits
BOUNDS: dict[str, tuple[float, float]] = {
    "t_s": (-1e11, 1e11),  # holds Unix time in seconds, and not in milliseconds
    "floor": (-limits.MAX_FLOOR, limits.MAX_FLOOR),
    **dict.fromkeys(("x_m", "y_m"), (-limits.MAX_COORDINATE_M, limits.MAX_COORDINATE_M)),
    "rtt_m": (-1e7, 1e7),  # negative and wild ranges are ordinary; Android's are 32-bit millimetres
    "rtt_std_m": (0, 1e7),
    **dict.fromkeys(("rssi_dbm", "rtt_rssi_dbm"), _RSSI_BOUNDS_DBM),
    "age_s": (0, 1e11),
    "frequency_mhz": (0, 100_000),  # the highest Wi-Fi band is at 60 GHz
    **dict.fromkeys(("rtt_successes", "rtt_attempts", "steps"), (0, _MAX_COUNT)),
    **dict.fromkeys(("east_m", "north_m"), (-limits.MAX_SITE_EXTENT_M, limits.MAX_SITE_EXTENT_M)),
}
_CHOICES = {"rtt_mode": RTT_MODES, "survey_purpose": SURVEY_PURPOSES}

type RowNamer = Callable[[int], str]


class _Violation(NamedTuple):
    row: int
    field: str
    reason: str


def check_table(table: pl.DataFrame, survey: bool, name_row: RowNamer | None = None) -> None:
    """Raise an InputError that names the row and field, unless `table` is valid.

    If `survey` is true, every scan needs a position, except in a survey marked as unlabelled. `name_row`
    turns a row's index into the user's term for it; by default rows count from 1.
    """
    table = conform_table(table)
    if table.is_empty():
        raise InputError("there are no scans")
    name_row = name_row or (lambda row: f"row {row + 1}")
    violations = chain(
        _find_invalid_cells(table),
        _find_invalid_positions(table) if survey else (),
        _find_inconsistent_scans(table, name_row),
    )
    for row, field, reason in violations:
        raise InputError(f"{name_row(row)}, {field}: {reason}")


def _find_first(table: pl.DataFrame, condition: pl.Expr | pl.Series) -> list[int]:
    """Return the first row that meets `condition`, as a list that is empty if none does."""
    return table.select(pl.arg_where(condition).head(1)).to_series().to_list()


def _find_invalid_cells(table: pl.DataFrame) -> Iterator[_Violation]:
    for row in _find_first(table, pl.col("scan_id").is_null()):
        yield _Violation(row, "scan_id", "is empty")
    for row in _find_first(table, pl.col("ap").is_null() & HAS_SIGNAL):
        yield _Violation(row, "ap", "is empty")
    for field in LABELS:
        labels = table[field].unique().drop_nulls()
        text = labels.cast(pl.String)
        for is_invalid, reason in (
            (text == "", "is empty"),
            (text.str.len_chars() > limits.MAX_LABEL_LENGTH, f"is over {limits.MAX_LABEL_LENGTH} characters"),
            (text.str.contains(r"\p{Cc}"), "holds a line break or another control character"),
        ):
            if is_invalid.any():
                [row] = _find_first(table, pl.col(field).is_in(labels.filter(is_invalid).implode()))
                yield _Violation(row, field, reason)
    for field in _CHOICES.keys() & table.columns:
        for row in _find_first(table, ~pl.col(field).is_in(_CHOICES[field])):
            yield _Violation(row, field, f"must be one of {', '.join(_CHOICES[field])}")
    for field, (low, high) in BOUNDS.items():
        for row in _find_first(table, ~pl.col(field).is_between(low, high)):
            hint = "; what was not measured is left empty" if field.startswith(("rtt", "rssi")) else ""
            yield _Violation(
                row, field, f"{table[row, field]} is not between {low:,.0f} and {high:,.0f}{hint}"
            )
    for field, other in (("east_m", "north_m"), ("north_m", "east_m")):
        for row in _find_first(table, pl.col(field).is_null() & pl.col(other).is_not_null()):
            yield _Violation(row, field, f"is empty, but {other} is not; a displacement needs both")


def _find_invalid_positions(table: pl.DataFrame) -> Iterator[_Violation]:
    for field in ("x_m", "y_m"):
        column = pl.col(field)
        for row in _find_first(table, column.is_null() & ~mark_purpose(table, "unlabelled")):
            yield _Violation(row, field, "is empty, and a survey needs the position of every scan")
        if table.select(column.max() - column.min() > limits.MAX_SITE_EXTENT_M).item():
            row = table.select((column - column.median()).abs().arg_max()).item()
            reason = f"makes the site more than {limits.MAX_SITE_EXTENT_M:,.0f} m wide; is it mistyped?"
            yield _Violation(row, field, f"{table[row, field]} {reason}")
    has_floors = (pl.col("floor") != 0).any()
    has_floors = has_floors.over("survey") if "survey" in table.columns else has_floors
    for row in _find_first(table, pl.col("floor").is_null() & has_floors):
        yield _Violation(row, "floor", "is empty, though other scans name their floor")


def _find_inconsistent_scans(table: pl.DataFrame, name_row: RowNamer) -> Iterator[_Violation]:
    scan, first_rows = factorize_label(table, "scan_id")
    for oversized in np.flatnonzero(np.bincount(scan) > limits.MAX_READINGS_PER_SCAN)[:1]:
        row = int(np.flatnonzero(scan == oversized)[limits.MAX_READINGS_PER_SCAN])
        yield _Violation(row, "scan_id", f"the scan has more than {limits.MAX_READINGS_PER_SCAN} readings")
    first_row = pl.Series(first_rows[scan])
    for field in ("x_m", "y_m", "floor", "walk_id", "device", *MOVEMENT):
        values = table[field]
        if field in MOVEMENT:  # it need not be repeated in every row
            scan_values = pl.Series(collect_per_scan(values, scan, len(first_rows))[scan])
            conflicts = _find_first(table, values != scan_values)
        else:
            conflicts = _find_first(table, values.ne_missing(values.gather(first_row)))
        for row in conflicts:
            scan_rows = table.select("scan_id", value=field).with_row_index().filter(scan == scan[row])
            yield _explain_conflict(
                scan_rows.drop_nulls() if field in MOVEMENT else scan_rows, field, name_row
            )


def _explain_conflict(rows: pl.DataFrame, field: str, name_row: RowNamer) -> _Violation:
    """Blame the rarest value in the `rows` of one scan: in one row it is a typo, in several a reused id."""
    groups = rows.group_by("value").agg(pl.first("index"), pl.len())
    groups = groups.sort(pl.col("value").is_null(), "len", "index", descending=[False, True, False])
    (usual, usual_row, usual_count), (rare, rare_row, rare_count) = groups.row(0), groups.row(-1)
    comparison = f"but {name_row(usual_row)} of the same scan, {rows[0, 'scan_id']!r}, has {usual!r}"
    if rare is None:
        return _Violation(rare_row, field, f"is empty, {comparison}")
    causes = {
        "is it mistyped?": rare_count == 1,
        "each scan needs an id of its own": rare_count > 1 or usual_count == 1,
    }
    cause = " If not, ".join(text for text, applies in causes.items() if applies)
    return _Violation(rare_row, field, f"is {rare!r}, {comparison}; {cause}")
