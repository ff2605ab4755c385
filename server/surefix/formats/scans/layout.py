"""The layout of a scan file: which column fills which field, and in which unit.

A file is long (a row per scan and AP) if it has an AP column and a signal column, and otherwise wide (a row
per scan, and a column per AP and signal).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from surefix.engine.data.scans import normalize_ap
from surefix.errors import InputError
from surefix.formats.scans import samples
from surefix.formats.scans.column_options import ReadOptions, resolve_mappings
from surefix.formats.scans.headings import (
    METRES_PER_UNIT,
    UNIT_SCALES,
    Meaning,
    parse_ap_heading,
    parse_field_heading,
    split_unit,
)
from surefix.formats.scans.summary import ColumnUse, OptionRequiredError
from surefix.formats.scans.table import MEASURED, PER_SCAN_FIELDS

POSITION_FIELDS = ("x_m", "y_m")
_PER_AP_FIELDS = ("rtt_m", "rssi_dbm")
_INTERCHANGEABLE_FIELDS = ("device", "t_s")  # of two equally ranked columns, either will do
_GEOGRAPHIC_STEMS = ("longitude", "lon", "lng", "latitude", "lat")
_METRIC_STEMS = {"batch", "samplenumber"}  # identify the files of Martin-Escalona and Zola, with x and y in m
_MIN_UNLABELLED_AP_COLUMNS = 3  # two columns of negative numbers could be coordinates


@dataclass(frozen=True)
class Column:
    """One column of the file, and the field of the scan table that it fills."""

    index: int
    field: str
    ap: str | None = None  # set if the column belongs to one AP
    scale: float = 1.0  # to the field's unit


@dataclass(frozen=True)
class Layout:
    headings: Sequence[str]
    meanings: dict[int, Meaning]  # of the columns that are used
    unknown: list[int]  # columns that neither the vocabulary nor the user accounted for
    sample: pl.DataFrame

    @property
    def fields(self) -> set[str | None]:
        return {meaning.field for meaning in self.meanings.values()}

    @property
    def is_wide(self) -> bool:
        return any(meaning.ap for meaning in self.meanings.values())

    def describe_columns(self) -> list[ColumnUse]:
        examples = self.sample.select(pl.all().drop_nulls().first().cast(pl.String).str.head(40))
        meanings = (self.meanings.get(index, Meaning(None)) for index in range(len(self.headings)))
        return [
            ColumnUse(heading, meaning.field, meaning.ap, examples[0, str(index)])
            for index, (heading, meaning) in enumerate(zip(self.headings, meanings, strict=True))
        ]


def score_header(headings: Sequence[str], options: ReadOptions) -> int:
    """Count the known headings in a row; 0 if they are too few for a header."""
    if len(headings) < 2:
        return 0
    mapped = resolve_mappings(options.columns, headings)
    meanings = [parse_field_heading(heading) or parse_ap_heading(heading) for heading in headings]
    count = sum(index in mapped or meaning is not None for index, meaning in enumerate(meanings))
    return count if count >= 2 else 0


def detect_layout(headings: Sequence[str], sample: pl.DataFrame, options: ReadOptions) -> Layout:
    """Assign fields by the user's mappings, then by heading. `sample` holds the first rows' cells."""
    mapped = resolve_mappings(options.columns, headings)
    meanings = {index: meaning for index, meaning in mapped.items() if meaning}
    for index, heading in enumerate(headings):
        if index not in mapped and (meaning := _match_field(heading, sample[str(index)])):
            meanings[index] = meaning
    others = [index for index in range(len(headings)) if index not in meanings and index not in mapped]
    fields = {meaning.field for meaning in meanings.values()}
    if not ("ap" in fields and fields & set(MEASURED)):
        per_ap = _match_ap_columns(headings, others, sample, options)
        if per_ap or "ap" not in fields:
            per_ap |= {
                index: _assign_ap(headings[index], meaning)
                for index, meaning in mapped.items()
                if meaning and meaning.field in _PER_AP_FIELDS and (per_ap or "scan_id" not in fields)
            }
        if per_ap:
            meanings = {index: each for index, each in meanings.items() if _is_used_when_wide(each)}
            meanings |= _unify_ap_spellings(per_ap)
    used = _select_best_columns(meanings, sample)
    unknown = [index for index in range(len(headings)) if index not in meanings and index not in mapped]
    return Layout(headings, dict(sorted(used.items())), unknown, sample)


def _select_best_columns(meanings: dict[int, Meaning], sample: pl.DataFrame) -> dict[int, Meaning]:
    """Keep each field's best-ranked column, and any rival about which `check_layout` must ask."""
    best_indices: dict[tuple[str | None, str | None], int] = {}
    used = {}
    for index, meaning in sorted(meanings.items(), key=lambda item: item[1].rank):
        best = best_indices.setdefault((meaning.field, meaning.ap), index)
        best_rank = meanings[best].rank
        has_more_values = best_rank >= 0 and not sample[str(best)].count() and sample[str(index)].count()
        is_rival = meaning.field not in _INTERCHANGEABLE_FIELDS and (
            meaning.rank == best_rank or has_more_values
        )
        if index == best or is_rival:
            used[index] = meaning
    return used


