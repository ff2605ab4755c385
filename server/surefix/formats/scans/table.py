"""Scans as a long table, one row per scan and AP, exactly as measured. Null is "not measured".

A scan that heard nothing is one row with no `ap`. A table of several surveys also has columns of
`SURVEY_SCHEMA`: a newer survey has a higher `survey`, and ids need only be unique within their survey.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, get_args

import numpy as np
import polars as pl

from surefix.engine.data.arrays import Floats, Ints
from surefix.engine.data.scans import MEASUREMENTS, Scans, is_two_sided, normalize_ap

SCHEMA = pl.Schema(
    {
        "scan_id": pl.Categorical(),
        "walk_id": pl.Categorical(),
        "t_s": pl.Float64(),
        "device": pl.Categorical(),
        "floor": pl.Int32(),
        "x_m": pl.Float64(),
        "y_m": pl.Float64(),
        "ap": pl.Categorical(),
        "rtt_m": pl.Float64(),
        "rtt_std_m": pl.Float64(),
        "rssi_dbm": pl.Float64(),
        "age_s": pl.Float64(),
        "rtt_rssi_dbm": pl.Float64(),
        "rtt_failed": pl.Boolean(),
        "frequency_mhz": pl.Int32(),
        "rtt_mode": pl.Categorical(),
        "rtt_successes": pl.Int32(),
        "rtt_attempts": pl.Int32(),
        "east_m": pl.Float64(),
        "north_m": pl.Float64(),
        "steps": pl.Float64(),
    }
)
SURVEY_SCHEMA = pl.Schema(
    {"survey": pl.Int32(), "survey_included": pl.Boolean(), "survey_purpose": pl.Categorical()}
)
SURVEY_HEADINGS = {
    "survey_number": "survey",
    "survey_included": "survey_included",
    "survey_purpose": "survey_purpose",
}
SurveyPurpose = Literal["training", "test", "unlabelled"]
SURVEY_PURPOSES = get_args(SurveyPurpose)
RTT_MODES = ("mc", "az", "one_sided")

LABELS = ("scan_id", "walk_id", "device", "ap")
MOVEMENT = ("east_m", "north_m", "steps")  # since the previous scan of the walk
PER_SCAN_FIELDS = ("scan_id", "walk_id", "t_s", "device", "floor", "x_m", "y_m", *MOVEMENT, *SURVEY_SCHEMA)
MEASURED = ("rtt_m", "rssi_dbm", "rtt_rssi_dbm")  # any one of these shows that the AP was there

_IS_FAILED = pl.col("rtt_failed").fill_null(False)
_IS_ONE_SIDED = (~is_two_sided(pl.col("rtt_mode"))).fill_null(False)
HAS_SIGNAL = pl.any_horizontal(pl.col(MEASURED).is_not_null()) | _IS_FAILED
HAS_USABLE_RANGE = pl.col("rtt_m").is_not_null() & ~_IS_FAILED & ~_IS_ONE_SIDED


def conform_table(table: pl.DataFrame) -> pl.DataFrame:
    """Return `table` with the columns of `SCHEMA`, absent ones null, and its `SURVEY_SCHEMA` columns."""
    absent = [pl.lit(None, dtype).alias(name) for name, dtype in SCHEMA.items() if name not in table.columns]
    schema = SCHEMA | {name: dtype for name, dtype in SURVEY_SCHEMA.items() if name in table.columns}
    return table.with_columns(absent).select(pl.col(name).cast(dtype) for name, dtype in schema.items())


def get_scan_key(table: pl.DataFrame) -> list[str]:
    """Return the columns that identify a scan."""
    return ["survey", "scan_id"] if "survey" in table.columns else ["scan_id"]


def get_scan_positions(table: pl.DataFrame) -> pl.DataFrame:
    """Return one row for each scan, with its ids, device and position."""
    key = get_scan_key(table)
    return table.select(*key, "walk_id", "device", "floor", "x_m", "y_m")[
        factorize_label(table, "scan_id")[1]
    ]


def mark_training_rows(table: pl.DataFrame) -> pl.Expr:
    """Mark the rows of surveys that are included, and are neither test walks nor unlabelled."""
    is_included = pl.col("survey_included") if "survey_included" in table.columns else pl.lit(True)
    return is_included & mark_purpose(table, "training")


def mark_purpose(table: pl.DataFrame, purpose: SurveyPurpose) -> pl.Expr:
    if "survey_purpose" not in table.columns:
        return pl.lit(purpose == "training")
    return (pl.col("survey_purpose") == purpose).fill_null(purpose == "training")


def join_surveys(tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Return one table in which each of `tables` is a newer survey than those before it."""
    parts, survey_count = [], 0
    for table in tables:
        rank = pl.col("survey").rank("dense") - 1 if "survey" in table.columns else pl.lit(0)
        parts.append(table.with_columns(survey=rank.cast(pl.Int32) + survey_count))
        survey_count += parts[-1]["survey"].n_unique()
    return pl.concat(parts, how="diagonal")


