"""A site's position history: its retention, queries, export and deletion."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, and_, delete, func, select
from sqlalchemy.orm import Session

from surefix.errors import ConflictError
from surefix.service.events.devices import find_or_register_device
from surefix.service.events.records import LiveDevice
from surefix.service.limits import SECONDS_PER_DAY
from surefix.service.sites.sites import find_site
from surefix.store.database import Database
from surefix.store.tables.devices import Device, HistoryPoint
from surefix.store.tables.sites import Site

MAX_RETENTION_DAYS = 3650
MAX_PATH_POINTS = 20_000  # in one page; over five hours of continuous walking
MAX_HEAT_MAP_CELLS = 50_000  # the cells with the least time are omitted
_POINT_COLUMNS = (
    HistoryPoint.at_s,
    HistoryPoint.duration_s,
    HistoryPoint.floor,
    HistoryPoint.x_m,
    HistoryPoint.y_m,
    HistoryPoint.radius_m,
    HistoryPoint.zone,
)


@dataclass(frozen=True, slots=True)
class HistorySelection:
    """The points with `from_s <= at_s < to_s`, of one device or of all."""

    site_id: str
    device_id: str | None = None
    from_s: float = -math.inf
    to_s: float = math.inf


def set_retention(db: Database, site_id: str, days: int | None) -> None:
    """Delete at once what is older than `days`. None turns history off and deletes all of it."""
    with db.write() as session:
        site = find_site(session, site_id, lock=True)
        if site.history_days is None:
            site.history_from_s = time.time()  # fixes that are still in transit were shared without history
        site.history_days = days
        _delete_points(session, site_id, _compute_oldest_s(site))


def delete_history(db: Database, site_id: str, device_id: str | None, live: LiveDevice | None) -> None:
    """Delete the history of one device, or for None of the whole site. Recording continues."""
    with db.write() as session:
        site = find_site(session, site_id, lock=True)
        if device_id is None:
            site.history_from_s = time.time()
            _delete_points(session, site_id, math.inf)
        else:
            device = find_or_register_device(session, site, device_id, live)
            device.history_from_s = time.time()
            session.execute(delete(HistoryPoint).where(HistoryPoint.device_number == device.number))


def delete_expired_history(db: Database) -> None:
    with db.read() as session:
        site_ids = session.scalars(select(Site.id).where(Site.history_days.is_not(None))).all()
    for site_id in site_ids:
        with db.write() as session:
            if site := session.get(Site, site_id):
                _delete_points(session, site_id, _compute_oldest_s(site))


def read_path(db: Database, selection: HistorySelection) -> dict[str, Any]:
    """Return one page of a device's points in time order, and the `from` of the next page."""
    with db.read() as session:
        query = select(*_POINT_COLUMNS).where(_build_condition(session, selection))
        rows = session.execute(query.order_by(HistoryPoint.at_s).limit(MAX_PATH_POINTS + 1)).all()
    names = ("at", *(column.key for column in _POINT_COLUMNS[1:]))
    points = [dict(zip(names, (datetime.fromtimestamp(row[0], UTC), *row[1:]), strict=True)) for row in rows]
    return {
        "points": points[:MAX_PATH_POINTS],
        "next_from": points[-1]["at"] if points[MAX_PATH_POINTS:] else None,
    }


def sum_zone_times(db: Database, selection: HistorySelection) -> list[dict[str, Any]]:
    """Return the time in each zone, longest first. A zone of None is the rest of a floor."""
    duration_s = func.sum(HistoryPoint.duration_s).label("duration_s")
    device_count = func.count(HistoryPoint.device_number.distinct()).label("devices")
    query = select(HistoryPoint.floor, HistoryPoint.zone, duration_s, device_count)
    query = query.group_by(HistoryPoint.floor, HistoryPoint.zone).order_by(duration_s.desc())
    with db.read() as session:
        return [row._asdict() for row in session.execute(query.where(_build_condition(session, selection)))]


