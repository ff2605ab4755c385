"""Blocks of cells to a checked scan table. Files and frames both pass through here."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, groupby

import numpy as np
import polars as pl

from surefix.errors import InputError
from surefix.formats.scans import layout_checks
from surefix.formats.scans.cells import CellNamer, CellParser
from surefix.formats.scans.checks import check_table
from surefix.formats.scans.column_options import ReadOptions
from surefix.formats.scans.csv_text import ROW, Header
from surefix.formats.scans.fillers import WIDE_MARKERS, detect_fillers, remove_fillers
from surefix.formats.scans.layout import Column, Layout, detect_layout, resolve_units
from surefix.formats.scans.summary import ImportSummary, OptionRequiredError
from surefix.formats.scans.table import PER_SCAN_FIELDS, SCHEMA, SURVEY_SCHEMA, conform_table
from surefix.formats.scans.unit_checks import check_units, correct_range_unit

MAX_READINGS = 30_000_000  # in one file: about 3 GB of memory, and 16 times a shopping centre's survey
_SAMPLE_ROWS = 200  # enough to tell RSSIs from floors and Unix times from counters
_SCALED_DECIMALS = 9  # so that 629 mm is 0.629 m and not 0.6290000000000001
_MM = 0.001
_SURVEY_DEFAULTS = {"survey": 0, "survey_included": True}


@dataclass(frozen=True)
class ScanFile:
    table: pl.DataFrame
    summary: ImportSummary


def read_cells(header: Header, blocks: Iterable[pl.DataFrame], options: ReadOptions) -> ScanFile:
    non_empty = (block for block in blocks if len(block))
    if (first := next(non_empty, None)) is None:
        raise InputError("there are no scans below the header")
    sample = first.gather_every(max(1, len(first) // _SAMPLE_ROWS))
    layout = detect_layout(header.headings, sample, options)
    try:
        layout_checks.check_layout(layout, options)
        columns = resolve_units(layout, options)
        layout = replace(layout, meanings={column.index: layout.meanings[column.index] for column in columns})
        converter = _BlockConverter(header, columns, layout_checks.select_probed_columns(layout, options))
        table = pl.concat(converter.convert_all(chain([first], non_empty)))
        layout_checks.check_probed_columns(layout, options, table)
        table, notes = _clean_table(table, layout, converter, options)
    except OptionRequiredError as error:
        error.columns = layout.describe_columns()
        raise
    return ScanFile(table, ImportSummary(None, layout.describe_columns(), notes))


def _clean_table(
    table: pl.DataFrame, layout: Layout, converter: _BlockConverter, options: ReadOptions
) -> tuple[pl.DataFrame, list[str]]:
    table, filler_counts = remove_fillers(conform_table(table).with_columns(table[ROW]))
    notes = [
        f"read {value:g} in {field} as not heard ({count:,} time{'s' * (count > 1)})."
        for (field, value), count in sorted((converter.filler_counts + Counter(filler_counts)).items())
    ]
    for column in [column for column in converter.columns if column.field == "rtt_m"][:1]:
        heading = layout.headings[column.index]
        table, unit_notes = correct_range_unit(table, heading, column.scale, options.range_unit)
        notes += unit_notes
    rows, table = table[ROW], table.drop(ROW)
    is_survey = options.survey
    if is_survey is None or (options.allow_unlabelled_walks and not table["walk_id"].has_nulls()):
        is_survey = table["x_m"].count() + table["y_m"].count() > 0
    check_table(table, is_survey, lambda index: f"row {rows[index]}")
    check_units(table)
    return table, notes


class _BlockConverter:
    """Converts the blocks of one file to rows of the scan table."""

    def __init__(self, header: Header, columns: list[Column], probed_indices: list[int]) -> None:
        self.columns = columns
        self._per_scan_columns = [column for column in columns if column.field in PER_SCAN_FIELDS]
        self._per_reading_columns = [
            column for column in columns if column.field not in PER_SCAN_FIELDS and not column.ap
        ]
        self.filler_counts: Counter[tuple[str, float]] = Counter()
        self._header, self._probed_indices = header, probed_indices
        self._parser = CellParser(header.separator)
        self._fillers: dict[str, list[float]] = {}
        self._scan_count = 0

    def convert_all(self, blocks: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        reading_count = 0
        for block in blocks:
            if all(column.index or column.ap for column in self.columns):
                _check_no_totals(block)
            part = pl.DataFrame(
                [
                    block[ROW],
                    *self._parse_per_scan_columns(block),
                    *(self._parse_column(block, column) for column in self._per_reading_columns),
                    *(layout_checks.parse_probed_cells(block[str(index)]) for index in self._probed_indices),
                ]
            )
            if any(column.ap for column in self.columns):
                part = self._unpivot(part, block)
            if (reading_count := reading_count + len(part)) > MAX_READINGS:
                raise InputError(f"the file has more than {MAX_READINGS:,} readings; split it")
            yield part.rechunk()  # unevenly chunked columns would have the whole table copied
        self._parser.check_decimal_marks()

    def _name_cells(self, block: pl.DataFrame, columns: list[Column]) -> CellNamer:
        """Name the cells of `columns`, stacked one after another."""
        headings = [self._header.headings[column.index] for column in columns]
        return lambda index: f"row {block[index % len(block), ROW]}, {headings[index // len(block)]}"

    def _parse_per_scan_columns(self, block: pl.DataFrame) -> list[pl.Series]:
        """A long file repeats these cells in each row of a scan, so each run of equal rows is parsed once."""
        if not self._per_scan_columns:
            return []
        names = [str(column.index) for column in self._per_scan_columns]
        cells = block.select(ROW, *names)
        is_start = np.ones(len(block), np.bool_)
        is_start[1:] = np.any([cells[name][1:].ne_missing(cells[name][:-1]).to_numpy() for name in names], 0)
        starts, run = cells.filter(is_start), pl.Series(np.cumsum(is_start, dtype=np.uint32) - 1)
        parsed = (self._parse_column(starts, column) for column in self._per_scan_columns)
        return [values.gather(run) if values.count() else values.clear(len(block)) for values in parsed]

    def _parse_column(self, block: pl.DataFrame, column: Column) -> pl.Series:
        cells, name_cell = block[str(column.index)], self._name_cells(block, [column])
        if column.field in ("rtt_mode", "survey_purpose"):
            cells = cells.cast(pl.String).str.to_lowercase()
        if column.field == "t_s":
            values = self._parser.parse_times(cells, name_cell)
        else:
            in_mm = column.scale == _MM and column.field.startswith("rtt")
            values = self._parser.parse(cells, (SCHEMA | SURVEY_SCHEMA)[column.field], name_cell, in_mm=in_mm)
        if column.scale != 1:
            values = (values * column.scale).round(_SCALED_DECIMALS)
        if column.field in _SURVEY_DEFAULTS:
            values = values.fill_null(_SURVEY_DEFAULTS[column.field])
        if values.null_count() == len(values):
            values = values.clear(len(values))  # takes no memory
        return values.alias(column.field)

    def _parse_ap_columns(self, block: pl.DataFrame, columns: list[Column]) -> pl.Series:
        """Parse columns of one field and unit as one series, since a file may have thousands of them."""
        field, scale = columns[0].field, columns[0].scale
        cells = block.select(str(column.index) for column in columns)
        cells = cells.cast(pl.Float64 if all(dtype.is_numeric() for dtype in cells.dtypes) else pl.String)
        stacked = pl.concat(cells, rechunk=True)
        if stacked.dtype == pl.String:  # MATLAB and NumPy write NaN for an AP that was not heard
            stacked = stacked.replace(["NaN", "nan"], None)
        name_cell = self._name_cells(block, columns)
        values = self._parser.parse(stacked, pl.Float64(), name_cell, in_mm=scale == _MM)
        values = (values * scale).round(_SCALED_DECIMALS) if scale != 1 else values
        if field not in self._fillers:  # removing them block by block keeps the table small
            markers = {round(marker * scale, _SCALED_DECIMALS) for marker in WIDE_MARKERS[field]}
            if "#" in self._header.headings[columns[0].index]:
                markers.add(-100.0)  # Martin-Escalona and Zola use it for RSSIs too
            self._fillers[field] = sorted(markers.union(detect_fillers(field, values)))
        for filler in self._fillers[field]:
            self.filler_counts[field, filler] += int((values == filler).sum())
        return values.set(values.is_in(self._fillers[field]).fill_null(False), None)

    def _unpivot(self, scans: pl.DataFrame, block: pl.DataFrame) -> pl.DataFrame:
        """Return one row per scan and heard AP, from one row per scan."""
        if "scan_id" not in scans.columns:
            scan_ids = pl.int_range(pl.len()) + self._scan_count
            scans = scans.with_columns(scan_id=scan_ids.cast(pl.String).cast(pl.Categorical))
        self._scan_count += len(scans)
        per_ap = [column for column in self.columns if column.ap]
        ap_indices = {ap: index for index, ap in enumerate(dict.fromkeys(column.ap for column in per_ap))}
        # The extra column stands for "no AP", the one row of a scan that heard nothing.
        fields = dict.fromkeys(column.field for column in per_ap)
        grids = {field: np.full((len(scans), len(ap_indices) + 1), np.nan) for field in fields}
        per_ap.sort(key=lambda column: (column.field, column.scale))
        for (field, _), group in groupby(per_ap, lambda column: (column.field, column.scale)):
            columns = list(group)
            values = self._parse_ap_columns(block, columns).to_numpy().reshape(len(columns), -1)
            grids[field][:, [ap_indices[column.ap] for column in columns]] = values.T
        is_heard = np.logical_or.reduce([~np.isnan(grid) for grid in grids.values()])
        is_heard[:, -1] = ~is_heard.any(axis=1)
        scan, ap = np.nonzero(is_heard)
        return scans[scan].with_columns(
            pl.Series("ap", [*ap_indices, None], dtype=pl.Categorical).gather(ap),
            *(pl.Series(field, grid[is_heard], nan_to_null=True) for field, grid in grids.items()),
        )


def _check_no_totals(block: pl.DataFrame) -> None:
    """A spreadsheet's row of sums, labelled in a first column that is not read, would pass for a scan."""
    is_total = pl.col("0").cast(pl.String).str.contains(r"(?i)^(total|sum|average|mean)s?:?$")
    for row in block.filter(is_total)[ROW].head(1):
        raise InputError(f"row {row} sums up other rows; remove it")
