"""A site's zones: named outlines, unique by floor and name."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from surefix.errors import ConflictError, InputError, NotFoundError
from surefix.formats.geo.outlines import Outline, to_shape
from surefix.service.limits import MAX_ZONES
from surefix.service.sites.sites import ensure_floor, find_site
from surefix.store.database import Database
from surefix.store.tables.sites import Site, Zone

_MAX_LISTED_FLOORS = 10  # in an error message


class UnknownFloorError(ConflictError):
    code = "unknown_floor"


class ZoneNameConflictError(ConflictError):
    code = "zone_name_taken"


@dataclass(frozen=True)
class StoreOptions:
    replace: bool = False  # reshape a zone whose floor and name are taken
    create_floors: bool | None = None  # None: only in a site that has no floor yet


def query_zones(session: Session, site_id: str) -> Sequence[Zone]:
    """Oldest first."""
    return session.scalars(select(Zone).filter_by(site_id=site_id).order_by(Zone.id)).all()


def to_outline(zone: Zone) -> Outline:
    return Outline(zone.name, zone.floor, zone.polygons_m)


def describe_zone(zone: Zone) -> dict[str, Any]:
    return vars(to_outline(zone)) | {"id": zone.id, "area_m2": to_shape(zone.polygons_m).area}


def list_zones(db: Database, site_id: str) -> Sequence[Zone]:
    with db.read() as session:
        return query_zones(session, find_site(session, site_id).id)


def add_zones(db: Database, site_id: str, outlines: Sequence[Outline], options: StoreOptions) -> list[Zone]:
    """Store all of them or none."""
    normalized = check_outlines(outlines)
    with db.write() as session:
        return store_zones(session, find_site(session, site_id, lock=True), normalized, options)


def check_outlines(outlines: Sequence[Outline]) -> list[Outline]:
    _check_zone_count(len(outlines))
    normalized: dict[tuple[int, str], Outline] = {}
    for outline in map(Outline.normalize, outlines):
        if normalized.setdefault((outline.floor, outline.name), outline) is not outline:
            raise InputError(f'Two zones on floor {outline.floor} are both named "{outline.name}".')
    return list(normalized.values())


def store_zones(
    session: Session, site: Site, normalized: Sequence[Outline], options: StoreOptions
) -> list[Zone]:
    """Add checked outlines to a locked site."""
    _require_floors(site, {outline.floor for outline in normalized}, options.create_floors)
    existing = {(zone.floor, zone.name): zone for zone in query_zones(session, site.id)}
    conflicting = [outline for outline in normalized if (outline.floor, outline.name) in existing]
    if conflicting and not options.replace:
        raise _create_name_conflict(*conflicting)
    _check_zone_count(len(existing) + len(normalized) - len(conflicting))
    zones = [
        _apply_outline(existing.get((outline.floor, outline.name)) or Zone(site_id=site.id), outline)
        for outline in normalized
    ]
    session.add_all(zones)
    site.map_revision += 1
    return zones


def update_zone(
    db: Database, site_id: str, zone_id: int, outline: Outline, create_floors: bool | None
) -> Zone:
    outline = outline.normalize()
    same_name_query = select(Zone.id).filter_by(site_id=site_id, floor=outline.floor, name=outline.name)
    with db.write() as session:
        site, zone = _lock_zone(session, site_id, zone_id)
        if session.scalar(same_name_query) not in (None, zone_id):
            raise _create_name_conflict(outline)
        _require_floors(site, {outline.floor}, create_floors)
        return _apply_outline(zone, outline)


def delete_zone(db: Database, site_id: str, zone_id: int) -> None:
    with db.write() as session:
        session.delete(_lock_zone(session, site_id, zone_id)[1])


def _lock_zone(session: Session, site_id: str, zone_id: int) -> tuple[Site, Zone]:
    """A zone that is about to change."""
    site = find_site(session, site_id, lock=True)
    zone = session.scalar(select(Zone).filter_by(site_id=site_id, id=zone_id))
    if zone is None:
        raise NotFoundError(f"The site has no zone {zone_id}; it may have been deleted.")
    site.map_revision += 1
    return site, zone


def _require_floors(site: Site, numbers: set[int], create_floors: bool | None) -> None:
    missing = sorted(numbers - {floor.floor for floor in site.floors})
    may_create = not site.floors if create_floors is None else create_floors
    if missing and not may_create:
        listed = ", ".join(map(str, missing[:_MAX_LISTED_FLOORS])) + "…" * (len(missing) > _MAX_LISTED_FLOORS)
        raise UnknownFloorError(f"The site has no floor {listed}. Add it, or correct the floor of the zones.")
    for number in missing:
        ensure_floor(site, number)


def _apply_outline(zone: Zone, outline: Outline) -> Zone:
    zone.name, zone.floor, zone.polygons_m = outline.name, outline.floor, outline.polygons_m
    return zone


def _create_name_conflict(first: Outline, *others: Outline) -> ConflictError:
    suffix = f", and {len(others)} more of these names are taken" if others else ""
    return ZoneNameConflictError(f'Floor {first.floor} already has a zone named "{first.name}"{suffix}.')


def _check_zone_count(zones: int) -> None:
    if zones > MAX_ZONES:
        raise InputError(f"A site may have {MAX_ZONES:,} zones, and this would make {zones:,}.")
