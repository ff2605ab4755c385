import dataclasses

import numpy as np
import polars as pl
import pytest

from surefix.formats.scans.table import from_scans, join_surveys, to_scans
from surefix.service.sites import imports, survey_scans, surveys, uploads
from surefix.simulator import Building, Phone

BUILDING = Building(1)


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(uploads, "_ROWS_PER_SLICE", 23)
    monkeypatch.setattr(survey_scans, "_MIN_ROWS_PER_PART", 40)


def create_walk_table():
    return from_scans(BUILDING.walk(15, [Phone("a"), Phone("b"), Phone(None)], movement=True))


def store_tables(db, *tables):
    imports.store_surveys(db, "a", [imports.NewSurvey(table, True, False) for table in tables], None)
    return surveys.list_surveys(db, "a")


def test_parts_give_the_same_scans_as_one_table(db):
    tables = [create_walk_table() for _ in range(3)]  # with the same scan and walk ids
    tables[1] = pl.concat([tables[1].filter(pl.int_range(pl.len()) != 150), tables[1][150]])  # one late row
    actual = survey_scans.load_scans(db, store_tables(db, *tables[:2]), new_tables=tables[2:])
    for name, expected in dataclasses.asdict(to_scans(join_surveys(tables))).items():
        np.testing.assert_array_equal(getattr(actual, name), expected, err_msg=name)


def test_parts_are_small_and_hold_whole_scans(db):
    table = create_walk_table()
    parts = list(survey_scans.read_parts(db, *store_tables(db, table)))
    assert max(map(len, parts)) < 60 < len(table)
    assert sum(part["scan_id"].n_unique() for part in parts) == table["scan_id"].n_unique()


def test_survey_whose_aps_are_all_excluded_keeps_its_index(db):
    stored = store_tables(db, create_walk_table().filter(ap=BUILDING.aps[0]), create_walk_table())
    assert set(survey_scans.load_scans(db, stored, {BUILDING.aps[0]: None}).survey) == {1}
