"""A site's layout: the known positions of its APs, and the area of each floor in which phones can be."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from surefix.engine.data.limits import MAX_COORDINATE_M, MAX_FLOOR, MAX_LABEL_LENGTH, MAX_SITE_EXTENT_M
from surefix.engine.data.scans import normalize_ap
from surefix.engine.data.site_layout import FloorArea, KnownAp, SiteLayout
from surefix.errors import InputError, NotFoundError
from surefix.formats.geo.outlines import Polygons, normalize_polygons
from surefix.service.limits import MAX_AP_POSITIONS
from surefix.service.sites.ap_overrides import ApOverrides
from surefix.service.sites.sites import ensure_floor, find_site
from surefix.store.database import Database, upsert_rows
from surefix.store.tables.layout import ApPosition, FloorOutline
from surefix.store.tables.sites import Site


def query_ap_positions(session: Session, site_id: str) -> list[KnownAp]:
    rows = session.scalars(select(ApPosition).filter_by(site_id=site_id))
    return sorted(KnownAp(row.ap, row.floor, row.x_m, row.y_m, row.z_m) for row in rows)


def list_ap_positions(db: Database, site_id: str) -> list[KnownAp]:
    with db.read() as session:
        return query_ap_positions(session, find_site(session, site_id).id)


def put_ap_positions(db: Database, site_id: str, positions: Sequence[KnownAp]) -> list[KnownAp]:
    with db.write() as session:
        return store_ap_positions(session, find_site(session, site_id, lock=True), positions)


def store_ap_positions(session: Session, site: Site, positions: Sequence[KnownAp]) -> list[KnownAp]:
    """Add or replace positions in a locked site, and return them with normalized names."""
    positions = [position._replace(ap=normalize_ap(position.ap)) for position in positions]
    merged = {position.ap: position for position in (*query_ap_positions(session, site.id), *positions)}
    if len(merged) > MAX_AP_POSITIONS:
        raise InputError(f"A site may have at most {MAX_AP_POSITIONS:,} AP positions.")
    for ap, floor, *coordinates_m in positions:
        if len(ap) > MAX_LABEL_LENGTH or not ap.isprintable():
            raise InputError(f"An AP's name is one line of at most {MAX_LABEL_LENGTH} characters.")
        if abs(floor) > MAX_FLOOR or not all(abs(value or 0) <= MAX_COORDINATE_M for value in coordinates_m):
            raise InputError(f"The floor or a coordinate of the AP {ap!r} is out of range.")
    for axis in ("x_m", "y_m"):
        values = [getattr(position, axis) for position in merged.values()]
        if values and max(values) - min(values) > MAX_SITE_EXTENT_M:
            raise InputError(
                f"The APs' {axis} would run from {min(values):,.0f} to {max(values):,.0f}, and a site is at "
                f"most {MAX_SITE_EXTENT_M:,.0f} m wide. Is a coordinate mistyped?"
            )
    for floor in {position.floor for position in positions}:
        ensure_floor(site, floor)
    session.flush()
    upsert_rows(session, ApPosition, ({"site_id": site.id, **position._asdict()} for position in positions))
    return positions


def delete_ap_position(db: Database, site_id: str, ap: str) -> None:
    with db.write() as session:
        find_site(session, site_id, lock=True)
        if (position := session.get(ApPosition, (site_id, normalize_ap(ap)))) is None:
            raise NotFoundError(f"The AP {ap!r} has no position.")
        session.delete(position)


def query_outlines(session: Session, site_id: str) -> Sequence[FloorOutline]:
    return session.scalars(select(FloorOutline).filter_by(site_id=site_id).order_by(FloorOutline.floor)).all()


def list_outlines(db: Database, site_id: str) -> Sequence[FloorOutline]:
    with db.read() as session:
        return query_outlines(session, find_site(session, site_id).id)


def put_outline(db: Database, site_id: str, floor: int, polygons_m: Polygons) -> FloorOutline:
    with db.write() as session:
        return store_outline(session, find_site(session, site_id, lock=True), floor, polygons_m)


def store_outline(session: Session, site: Site, floor: int, polygons_m: Polygons) -> FloorOutline:
    """Validate and store the outline of a floor of a locked site."""
    polygons_m = normalize_polygons(polygons_m, f"The outline of floor {floor}")
    ensure_floor(site, floor)
    session.flush()
    return session.merge(FloorOutline(site_id=site.id, floor=floor, polygons_m=polygons_m))


def delete_outline(db: Database, site_id: str, floor: int) -> None:
    with db.write() as session:
        find_site(session, site_id, lock=True)
        if (outline := session.get(FloorOutline, (site_id, floor))) is None:
            raise NotFoundError(f"Floor {floor} has no outline.")
        session.delete(outline)


def query_layout(session: Session, site_id: str, overrides: ApOverrides) -> SiteLayout | None:
    """The layout with the AP names that training uses, or None if no AP has a position.

    A floor's area is its outline, or else the rectangle of its plan.
    """
    names, aps = overrides.get_training_names(), {}
    positions = query_ap_positions(session, site_id)
    positions.sort(key=lambda each: len(overrides.get_lineage(each.ap)))  # the newest of a lineage wins
    for position in positions:
        if name := names.get(position.ap, position.ap):
            aps[name] = position._replace(ap=name)
    if not aps:
        return None
    areas = {
        floor.floor: _get_plan_area(floor.plan) for floor in find_site(session, site_id).floors if floor.plan
    }
    for outline in query_outlines(session, site_id):
        areas[outline.floor] = FloorArea([ring for rings in outline.polygons_m for ring in rings])
    floors = sorted({position.floor for position in aps.values()} & areas.keys())
    return SiteLayout(sorted(aps.values()), {floor: areas[floor] for floor in floors})


def compute_layout_digest(layout: SiteLayout | None) -> str | None:
    return (
        hashlib.sha256(json.dumps([layout.aps, layout.areas]).encode()).hexdigest()[:16] if layout else None
    )


def _get_plan_area(plan: dict[str, Any]) -> FloorArea:
    x_m, y_m, m_per_px = plan["origin_x_m"], plan["origin_y_m"], plan["m_per_px"]
    return FloorArea.from_bounds(
        x_m, y_m, x_m + plan["width_px"] * m_per_px, y_m + plan["height_px"] * m_per_px
    )