def compute_heat_map(db: Database, selection: HistorySelection, cell_m: float) -> list[dict[str, Any]]:
    """Return the time in each square cell, longest first. Cell centres are multiples of `cell_m`."""
    column, row = (func.round(axis / cell_m).label(axis.key) for axis in (HistoryPoint.x_m, HistoryPoint.y_m))
    with db.read() as session:
        points = select(HistoryPoint.floor, column, row, HistoryPoint.duration_s)
        cells = points.where(_build_condition(session, selection)).subquery().c
        duration_s, cell = func.sum(cells.duration_s), (cells.floor, cells.x_m, cells.y_m)
        query = (
            select(*cell, duration_s).group_by(*cell).order_by(duration_s.desc()).limit(MAX_HEAT_MAP_CELLS)
        )
        return [
            {"floor": floor, "x_m": x_index * cell_m, "y_m": y_index * cell_m, "duration_s": total_s}
            for floor, x_index, y_index, total_s in session.execute(query)
        ]


def export_csv(db: Database, selection: HistorySelection) -> Iterator[bytes]:
    """Check `selection` now, and return the file in chunks. No transaction stays open between chunks."""
    query = select(Device.number, Device.id, Device.share_as, func.coalesce(Device.name, Device.share_as))
    with db.read() as session:
        in_period = _build_period_condition(session, selection)
        devices = session.execute(query.where(_select_devices(selection)).order_by(Device.number)).all()

    def generate_chunks() -> Iterator[bytes]:
        yield _encode_csv([], "", "", "", include_header=True)
        for number, *labels in devices:
            page_query = select(*_POINT_COLUMNS).where(HistoryPoint.device_number == number, in_period)
            page_query, after_s = page_query.order_by(HistoryPoint.at_s).limit(MAX_PATH_POINTS), -math.inf
            while True:
                with db.read() as session:
                    rows = session.connection().execute(page_query.where(HistoryPoint.at_s > after_s)).all()
                if rows:
                    yield _encode_csv(rows, *labels)
                if len(rows) < MAX_PATH_POINTS:
                    break
                after_s = rows[-1].at_s

    return generate_chunks()


def _encode_csv(
    rows: Sequence[Sequence[Any]], device_id: str, share_as: str, name: str, *, include_header: bool = False
) -> bytes:
    import polars as pl  # slow to import

    from surefix.formats.csv_escaping import escape_text

    schema = {column.key: column.type.python_type for column in _POINT_COLUMNS}
    frame = pl.DataFrame(list(zip(*rows, strict=True)), schema, orient="col").select(
        (pl.col("at_s") * 1000).cast(pl.Int64).cast(pl.Datetime("ms")).alias("at"),
        pl.lit(device_id).alias("device_id"),
        escape_text(pl.lit(share_as)).alias("device"),
        escape_text(pl.lit(name)).alias("name"),
        "floor",
        "x_m",
        "y_m",
        "radius_m",
        escape_text(pl.col("zone")),
        "duration_s",
    )
    time_format = "%Y-%m-%dT%H:%M:%S%.3fZ"
    return frame.write_csv(
        include_header=include_header, float_precision=2, datetime_format=time_format
    ).encode()


def _compute_oldest_s(site: Site) -> float:
    return math.inf if site.history_days is None else time.time() - site.history_days * SECONDS_PER_DAY


def _delete_points(session: Session, site_id: str, before_s: float) -> None:
    numbers = select(Device.number).where(Device.site_id == site_id)
    query = delete(HistoryPoint).where(HistoryPoint.device_number.in_(numbers), HistoryPoint.at_s < before_s)
    session.execute(query, execution_options={"synchronize_session": False})


def _select_devices(selection: HistorySelection) -> ColumnElement[bool]:
    in_site = Device.site_id == selection.site_id
    return in_site if selection.device_id is None else and_(in_site, Device.id == selection.device_id)


def _build_period_condition(session: Session, selection: HistorySelection) -> ColumnElement[bool]:
    """Expired points are excluded, even if they have not been deleted yet."""
    site = find_site(session, selection.site_id)
    if site.history_days is None:
        raise ConflictError("History is off for this site. An admin turns it on with PUT history.")
    from_s = max(selection.from_s, _compute_oldest_s(site))
    return and_(HistoryPoint.at_s >= from_s, HistoryPoint.at_s < selection.to_s)


def _build_condition(session: Session, selection: HistorySelection) -> ColumnElement[bool]:
    numbers = select(Device.number).where(_select_devices(selection))
    return and_(HistoryPoint.device_number.in_(numbers), _build_period_condition(session, selection))
