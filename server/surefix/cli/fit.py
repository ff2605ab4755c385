"""`surefix fit`: survey files in, a model file out."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from surefix.cli import method_options as options
from surefix.cli.options import GridSize, RangeUnit, check_output_path
from surefix.cli.progress import progress_bar
from surefix.cli.scan_input import Columns, Trust, print_finding, print_summary
from surefix.engine.data.site_layout import LayoutSummary


def fit(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    surveys: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="SURVEY", help="Scan files with positions, oldest first. Optional with --aps."
        ),
    ] = None,
    aps: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Known AP positions: a CSV file with ap,floor,x_m,y_m and optionally z_m."
        ),
    ] = None,
    area: Annotated[
        str | None,
        typer.Option(
            metavar="XMIN,YMIN,XMAX,YMAX",
            help="With --aps: where phones can be, in metres. By default, around the APs and the survey.",
        ),
    ] = None,
    unlabelled: Annotated[
        list[Path] | None,
        typer.Option(metavar="SCANS", help="With --aps: a scan file without positions. Repeatable."),
    ] = None,
    method: options.Method = "radiomap",
    split: options.Split = False,
    grid_m: GridSize = None,
    range_unit: RangeUnit = None,
    column: Columns = None,
    trust: Trust = None,
    signals: options.Signals = None,
    trees: options.Trees = None,
    clusters: options.Clusters = None,
    ranges: options.Ranges = None,
    rssis: options.Rssis = None,
    std: options.Std = None,
    strategy: options.Strategy = None,
    neighbours: options.Neighbours = None,
) -> None:
    """Train a model on surveys, known AP positions or both.

    A later file counts as newer: for an AP that has moved, only the newer readings are used.
    """
    surveys, unlabelled = surveys or [], unlabelled or []
    if aps is None and (area is not None or unlabelled):
        raise typer.BadParameter("--area and --unlabelled need the APs' positions in --aps")
    if aps is None and not surveys:
        raise typer.BadParameter("give a SURVEY file, or the APs' positions in --aps")
    check_output_path("--output", output, [*surveys, *unlabelled, aps])
    bounds_m = None if area is None else _parse_area(area)

    from surefix.engine.data.scans import join_scans
    from surefix.engine.evaluation.schema import HEADLINE_CONFIDENCE
    from surefix.formats.ap_file import read_aps
    from surefix.formats.model_file import dump_model
    from surefix.formats.safe_write import write_atomically
    from surefix.formats.scan_file import read_scans, read_surveys
    from surefix.service.training.fitting import create_layout, exclude_mistakes, fit_model

    settings = options.drop_unset(
        signals=signals,
        trees=trees,
        clusters=clusters,
        ranges=ranges,
        rssis=rssis,
        std=std,
        strategy=strategy,
        neighbours=neighbours,
    )
    layout = None if aps is None else create_layout(read_aps(aps), bounds_m)
    with write_atomically(output) as file, progress_bar("Reading") as progress:
        read_survey, read_walk = (
            partial(
                read,
                grid_m=grid_m,
                range_unit=range_unit,
                columns=column or (),
                on_summary=print_summary,
                progress=progress,
            )
            for read in (read_surveys, partial(read_scans, survey=False))
        )
        survey, left_out = (
            exclude_mistakes(read_survey(surveys), trust or (), print_finding) if surveys else (None, [])
        )
        walks = join_scans([read_walk(path) for path in unlabelled])
        model = fit_model(
            survey,
            method,
            settings,
            layout=layout,
            unlabelled=walks,
            split=split,
            left_out=left_out,
            progress=progress,
        )
        file.write(dump_model(model))
    inputs = f"{len(survey or ()):,} scans"
    if model.layout:
        inputs = (
            f"{len(survey or ()):,} surveyed scans, {model.layout.unlabelled_scan_count:,} unlabelled scans"
        )
    typer.echo(f"Wrote {output}: {method} from {inputs} and {len(model.aps):,} APs.", err=True)
    if model.layout:
        _print_layout(model.layout, len(walks))
    if model.max_confidence < HEADLINE_CONFIDENCE:
        typer.echo(
            f"The survey has too few places for {HEADLINE_CONFIDENCE:.0%} regions: "
            f"the most that it supports is {int(model.max_confidence * 100)}%. Survey more places.",
            err=True,
        )


def _parse_area(text: str) -> list[float]:
    try:
        return [float(bound) for bound in text.split(",")]
    except ValueError:
        raise typer.BadParameter(f"--area takes four numbers, XMIN,YMIN,XMAX,YMAX, not {text!r}") from None


def _print_layout(layout: LayoutSummary, given_scan_count: int) -> None:
    for finding in layout.findings:
        typer.echo(f"Warning: {finding.message}", err=True)
    if given_scan_count and not layout.unlabelled_scan_count:
        typer.echo("Warning: no unlabelled scan was used, since none has ranges to 3 known APs.", err=True)
    if layout.check_points:
        typer.echo(
            "The regions are sized from a noise model (calibration: model) and have no guarantee. To get "
            f"one, survey {len(layout.check_points)} check points and train again. Suggested positions:",
            err=True,
        )
        for floor, x_m, y_m in layout.check_points:
            typer.echo(f"  floor {floor}, x = {x_m:.1f} m, y = {y_m:.1f} m", err=True)
