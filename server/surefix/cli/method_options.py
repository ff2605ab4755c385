"""The options that say what to train, shared by `fit` and `evaluate`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Surveys = Annotated[
    list[Path], typer.Argument(metavar="SURVEY", help="Scan files with positions, oldest first.")
]
Method = Annotated[
    Literal["radiomap", "forest", "knn"], typer.Option(help="forest and knn are the published methods.")
]
Split = Annotated[
    bool,
    typer.Option(
        "--split",
        help="Calibrate on places that are kept out of the map: a stricter promise, larger regions.",
    ),
]
Signals = Annotated[
    Literal["both", "ranges", "rssi"] | None, typer.Option(help="forest: what it learns from (both).")
]
Trees = Annotated[int | None, typer.Option(help="forest: number of trees (100).")]
Clusters = Annotated[int | None, typer.Option(help="knn: number of RSSI clusters (5).")]
Ranges = Annotated[int | None, typer.Option(help="knn: ranges used per fix (1).")]
Rssis = Annotated[int | None, typer.Option(help="knn: RSSIs used per fix (1).")]
Std = Annotated[bool | None, typer.Option("--std/--no-std", help="knn: use each range's std (yes).")]
Strategy = Annotated[
    Literal["rssi", "range", "separate"] | None, typer.Option(help="knn: what ranks the APs (rssi).")
]
Neighbours = Annotated[int | None, typer.Option(help="knn: number of neighbours (5).")]


def drop_unset(**settings: object) -> dict[str, object]:
    """The settings that the user named; the method has its own defaults for the rest."""
    return {name: value for name, value in settings.items() if value is not None}
