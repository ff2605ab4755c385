"""`surefix locate`: a model and a scan file in, one CSV row per scan out."""

import math
from pathlib import Path
from typing import Annotated

import typer

from surefix.cli.options import RangeUnit
from surefix.cli.progress import progress_bar
from surefix.cli.scan_input import Columns, print_summary
from surefix.engine.data.limits import MAX_RANGES
from surefix.errors import InputError


def locate(
    model_file: Annotated[Path, typer.Argument(metavar="MODEL", help="A model from `surefix fit`.")],
    scan_file: Annotated[Path, typer.Argument(metavar="SCANS", help="A scan file; it needs no positions.")],
    confidence: Annotated[
        float, typer.Option(help="How often the circle and the rectangle should hold the true position.")
    ] = 0.9,
    ranged: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            max=MAX_RANGES,
            help="Use only the N ranges that a live phone would be asked for.",
        ),
    ] = None,
    track: Annotated[bool, typer.Option("--track", help="Follow each walk_id from scan to scan.")] = False,
    range_unit: RangeUnit = None,
    column: Columns = None,
) -> None:
    """Locate the scans of a file, and print the fixes as CSV.

    Scans are taken in file order, as a server would get them.
    """
    if not 0 < confidence < 1:
        raise InputError("--confidence must lie between 0 and 1, as in 0.9 for 90%")
    model_file.stat()  # a missing model is reported before a large scan file is read

    from surefix.formats.scan_file import read_scans

    with progress_bar("Reading") as progress:
        scans = read_scans(
            scan_file,
            survey=False,
            range_unit=range_unit,
            columns=column or (),
            progress=progress,
            on_summary=print_summary,
        )

    # Imported after reading, so that an invalid file is refused without loading the engine.
    import numpy as np

    from surefix.engine.locator import Locator
    from surefix.formats.fix_file import write_fixes
    from surefix.formats.model_file import load_model

    with progress_bar("Locating"):
        fixes = Locator(load_model(model_file)).locate_all(scans, confidence, ranged=ranged, track=track)
    if track and (scans.walk < 0).all():
        typer.echo("No scan has a walk_id, so --track has no effect.", err=True)
    lacks_region = (fixes.status == "ok") & np.isnan(fixes.radius_m)
    if lacks_region.any():
        max_confidence = math.floor(fixes.max_confidence[lacks_region].min() * 1000) / 1000
        typer.echo(
            f"No region for {lacks_region.sum():,} of the fixes: the survey supports a confidence of at most "
            f"{max_confidence:g} for them. Lower --confidence, or survey more places.",
            err=True,
        )
    typer.echo(write_fixes(fixes).encode(), nl=False)
