"""The APs that a site's surveys have heard, for an admin to place on the plan."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

import polars as pl
from sqlalchemy import select
from sqlalchemy.orm import Session

from surefix.engine.data.limits import MAX_SITE_EXTENT_M
from surefix.engine.data.scans import normalize_ap
from surefix.formats.geo.georeference import Georeference
from surefix.service.limits import MAX_AP_POSITIONS
from surefix.service.sites import surveys
from surefix.service.sites.sites import find_site
from surefix.service.sites.survey_scans import read_parts
from surefix.store.database import Database, upsert_rows
from surefix.store.tables.layout import ReportedApLocation
from surefix.store.tables.sites import Site
from surefix.store.tables.surveys import Survey

_MEASUREMENTS = {"rtt_m": pl.Float64, "rssi_dbm": pl.Float64, "frequency_mhz": pl.Int64}


class ApLocation(Protocol):
    ap: str
    lat_deg: float
    lon_deg: float


class SuggestedPosition(NamedTuple):
    x_m: float
    y_m: float


class HeardAp(NamedTuple):
    ap: str
    scans: int
    ranged_scans: int
    max_rssi_dbm: float | None
    min_range_m: float | None
    frequency_mhz: int | None
    suggested: SuggestedPosition | None


def list_heard_aps(db: Database, site_id: str) -> list[HeardAp]:
    """The APs of the included surveys, those with the most ranges first."""
    included = surveys.list_surveys(db, site_id, Survey.included.is_(True))
    summaries = [_summarize_aps(part) for survey in included for part in read_parts(db, survey)]
    if not summaries:
        return []
    totals = (
        pl.concat(summaries)
        .group_by("ap")
        .agg(
            pl.sum("scans", "ranged_scans"),
            pl.max("max_rssi_dbm"),
            pl.min("min_range_m"),
            pl.max("frequency_mhz"),
        )
    )
    rows = totals.sort("ranged_scans", "scans", "ap", descending=[True, True, False]).rows(named=True)
    suggestions = _load_suggestions(db, site_id)
    return [HeardAp(**row, suggested=suggestions.get(row["ap"])) for row in rows]


def put_ap_locations(db: Database, site_id: str, locations: Iterable[ApLocation]) -> None:
    with db.write() as session:
        store_ap_locations(session, find_site(session, site_id, lock=True), locations)


def store_ap_locations(session: Session, site: Site, locations: Iterable[ApLocation]) -> None:
    """New APs beyond MAX_AP_POSITIONS are dropped, since a suggestion must not fail an upload."""
    stored_aps, rows = set(session.scalars(select(ReportedApLocation.ap).filter_by(site_id=site.id))), []
    for location in locations:
        if (ap := normalize_ap(location.ap)) in stored_aps or len(stored_aps) < MAX_AP_POSITIONS:
            stored_aps.add(ap)
            rows.append(
                {"site_id": site.id, "ap": ap, "lat_deg": location.lat_deg, "lon_deg": location.lon_deg}
            )
    upsert_rows(session, ReportedApLocation, rows)


def _summarize_aps(table: pl.DataFrame) -> pl.DataFrame:
    columns = [
        (pl.col(name) if name in table else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in _MEASUREMENTS.items()
    ]
    summary = (
        table.select("ap", *columns)
        .drop_nulls("ap")
        .group_by("ap")
        .agg(
            pl.len().alias("scans"),
            pl.count("rtt_m").alias("ranged_scans"),
            pl.max("rssi_dbm").alias("max_rssi_dbm"),
            pl.min("rtt_m").alias("min_range_m"),
            pl.max("frequency_mhz"),
        )
    )
    return summary.with_columns(pl.Series("ap", list(map(normalize_ap, summary["ap"])), pl.String))


def _load_suggestions(db: Database, site_id: str) -> dict[str, SuggestedPosition]:
    """Without those far from the site, such as the factory default of an AP that nobody has configured."""
    with db.read() as session:
        control_points = find_site(session, site_id).georeference
        locations = session.scalars(select(ReportedApLocation).filter_by(site_id=site_id)).all()
    if control_points is None:
        return {}
    georeference = Georeference.from_json(control_points)
    positions = {
        row.ap: SuggestedPosition(*georeference.to_site(row.lat_deg, row.lon_deg)) for row in locations
    }
    return {
        ap: position
        for ap, position in positions.items()
        if georeference.get_distance_to_control_points_m(*position) <= MAX_SITE_EXTENT_M
    }
