"""Exporting and importing a site. Keys, jobs, devices and position history are not included."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import IO, Any, NamedTuple

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from surefix.engine.data.site_layout import KnownAp
from surefix.errors import ConflictError, InputError
from surefix.formats.geo.georeference import Georeference, write_control_points
from surefix.formats.geo.plan_image import check_stored_plan, get_media_type
from surefix.formats.site_archive import ArchiveReader, ArchiveWriter, FloorEntry, Manifest, SurveyEntry
from surefix.service.limits import ID_PATTERN
from surefix.service.sites import heard_aps, layout, uploads, zones
from surefix.service.sites.ap_overrides import Override, store_ap_overrides
from surefix.service.sites.floor_plans import Placement, create_plan_geometry
from surefix.service.sites.sites import find_site
from surefix.service.training import models
from surefix.store.database import Database, lock_server
from surefix.store.tables.layout import ReportedApLocation
from surefix.store.tables.serving import ApOverride
from surefix.store.tables.sites import Floor, Site
from surefix.store.tables.surveys import Batch, Survey, UploadedScan
from surefix.store.tables.training import StoredModel, TrainingSettings

_SURVEY_FIELDS = ("id", "name", "imported", "included", "test_walk", "decisions", "created_at")
_MODEL_FIELDS = ("number", "created_at", "activated_at", "held_back", "inputs", "ap_sources")
_TRAINING_FIELDS = ("accuracy_target_m", "last_deleted_model")


class _Upload(NamedTuple):
    batch_id: str
    packed: uploads.PackedScans
    scan_ids: list[str]  # empty for an imported file


def export_site(db: Database, site_id: str, target: IO[bytes]) -> None:
    archive = ArchiveWriter(target, site_id)
    with db.read() as session:
        site = find_site(session, site_id)
        surveys = session.scalars(select(Survey).filter_by(site_id=site_id).order_by(Survey.number)).all()
        archive.finish(
            name=site.name,
            created_at=site.created_at,
            georeference=site.georeference and site.georeference["points"],
            floors=[_export_floor(archive, floor) for floor in site.floors],
            zones=[vars(zones.to_outline(zone)) for zone in zones.query_zones(session, site_id)],
            surveys=[_export_survey(archive, session, survey) for survey in surveys],
            **_export_training_setup(session, site_id),
            **_export_models(archive, session, site),
        )


def import_site(db: Database, site_id: str, source: IO[bytes]) -> Site:
    """Make a new site from an archive, checking everything as if it were uploaded. All or nothing."""
    from surefix.formats.model_file import parse_model

    with db.read() as session:
        _check_id_unused(session, site_id)
    archive = ArchiveReader(source)
    manifest = archive.manifest
    _check_manifest(manifest)
    floors = [_import_floor(archive, entry) for entry in manifest.floors]
    outlines = zones.check_outlines(manifest.zones)
    surveys = [(entry, _read_survey(archive, entry)) for entry in manifest.surveys]

    with db.write() as session:
        lock_server(session)
        _check_id_unused(session, site_id)
        site = Site(id=site_id, name=manifest.name, created_at=manifest.created_at, floors=floors)
        site.georeference = write_control_points(manifest.georeference or [])
        site.active_model = manifest.active_model
        session.add(site)
        session.flush()
        zones.store_zones(session, site, outlines, zones.StoreOptions(create_floors=True))
        for survey, batches in surveys:
            _store_survey(session, site, survey, batches)
        _store_training_setup(session, site, manifest)
        for entry in manifest.models:
            file = archive.read(entry.file)
            with _prefix_errors(entry.file):
                stored = models.add_model(session, site, parse_model(file), file, entry.number)
            for field, value in entry.model_dump(include=set(_MODEL_FIELDS)).items():
                setattr(stored, field, value)
            session.flush()
        return site


def _get_fields(row: object, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(row, name) for name in names}


def _export_training_setup(session: Session, site_id: str) -> dict[str, Any]:
    """The manifest's fields for what training uses in addition to the surveys."""
    overrides = session.scalars(select(ApOverride).filter_by(site_id=site_id))
    locations = session.scalars(select(ReportedApLocation).filter_by(site_id=site_id))
    outlines = layout.query_outlines(session, site_id)
    return _get_fields(models.query_training_settings(session, site_id), _TRAINING_FIELDS) | {
        "ap_overrides": [_get_fields(row, Override._fields) for row in overrides],
        "ap_positions": [position._asdict() for position in layout.query_ap_positions(session, site_id)],
        "ap_locations": [_get_fields(row, ("ap", "lat_deg", "lon_deg")) for row in locations],
        "floor_outlines": [_get_fields(row, ("floor", "polygons_m")) for row in outlines],
    }


def _store_training_setup(session: Session, site: Site, manifest: Manifest) -> None:
    session.add(TrainingSettings(site_id=site.id, **_get_fields(manifest, _TRAINING_FIELDS)))
    store_ap_overrides(session, site.id, [Override(**dict(entry)) for entry in manifest.ap_overrides])
    layout.store_ap_positions(session, site, [KnownAp(**dict(entry)) for entry in manifest.ap_positions])
    heard_aps.store_ap_locations(session, site, manifest.ap_locations)
    for outline in manifest.floor_outlines:
        layout.store_outline(session, site, outline.floor, outline.polygons_m)


