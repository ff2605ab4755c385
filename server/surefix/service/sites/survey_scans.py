"""Loading stored surveys as the engine's scans, a part at a time.

A scan table takes about four times the memory of its `Scans`, and converting it as much again.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import polars as pl
from sqlalchemy import select

from surefix.engine.data.scans import NO_SCANS, Scans, join_scans
from surefix.errors import ConflictError
from surefix.formats.scans.parquet import unpack_tables
from surefix.formats.scans.table import factorize_label, to_scans
from surefix.service.runtime.memory import release_free_memory
from surefix.service.sites.ap_overrides import rename_aps
from surefix.store.database import Database
from surefix.store.tables.surveys import Batch, Survey

_MIN_ROWS_PER_PART = 400_000  # about 50 MB; the app's small batches are converted together


def load_scans(
    db: Database,
    surveys: Sequence[Survey],
    ap_names: Mapping[str, str | None] | None = None,
    new_tables: Sequence[pl.DataFrame] = (),
) -> Scans:
    """Return the scans of `surveys` and then of `new_tables`, with `survey` as the index in that order.

    `ap_names` is passed to `rename_aps`.
    """
    new_slices = [list(table.iter_slices(_MIN_ROWS_PER_PART)) for table in new_tables]
    sources = chain(
        (read_parts(db, survey) for survey in surveys),
        (_regroup_rows(slices, slices) for slices in new_slices),
    )
    parts = [
        to_scans(renamed.with_columns(survey=pl.lit(index, pl.Int32)))
        for index, tables in enumerate(sources)
        for table in tables
        if len(renamed := rename_aps(table, ap_names or {}))
    ]
    scans = _join_parts(parts) if parts else NO_SCANS
    del parts
    release_free_memory()
    return scans


def read_parts(db: Database, survey: Survey) -> Iterator[pl.DataFrame]:
    """Yield the table of `survey` in parts that each hold whole scans. No transaction stays open."""
    query = select(Batch.positions, Batch.readings).join(Survey)
    query = query.where(Survey.site_id == survey.site_id, Survey.id == survey.id)
    with db.read() as session:
        rows = session.execute(query.order_by(Batch.number)).all()
    if not rows:
        raise ConflictError(f"The survey {survey.name!r} was deleted meanwhile.")
    scan_ids = [pl.read_parquet(row.positions, columns=["scan_id"]).cast(pl.Categorical) for row in rows]
    return _regroup_rows(scan_ids, (unpack_tables([(0, row.readings)]) for row in rows))


def _regroup_rows(scan_ids: Sequence[pl.DataFrame], slices: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Yield the rows of `slices` so that no scan is split, and scans keep the order of their first rows.

    `scan_ids` has the column `scan_id` of each slice.
    """
    pending: list[pl.DataFrame] = []
    new_row_count = 0
    for next_index, table in enumerate(slices, 1):
        pending.append(table)
        new_row_count += len(table)
        if new_row_count >= _MIN_ROWS_PER_PART and next_index < len(scan_ids):
            table = pl.concat(pending)
            scan, first_rows = factorize_label(table, "scan_id")
            later_ids = pl.concat([ids["scan_id"] for ids in scan_ids[next_index:]])
            is_unfinished = table["scan_id"].gather(first_rows).is_in(later_ids.implode())
            is_complete = pl.Series(scan < np.flatnonzero([*is_unfinished, True])[0])
            yield table.filter(is_complete)
            pending, new_row_count = [table.filter(~is_complete)], 0
    yield pl.concat(pending)


def _join_parts(parts: Sequence[Scans]) -> Scans:
    """Unlike `join_scans`, this keeps the ids, and a walk that spans parts of a survey stays one walk."""
    walk_numbers: dict[tuple[int, str], int] = {}
    walks = []
    for part in parts:
        keys = ((int(part.survey[0]), walk_id) for walk_id in part.walk_ids)
        numbers = [walk_numbers.setdefault(key, len(walk_numbers)) for key in keys]
        walks.append(np.array([*numbers, -1], np.int32)[part.walk])
    return replace(
        join_scans(parts),
        walk=np.concatenate(walks),
        walk_ids=tuple(walk_id for _, walk_id in walk_numbers),
        scan_id=np.concatenate([np.asarray(part.scan_id) for part in parts]),
    )
