"""Scan tables as Parquet, the form in which the database holds them."""

import io
from collections.abc import Iterable

import polars as pl

from surefix.formats.scans.table import conform_table


def pack_table(table: pl.DataFrame) -> bytes:
    """Labels are written as text, since all the tables of a process share one dictionary of categories."""
    used = [column.name for column in table if column.null_count() < len(column)]
    packed = io.BytesIO()
    table.select(used).cast({pl.Categorical: pl.String}).write_parquet(packed, statistics=False)
    return packed.getvalue()


def unpack_tables(parts: Iterable[tuple[int, bytes]]) -> pl.DataFrame:
    """Return one table from packed ones, each given with the number of its survey."""
    tables = [
        conform_table(pl.read_parquet(packed).with_columns(survey=pl.lit(survey, pl.Int32)))
        for survey, packed in parts
    ]
    return pl.concat(tables) if tables else conform_table(pl.DataFrame(schema={"survey": pl.Int32})).clear()
