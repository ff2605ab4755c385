"""The report as one HTML page that needs no script and no network."""

import base64
import io
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from surefix.engine.evaluation.formatting import FloorNames, format_floor, format_percent
from surefix.engine.evaluation.grading import grade_report, is_undercovering
from surefix.engine.evaluation.schema import Evaluation, Position, Report, get_headline_coverage, wrap_report
from surefix.formats.report import maps, plots, tables

_MAX_FLOORS_DRAWN = 12  # bounds the page's size and its rendering time
_CURVE_SIZE_IN = (4.5, 3.3)  # half of the page's width
_MAP_WIDTH_IN, _MAX_MAP_HEIGHT_IN = 9.2, 5.5  # the page's width, and what fits on a laptop screen
_MAP_DECORATION_IN = 0.9  # taken by tick labels and the colour bar
_MAX_PAIRED_ASPECT = 2.2  # width over height; a wider floor gets the page's full width
_MAX_HEAT = 0.55  # of the error colour map; dark text is readable up to here

_TEMPLATES = Environment(
    loader=PackageLoader("surefix.formats.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "metres": tables.format_metres,
    "percent": format_percent,
    "count_of": tables.format_count,
    "bind_units": tables.bind_units,
    "cluster_colour": maps.get_cluster_colour,
    "heat_colour": lambda ratio: to_hex(maps.ERROR_COLOURMAP(_MAX_HEAT * ratio)),
}


class FloorMaps(NamedTuple):
    images: dict[int, str]  # a data URI for each floor that is drawn
    is_paired: bool  # two fit side by side
    is_truncated: bool


def render_report(
    report: Report, title: str, *, created_at: datetime | None = None, floor_names: FloorNames | None = None
) -> str:
    """The page for the report that is stored with a model."""
    return render_evaluation(wrap_report(report), title, created_at=created_at, floor_names=floor_names)


def render_evaluation(
    evaluation: Evaluation,
    title: str,
    *,
    created_at: datetime | None = None,
    floor_names: FloorNames | None = None,
) -> str:
    report = evaluation["report"]
    coverage = get_headline_coverage(report)
    shows_floors = len(report["survey"]["floors"]) > 1
    name_floor = partial(format_floor, floor_names=floor_names)

    def format_position(position: Position) -> str:
        floor = f"{name_floor(position['floor'])}, " if shows_floors else ""
        return f"{floor}x = {position['x_m']:.1f} m, y = {position['y_m']:.1f} m"

    return _TEMPLATES.get_template("page.html").render(
        evaluation,
        title=title,
        created_at=created_at,
        grading=grade_report(report, report["verdict"]["need_m"], floor_names),
        coverage=coverage,
        is_undercovering=coverage and is_undercovering(coverage, report["scored_places"]),
        shows_floors=shows_floors,
        names_floors=shows_floors or bool(floor_names),
        ap_labels=maps.make_ap_labels(report),
        name_floor=name_floor,
        format_position=format_position,
        tables=tables,
        draw_error_cdf=lambda: _draw_image(partial(plots.plot_error_cdf, evaluation)),
        draw_coverage=lambda: _draw_image(partial(plots.plot_coverage, report)),
        draw_error_by_ranges=lambda: _draw_image(partial(plots.plot_error_by_ranges, report)),
        draw_error_maps=lambda: _draw_floors(maps.plot_error_map, report, report["error_map"]),
        draw_cluster_maps=lambda: _draw_floors(maps.plot_clusters, report, maps.list_cluster_points(report)),
    )


def _draw_image(plot: Callable[[Axes], Axes], size_in: tuple[float, float] = _CURVE_SIZE_IN) -> str:
    """The plot as an SVG data URI."""
    figure, svg = Figure(figsize=size_in), io.BytesIO()
    plot(figure.subplots())
    figure.savefig(svg, format="svg", bbox_inches="tight", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"


def _draw_floors(plot: Callable[..., Axes], report: Report, points: Sequence[Position]) -> FloorMaps:
    floors = sorted({point["floor"] for point in points})
    width_m, height_m = maps.compute_extent(points, report["aps"]).size_m
    is_paired = len(floors) > 1 and width_m <= _MAX_PAIRED_ASPECT * height_m
    width_in = _MAP_WIDTH_IN / 2 if is_paired else _MAP_WIDTH_IN
    height_in = min(width_in * height_m / width_m + _MAP_DECORATION_IN, _MAX_MAP_HEIGHT_IN)
    images = {
        floor: _draw_image(partial(plot, report, floor=floor), (width_in, height_in))
        for floor in floors[:_MAX_FLOORS_DRAWN]
    }
    return FloorMaps(images, is_paired, is_truncated=len(floors) > len(images))
