"""Options that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import typer

from surefix.errors import InputError

GridSize = Annotated[
    float | None,
    typer.Option("--grid-m", help="Metres per step of X and Y, for files whose headings name no unit."),
]
RangeUnit = Annotated[
    Literal["m", "cm", "mm"] | None,
    typer.Option("--range-unit", help="Unit of ranges, for files whose headings name none."),
]
DataDirectory = Annotated[
    Path | None, typer.Option("--data", help="The server's data directory.  [default: surefix-data]")
]


def check_output_path(option: str, output: Path, inputs: Iterable[Path | None]) -> None:
    """Refuse an output path that would overwrite measurements."""
    is_input = output.resolve() in (path.resolve() for path in inputs if path)
    if is_input or output.name.lower().removesuffix(".gz").endswith((".csv", ".tsv", ".txt")):
        raise InputError(f"{option} names the file to write, and would overwrite the scan file {output}")
