"""What a change of a floor plan does to the control points ("pins") that were picked on its picture."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from surefix.errors import InputError
from surefix.formats.geo.georeference import ControlPoint, Georeference, read_control_points
from surefix.formats.geo.plan_geometry import PlanGeometry
from surefix.store.tables.sites import Site

_REMOVAL_NOTICE = (
    "they will be removed, and fixes carry no latitude and longitude until you pin the site again."
)


class ControlPointChange(NamedTuple):
    points: list[ControlPoint]  # empty: the site has no georeference afterwards
    warning: str | None = None  # the change needs confirmation


def update_control_points(
    site: Site, floor: int, old: PlanGeometry | None, new: PlanGeometry, *, has_surveys: bool
) -> ControlPointChange:
    """The control points of `site` after the plan of `floor` changes from `old` to `new`."""
    points = read_control_points(site.georeference)
    has_other_plans = any(other.plan for other in site.floors if other.floor != floor)
    affected = [point for point in points if point.follows_plan and point.floor in (floor, None)]
    is_ambiguous = has_other_plans and any(point.floor is None for point in affected)

    def update_affected(update: Callable[[ControlPoint], ControlPoint]) -> list[ControlPoint]:
        return [update(point) if point in affected else point for point in points]

    def move_point(point: ControlPoint) -> ControlPoint:
        assert old is not None
        x_m, y_m = new.to_site(*old.to_pixels(point.x_m, point.y_m))
        return replace(point, x_m=x_m, y_m=y_m, floor=floor)

    if old is None:  # they were set before this picture existed, so they do not belong to it
        detached = update_affected(lambda point: replace(point, follows_plan=False))
        return ControlPointChange(points if is_ambiguous else detached)
    if not affected or old.has_same_extent(new):
        return ControlPointChange(points)
    if old.sha256 != new.sha256:
        if has_surveys:  # the surveys keep the frame that the points refer to
            return ControlPointChange(
                points, "The pins keep their coordinates; check them on the new picture."
            )
        return ControlPointChange([], f"The pins were set on the old picture, so {_REMOVAL_NOTICE}")
    if is_ambiguous:
        return ControlPointChange([], f"The pins may have been set on this plan, so {_REMOVAL_NOTICE}")
    moved = update_affected(move_point)
    try:
        Georeference(moved)
    except InputError:
        reason = "The distance between the pins would no longer match their latitude and longitude"
        return ControlPointChange([], f"{reason}, so {_REMOVAL_NOTICE}")
    return ControlPointChange(moved)
