"""Fixes as CSV, one row per scan."""

import polars as pl

from surefix.engine.data.fixes import Fixes
from surefix.formats.csv_escaping import escape_text

# New columns go last, because programs may read these by position.
_COLUMNS = (
    *("scan_id", "status", "floor", "x_m", "y_m", "radius_m", "x_min_m", "x_max_m", "y_min_m", "y_max_m"),
    *("ranged", "floors", "calibration"),
)


def write_fixes(fixes: Fixes) -> str:
    """`Fixes.to_frame`, with lists joined by spaces and text escaped for spreadsheets."""
    frame = fixes.to_frame()
    if "ranged" not in frame.columns:
        frame = frame.with_columns(ranged=pl.lit(None, pl.List(pl.String)))
    joined = pl.col("ranged", "floors").cast(pl.List(pl.String)).list.join(" ").replace("", None)
    escaped = frame.with_columns(joined).with_columns(escape_text(pl.col("scan_id", "ranged")))
    return escaped.select(_COLUMNS).write_csv(float_precision=3)