def _export_floor(archive: ArchiveWriter, floor: Floor) -> dict[str, Any]:
    plan = None
    if floor.plan and floor.plan_image:
        name = f"plans/{floor.floor}.{get_media_type(floor.plan_image).removeprefix('image/')}"
        plan = floor.plan | {"file": archive.add(name, floor.plan_image)}
    return {"floor": floor.floor, "name": floor.name, "plan": plan}


def _export_survey(archive: ArchiveWriter, session: Session, survey: Survey) -> dict[str, Any]:
    query = select(Batch.number, Batch.id, Batch.digest, Batch.readings).filter_by(
        survey_number=survey.number
    )
    batches: dict[str, dict[str, Any]] = {}
    for row in session.execute(query.order_by(Batch.number), execution_options={"yield_per": 16}):
        batch_id = row.id.partition("/")[0]  # a large batch is stored in slices: ID, ID/1, ID/2
        entry = batches.setdefault(batch_id, {"id": batch_id, "digest": row.digest, "files": []})
        entry["files"].append(archive.add(f"surveys/{survey.id}/{row.number}.parquet", row.readings))
    if not batches:
        raise ConflictError(f"The survey {survey.name!r} was deleted meanwhile; export again.")
    return _get_fields(survey, _SURVEY_FIELDS) | {"batches": list(batches.values())}


def _export_models(archive: ArchiveWriter, session: Session, site: Site) -> dict[str, Any]:
    """A damaged model is left out, or no server would take the archive."""
    from surefix.formats.model_file import parse_model

    entries = []
    for stored in session.scalars(
        select(StoredModel).filter_by(site_id=site.id).order_by(StoredModel.number)
    ):
        try:
            parse_model(stored.file)
        except InputError:
            continue
        file = archive.add(f"models/{stored.number}.model", stored.file)
        entries.append(_get_fields(stored, _MODEL_FIELDS) | {"file": file})
        session.expire(stored, ["file"])
    # The one that answers: the active one or, if that is damaged, the last good one.
    activated_entries = [entry for entry in entries if entry["activated_at"]]
    active = max(
        activated_entries,
        key=lambda e: (e["number"] == site.active_model, e["activated_at"]),
        default=None,
    )
    return {"models": entries, "active_model": active and active["number"]}


@contextmanager
def _prefix_errors(member: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"In the archive, {member}: {error}") from error


def _check_id_unused(session: Session, site_id: str) -> None:
    if session.get(Site, site_id):
        raise ConflictError(f"The site {site_id!r} exists; import under another id, or delete it first.")


def _check_unique(noun: str, names: Iterable[object]) -> None:
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise InputError(f"The archive holds the {noun} {name!r} twice.")


def _check_manifest(manifest: Manifest) -> None:
    numbers = [model.number for model in manifest.models]
    _check_unique("model", numbers)
    _check_unique("location of the AP", (location.ap for location in manifest.ap_locations))
    _check_unique("floor", (floor.floor for floor in manifest.floors))
    _check_unique("survey", (survey.id for survey in manifest.surveys))
    for survey in manifest.surveys:
        _check_unique("batch", (batch.id for batch in survey.batches))
        for name in (survey.id, *(batch.id for batch in survey.batches)):
            if not re.fullmatch(ID_PATTERN, name):
                raise InputError(f"In the archive, {name!r} is not a valid id of a survey or batch.")
    if manifest.active_model not in (None, *numbers):
        raise InputError(f"The archive lacks its active model, {manifest.active_model}.")
    if manifest.georeference:
        Georeference(manifest.georeference)


def _import_floor(archive: ArchiveReader, entry: FloorEntry) -> Floor:
    floor = Floor(floor=entry.floor, name=entry.name, plan=None)
    if plan := entry.plan:
        image_data = archive.read(plan.file)
        with _prefix_errors(plan.file):
            image = check_stored_plan(image_data)
        placement = Placement(
            origin_x_m=plan.origin_x_m, origin_y_m=plan.origin_y_m, anchor_px=plan.anchor_px
        )
        floor.plan = asdict(placement.apply_to(create_plan_geometry(image, plan.m_per_px)))
        floor.plan_image = image_data
    return floor


def _read_survey(archive: ArchiveReader, survey: SurveyEntry) -> list[_Upload]:
    batches = []
    for batch in survey.batches:
        with _prefix_errors(batch.files[0]):
            table = archive.read_table(batch)
            uploads.check_scans(table)
        scan_ids = [] if survey.imported else table["scan_id"].unique(maintain_order=True).to_list()
        batches.append(_Upload(batch.id, replace(uploads.pack_scans(table), digest=batch.digest), scan_ids))
    _check_unique("scan", (scan_id for _, _, scan_ids in batches for scan_id in scan_ids))
    return batches


def _store_survey(session: Session, site: Site, entry: SurveyEntry, batches: list[_Upload]) -> None:
    survey = Survey(**_get_fields(entry, _SURVEY_FIELDS))
    for batch_id, packed, scan_ids in batches:
        uploads.add_scans(session, site, survey, packed, batch_id)
        if scan_ids:
            session.execute(
                insert(UploadedScan), [{"survey_number": survey.number, "scan_id": s} for s in scan_ids]
            )