def factorize_label(table: pl.DataFrame, label: str) -> tuple[Ints, Ints]:
    """Number a label's values by first appearance. Returns each row's number, and each number's first row."""
    key = table[label].cast(pl.Categorical).to_physical()
    if label in ("scan_id", "walk_id") and "survey" in table.columns:
        key = key.cast(pl.Int64) + table["survey"].cast(pl.Int64) * 2**32
    first_rows = key.arg_unique()
    first_rows = first_rows.filter(key.gather(first_rows).is_not_null())
    numbers = pl.int_range(len(first_rows), dtype=pl.Int32, eager=True)
    number = key.replace_strict(key.gather(first_rows), numbers, default=-1, return_dtype=pl.Int32)
    return number.to_numpy(), first_rows.to_numpy()


def to_scans(table: pl.DataFrame) -> Scans:
    """Return the engine's view of a checked table. Scans come in the order of their first rows.

    A one-sided range is dropped, since it includes the AP's unknown turnaround time, and so is the range of a
    failed attempt. Rows of one scan that name the same AP become one reading, with each signal's first value.
    """
    table = conform_table(table)
    scan, first_rows = factorize_label(table, "scan_id")
    heads = table.drop("ap", *MEASUREMENTS)[first_rows]
    device, first_uses = factorize_label(heads, "device")
    walk, first_scans = factorize_label(heads, "walk_id")
    per_scan: dict[str, Any] = {
        "scan_id": heads["scan_id"].cast(pl.String).to_numpy(),
        "xy_m": heads.select("x_m", "y_m").to_numpy(order="c"),
        "floor": heads["floor"].fill_null(0).to_numpy(),
        "t_s": heads["t_s"].to_numpy(),
        "walk": walk,
        "device": device,
        **{name: collect_per_scan(table[name], scan, len(heads)) for name in MOVEMENT},
    }
    if "survey" in table.columns:
        per_scan["survey"] = heads["survey"].to_numpy()
    aps, columns = _collect_readings(table, scan)
    start = np.searchsorted(columns.pop("scan"), np.arange(len(heads) + 1, dtype=np.int32))
    devices = heads["device"].gather(first_uses).to_list()
    scans = Scans.of(aps, start, devices=devices, **columns, **per_scan)
    return replace(scans, walk_ids=tuple(heads["walk_id"].gather(first_scans)))


def collect_per_scan(values: pl.Series, scan: Ints, scan_count: int) -> Floats:
    """Return each scan's value, which any of its rows may hold; NaN if none does."""
    per_scan = np.full(scan_count, np.nan)
    per_scan[scan[values.is_not_null().to_numpy()]] = values.drop_nulls().to_numpy()
    return per_scan


def _collect_readings(table: pl.DataFrame, scan: Ints) -> tuple[list[str], dict[str, Any]]:
    """Return the APs, and the columns of the usable readings in order of scan.

    Columns are converted one at a time, so that a large table is never held twice.
    """
    spelling, first_uses = factorize_label(table, "ap")
    ap_indices: dict[str, int] = {}
    labels = table["ap"].gather(first_uses)
    ap_by_spelling = [ap_indices.setdefault(normalize_ap(label), len(ap_indices)) for label in labels]
    ap = np.array([*ap_by_spelling, -1], np.int32)[spelling]
    if table.select((_IS_ONE_SIDED | _IS_FAILED).any()).item():
        table = table.with_columns(
            pl.when(~_IS_ONE_SIDED & ~_IS_FAILED).then(pl.col("rtt_m", "rtt_std_m", "rtt_rssi_dbm")),
            pl.when(~_IS_ONE_SIDED).then("rtt_failed"),
        )
    rows = np.flatnonzero(table.select(HAS_SIGNAL).to_series().to_numpy() & (ap >= 0)).astype(np.uint32)
    if np.any(scan[1:] < scan[:-1]):
        rows = rows[np.argsort(scan[rows], kind="stable")]
    columns: dict[str, Any] = {"scan": scan[rows], "ap": ap[rows]}
    repeating_scans = _find_repeating_scans(columns["scan"], columns["ap"], len(ap_indices))
    for name in MEASUREMENTS:
        columns[name] = table[name].cast(pl.Float32).to_numpy()[rows]
    flags = table.select(_IS_FAILED, rtt_az=pl.col("rtt_mode").eq_missing("az"))
    columns |= {flag.name: flag.to_numpy()[rows] for flag in flags}
    if len(repeating_scans):
        _merge_repeats(columns, np.flatnonzero(np.isin(columns["scan"], repeating_scans)))
    columns["rtt_failed"] &= np.isnan(columns["rtt_m"])
    return list(ap_indices), columns


