"""Adding scans to a survey. A batch is stored entirely or not at all."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from surefix.errors import ConflictError
from surefix.formats.scans.checks import check_table
from surefix.formats.scans.parquet import pack_table
from surefix.formats.scans.table import MOVEMENT, SURVEY_SCHEMA, conform_table, get_scan_positions
from surefix.service.sites.sites import ensure_floor, find_site
from surefix.service.sites.surveys import check_extent, query_survey
from surefix.store.database import Database
from surefix.store.tables.sites import Site
from surefix.store.tables.surveys import Batch, Survey, UploadedScan

_ROWS_PER_SLICE = 500_000  # a few megabytes in one row of the database
_MAX_LISTED_DEVICES = 20  # names stored with a survey, for display only


class Slice(NamedTuple):
    """One row of the batches table, as Parquet."""

    positions: bytes
    readings: bytes


@dataclass(frozen=True)
class PackedScans:
    """Validated scans, compressed before the transaction so that it holds its lock briefly."""

    digest: str
    slices: list[Slice]
    scans: int
    readings: int
    floors: list[int]
    devices: list[str]
    bounds: dict[str, float]
    unlabelled: bool


def check_scans(table: pl.DataFrame, describe_row: Callable[[int], str] | None = None) -> None:
    """Raise an InputError unless `table` is valid, and either every scan or none has a position."""
    table = conform_table(table)
    check_table(table, table["x_m"].count() + table["y_m"].count() > 0, describe_row)


def pack_scans(table: pl.DataFrame) -> PackedScans:
    """`table` is one survey, or a part of one."""
    table = conform_table(table).drop(SURVEY_SCHEMA, strict=False)
    # Stored digests must stay valid for retries, and those of version 0.1.0 cover no movement columns.
    undigested = [field for field in MOVEMENT if not table[field].count()]
    digest, slices = hashlib.sha256(), []
    for part in table.iter_slices(_ROWS_PER_SLICE):
        slices.append(Slice(pack_table(get_scan_positions(part)), pack_table(part)))
        digest.update(part.drop(undigested).write_csv().encode())  # Parquet differs between releases
    scans = get_scan_positions(table)
    x, y = pl.col("x_m"), pl.col("y_m")
    bounds = scans.select(x_min_m=x.min(), x_max_m=x.max(), y_min_m=y.min(), y_max_m=y.max())
    return PackedScans(
        digest.hexdigest(),
        slices,
        len(scans),
        table["ap"].count(),
        sorted(scans["floor"].fill_null(0).unique()),
        scans["device"].drop_nulls().unique(maintain_order=True).head(_MAX_LISTED_DEVICES).to_list(),
        bounds.fill_null(0).row(0, named=True),
        unlabelled=not scans["x_m"].count(),
    )


def store_batch(
    db: Database,
    site_id: str,
    survey_id: str,
    batch_id: str,
    table: pl.DataFrame,
    name: str | None = None,
    describe_row: Callable[[int], str] | None = None,
) -> bool:
    """Add scans to a survey, which is made if it is new. False if an earlier attempt had stored them."""
    check_scans(table, describe_row)
    packed = pack_scans(table)
    scan_ids = table["scan_id"].unique(maintain_order=True).to_list()
    with db.write() as session:
        site = find_site(session, site_id, lock=True)
        survey = query_survey(session, site_id, survey_id)
        if survey is not None:
            stored = session.scalar(select(Batch.digest).filter_by(survey_number=survey.number, id=batch_id))
            if stored == packed.digest:
                return False
            if stored:
                raise ConflictError(
                    f"The batch {batch_id!r} is stored with other scans; give this one a new id."
                )
            _check_new_scans(session, survey, scan_ids)
        survey = survey or Survey(id=survey_id, name=name or survey_id, imported=False)
        add_scans(session, site, survey, packed, batch_id)
        rows = [{"survey_number": survey.number, "scan_id": scan_id} for scan_id in scan_ids]
        session.execute(insert(UploadedScan), rows)
    return True


def add_scans(session: Session, site: Site, survey: Survey, packed: PackedScans, batch_id: str) -> None:
    """Append to a survey, new or stored, of a locked site."""
    if survey.number is None:
        initial_values: dict[str, Any] = {
            "site_id": site.id,
            "scans": 0,
            "readings": 0,
            "floors": [],
            "devices": [],
            "unlabelled": packed.unlabelled,
        }
        for field, value in (initial_values | packed.bounds).items():
            setattr(survey, field, value)
        session.add(survey)
    if survey.unlabelled != packed.unlabelled:
        kinds = ("have no positions", "have") if survey.unlabelled else ("have positions", "have none")
        raise ConflictError(
            f"The scans of the survey {survey.id!r} {kinds[0]}, and these {kinds[1]}; upload to a new survey."
        )
    for field, value in packed.bounds.items():
        setattr(survey, field, (min if "min" in field else max)(getattr(survey, field), value))
    survey.scans += packed.scans
    survey.readings += packed.readings
    survey.floors = sorted({*survey.floors, *packed.floors})
    survey.devices = list(dict.fromkeys(survey.devices + packed.devices))[:_MAX_LISTED_DEVICES]
    for number in packed.floors:
        ensure_floor(site, number)
    session.flush()
    check_extent(session, survey)
    for index, (positions, readings) in enumerate(packed.slices):
        row = {
            "id": f"{batch_id}/{index}" if index else batch_id,
            "positions": positions,
            "readings": readings,
        }
        session.execute(insert(Batch).values(survey_number=survey.number, digest=packed.digest, **row))


def _check_new_scans(session: Session, survey: Survey, scan_ids: list[str]) -> None:
    if survey.imported:
        raise ConflictError(f"The survey {survey.id!r} came from a file; upload to a new survey.")
    stored = select(UploadedScan.scan_id).filter_by(survey_number=survey.number)
    if duplicate_id := session.scalar(stored.where(UploadedScan.scan_id.in_(scan_ids)).limit(1)):
        raise ConflictError(
            f"scans[{scan_ids.index(duplicate_id)}].scan_id: another batch of this survey "
            f"already holds {duplicate_id!r}."
        )
