"""The command line's side of the scan file reader: `--column`, `--trust`, the summary and findings."""

import shlex
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from surefix.formats.scans.summary import ImportSummary

if TYPE_CHECKING:
    from surefix.engine.evaluation.survey_checks import Finding

Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="FIELD=HEADING",
        help="Read the column HEADING as FIELD, as in floor=deck. HEADING=ignore skips a column. Repeatable.",
    ),
]
Trust = Annotated[
    list[str] | None,
    typer.Option(
        "--trust",
        metavar="NAME",
        help="Train on what the survey checks left out: a walk id, a file, `points` or `all`. Repeatable.",
    ),
]


def print_finding(finding: Finding) -> None:
    option = f"--trust {shlex.quote(finding.name)}"
    print(f"Warning: {finding.message} Left out of the model; {option} keeps it.", file=sys.stderr)


def print_summary(summary: ImportSummary) -> None:
    print("\n".join(summary.format_lines()), file=sys.stderr)
