"""A whole site as one ZIP file: `site.json`, and the pictures, scan tables and model files that it names."""

import io
import zipfile
import zlib
from typing import IO, Annotated, Literal

import polars as pl
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError

from surefix.engine.data.limits import MAX_COORDINATE_M
from surefix.errors import InputError
from surefix.formats.geo.fields import Coordinate, FloorNumber, Latitude, Longitude
from surefix.formats.geo.georeference import MAX_CONTROL_POINTS, ControlPoint
from surefix.formats.geo.outlines import Outline, Polygons
from surefix.formats.scans.parquet import unpack_tables
from surefix.formats.scans.table import SCHEMA

VERSION = 2  # the fields that version 2 added have defaults, so version 1 needs no migration
MANIFEST = "site.json"
MAX_MANIFEST_BYTES = 64 << 20
MAX_UNPACKED_BYTES = 2 << 30
MAX_READINGS = 100_000_000  # Parquet packs repeated rows into almost nothing, so its size says little

_Text = Annotated[str, Field(min_length=1, max_length=256, pattern=r"^[^\x00-\x1f\x7f]*$")]
_Number = Annotated[int, Field(ge=1, le=10**9)]


class _Entry(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class PlanEntry(_Entry):
    file: str
    m_per_px: float = Field(gt=0, le=MAX_COORDINATE_M)
    origin_x_m: Coordinate
    origin_y_m: Coordinate
    anchor_px: tuple[float, float] | None = None


class FloorEntry(_Entry):
    floor: FloorNumber
    name: _Text
    plan: PlanEntry | None


class BatchEntry(_Entry):
    """Its id and digest let a phone that retries an upload on the new server store nothing twice."""

    id: _Text
    digest: _Text
    files: list[str] = Field(min_length=1)


class SurveyEntry(_Entry):
    id: str
    name: _Text
    imported: bool
    included: bool
    test_walk: bool = False
    decisions: dict[str, bool] = {}
    created_at: AwareDatetime
    batches: list[BatchEntry] = Field(min_length=1)


class TrainedSurveyEntry(_Entry):
    id: _Text
    name: _Text
    scans: int
    trusted_findings: list[str] = []


class ModelInputsEntry(_Entry):
    surveys: list[TrainedSurveyEntry]
    excluded_aps: list[_Text]
    layout_digest: _Text | None = None


class ApOverrideEntry(_Entry):
    ap: _Text
    excluded: bool
    replaces: _Text | None


class ApPositionEntry(_Entry):
    ap: _Text
    floor: FloorNumber
    x_m: Coordinate
    y_m: Coordinate
    z_m: Coordinate | None


class ApLocationEntry(_Entry):
    """The location that an AP has reported about itself."""

    ap: _Text
    lat_deg: Latitude
    lon_deg: Longitude


class FloorOutlineEntry(_Entry):
    floor: FloorNumber
    polygons_m: Polygons


class ModelEntry(_Entry):
    number: _Number
    file: str
    created_at: AwareDatetime
    activated_at: AwareDatetime | None
    held_back: Annotated[str, Field(pattern=r"^[^\x00]*$")] | None
    inputs: ModelInputsEntry | None = None
    ap_sources: dict[str, str] | None = None


class _Header(_Entry):
    format: Literal["surefix-site"]
    version: int


class Manifest(_Header):
    name: _Text
    created_at: AwareDatetime
    georeference: list[ControlPoint] | None = Field(max_length=MAX_CONTROL_POINTS)
    floors: list[FloorEntry]
    zones: list[Outline]
    surveys: list[SurveyEntry]  # oldest first
    models: list[ModelEntry]
    active_model: _Number | None
    last_deleted_model: int = Field(0, ge=0, le=10**9)
    accuracy_target_m: Annotated[float, Field(gt=0)] | None = None
    ap_overrides: list[ApOverrideEntry] = []
    ap_positions: list[ApPositionEntry] = []
    ap_locations: list[ApLocationEntry] = []
    floor_outlines: list[FloorOutlineEntry] = []


class ArchiveWriter:
    def __init__(self, target: IO[bytes], site_id: str) -> None:
        self._zip = zipfile.ZipFile(target, "w")
        # The comment ends the file, so the console can offer the id without unzipping anything.
        self._zip.comment = f"surefix-site:{site_id}".encode()

    def add(self, name: str, data: bytes) -> str:
        """Pictures, Parquet and models are stored as they are: deflating them gains little."""
        self._zip.writestr(name, data)
        return name

    def finish(self, **site: object) -> None:
        manifest = Manifest.model_validate({"format": "surefix-site", "version": VERSION, **site})
        self._zip.writestr(MANIFEST, manifest.model_dump_json(indent=1), zipfile.ZIP_DEFLATED)
        self._zip.close()


class ArchiveReader:
    """Reads members into memory by the names in the manifest; nothing is ever extracted to a path."""

    def __init__(self, source: IO[bytes]) -> None:
        try:
            self._zip = zipfile.ZipFile(source)
        except zipfile.BadZipFile, NotImplementedError, ValueError:
            raise InputError("This is not a site archive, or it is cut short.") from None
        self._unpacked_bytes = self._reading_count = 0
        # Unzipping an archive and zipping the directory again puts everything one level down.
        manifests = [name for name in self._zip.namelist() if f"/{name}".endswith(f"/{MANIFEST}")]
        self._prefix = min(manifests, key=len, default=MANIFEST).removesuffix(MANIFEST)
        text = self.read(MANIFEST, MAX_MANIFEST_BYTES)
        try:
            if (version := _Header.model_validate_json(text).version) > VERSION:
                raise InputError(
                    f"A newer Surefix wrote this archive (format {version}); upgrade to read it."
                )
            self.manifest = Manifest.model_validate_json(text)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{MANIFEST}, {'.'.join(map(str, first['loc']))}: {first['msg']}") from None

    def read(self, name: str, limit: int = MAX_UNPACKED_BYTES) -> bytes:
        try:
            member = self._zip.getinfo(self._prefix + name)
        except KeyError:
            raise InputError(f"The archive has no {name}; it may be cut short.") from None
        self._unpacked_bytes += member.file_size
        if member.file_size > limit or self._unpacked_bytes > MAX_UNPACKED_BYTES:
            raise InputError(f"The archive's {name} is too large once unpacked.")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"The archive's {name} is compressed with a method other than deflate.")
        try:
            with self._zip.open(member) as file:
                return file.read(member.file_size)
        except zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError:
            raise InputError(f"The archive's {name} is damaged or encrypted.") from None

    def read_table(self, batch: BatchEntry) -> pl.DataFrame:
        """The batch's scans, not yet checked."""
        parts = [self.read(name) for name in batch.files]
        try:
            for part in parts:
                lazy = pl.scan_parquet(io.BytesIO(part))
                self._reading_count += lazy.select(pl.len()).collect().item()
                if not set(lazy.collect_schema()) <= set(SCHEMA):
                    raise InputError("it has columns that a scan table does not.")
            if self._reading_count > MAX_READINGS:
                raise InputError(f"an archive may hold {MAX_READINGS:,} readings at most.")
            return unpack_tables((0, part) for part in parts).drop("survey")
        except pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError:
            raise InputError("it is not a scan table in Parquet.") from None
