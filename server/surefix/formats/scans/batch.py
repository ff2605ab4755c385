"""Scans that arrive as objects, as in an upload, to a scan table."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from surefix.formats.scans.table import PER_SCAN_FIELDS, SCHEMA, conform_table

_READING_SCHEMA = {field: dtype for field, dtype in SCHEMA.items() if field not in PER_SCAN_FIELDS}
_SCAN_SCHEMA = {field: dtype for field, dtype in SCHEMA.items() if field in PER_SCAN_FIELDS}


def build_table(
    scans: Sequence[Mapping[str, Any]], readings: Sequence[Sequence[Mapping[str, Any]]]
) -> pl.DataFrame:
    """Return a row for each of `readings[i]` under `scans[i]`, or one row with no AP if it has none.

    Columns are built one at a time, so that no single call holds the GIL for long.
    """
    owners = [index for index, group in enumerate(readings) for _ in group or [{}]]
    flattened = [reading for group in readings for reading in group or [{}]]
    table = _build_columns(scans, _SCAN_SCHEMA)[owners].hstack(_build_columns(flattened, _READING_SCHEMA))
    return conform_table(table.with_columns(rtt_failed=pl.when("rtt_failed").then(True)))


def _build_columns(rows: Sequence[Mapping[str, Any]], schema: Mapping[str, pl.DataType]) -> pl.DataFrame:
    return pl.DataFrame(
        [pl.Series(field, [row.get(field) for row in rows], dtype) for field, dtype in schema.items()]
    )
