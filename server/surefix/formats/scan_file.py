"""Reading and writing scan files: CSV, gzipped or not, and Polars or pandas frames."""

import io
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import polars as pl

from surefix.engine.data.limits import MAX_SITE_EXTENT_M
from surefix.engine.data.scans import Scans
from surefix.errors import InputError
from surefix.formats.csv_escaping import escape_text
from surefix.formats.scans import csv_text
from surefix.formats.scans.column_options import (
    ColumnMapping,
    RangeUnit,
    ReadOptions,
    check_mappings_match,
    normalize_mapping,
)
from surefix.formats.scans.duplicates import find_duplicate_scans, hash_scans
from surefix.formats.scans.frames import PandasFrame, convert_frame
from surefix.formats.scans.layout import score_header
from surefix.formats.scans.reader import ScanFile, read_cells
from surefix.formats.scans.summary import ColumnUse, ImportSummary, OptionRequiredError, format_headings
from surefix.formats.scans.table import (
    LABELS,
    SURVEY_HEADINGS,
    conform_table,
    join_surveys,
    mark_training_rows,
    to_scans,
)

type Source = str | os.PathLike[str] | bytes | pl.DataFrame | PandasFrame
type Progress = Callable[[float, str], None]
type SummaryHandler = Callable[[ImportSummary], None]

_ROWS_PER_WRITE = 200_000  # about 20 MB of text
_logger = logging.getLogger(__name__)


def log_summary(summary: ImportSummary) -> None:
    """Log at WARNING, which Python prints by default, if a column was ignored or a value changed."""
    is_notable = summary.notes or any(column.heading and not column.field for column in summary.columns)
    _logger.log(logging.WARNING if is_notable else logging.INFO, "\n".join(summary.format_lines()))


def read_table(
    source: Source,
    *,
    survey: bool | None = None,
    grid_m: float | None = None,
    range_unit: RangeUnit | None = None,
    columns: ColumnMapping = (),
    progress: Progress | None = None,
    on_summary: SummaryHandler = log_summary,
) -> pl.DataFrame:
    """Return the checked scan table of a file or frame, with one row per scan and AP.

    If `survey` is true every scan needs a position, and if it is false none does. By default every scan needs
    one if any has one. `grid_m` and `range_unit` apply to positions and ranges whose headings name no unit.
    `columns` has entries "FIELD=HEADING" and "HEADING=ignore", or is a dict of the same pairs. `on_summary`
    receives the headings that were used and ignored.
    """
    options = ReadOptions(survey, grid_m, range_unit, normalize_mapping(columns))
    [file] = _read_sources([source], options, progress)
    on_summary(file.summary)
    return file.table


def read_scans(
    source: Source,
    *,
    survey: bool | None = None,
    grid_m: float | None = None,
    range_unit: RangeUnit | None = None,
    columns: ColumnMapping = (),
    progress: Progress | None = None,
    on_summary: SummaryHandler = log_summary,
) -> Scans:
    """Return a file or frame as the engine takes it. The options are those of `read_table`.

    Unless `survey` is false, the surveys of a site's export that the site does not train on are left out.
    """
    options = ReadOptions(survey, grid_m, range_unit, normalize_mapping(columns))
    [file] = _read_sources([source], options, progress)
    file = file if survey is False else _select_training_rows(file)
    on_summary(file.summary)
    return to_scans(file.table)


def read_surveys(
    sources: Sequence[Source],
    *,
    grid_m: float | None = None,
    range_unit: RangeUnit | None = None,
    columns: ColumnMapping = (),
    progress: Progress | None = None,
    on_summary: SummaryHandler = log_summary,
) -> Scans:
    """Return the survey files of one site as one survey. Later files are newer; copied scans count once."""
    options = ReadOptions(True, grid_m, range_unit, normalize_mapping(columns))
    files = [_select_training_rows(file) for file in _read_sources(sources, options, progress)]
    files = _drop_copied_scans(files) if len(files) > 1 else files
    for file in files:
        on_summary(file.summary)
    table = join_surveys([file.table for file in files])
    for axis in ("x_m", "y_m"):
        if table.select(pl.col(axis).max() - pl.col(axis).min()).item() > MAX_SITE_EXTENT_M:
            raise InputError(
                f"the surveys lie more than {MAX_SITE_EXTENT_M:,.0f} m apart; do they share an origin?"
            )
    return replace(to_scans(table), survey_names=tuple(_name_surveys(files)))


def write_csv(table: pl.DataFrame) -> bytes:
    """Return a file that `read_table` turns back into `table`, and that is safe to open in a spreadsheet."""
    return b"".join(stream_csv(table))


