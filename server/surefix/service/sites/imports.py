"""Importing a scan file: reading it, leaving out the scans that the site has, and storing the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from surefix.engine.data.scans import normalize_ap
from surefix.errors import InputError
from surefix.formats.scan_file import read_stream
from surefix.formats.scans.column_options import ReadOptions, check_mappings_match
from surefix.formats.scans.duplicates import find_duplicate_scans, hash_scans
from surefix.formats.scans.reader import ScanFile
from surefix.formats.scans.summary import ColumnUse
from surefix.formats.scans.table import SURVEY_SCHEMA, conform_table, get_scan_positions
from surefix.service.sites import survey_findings, surveys, uploads
from surefix.service.sites.sites import find_site
from surefix.service.sites.survey_findings import SiteFinding
from surefix.store.database import Database
from surefix.store.tables.surveys import Survey

MAX_SURVEYS_PER_FILE = 1000  # bounds the rows that one import inserts
_DEFAULT_NAME = "Imported file"
_POSITION_DECIMALS = 2  # copies of a scan agree to far less than a centimetre


@dataclass(frozen=True)
class ImportParameters:
    name: str | None
    options: ReadOptions
    unlabelled: bool  # the scans need no positions, and any that they have are discarded
    test_walk: bool
    preview: bool  # nothing is stored


@dataclass(frozen=True)
class ImportOutcome:
    id: str | None  # of the last survey in the file; None in a preview
    scans: int
    readings: int
    aps: int
    floors: list[int]
    duplicate: bool
    points: list[dict[str, Any]] | None
    unlabelled: bool
    columns: Sequence[ColumnUse]
    notes: list[str]
    findings: list[SiteFinding]


@dataclass(frozen=True)
class NewSurvey:
    """One survey of a file, without the scans that the site already has."""

    table: pl.DataFrame
    included: bool
    test_walk: bool
    copy_of: str | None = None  # the id of a stored survey that has some or all of its scans

    @property
    def is_trained_on(self) -> bool:
        return self.included and not self.test_walk and self.table["x_m"].count() > 0


class StoredFile(NamedTuple):
    survey_ids: list[str]
    is_new: bool  # false if the site already held all of the file


def import_file(db: Database, site_id: str, path: Path, parameters: ImportParameters) -> ImportOutcome:
    outcome, training_ids = _read_and_store_file(db, site_id, path, parameters)
    if not training_ids:
        return outcome
    # The file's table has been freed by now, so that it and the checks never take memory together.
    findings = survey_findings.list_findings(db, site_id)
    return replace(outcome, findings=[each for each in findings if each.survey in training_ids])


def _read_and_store_file(
    db: Database, site_id: str, path: Path, parameters: ImportParameters
) -> tuple[ImportOutcome, list[str]]:
    """Also returns the ids of the stored surveys that are trained on, whose findings the outcome lacks."""
    file = _read_file(path, parameters)
    scans = get_scan_positions(file.table)
    is_unlabelled = not scans["x_m"].count()
    if parameters.test_walk and is_unlabelled:
        raise InputError("A test walk needs the position of every scan.")
    new_surveys = find_new_scans(db, site_id, file.table)
    if parameters.test_walk:
        new_surveys = [replace(survey, test_walk=bool(survey.table["x_m"].count())) for survey in new_surveys]
    copied_count = len(scans) - sum(survey.table["scan_id"].n_unique() for survey in new_surveys)
    survey_id, is_new, findings, training_ids = None, copied_count < len(scans), [], []
    if not parameters.preview:
        survey_ids, is_new = store_surveys(db, site_id, new_surveys, parameters.name)
        survey_id = survey_ids[-1]
        training_ids = [id_ for id_, new in zip(survey_ids, new_surveys, strict=True) if new.is_trained_on]
    elif training_tables := [survey.table for survey in new_surveys if survey.is_trained_on]:
        findings = survey_findings.check_new_surveys(
            db, site_id, training_tables, parameters.name or _DEFAULT_NAME
        )
    notes = list(file.summary.notes)
    if copied_count and is_new:
        notes.append(f"left out {copied_count:,} scans that the site already has.")
    outcome = ImportOutcome(
        id=survey_id,
        scans=len(scans),
        readings=file.table["ap"].count(),
        aps=len(set(map(normalize_ap, file.table["ap"].unique().drop_nulls()))),
        floors=sorted(scans["floor"].fill_null(0).unique()),
        duplicate=not is_new,
        points=surveys.compute_place_points(scans) if parameters.preview else None,
        unlabelled=is_unlabelled,
        columns=file.summary.columns,
        notes=notes,
        findings=findings,
    )
    return outcome, training_ids


def _read_file(path: Path, parameters: ImportParameters) -> ScanFile:
    options = replace(
        parameters.options, survey=None if parameters.unlabelled else True, allow_unlabelled_walks=True
    )
    with path.open("rb") as stream:
        file = read_stream(stream, options)
    check_mappings_match(options.columns, [column.heading for column in file.summary.columns])
    if parameters.unlabelled:
        return replace(
            file, table=conform_table(file.table.drop("x_m", "y_m", "survey_purpose", strict=False))
        )
    return file


def find_new_scans(db: Database, site_id: str, table: pl.DataFrame) -> list[NewSurvey]:
    """Split a checked file into its surveys, and remove from each the scans of stored surveys.

    Scans are compared by content, so an export is recognized whatever its ids and batches were.
    """
    new_surveys = list(_split_surveys(table))
    positions = [_get_distinct_positions(survey.table) for survey in new_surveys]
    all_positions = pl.concat(positions).unique()
    hashes: dict[int, pl.DataFrame] = {}
    for stored in surveys.list_surveys(db, site_id):
        stored_positions = _get_distinct_positions(surveys.load_table(db, site_id, stored.id, positions=True))
        if not stored_positions.is_in(all_positions.implode()).any():
            continue
        stored_hashes = hash_scans(surveys.load_table(db, site_id, stored.id))
        for index, survey in enumerate(new_surveys):
            if len(survey.table) and stored_positions.is_in(positions[index].implode()).any():
                if index not in hashes:
                    hashes[index] = hash_scans(survey.table)
                if len(copies := find_duplicate_scans(hashes[index], stored_hashes)):
                    remainder = survey.table.filter(~pl.col("scan_id").is_in(copies.implode()))
                    new_surveys[index] = replace(survey, table=remainder, copy_of=stored.id)
    return new_surveys


def store_surveys(db: Database, site_id: str, new_surveys: list[NewSurvey], name: str | None) -> StoredFile:
    """Store all of `new_surveys` or none. Their ids derive from their contents, so a retry adds nothing."""
    packed_scans = [uploads.pack_scans(survey.table) if len(survey.table) else None for survey in new_surveys]
    survey_ids, is_new = [], False
    with db.write() as session:
        site = find_site(session, site_id, lock=True)
        for number, (new, packed) in enumerate(zip(new_surveys, packed_scans, strict=True), 1):
            survey_id = f"import-{packed.digest[:16]}" if packed else str(new.copy_of)
            survey_ids.append(survey_id)
            if packed and surveys.query_survey(session, site_id, survey_id) is None:
                suffix = f" ({number} of {len(new_surveys)})" if len(new_surveys) > 1 else ""
                survey = Survey(
                    id=survey_id,
                    name=(name or _DEFAULT_NAME) + suffix,
                    imported=True,
                    included=new.included,
                    test_walk=new.test_walk,
                )
                uploads.add_scans(session, site, survey, packed, "file")
                is_new = True
    return StoredFile(survey_ids, is_new)


def _split_surveys(table: pl.DataFrame) -> Iterator[NewSurvey]:
    survey_count = table["survey"].n_unique() if "survey" in table.columns else 1
    if survey_count > MAX_SURVEYS_PER_FILE:
        raise InputError(f"The file holds more than {MAX_SURVEYS_PER_FILE:,} surveys.")
    parts = table.partition_by("survey", as_dict=True) if survey_count > 1 else {(0,): table}
    for (number,), part in sorted(parts.items(), key=lambda item: item[0]):
        if any(column.n_unique() > 1 for column in part.select("^survey_.*$")):
            raise InputError(f"The rows of survey {number} differ in survey_included or survey_purpose.")
        first_row = part.row(0, named=True)
        yield NewSurvey(
            part.drop(SURVEY_SCHEMA, strict=False),
            included=first_row.get("survey_included", True),
            test_walk=first_row.get("survey_purpose") == "test",
        )


def _get_distinct_positions(table: pl.DataFrame) -> pl.Series:
    position = pl.struct(pl.col("floor").fill_null(0), pl.col("x_m", "y_m").round(_POSITION_DECIMALS))
    return table.select(position.hash().unique()).to_series()