def _match_field(heading: str, cells: pl.Series) -> Meaning | None:
    """Return the heading's field. A synonym that has other uses counts only if the cells fit the field."""
    meaning = parse_field_heading(heading)
    if meaning is None or meaning.rank == 0:
        return meaning
    match meaning.field:
        case "floor" if samples.is_rssi(cells):  # Android's ScanResult calls the RSSI `level`
            return replace(meaning, field="rssi_dbm")
        case "t_s" if meaning.unit is None:
            unit = samples.detect_time_unit(cells)
            return replace(meaning, unit=unit) if unit else None
        case "age_s" if meaning.unit is None:
            return None
        case "frequency_mhz" if not samples.is_frequency(cells):
            return None
    return meaning


def _match_ap_columns(
    headings: Sequence[str], indices: list[int], sample: pl.DataFrame, options: ReadOptions
) -> dict[int, Meaning]:
    per_ap = {index: meaning for index in indices if (meaning := parse_ap_heading(headings[index]))}
    if bare := [index for index, meaning in per_ap.items() if meaning.field is None]:
        cells = pl.concat([sample[str(index)].cast(pl.String) for index in bare])
        field = "rtt_m" if samples.is_positive(cells) else "rssi_dbm"
        per_ap |= {index: replace(per_ap[index], field=field) for index in bare}
    if per_ap:
        return per_ap
    named = [index for index in indices if headings[index] and not samples.is_unrelated(headings[index])]
    heard = {index for index in named if samples.is_rssi(sample[str(index)])}
    if len(heard) < _MIN_UNLABELLED_AP_COLUMNS:
        return {}
    return {
        index: Meaning("rssi_dbm", ap=normalize_ap(headings[index]))
        for index in named
        if index in heard or samples.is_never_heard(sample[str(index)])
    }


def _assign_ap(heading: str, meaning: Meaning) -> Meaning:
    parsed = parse_ap_heading(heading)
    return replace(meaning, ap=parsed.ap if parsed else normalize_ap(heading))


def _is_used_when_wide(meaning: Meaning) -> bool:
    """Each row is one scan, so a loosely named id, which may restart at every point, is not used."""
    return meaning.field in PER_SCAN_FIELDS and not (meaning.field == "scan_id" and meaning.rank > 1)


def _unify_ap_spellings(per_ap: dict[int, Meaning]) -> dict[int, Meaning]:
    """Give the columns "AP1 RTT" and "ap1 rss" one AP."""
    labels: dict[str, str | None] = {}
    return {
        index: replace(meaning, ap=labels.setdefault(str(meaning.ap).lower(), meaning.ap))
        for index, meaning in per_ap.items()
    }


def resolve_units(layout: Layout, options: ReadOptions) -> list[Column]:
    """Return the columns to read. A unit comes from the heading or from the user, never from the values."""
    columns: list[Column] = []
    for index, meaning in sorted(layout.meanings.items(), key=lambda item: item[1].field == "rtt_std_m"):
        assert meaning.field is not None
        scale = _resolve_scale(layout, index, options)
        if scale is None and meaning.field == "rtt_std_m":
            scale = next((column.scale for column in columns if column.field == "rtt_m"), 1.0)
        heading = layout.headings[index]
        if scale is not None:
            columns.append(Column(index, meaning.field, meaning.ap, scale))
        elif meaning.field == "rtt_m":
            question = f"column {heading!r} names no unit; if it holds ranges, give the range unit"
            raise OptionRequiredError(question, "range_unit", ["m", "cm", "mm"])
        elif split_unit(heading)[0] in _GEOGRAPHIC_STEMS:
            if options.survey:
                raise InputError(
                    "longitude and latitude may be in degrees; give positions in metres, as x_m and y_m"
                )
        elif options.survey is not False:
            question = f"column {heading!r} names no unit; give the grid size in metres, which is 1 if "
            raise OptionRequiredError(question + "positions are in metres already", "grid_m", ["1"])
    return columns


def _resolve_scale(layout: Layout, index: int, options: ReadOptions) -> float | None:
    meaning, heading = layout.meanings[index], layout.headings[index]
    scales = UNIT_SCALES.get(meaning.field or "", {})
    stem, heading_unit = split_unit(heading)
    option_scale = {
        **dict.fromkeys(POSITION_FIELDS, options.grid_m),
        **dict.fromkeys(("rtt_m", "rtt_std_m"), METRES_PER_UNIT.get(options.range_unit or "")),
    }.get(meaning.field or "")
    scale = scales.get(meaning.unit or "")
    if meaning.rank < 0 and scale in (None, 1.0):  # in rtt_m=HEADING, rtt_m is only the field's name
        scale = scales.get(heading_unit or "") or option_scale or scale
    if scale or scales is not METRES_PER_UNIT:
        return scale or 1.0
    if stem in _GEOGRAPHIC_STEMS:  # UJIIndoorLoc has projected metres under these headings
        position = [i for i, each in layout.meanings.items() if each.field in POSITION_FIELDS]
        in_degrees = all(samples.is_degrees(layout.sample[str(i)]) for i in position)
        return None if in_degrees else 1.0
    if meaning.field in POSITION_FIELDS and {split_unit(h)[0] for h in layout.headings} >= _METRIC_STEMS:
        return 1.0
    return option_scale
