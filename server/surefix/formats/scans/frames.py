"""Polars and pandas frames as blocks of cells, the form in which the reader takes a CSV file."""

from typing import Any, Protocol

import polars as pl

from surefix.formats.scans.csv_text import ROW, Header


class PandasFrame(Protocol):
    """What the reader uses of a pandas DataFrame; pandas is not a dependency."""

    @property
    def index(self) -> Any: ...
    def reset_index(self) -> Any: ...
    def items(self) -> Any: ...


def convert_frame(frame: pl.DataFrame | PandasFrame) -> tuple[Header, pl.DataFrame]:
    """Return the headings and the cells. Numbers stay numbers, NaN is null, and rows count from 0."""
    if isinstance(frame, pl.DataFrame):
        columns = [(column.name, column) for column in frame]
    elif not hasattr(frame, "reset_index"):
        raise TypeError(
            f"source must be a path, bytes, or a Polars or pandas DataFrame, not {type(frame).__name__}"
        )
    else:
        indexed = frame.reset_index() if any(frame.index.names) else frame
        columns = [(str(name), _convert_pandas_column(column)) for name, column in indexed.items()]
    cells = [_normalize_column(column).alias(str(index)) for index, (_, column) in enumerate(columns)]
    return Header([name for name, _ in columns], ",", -1), pl.DataFrame(cells).with_row_index(ROW)


def _convert_pandas_column(column: Any) -> pl.Series:
    """`pl.from_pandas` needs pyarrow for text columns."""
    if column.dtype.kind in "iuf" and not column.hasnans:
        return pl.Series(column.to_numpy())
    if column.dtype.kind == "f":
        return pl.Series(column.to_numpy(float, na_value=float("nan")))
    return pl.Series(column.astype("string").to_numpy(object, na_value=None).tolist(), dtype=pl.String)


def _normalize_column(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return column.fill_nan(None)
    if column.dtype.is_integer():
        return column
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Duration, pl.Binary):
        return pl.Series([None if value is None else str(value) for value in column], dtype=pl.String)
    return column.cast(pl.String).replace("", None)
