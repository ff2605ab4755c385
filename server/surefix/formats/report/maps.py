"""Maps of one floor, drawn on Matplotlib axes. The conventions are those of `plots`."""

import re
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.colors import Normalize, to_hex
from scipy.spatial import KDTree

from surefix.engine.data.arrays import Floats
from surefix.engine.data.fixes import Fixes
from surefix.engine.data.scans import BSSID, Scans
from surefix.engine.evaluation.schema import Evaluation, Position, Report
from surefix.errors import InputError
from surefix.formats.report.plots import BLUE, GREY, INK, ORANGE, as_evaluation, prepare_axes, require_ranging

ERROR_COLOURMAP = colormaps["YlOrRd"]
_MAX_LABELLED_APS = 30  # more labels would hide the map
_PLAIN_LABEL = re.compile(r"[A-Za-z0-9 :._-]{1,10}")  # the font has these glyphs, and none is mathtext
_LABEL_BOX = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": "none", "alpha": 0.85}
_SUGGESTION_BOX = {"boxstyle": "circle,pad=0.25", "facecolor": BLUE, "edgecolor": "white"}
_DOT_DIAMETER_RATIO = (1 / 120, 1 / 30)  # bounds, of the map's longer side: visible, yet still a dot


class Extent(NamedTuple):
    min_xy_m: Floats
    max_xy_m: Floats

    @property
    def size_m(self) -> Floats:
        return self.max_xy_m - self.min_xy_m


