"""The report as plain text for a terminal."""

import textwrap

from surefix.engine.evaluation.formatting import format_percent
from surefix.engine.evaluation.schema import Evaluation, MixTable
from surefix.formats.report import tables
from surefix.formats.report.tables import Rows

_LINE_WIDTH = 80  # the narrowest usual terminal


def _format_paragraph(text: str, prefix: str = "") -> str:
    indent = " " * len(prefix)
    lines = textwrap.fill(
        tables.bind_units(text),
        _LINE_WIDTH,
        initial_indent=prefix,
        subsequent_indent=indent,
        break_on_hyphens=False,
    )
    return lines.replace(tables.NO_BREAK, " ")


def _format_table(rows: Rows) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(["", name.ljust(widths[0]), *map(str.rjust, cells, widths[1:], strict=True)])
        for name, *cells in rows
    )


def _get_recommended_mix_rmse(mix: MixTable) -> float | None:
    """The RMSE with one range and one RSSI, which is the mix that the paper recommends."""
    return mix["rmse_m"][1][1] if mix["ranges"][:2] == mix["rssis"][:2] == [0, 1] else None


def render_summary(evaluation: Evaluation) -> str:
    """The figures first and the grading last, where it stays on the screen."""
    report, methods = evaluation["report"], evaluation["methods"]
    blocks = [
        [_format_paragraph(tables.describe_survey(report)), _format_paragraph(tables.describe_basis(report))]
    ]
    if methods:
        rows, sample = tables.tabulate_methods(methods, report), tables.describe_sample(methods, report)
        blocks.append(["Error", _format_table(rows), _format_paragraph(sample, "  ")])
    if report["coverage"] and report["basis"] != "model":
        blocks.append(
            ["How often the regions held the true position", _format_table(tables.tabulate_coverage(report))]
        )
    if evaluation["per_axis"]:
        heading = "One interval per axis, for comparison with published work"
        blocks.append([heading, _format_table(tables.tabulate_axis_intervals(evaluation["per_axis"]))])
    if knn := evaluation["knn"]:
        unseen_m, surveyed_m = (
            _get_recommended_mix_rmse(knn["unseen"]),
            _get_recommended_mix_rmse(knn["surveyed"]),
        )
        if unseen_m is not None and surveyed_m is not None:
            sentence = (
                f"knn with one range and one RSSI has an RMSE of {tables.format_metres(unseen_m)} at unseen "
                f"places, and {tables.format_metres(surveyed_m)} at the surveyed points, where its paper "
                f"tests. There it names the right point for {format_percent(knn['accuracy'])} of scans."
            )
            blocks.append([_format_paragraph(sentence)])
    if ranging := report["ranging"]:
        capacity = _format_paragraph(tables.describe_capacity(ranging), "  ")
        blocks.append(["With fewer ranges", _format_table(tables.tabulate_ranges(ranging)), capacity])
    steps = (_format_paragraph(step, f"  {n}. ") for n, step in enumerate(report["verdict"]["advice"], 1))
    blocks.append([_format_paragraph(report["verdict"]["headline"]), *steps])
    return "\n\n".join("\n".join(filter(None, block)) for block in blocks)
