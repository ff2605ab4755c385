"""Floor plans: an image for each floor, with its scale and origin in the site's frame.

Surveys and zones are stored in metres, so changing a plan misaligns it with them. Such a change must be
confirmed.
"""

from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from surefix.errors import ConflictError, NotFoundError
from surefix.formats.geo.georeference import write_control_points
from surefix.formats.geo.plan_geometry import PlanGeometry
from surefix.formats.geo.plan_image import PlanImage
from surefix.service.sites.control_points import update_control_points
from surefix.service.sites.preconditions import Preconditions
from surefix.service.sites.sites import ensure_floor, find_site
from surefix.store.database import Database
from surefix.store.tables.layout import ApPosition, FloorOutline
from surefix.store.tables.sites import Floor, Site, Zone
from surefix.store.tables.surveys import Survey


@dataclass(frozen=True)
class Placement:
    """A change of a plan's geometry. A field that is None stays as it is."""

    width_m: float | None = None
    origin_x_m: float | None = None
    origin_y_m: float | None = None
    anchor_px: tuple[float, float] | None = None

    def apply_to(self, geometry: PlanGeometry) -> PlanGeometry:
        changes = {name: value for name, value in vars(self).items() if value is not None}
        if "width_m" in changes:
            changes["m_per_px"] = changes.pop("width_m") / geometry.width_px
        return replace(geometry, **changes)


class StoredImage(NamedTuple):
    data: bytes
    sha256: str


def create_plan_geometry(image: PlanImage, m_per_px: float = 1.0) -> PlanGeometry:
    """The geometry of `image` with its bottom-left corner at 0, 0."""
    return PlanGeometry(image.width_px, image.height_px, m_per_px, 0.0, 0.0, image.sha256)


def get_plan_image(db: Database, site_id: str, number: int) -> StoredImage:
    with db.read() as session:
        floor, geometry = _find_plan(find_site(session, site_id), number)
        return StoredImage(floor.plan_image or b"", geometry.sha256)


def put_plan(
    db: Database,
    site_id: str,
    number: int,
    image: PlanImage,
    placement: Placement,
    preconditions: Preconditions,
    *,
    confirm: bool,
) -> Floor:
    """Store a plan, and its floor if that is new."""
    with db.write() as session:
        site = find_site(session, site_id, lock=True)
        floor = ensure_floor(site, number)
        _check_preconditions(floor, preconditions)
        _change_plan(session, site, floor, placement.apply_to(create_plan_geometry(image)), confirm)
        floor.plan_image = image.data
        return floor


def update_plan_geometry(
    db: Database,
    site_id: str,
    number: int,
    placement: Placement,
    preconditions: Preconditions,
    *,
    confirm: bool,
) -> Floor:
    with db.write() as session:
        site = find_site(session, site_id, lock=True)
        floor, geometry = _find_plan(site, number)
        _check_preconditions(floor, preconditions)
        _change_plan(session, site, floor, placement.apply_to(geometry), confirm)
        return floor


def delete_plan(
    db: Database, site_id: str, number: int, preconditions: Preconditions, *, confirm: bool
) -> None:
    with db.write() as session:
        site = find_site(session, site_id, lock=True)
        floor, _ = _find_plan(site, number)
        _check_preconditions(floor, preconditions)
        _change_plan(session, site, floor, None, confirm)
        floor.plan_image = None


def _find_plan(site: Site, number: int) -> tuple[Floor, PlanGeometry]:
    for floor in site.floors:
        if floor.floor == number and floor.plan:
            return floor, PlanGeometry(**floor.plan)
    raise NotFoundError(f"Floor {number} has no plan.")


def _check_preconditions(floor: Floor, preconditions: Preconditions) -> None:
    etag = floor.plan["sha256"] if floor.plan else None
    preconditions.check(f"The plan of floor {floor.floor}", exists=etag is not None, etag=etag)


def _change_plan(session: Session, site: Site, floor: Floor, new: PlanGeometry | None, confirm: bool) -> None:
    """Set the geometry and update the control points. Without `confirm`, any warning is a ConflictError."""
    old = PlanGeometry(**floor.plan) if floor.plan else None
    counts = _count_dependents(session, site.id, floor.floor)
    dependents = " and ".join(f"{count} {noun}{'s' * (count > 1)}" for noun, count in counts.items() if count)
    warnings = []
    if old and dependents and (effect := _describe_effect(old, new)):
        warnings.append(f"This floor has {dependents}. Stored coordinates stay as they are, but {effect}.")
    if new and site.georeference:
        change = update_control_points(site, floor.floor, old, new, has_surveys=counts["survey"] > 0)
        site.georeference = write_control_points(change.points)
        site.map_revision += 1
        if change.warning:
            warnings.append(change.warning)
    if warnings and not confirm:
        raise ConflictError(" ".join([*warnings, "Confirm if that is what you want."]))
    floor.plan = asdict(new) if new else None


def _describe_effect(old: PlanGeometry, new: PlanGeometry | None) -> str | None:
    if new is None:
        return "the plan that they refer to would be gone"
    if new.sha256 != old.sha256:
        return "on another picture they may lie in other rooms"
    if old.has_same_extent(new):
        return None
    return f"the plan would move under them by up to {old.measure_shift_m(new):.2f} m"


def _count_dependents(session: Session, site_id: str, number: int) -> dict[str, int]:
    """The number of things with coordinates on a floor, by their singular nouns."""
    floors_by_survey = session.scalars(select(Survey.floors).filter_by(site_id=site_id))
    counts = {"survey": sum(number in floors for floors in floors_by_survey)}
    for noun, table in (("zone", Zone), ("AP position", ApPosition), ("outline", FloorOutline)):
        query = select(func.count()).select_from(table).filter_by(site_id=site_id, floor=number)
        counts[noun] = session.scalar(query) or 0
    return counts
