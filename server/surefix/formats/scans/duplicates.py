"""Finding the scans of one survey in another, whatever their ids, row order and AP notation."""

import polars as pl

from surefix.engine.data.scans import normalize_ap
from surefix.formats.scans.fillers import remove_fillers

_DECIMALS = 3  # files from the app and from the server print a value with different numbers of digits
_MIN_SHARED_SHARE = 0.5  # two surveys of one grid share a few identical scans by chance, but never half


def hash_scans(table: pl.DataFrame) -> pl.DataFrame:
    """Return each `scan_id` with a `hash` of its position, time and readings, valid in this process."""
    table = remove_fillers(table)[0]
    labels = table["ap"].unique().drop_nulls().cast(pl.String)
    ap = pl.col("ap").cast(pl.String).replace(labels, [normalize_ap(label) for label in labels])
    values = pl.col("x_m", "y_m", "t_s", "rtt_m", "rssi_dbm").round(_DECIMALS)
    row_hash = pl.struct(ap, pl.col("floor").fill_null(0), values).hash()
    return (
        table.select("scan_id", hash=row_hash).unique().group_by("scan_id").agg(pl.col("hash").bitwise_xor())
    )


def find_duplicate_scans(hashes: pl.DataFrame, earlier_hashes: pl.DataFrame) -> pl.Series:
    """Return the ids of the scans that an earlier survey holds, if either survey is largely a copy."""
    shared = hashes.join(earlier_hashes, on="hash", how="semi")
    smaller_count = min(hashes["hash"].n_unique(), earlier_hashes["hash"].n_unique())
    is_copy = shared["hash"].n_unique() > _MIN_SHARED_SHARE * smaller_count
    return shared["scan_id"] if is_copy else shared["scan_id"].clear()
