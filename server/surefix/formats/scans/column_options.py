"""The options with which a user resolves what a file's headings leave open."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from surefix.errors import InputError
from surefix.formats.scans.headings import METRES_PER_UNIT, Meaning, parse_field_heading, split_words
from surefix.formats.scans.table import SCHEMA

RangeUnit = Literal["m", "cm", "mm"]
type ColumnMapping = Iterable[str] | Mapping[str, str]
IGNORE = "ignore"


@dataclass(frozen=True)
class ReadOptions:
    survey: bool | None = None  # whether every scan needs a position; None: if any scan has one
    grid_m: float | None = None
    range_unit: RangeUnit | None = None
    columns: Sequence[str] = ()  # each is FIELD=HEADING or HEADING=ignore
    allow_unlabelled_walks: bool = False  # a survey may instead have walk ids and no position at all

    def __post_init__(self) -> None:
        if self.grid_m is not None and not (math.isfinite(self.grid_m) and self.grid_m > 0):
            raise InputError(f"the grid size must be a positive number of metres, not {self.grid_m}")
        if self.range_unit not in (None, *METRES_PER_UNIT):
            raise InputError(f"the range unit must be m, cm or mm, not {self.range_unit!r}")


def normalize_mapping(columns: ColumnMapping) -> list[str]:
    if isinstance(columns, Mapping):
        return [f"{key}={value}" for key, value in columns.items()]
    return [columns] if isinstance(columns, str) else list(columns)


def parse_mapping(entry: str) -> tuple[str, Meaning | None]:
    """Return the heading that `entry` names, and its field or None to ignore it."""
    heading, _, action = entry.rpartition("=")
    if heading and action.strip().lower() == IGNORE:
        return heading.strip(), None
    field, _, heading = entry.partition("=")
    meaning = parse_field_heading(field)
    if meaning is None or not heading.strip():
        raise InputError(
            f"the column mapping {entry!r} is neither FIELD=HEADING nor HEADING=ignore; "
            f"the fields are {', '.join(SCHEMA)}"
        )
    return heading.strip(), replace(meaning, rank=-1)


def find_heading(heading: str, headings: Sequence[str]) -> list[int]:
    """Return the indices of `heading`; case and punctuation count only if there is an exact match."""
    exact = [index for index, other in enumerate(headings) if other == heading]
    words = split_words(heading)
    return exact or [index for index, other in enumerate(headings) if words and split_words(other) == words]


def resolve_mappings(entries: Sequence[str], headings: Sequence[str]) -> dict[int, Meaning | None]:
    """Return the user's choice for each column index. Entries for headings that are absent are skipped."""
    return {
        index: meaning
        for heading, meaning in map(parse_mapping, entries)
        for index in find_heading(heading, headings)
    }


def check_mappings_match(entries: Sequence[str], headings: Sequence[str]) -> None:
    """Refuse an entry whose heading is not among `headings`, those of all the files that are read."""
    for heading, _ in map(parse_mapping, entries):
        if not find_heading(heading, headings):
            raise InputError(f"the column mapping names {heading!r}, but no column has that heading")
