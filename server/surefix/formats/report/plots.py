"""Curves of a report, drawn on Matplotlib axes.

Each function takes a report or the result of `surefix.evaluate`, draws on `ax` (by default pyplot's current
axes) and returns it.
"""

from typing import cast

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from surefix.engine.evaluation.schema import Evaluation, Ranging, Report, wrap_report
from surefix.errors import InputError

BLUE, ORANGE, GREY, INK = "#0b6bcb", "#d9770b", "#7c8794", "#1c2733"
_GRID_COLOUR, _SPINE_COLOUR = "#e3e8ee", "#9aa5b1"
_METHOD_COLOURS = (BLUE, ORANGE, GREY, "#13753a")


def as_evaluation(result: Report | Evaluation) -> Evaluation:
    if not result:
        raise InputError("the model has no report; train it with surefix.train or surefix fit")
    return cast(Evaluation, result) if "report" in result else wrap_report(result)


def require_ranging(report: Report) -> Ranging:
    if report["ranging"] is None:
        raise InputError(
            "the report has no ranging plan; only a radiomap model of a survey with ranges has one"
        )
    return report["ranging"]


def prepare_axes(ax: Axes | None, x_label: str, y_label: str) -> Axes:
    if ax is None:
        from matplotlib import pyplot  # selects a backend, which a server must not do

        ax = pyplot.gca()
    ax.set(xlabel=x_label, ylabel=y_label, axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(_SPINE_COLOUR)
    ax.tick_params(color=_SPINE_COLOUR, labelsize=9)
    ax.grid(color=_GRID_COLOUR, linewidth=0.6)
    return ax


def plot_error_cdf(result: Report | Evaluation, ax: Axes | None = None) -> Axes:
    """The cumulative distribution of each method's error, and the accuracy target."""
    evaluation = as_evaluation(result)
    if not evaluation["methods"]:
        raise InputError("there are no errors to plot, because no scan got a fix")
    ax = prepare_axes(ax, "Distance from the truth (m)", "Fixes within it")
    for index, row in enumerate(evaluation["methods"]):
        colour, width = _METHOD_COLOURS[index % len(_METHOD_COLOURS)], 1.3 if index else 2.4
        ax.plot(row["error_percentiles_m"], range(101), color=colour, linewidth=width, label=row["method"])
    need_m = evaluation["report"]["verdict"]["need_m"]
    ax.plot([need_m], [90], "D", color=INK, markersize=5, label=f"target: 90% within {need_m:g} m")
    p90_m = evaluation["methods"][0]["error_percentiles_m"][90]
    ax.set(xlim=(0, max(2 * p90_m, 1.15 * need_m)), ylim=(0, 101))
    ax.yaxis.set_major_formatter(PercentFormatter())
    ax.legend(loc="lower right", fontsize=9, edgecolor=_GRID_COLOUR)
    return ax


def plot_coverage(result: Report | Evaluation, ax: Axes | None = None) -> Axes:
    """The reliability diagram: the measured coverage of both regions against the confidence."""
    rows = as_evaluation(result)["report"]["coverage"]
    if not rows:
        raise InputError("there is no coverage to plot, because no fix has a region")
    ax = prepare_axes(ax, "Confidence", "Coverage")
    confidences = [row["confidence"] for row in rows]
    circle, rectangle = [row["circle"] for row in rows], [row["rectangle"] for row in rows]
    ax.plot([0, 1], [0, 1], "--", color=GREY, linewidth=1, label="exactly as promised")
    ax.plot(confidences, rectangle, "s-", color=ORANGE, markersize=4, label="rectangle")
    ax.plot(confidences, circle, "o-", color=BLUE, markersize=4, label="circle")
    ax.set(xlim=(0.45, 1.01), ylim=(min(0.45, min(circle + rectangle) - 0.03), 1.01))
    ax.xaxis.set_major_formatter(PercentFormatter(1, 0))
    ax.yaxis.set_major_formatter(PercentFormatter(1, 0))
    ax.legend(fontsize=9, edgecolor=_GRID_COLOUR)
    return ax


def plot_error_by_ranges(result: Report | Evaluation, ax: Axes | None = None) -> Axes:
    """The RMSE for each number of APs that a fix ranges."""
    report = as_evaluation(result)["report"]
    rmse_m = {str(row["ranges"]): row["errors"]["rmse_m"] for row in require_ranging(report)["by_ranges"]}
    if report["errors"]:
        rmse_m["all"] = report["errors"]["rmse_m"]
    ax = prepare_axes(ax, "APs ranged for each fix", "RMSE (m)")
    ax.bar_label(
        ax.bar(list(rmse_m), list(rmse_m.values()), 0.6, color=BLUE), fmt="%.2f", fontsize=9, padding=2
    )
    ax.grid(False, axis="x")
    return ax
