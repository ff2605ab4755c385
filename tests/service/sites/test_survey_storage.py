"""Storing surveys, on SQLite and on PostgreSQL."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sqlalchemy import func, select

from surefix.errors import ConflictError, InputError
from surefix.formats.scans.table import from_scans
from surefix.service.access import keys
from surefix.service.access.roles import Role
from surefix.service.sites import imports, sites, surveys, uploads
from surefix.simulator import Building
from surefix.store.tables.surveys import Batch
from tests.databases import run_concurrently


def create_table(prefix=""):
    return from_scans(Building(1).survey(spacing_m=6, scans_each=2), prefix)


def test_scans_round_trip_across_slices_and_surveys(db, monkeypatch):
    monkeypatch.setattr(uploads, "_ROWS_PER_SLICE", 37)
    first, second = create_table(), create_table().with_columns(pl.col("rssi_dbm") - 0.123456789)
    imports.store_surveys(db, "a", imports.find_new_scans(db, "a", first), None)
    uploads.store_batch(db, "a", "walk", "1", second)
    expected = pl.concat(
        [part.with_columns(survey=pl.lit(i, pl.Int32)) for i, part in enumerate([first, second])]
    )
    assert_frame_equal(surveys.load_table(db, "a"), expected, check_exact=True)
    assert [survey.scans for survey in surveys.list_surveys(db, "a")] == [first["scan_id"].n_unique()] * 2
    assert surveys.compute_coverage(db, "a")["places"] == 15


def test_concurrent_retries_store_a_batch_once(db):
    scans = create_table()
    assert sum(run_concurrently(lambda _: uploads.store_batch(db, "a", "s", "1", scans))) == 1
    assert len(surveys.load_table(db, "a")) == len(scans)


def test_concurrent_batches_are_all_stored(db):
    run_concurrently(lambda i: uploads.store_batch(db, "a", "s", str(i), create_table(str(i))))
    (survey,) = surveys.list_surveys(db, "a")
    assert survey.readings == len(surveys.load_table(db, "a")) == 6 * len(create_table())


def test_rejected_batch_is_rolled_back(db):
    uploads.store_batch(db, "a", "s", "1", create_table())
    with pytest.raises(ConflictError, match="already holds 's0'"):
        uploads.store_batch(db, "a", "s", "2", create_table())
    with pytest.raises(InputError, match="mistyped"):
        uploads.store_batch(db, "a", "far", "1", create_table().with_columns(pl.col("x_m") + 1e4, floor=7))
    assert [survey.id for survey in surveys.list_surveys(db, "a")] == ["s"]
    assert [floor.floor for floor in sites.get_site(db, "a").floors] == [0]


def test_deleting_a_site_removes_only_its_scans_and_keys(db):
    run_concurrently(lambda _: sites.put_site(db, "b"))
    for site in "ab":
        imports.store_surveys(db, site, imports.find_new_scans(db, site, create_table()), None)
        keys.create_key(db, Role.LOCATOR, site)
    sites.delete_site(db, "a")
    with db.read() as session:
        assert session.scalar(select(func.count()).select_from(Batch)) == 1
    assert {key.site: bool(key.revoked_at) for key in keys.list_keys(db)} == {"a": True, "b": False}
