"""Questions about a layout: required fields that are absent, and ignored columns that may hold a field."""

import re

import polars as pl

from surefix.errors import InputError
from surefix.formats.scans import samples
from surefix.formats.scans.column_options import IGNORE, ReadOptions
from surefix.formats.scans.headings import split_words
from surefix.formats.scans.layout import POSITION_FIELDS, Layout
from surefix.formats.scans.summary import OptionRequiredError, format_headings
from surefix.formats.scans.table import MEASURED

_FIELD_DESCRIPTIONS = {
    "scan_id": "the scan's id",
    "ap": "the AP",
    "x_m": "the x coordinate",
    "y_m": "the y coordinate",
    "floor": "the floor",
    "rtt_m": "ranges",
    "rssi_dbm": "signal strengths",
    "rtt_failed": "ranging failures",
    "walk_id": "the walk's id",
    "t_s": "the time",
}
# A word of an ignored heading that suggests a field, without being certain enough for the vocabulary.
_SUGGESTIVE_WORDS = {
    "floor": r".*floor.*|flr?|le?ve?l|store?y|deck|tier|"
    r"[eé]tage|ebene|niveau|nivel|stock(werk)?|geschoss|piso|planta|piano|andar",
    "rtt_m": r"rtt|ftm|tof|rang(e|es|ing)|dist(an.*)?",
    "rssi_dbm": r"rssi?|dbm|signal|strength",
    "rtt_failed": r"fail(ed|ure)?|status",
    "walk_id": r"walk|trajectory",
    "t_s": r"time|timestamp",
}
_MAX_PROBED_COLUMNS = 16  # each costs 4 bytes a reading until the file is read
_MAX_FLOOR_COUNT = 30  # more distinct values are more probably points or rooms
_MIN_STOREY_HEIGHT_M = 2.0
_MIN_DISTINCT_RANGES = 0.2  # as a share of the first rows; ranges are continuous, unlike codes and counts
_RANGE_BOUNDS = (0.3, 100_000)  # of a median range, in any unit from metres to millimetres
_PROBED_ROWS = 2000


def check_layout(layout: Layout, options: ReadOptions) -> None:
    """Raise an error if the headings and the first rows leave a field absent or ambiguous."""
    if {"ap", "rtt_m"} <= layout.fields and not layout.fields & {"scan_id", *POSITION_FIELDS}:
        problem = (
            "this is a ranging log, not a survey: it lists distances to APs, but no positions "
            "(x_m, y_m) at which they were measured and no scan_id that groups them into scans"
        )
        raise _ask_for_field(layout, "scan_id", problem)
    indices: dict[tuple[str | None, str | None], int] = {}
    for index, meaning in layout.meanings.items():
        if (other := indices.setdefault((meaning.field, meaning.ap), index)) != index:
            first, second = layout.headings[other], layout.headings[index]
            question = f"columns {first!r} and {second!r} hold the same thing, {meaning.field}"
            if first == second:
                raise InputError(f"{question}; rename or remove one")
            raise OptionRequiredError(
                f"{question}; which one should be ignored?",
                "column",
                [f"{first}={IGNORE}", f"{second}={IGNORE}"],
            )
    for field in () if layout.is_wide else ("scan_id", "ap"):
        if field not in layout.fields:
            raise _ask_for_field(layout, field, f"the header has no {field} column")
    is_unlabelled = options.allow_unlabelled_walks and "walk_id" in layout.fields and not layout.unknown
    for field in POSITION_FIELDS if options.survey and not is_unlabelled else ():
        if field not in layout.fields:
            problem = f"a survey needs the position of every scan, and the header has no {field} column"
            raise _ask_for_field(layout, field, problem)
    for index in layout.unknown:
        if suggested := _suggest_field(layout, index, options):
            raise _ask_about_column(layout, index, suggested)
    if not layout.fields & set(MEASURED):
        raise _ask_for_field(layout, "rtt_m", "the header has no signal column: rtt_m or rssi_dbm is needed")


def _find_absent_fields(layout: Layout, options: ReadOptions) -> set[str]:
    """Return the absent fields that would change the result if the file had them."""
    fields = layout.fields
    is_relevant = {
        "floor": options.survey is not False and bool(fields & {"x_m", "walk_id"}),
        "rtt_m": True,
        "rssi_dbm": True,
        "rtt_failed": "rtt_m" in fields and not layout.is_wide,
        "walk_id": True,
        "t_s": "walk_id" in fields,
    }
    return {field for field in is_relevant if is_relevant[field] and field not in fields}