def _find_repeating_scans(scan: Ints, ap: Ints, ap_count: int) -> Ints:
    """Return the scans that have several rows for one AP."""
    keys = scan.astype(np.int64) * ap_count + ap
    keys.sort()
    return np.unique(keys[1:][keys[1:] == keys[:-1]] // ap_count)


def _merge_repeats(columns: dict[str, Any], rows: Ints) -> None:
    """Among `rows`, fill the gaps of each scan's first row for an AP from its later rows, and drop those."""
    keys = columns["scan"][rows].astype(np.int64) << 32 | columns["ap"][rows]
    rows = rows[pl.Series(keys).is_duplicated().to_numpy()]
    repeats = pl.DataFrame({name: values[rows] for name, values in columns.items()}, nan_to_null=True)
    groups = repeats.with_columns(row=rows).group_by("scan", "ap")
    merged = groups.agg(pl.first("row"), pl.col(MEASUREMENTS).drop_nulls().first(), pl.col(pl.Boolean).any())
    first_rows = merged["row"].to_numpy()
    is_kept = np.ones(len(columns["scan"]), np.bool_)
    is_kept[rows], is_kept[first_rows] = False, True
    for name, values in columns.items():
        values[first_rows] = merged[name].to_numpy()
        columns[name] = values[is_kept]


def from_scans(scans: Scans, prefix: str = "") -> pl.DataFrame:
    """Return `scans` as a table, rounded to 3 decimals, with new ids that begin with `prefix`."""
    counts = np.diff(scans.start)
    owner = np.repeat(np.arange(len(scans), dtype=np.uint32), np.maximum(counts, 1))
    reading = pl.Series(np.cumsum(counts[owner] > 0) - 1).scatter(np.flatnonzero(counts[owner] == 0), None)
    per_scan = pl.DataFrame(
        {
            "scan_id": _generate_ids(f"{prefix}s", np.arange(len(scans))),
            "walk_id": _generate_ids(f"{prefix}w", scans.walk),
            "t_s": scans.t_s,
            "device": _gather_labels(scans.devices, scans.device),
            "floor": scans.floor,
            "x_m": scans.xy_m[:, 0],
            "y_m": scans.xy_m[:, 1],
            **{name: getattr(scans, name).astype(float) for name in MOVEMENT},
            **({"survey": scans.survey} if scans.survey.any() else {}),
        },
        nan_to_null=True,
    ).with_columns(pl.col(pl.Float64).round(3))
    signals = (pl.Series(name, getattr(scans, name), nan_to_null=True) for name in MEASUREMENTS)
    return conform_table(
        per_scan[owner].with_columns(
            *(
                signal.gather(reading).cast(pl.Float64).round(3).cast(SCHEMA[signal.name])
                for signal in signals
            ),
            ap=_gather_labels(scans.aps, scans.ap).gather(reading),
            rtt_failed=pl.when(pl.Series(scans.rtt_failed).gather(reading)).then(True),
            rtt_mode=pl.when(pl.Series(scans.rtt_az).gather(reading)).then(pl.lit("az")),
        )
    )


def _gather_labels(labels: Sequence[str], index: Ints) -> pl.Series:
    return pl.Series([*labels, None], dtype=pl.Categorical).gather(index)


def _generate_ids(prefix: str, number: Ints) -> pl.Series:
    return (prefix + pl.Series(number).replace(-1, None).cast(pl.String)).cast(pl.Categorical)
