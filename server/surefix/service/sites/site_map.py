"""The zones and the georeference of a site, which fixes need in addition to its model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from surefix.engine.zones import Zone
from surefix.errors import ConflictError
from surefix.formats.geo.georeference import Georeference
from surefix.formats.geo.outlines import to_shape
from surefix.service.sites.sites import find_site, get_site
from surefix.service.sites.zones import query_zones
from surefix.store.database import Database


@dataclass(frozen=True)
class SiteMap:
    zones: Sequence[Zone] = ()
    georeference: Georeference | None = None


def load_site_map(db: Database, site_id: str) -> SiteMap:
    with db.read() as session:
        control_points = find_site(session, site_id).georeference
        zones = [Zone(z.name, z.floor, to_shape(z.polygons_m)) for z in query_zones(session, site_id)]
    return SiteMap(zones, Georeference.from_json(control_points) if control_points else None)


def require_georeference(db: Database, site_id: str) -> Georeference:
    control_points = get_site(db, site_id).georeference
    if control_points is None:
        raise ConflictError("GeoJSON is in latitude and longitude; give the site a georeference first.")
    return Georeference.from_json(control_points)


def describe_georeference(control_points: dict[str, Any]) -> dict[str, Any]:
    georeference = Georeference.from_json(control_points)
    return control_points | {"y_bearing_deg": georeference.y_bearing_deg, "stretch": georeference.stretch}


def set_georeference(db: Database, site_id: str, control_points: dict[str, Any] | None) -> None:
    if control_points:
        Georeference.from_json(control_points)  # validates the control points
    with db.write() as session:
        site = find_site(session, site_id, lock=True)
        site.georeference = control_points
        site.map_revision += 1
