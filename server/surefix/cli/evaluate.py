"""`surefix evaluate`: a site's error and coverage, with advice on improving them."""

import json
import math
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from surefix.cli import method_options as options
from surefix.cli.options import GridSize, RangeUnit, check_output_path
from surefix.cli.progress import progress_bar
from surefix.cli.scan_input import Columns, Trust, print_finding, print_summary
from surefix.errors import InputError


def evaluate(
    surveys: options.Surveys,
    test: Annotated[
        Path | None,
        typer.Option(metavar="SCANS", help="Score these scans, with positions, in place of held-out places."),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="HTML", help="Write a self-contained page with maps and curves.")
    ] = None,
    need_m: Annotated[
        float | None, typer.Option(help="The accuracy target for 90% of fixes, in metres (3).")
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Leave out the other methods.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")] = False,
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
    """Measure how accurate a survey makes the site.

    Prints the error at places that the model never saw, how often its regions held the truth, the other
    methods beside it, and what to do next.
    """
    if need_m is not None and not 0 < need_m < math.inf:
        raise InputError(f"--need-m must be a distance above 0, not {need_m}")
    if report:
        check_output_path("--report", report, [*surveys, test])

    from surefix.engine.evaluation.grading import DEFAULT_NEED_M
    from surefix.formats.report.text import render_summary
    from surefix.formats.safe_write import write_atomically
    from surefix.formats.scan_file import read_scans, read_surveys
    from surefix.service.training.evaluating import evaluate_survey
    from surefix.service.training.fitting import exclude_mistakes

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
    with (
        write_atomically(report) if report else nullcontext() as page_file,
        progress_bar("Reading") as progress,
    ):
        read_options: dict[str, Any] = {
            "grid_m": grid_m,
            "range_unit": range_unit,
            "columns": column or (),
            "progress": progress,
            "on_summary": print_summary,
        }
        survey, left_out = exclude_mistakes(read_surveys(surveys, **read_options), trust or (), print_finding)
        evaluation = evaluate_survey(
            survey,
            read_scans(test, survey=True, **read_options) if test else None,
            method,
            settings,
            split=split,
            need_m=need_m or DEFAULT_NEED_M,
            left_out=left_out,
            compare_methods=not quick,
            progress=progress,
        )
        if page_file:
            from surefix.formats.report.page import render_evaluation

            names = (typer.format_filename(Path(*path.parts[-2:])) for path in surveys)
            title = f"Surefix report: {', '.join(names)}"
            page_file.write(render_evaluation(evaluation, title, created_at=datetime.now(UTC)).encode())
    typer.echo(json.dumps(evaluation) if as_json else render_summary(evaluation))
    if report:
        typer.echo(f"\nWrote {report}.", err=True)