def get_cluster_colour(index: int) -> str:
    """The ten saturated colours of tab20, then its ten pale ones."""
    return to_hex(colormaps["tab20"](index * 2 % 20 + index // 10 % 2))


def make_ap_labels(report: Report) -> list[str]:
    """The map label of each AP: a short plain name, the end of a BSSID, or else a number."""
    labels = [ap["ap"][-5:] if BSSID.fullmatch(ap["ap"]) else ap["ap"] for ap in report["aps"]]
    if len(set(labels)) == len(labels) and all(map(_PLAIN_LABEL.fullmatch, labels)):
        return labels
    return [f"#{number}" for number in range(1, len(labels) + 1)]


def list_cluster_points(report: Report) -> list[Position]:
    return [point for cluster in require_ranging(report)["clusters"] for point in cluster["points"]]


def _stack_xy(positions: Sequence[Position]) -> Floats:
    return np.array([(position["x_m"], position["y_m"]) for position in positions]).reshape(-1, 2)


def compute_extent(points: Sequence[Position], aps: Sequence[Position]) -> Extent:
    """The bounds of `points` on all floors and of the APs near them, with a margin."""
    min_xy_m, max_xy_m = _stack_xy(points).min(axis=0), _stack_xy(points).max(axis=0)
    reach_m = max(0.25 * (max_xy_m - min_xy_m).max(), 3.0)
    near_aps = [
        xy for xy in _stack_xy(aps) if (xy > min_xy_m - reach_m).all() and (xy < max_xy_m + reach_m).all()
    ]
    min_xy_m, max_xy_m = np.min([min_xy_m, *near_aps], axis=0), np.max([max_xy_m, *near_aps], axis=0)
    margin_m = max(0.05 * (max_xy_m - min_xy_m).max(), 0.5)
    return Extent(min_xy_m - margin_m, max_xy_m + margin_m)


def _choose_floor(floor: int | None, floors: set[int]) -> int:
    if not floors:
        raise InputError("there is nothing to plot, because no scan got a fix")
    if floor is not None and floor not in floors:
        raise InputError(f"floor must be one of {sorted(floors)}, not {floor}")
    return min(floors) if floor is None else floor


def _add_discs(ax: Axes, xy_m: Floats, diameter_m: Floats | float, **style: Any) -> EllipseCollection:
    """Discs whose size is in metres, so that it follows the scale of the axes."""
    discs = EllipseCollection(
        diameter_m, diameter_m, 0, units="xy", offsets=xy_m, offset_transform=ax.transData, **style
    )
    ax.add_collection(discs, autolim=False)
    return discs


def _draw_floor(
    ax: Axes, report: Report, points: Sequence[Position], floor: int, **style: Any
) -> EllipseCollection:
    """The `points` of `floor` as dots that nearly touch, and its APs. All floors get the same extent."""
    extent = compute_extent(points, report["aps"])
    (x_min, y_min), (x_max, y_max) = extent.min_xy_m, extent.max_xy_m
    ax.set(xlim=(x_min, x_max), ylim=(y_min, y_max), aspect="equal")
    xy_m = _stack_xy([point for point in points if point["floor"] == floor])
    spacing_m = np.median(KDTree(xy_m).query(xy_m, [2])[0])
    diameter_m = float(np.clip(0.9 * spacing_m, *np.multiply(_DOT_DIAMETER_RATIO, extent.size_m.max())))
    dots = _add_discs(ax, xy_m, diameter_m, **style)

    aps = {
        label: ap
        for label, ap in zip(make_ap_labels(report), report["aps"], strict=True)
        if ap["floor"] == floor
    }
    ap_xy_m, is_labelled = _stack_xy(list(aps.values())), len(aps) <= _MAX_LABELLED_APS
    ax.scatter(
        ap_xy_m[:, 0],
        ap_xy_m[:, 1],
        s=70 if is_labelled else 14,
        c=INK,
        marker="^",
        edgecolors="white",
        linewidths=0.5,
    )
    if is_labelled:
        for label, xy in zip(aps, ap_xy_m, strict=True):
            offset, side = ((7, 3), "left") if xy[0] < (x_min + x_max) / 2 else ((-7, 3), "right")
            ax.annotate(
                label, tuple(xy), offset, textcoords="offset points", ha=side, size=8, bbox=_LABEL_BOX
            )
    return dots


def plot_error_map(result: Report | Evaluation, ax: Axes | None = None, *, floor: int | None = None) -> Axes:
    """The mean error at each place of `floor` (by default the lowest), the APs and where to survey next."""
    report = as_evaluation(result)["report"]
    points = sorted(report["error_map"], key=lambda point: point["error_m"])  # the worst are drawn on top
    floor = _choose_floor(floor, {point["floor"] for point in points})
    max_error_m = max(float(np.quantile([p["error_m"] for p in points], 0.95)), report["verdict"]["need_m"])
    ax = prepare_axes(ax, "x (m)", "y (m)")
    dots = _draw_floor(
        ax,
        report,
        points,
        floor,
        array=[point["error_m"] for point in points if point["floor"] == floor],
        cmap=ERROR_COLOURMAP,
        norm=Normalize(0, max_error_m),
        edgecolors="#8a6d3b",
        linewidths=0.3,
    )
    for letter, point in zip(ascii_uppercase, report["survey_next"], strict=False):
        if point["floor"] == floor:
            ax.plot(point["x_m"], point["y_m"], "o", color=BLUE, markersize=4)
            ax.annotate(
                letter,
                (point["x_m"], point["y_m"]),
                (-16, 16),
                textcoords="offset points",
                ha="center",
                va="center",
                color="white",
                fontsize=9,
                fontweight="bold",
                bbox=_SUGGESTION_BOX,
                arrowprops={"arrowstyle": "-", "color": BLUE, "shrinkA": 0, "shrinkB": 0},
            )
    ax.figure.colorbar(dots, cax=ax.inset_axes((1.03, 0, 0.025, 1)), label="Mean error (m)", extend="max")
    return ax


def plot_clusters(result: Report | Evaluation, ax: Axes | None = None, *, floor: int | None = None) -> Axes:
    """The places of `floor` (by default the lowest), coloured by their cluster in the ranging plan."""
    report = as_evaluation(result)["report"]
    points = list_cluster_points(report)
    floor = _choose_floor(floor, {point["floor"] for point in points})
    colours = [
        get_cluster_colour(index)
        for index, cluster in enumerate(require_ranging(report)["clusters"])
        for point in cluster["points"]
        if point["floor"] == floor
    ]
    ax = prepare_axes(ax, "x (m)", "y (m)")
    _draw_floor(ax, report, points, floor, facecolors=colours, linewidths=0)
    return ax


def plot_fixes(
    fixes: Fixes, ax: Axes | None = None, *, truth: Scans | None = None, floor: int | None = None
) -> Axes:
    """The fixes on `floor` (by default the lowest) with their circles, joined to the positions of `truth`."""
    if truth is not None and len(truth) != len(fixes.status):
        raise InputError(f"truth has {len(truth)} scans, but there are {len(fixes.status)} fixes")
    is_answered = fixes.status == "ok"
    is_shown = is_answered & (fixes.floor == _choose_floor(floor, set(fixes.floor[is_answered].tolist())))
    xy_m, radius_m = fixes.xy_m[is_shown], np.nan_to_num(fixes.radius_m[is_shown])
    ax = prepare_axes(ax, "x (m)", "y (m)")
    _add_discs(ax, xy_m, 2 * radius_m, facecolors=[(BLUE, 0.08)], edgecolors=[(BLUE, 0.35)], linewidths=0.6)
    ax.update_datalim(np.vstack([xy_m - radius_m[:, None], xy_m + radius_m[:, None]]))
    ax.plot(*xy_m.T, ".", color=BLUE, label="fix")
    if truth is not None:
        segments = list(np.stack([xy_m, truth.xy_m[is_shown]], axis=1))
        ax.add_collection(LineCollection(segments, colors=GREY, linewidths=0.6))
        ax.plot(*truth.xy_m[is_shown].T, "x", color=ORANGE, markersize=4, label="truth")
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, fontsize=9, frameon=False)
    ax.set_aspect("equal")
    return ax