def _suggest_field(layout: Layout, index: int, options: ReadOptions) -> str | None:
    heading, cells = layout.headings[index], layout.sample[str(index)]
    absent, is_unrelated = _find_absent_fields(layout, options), samples.is_unrelated(heading)
    if not is_unrelated and ("rssi_dbm" in absent or layout.is_wide) and samples.is_rssi(cells):
        return "rssi_dbm"
    words = split_words(heading)
    for field, pattern in _SUGGESTIVE_WORDS.items():
        is_named = any(re.fullmatch(pattern, word.rstrip("0123456789")) for word in words)
        if field in absent and is_named and (field == "t_s" or not is_unrelated):
            is_signal = field in MEASURED
            if not is_signal or not cells.count() or samples.parse_numbers(cells).count():
                return field
    return None


def select_probed_columns(layout: Layout, options: ReadOptions) -> list[int]:
    """Return the ignored columns whose values `check_probed_columns` needs from the whole file."""
    if not _find_absent_fields(layout, options) & {"floor", "rtt_m"}:
        return []
    headings = layout.headings
    indices = [
        index for index in layout.unknown if headings[index] and not samples.is_unrelated(headings[index])
    ]
    return indices[:_MAX_PROBED_COLUMNS]


def parse_probed_cells(cells: pl.Series) -> pl.Series:
    """Parse numbers, and floor labels such as "F2"."""
    return samples.parse_numbers(cells.cast(pl.String).str.strip_chars("FfLl")).cast(pl.Float32)


def check_probed_columns(layout: Layout, options: ReadOptions, table: pl.DataFrame) -> None:
    """Ask about a column whose values behave like floors or ranges, whatever its heading is.

    `table` has the probed columns under their indices.
    """
    absent = _find_absent_fields(layout, options)
    for index in select_probed_columns(layout, options):
        rows = table.rename({str(index): "value"}).drop_nulls("value")
        if "floor" in absent and "x_m" in table.columns and _is_like_floors(rows, layout.headings[index]):
            raise _ask_about_column(layout, index, "floor")
        if "rtt_m" in absent and _is_like_ranges(rows.head(_PROBED_ROWS), layout, index):
            raise _ask_about_column(layout, index, "rtt_m")


def _is_like_floors(rows: pl.DataFrame, heading: str) -> bool:
    """Floors are a few nearly consecutive integers, one for each scan, whose areas lie above each other."""
    values = rows["value"].unique().to_numpy()
    if len(values) < 2:
        return False
    span = values.max() - values.min()
    is_height = bool({"z", "height", "altitude", "elevation"} & set(split_words(heading)))
    is_numbering = len(values) <= _MAX_FLOOR_COUNT and span <= 2 * len(values) and not (values % 1).any()
    if not (is_numbering or (is_height and span >= _MIN_STOREY_HEIGHT_M)):
        return False
    if rows.select("scan_id", "value").n_unique() > rows["scan_id"].n_unique():
        return False
    position = pl.col(POSITION_FIELDS)
    boxes = rows.group_by("value").agg(position.min().name.prefix("min_"), position.max().name.prefix("max_"))
    pairs = (
        boxes.head(_MAX_FLOOR_COUNT).join(boxes, how="cross").filter(pl.col("value") != pl.col("value_right"))
    )
    overlaps = [
        (pl.col(f"min_{axis}") <= pl.col(f"max_{axis}_right"))
        & (pl.col(f"max_{axis}") >= pl.col(f"min_{axis}_right"))
        for axis in POSITION_FIELDS
    ]
    return is_height or not pairs.filter(overlaps).is_empty()


def _is_like_ranges(rows: pl.DataFrame, layout: Layout, index: int) -> bool:
    """Ranges are positive and continuous, and differ between the APs of a scan and the scans of an AP."""
    values = rows["value"]
    if (
        values.is_empty()
        or not values.to_frame().select(pl.col("value").median().is_between(*_RANGE_BOUNDS)).item()
    ):
        return False
    if layout.is_wide:
        labels = {str(meaning.ap).lower() for meaning in layout.meanings.values() if meaning.ap}
        return bool(labels & set(re.split(r"[\s_(]+", layout.headings[index].lower())))
    is_per_reading = all(
        rows.select(key, "value").n_unique() > 1.5 * rows[key].n_unique() for key in ("scan_id", "ap")
    )
    return (
        is_per_reading and values.n_unique() > _MIN_DISTINCT_RANGES * len(values) and not values.is_sorted()
    )


def _ask_about_column(layout: Layout, index: int, field: str) -> OptionRequiredError:
    heading = layout.headings[index]
    return OptionRequiredError(
        f"column {heading!r} is not a known heading, but it may hold {_FIELD_DESCRIPTIONS[field]}; "
        f"should it be read as {field}, or ignored?",
        "column",
        [f"{field}={heading}", f"{heading}={IGNORE}"],
    )


def _ask_for_field(layout: Layout, field: str, problem: str) -> InputError:
    unused = [
        heading for index, heading in enumerate(layout.headings) if heading and index not in layout.meanings
    ]
    if not unused:
        return InputError(problem)
    question = f"{problem}; does one of these hold {_FIELD_DESCRIPTIONS[field]}: {format_headings(unused)}?"
    return OptionRequiredError(question, "column", [f"{field}=HEADING"])