def stream_csv(table: pl.DataFrame, parts: Iterable[pl.DataFrame] | None = None) -> Iterator[bytes]:
    """Yield `write_csv` in chunks. Ids that several surveys share are prefixed with their survey's number.

    Rows that do not fit in memory at once can come as `parts`; `table` then needs only their ids and surveys.
    """
    table = conform_table(table)
    labels = {name: pl.col(name).cast(pl.String) for name in LABELS}
    if "survey" in table.columns:
        for name in ("scan_id", "walk_id"):
            if table.select(name, "survey").unique()[name].drop_nulls().is_duplicated().any():
                labels[name] = pl.format("{}/{}", "survey", labels[name])
    escaped = {name: escape_text(label) for name, label in labels.items()}
    headings = {field: heading for heading, field in SURVEY_HEADINGS.items()}
    yield table.clear().rename(headings, strict=False).write_csv().encode()
    for part in [table] if parts is None else parts:
        for rows in conform_table(part).iter_slices(_ROWS_PER_WRITE):
            yield rows.with_columns(**escaped).write_csv(include_header=False).encode()


def _read_sources(
    sources: Sequence[Source], options: ReadOptions, progress: Progress | None
) -> list[ScanFile]:
    files = [_read_source(source, options, progress) for source in sources]
    check_mappings_match(
        options.columns, [column.heading for file in files for column in file.summary.columns]
    )
    return files


def _read_source(source: Source, options: ReadOptions, progress: Progress | None) -> ScanFile:
    if not isinstance(source, str | os.PathLike | bytes):
        header, cells = convert_frame(source)
        return read_cells(header, [cells], options)
    with csv_text.open_file(source) as stream:
        file = read_stream(stream, options, progress)
    name = None if isinstance(source, bytes) else str(Path(source).expanduser())
    return replace(file, summary=replace(file.summary, source=name))


def read_stream(stream: BinaryIO, options: ReadOptions, progress: Progress | None = None) -> ScanFile:
    """Read a seekable binary stream of CSV."""
    size = stream.seek(0, io.SEEK_END)

    def get_bytes_read() -> int:
        if progress:
            progress(stream.tell() / size, "Reading")
        return stream.tell()

    with csv_text.open_text(stream) as text:
        try:
            header = csv_text.find_header(text, lambda headings: score_header(headings, options))
        except csv_text.HeaderNotFoundError as error:
            raise _ask_for_mapping(error) from None
        return read_cells(header, csv_text.read_blocks(text, header, get_bytes_read), options)


def _ask_for_mapping(error: csv_text.HeaderNotFoundError) -> InputError:
    if error.candidate is None:
        return InputError(str(error))
    headings = [heading[:40] for heading in error.candidate.headings]
    question = f"{error}; if row {error.candidate.row} is the header, say which field each of these holds: "
    mapping_error = OptionRequiredError(question + format_headings(headings), "column", ["FIELD=HEADING"])
    mapping_error.columns = [ColumnUse(heading, None, None, None) for heading in error.candidate.headings]
    return mapping_error


def _select_training_rows(file: ScanFile) -> ScanFile:
    table = file.table.filter(mark_training_rows(file.table))
    if len(table) == len(file.table):
        return file
    if table.is_empty():
        raise InputError("every survey in the export is left out, a test walk or unlabelled")
    note = (
        f"left out {len(file.table) - len(table):,} rows of surveys that the exported site does not train on."
    )
    return _replace_table(file, table, note)


def _drop_copied_scans(files: list[ScanFile]) -> list[ScanFile]:
    hashes = [hash_scans(file.table) for file in files]
    kept = []
    for index, file in enumerate(files):
        for earlier_hashes in hashes[:index]:
            if len(copies := find_duplicate_scans(hashes[index], earlier_hashes)):
                table = file.table.filter(~pl.col("scan_id").is_in(copies.implode()))
                file = _replace_table(
                    file, table, f"left out {len(copies):,} scans that an earlier file holds."
                )
        kept.append(file)
    return kept


def _name_surveys(files: list[ScanFile]) -> Iterator[str]:
    """Name each survey of `join_surveys` after its file, and its number there if the file holds several."""
    for index, file in enumerate(files, 1):
        name = file.summary.source or f"source {index}"
        numbers = (
            sorted(file.table["survey"].unique())
            if "survey" in file.table.columns
            else [0][: len(file.table)]
        )
        yield from (f"{name}#{number}" if len(numbers) > 1 else name for number in numbers)


def _replace_table(file: ScanFile, table: pl.DataFrame, note: str) -> ScanFile:
    return ScanFile(table, replace(file.summary, notes=[*file.summary.notes, note]))
