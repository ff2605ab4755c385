"""Stored surveys: listing them, leaving them out, and reading them back."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import ColumnElement, Select, select, true
from sqlalchemy.orm import Session

from surefix.engine.data.limits import MAX_SITE_EXTENT_M
from surefix.errors import ConflictError, InputError, NotFoundError
from surefix.formats.scan_file import stream_csv
from surefix.formats.scans.parquet import unpack_tables
from surefix.formats.scans.table import SurveyPurpose, get_scan_positions, to_scans
from surefix.service.sites.sites import find_site
from surefix.store.database import Database
from surefix.store.tables.surveys import Batch, Survey

MAX_DECISIONS = 1000  # of one survey; far more than it can have findings
IS_TRAINED_ON = Survey.included & ~Survey.test_walk & ~Survey.unlabelled


def check_extent(session: Session, survey: Survey) -> None:
    """Raise InputError if the survey, with the other included ones, exceeds MAX_SITE_EXTENT_M."""
    if survey.unlabelled:
        return
    others = session.scalars(
        select(Survey).filter_by(site_id=survey.site_id, included=True, unlabelled=False)
    )
    surveys = [survey, *(others if survey.included else [])]
    for axis in "xy":
        low = min(getattr(each, f"{axis}_min_m") for each in surveys)
        high = max(getattr(each, f"{axis}_max_m") for each in surveys)
        if high - low > MAX_SITE_EXTENT_M:
            raise InputError(
                f"With these scans {axis}_m would run from {low:,.0f} to {high:,.0f}, and a site is at most "
                f"{MAX_SITE_EXTENT_M:,.0f} m wide. Is a coordinate mistyped, or in another frame?"
            )


def query_survey(session: Session, site_id: str, survey_id: str) -> Survey | None:
    return session.scalar(select(Survey).filter_by(site_id=site_id, id=survey_id))


def find_survey(session: Session, site_id: str, survey_id: str) -> Survey:
    survey = query_survey(session, site_id, survey_id)
    if survey is None:
        find_site(session, site_id)
        raise NotFoundError(f"The site has no survey {survey_id!r}.")
    return survey


def get_survey(db: Database, site_id: str, survey_id: str) -> Survey:
    with db.read() as session:
        return find_survey(session, site_id, survey_id)


def list_surveys(db: Database, site_id: str, *conditions: ColumnElement[bool]) -> Sequence[Survey]:
    """Oldest first."""
    with db.read() as session:
        find_site(session, site_id)
        return session.scalars(
            select(Survey).filter_by(site_id=site_id).where(*conditions).order_by(Survey.number)
        ).all()


def update_survey(
    db: Database,
    site_id: str,
    survey_id: str,
    *,
    included: bool | None = None,
    name: str | None = None,
    test_walk: bool | None = None,
    decisions: Mapping[str, bool | None] | None = None,
) -> Survey:
    """Change the given fields. `decisions` is merged into the stored ones, and None withdraws one."""
    with db.write() as session:
        find_site(session, site_id, lock=True)
        survey = find_survey(session, site_id, survey_id)
        survey.name = name or survey.name
        survey.included = survey.included if included is None else included
        survey.test_walk = survey.test_walk if test_walk is None else test_walk
        merged = {**survey.decisions, **(decisions or {})}
        survey.decisions = {key: trusted for key, trusted in merged.items() if trusted is not None}
        if len(survey.decisions) > MAX_DECISIONS:
            raise InputError(f"A survey can have at most {MAX_DECISIONS:,} decisions.")
        if survey.test_walk and survey.unlabelled:
            raise ConflictError(f"The survey {survey.name!r} has no positions, so it cannot grade a model.")
        check_extent(session, survey)
        return survey


def delete_survey(db: Database, site_id: str, survey_id: str) -> None:
    with db.write() as session:
        find_site(session, site_id, lock=True)
        session.delete(find_survey(session, site_id, survey_id))


def load_table(
    db: Database, site_id: str, survey_id: str | None = None, *, positions: bool = False
) -> pl.DataFrame:
    """Return the scans of one survey, or else of those that are trained on, with `survey` counting from 0.

    With `positions`, the table has one row for each scan and no readings.
    """
    with db.read() as session:
        query = _select_batches(session, site_id, survey_id).where(true() if survey_id else IS_TRAINED_ON)
        rows = session.execute(query.add_columns(Batch.positions if positions else Batch.readings)).all()
    survey_indices = _index_surveys(rows)
    return unpack_tables((survey_indices[survey], packed) for survey, _, packed in rows)


def export_csv(db: Database, site_id: str, survey_id: str | None) -> Iterator[bytes]:
    """Export one survey, or all with their status. A slow client holds no transaction open."""
    with db.read() as session:
        query = _select_batches(session, site_id, survey_id)
        rows = session.execute(query.add_columns(Batch.digest, Batch.positions)).all()
        stored = {each.number: each for each in session.scalars(select(Survey).filter_by(site_id=site_id))}
    survey_indices = _index_surveys(rows)
    exported = [stored[number] for number in survey_indices]
    has_status = any(
        each.unlabelled or (not survey_id and (each.test_walk or not each.included)) for each in exported
    )

    def unpack_batch(survey_number: int, packed: bytes) -> pl.DataFrame:
        survey = stored[survey_number]
        table = unpack_tables([(survey_indices[survey_number], packed)])
        if has_status:
            purpose = pl.lit(_get_purpose(survey))
            table = table.with_columns(
                survey_included=survey.included or bool(survey_id), survey_purpose=purpose
            )
        return table if len(exported) > 1 else table.drop("survey")

    def read_batches() -> Iterator[pl.DataFrame]:
        for survey_number, batch, digest, _ in rows:
            with db.read() as session:
                packed = session.scalar(select(Batch.readings).filter_by(number=batch, digest=digest))
            if packed is None:
                raise ConflictError("A survey was deleted during the export.")
            yield unpack_batch(survey_number, packed)

    positions = [unpack_batch(row[0], row[-1]) for row in rows] or [unpack_tables([]).drop("survey")]
    return stream_csv(pl.concat(positions), read_batches())


def _get_purpose(survey: Survey) -> SurveyPurpose:
    return "unlabelled" if survey.unlabelled else "test" if survey.test_walk else "training"


def _select_batches(session: Session, site_id: str, survey_id: str | None) -> Select[int, int]:
    """Select the numbers of surveys and their batches, oldest first."""
    find_site(session, site_id)
    query = select(Survey.number, Batch.number).join_from(Survey, Batch).order_by(Survey.number, Batch.number)
    if survey_id:
        return query.where(Survey.number == find_survey(session, site_id, survey_id).number)
    return query.where(Survey.site_id == site_id)


def _index_surveys(rows: Sequence[Sequence[Any]]) -> dict[int, int]:
    return {number: index for index, number in enumerate(dict.fromkeys(row[0] for row in rows))}


def compute_place_points(table: pl.DataFrame) -> list[dict[str, Any]]:
    """Return the centre of each place of a table."""
    from surefix.engine.data.places import compute_place_centres, find_places

    table = table.drop_nulls("x_m")
    if table.is_empty():
        return []
    scans = to_scans(get_scan_positions(table))
    xy_m, floors = compute_place_centres(scans, find_places(scans))
    return [
        {"x_m": x_m, "y_m": y_m, "floor": floor}
        for (x_m, y_m), floor in zip(np.round(xy_m, 3).tolist(), floors.tolist(), strict=True)
    ]


def compute_coverage(db: Database, site_id: str) -> dict[str, Any]:
    """n held-out places can back a confidence of at most n / (n + 1)."""
    points = compute_place_points(load_table(db, site_id, positions=True))
    needed = {
        f"needed_for_{percent}": max(0, percent // (100 - percent) - len(points)) for percent in (90, 95)
    }
    return {"places": len(points), "points": points, **needed}
