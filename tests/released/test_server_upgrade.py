"""Upgrading what a 0.1.0 server stored.

The files in `server/` were written by release 0.1.0 from the simulator, and must never be regenerated.
`expected.json` and `export.csv.gz` hold that server's responses. The keys in them open nothing else.
"""

import gzip
import io
import json
import math
from pathlib import Path

import polars as pl
import pytest
from alembic import command, config
from polars.testing import assert_frame_equal
from sqlalchemy import MetaData, func, select

from surefix.service.runtime.backup import restore_backup
from surefix.service.runtime.settings import Settings
from surefix.store.database import MIGRATIONS, Database

FIXTURES = Path(__file__).with_name("server")
EXPECTED = json.loads((FIXTURES / "expected.json").read_text())
SITE = "/v1/sites/office"
FIX_TOLERANCE_M = 0.5  # later releases may change the likelihood


def extract_database(directory):
    directory.mkdir()
    (directory / "surefix.db").write_bytes(gzip.decompress((FIXTURES / "surefix.db.gz").read_bytes()))
    return directory / "surefix.db"


def copy_to_postgresql(sqlite_path, url):
    """Create the schema of 0.1.0, and fill it with the rows of the SQLite database."""
    source_db, target_db, metadata = Database(f"sqlite:///{sqlite_path}"), Database(url), MetaData()
    with source_db.read() as source, target_db.write() as target:
        alembic_config = config.Config(attributes={"connection": target.connection()})
        alembic_config.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(alembic_config, "0001")
        metadata.reflect(source.connection(), only=lambda name, _: name != "alembic_version")
        for table in metadata.sorted_tables:
            target.execute(table.insert(), [dict(row) for row in source.execute(select(table)).mappings()])
            if (serial := table.autoincrement_column) is not None:
                target.execute(
                    select(
                        func.setval(func.pg_get_serial_sequence(table.name, serial.name), func.max(serial))
                    )
                )
    source_db.close()
    target_db.close()


def select_fields(actual, expected):
    """`actual` without the fields that later releases have added."""
    if isinstance(expected, dict):
        return {name: select_fields(actual[name], value) for name, value in expected.items()}
    if isinstance(expected, list):
        return [select_fields(*pair) for pair in zip(actual, expected, strict=True)]
    return actual


def assert_site_is_intact(server):
    for path, expected in EXPECTED["responses"].items():
        assert select_fields(server.admin.get(SITE + path).json(), expected) == expected, path
    expected_scans = pl.read_csv(FIXTURES / "export.csv.gz", infer_schema=False)
    scans = pl.read_csv(io.BytesIO(server.admin.get(f"{SITE}/export").content), infer_schema=False)
    assert_frame_equal(scans.select(expected_scans.columns), expected_scans)
    assert server.admin.put(f"{SITE}/surveys/walk/batches/1", json=EXPECTED["batch"]).json()["duplicate"]
    assert server.admin.get(f"{SITE}/models/1/report.html").is_success
    for case in EXPECTED["fixes"]:
        fix, expected = server.admin.post(f"{SITE}/locate", json=case["request"]).json(), case["fix"]
        assert (fix["status"], fix["model"], fix["zone"]) == ("ok", 1, expected["zone"])
        points = [(each["point"]["x_m"], each["point"]["y_m"]) for each in (fix, expected)]
        assert math.dist(*points) < FIX_TOLERANCE_M and fix["circle"] and fix["wgs84"]


def assert_keys_are_intact(server):
    statuses = {
        name: server.create_client(key).get(SITE).status_code for name, key in EXPECTED["keys"].items()
    }
    assert statuses == {"admin": 200, "locator": 200, "revoked": 401}


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_database_is_migrated_at_start(kind, serve, request, tmp_path):
    sqlite_path, url = extract_database(tmp_path / "data"), None
    if kind == "postgresql":
        copy_to_postgresql(sqlite_path, url := request.getfixturevalue("postgres").create_database())
    server = serve(database_url=url)
    assert_site_is_intact(server)
    assert_keys_are_intact(server)
    assert select_fields(server.admin.get(f"{SITE}/jobs").json(), EXPECTED["jobs"]) == EXPECTED["jobs"]
    tracked_request = EXPECTED["fixes"][0]["request"] | {"track": EXPECTED["track"], "t_s": 1}
    assert server.admin.post(f"{SITE}/locate", json=tracked_request).json()["status"] == "ok"
    job = server.train("office")
    assert (job["model"], job["activated"]) == (3, True), job


def test_backup_is_restored(serve, tmp_path):
    with (FIXTURES / "backup.zip").open("rb") as file:
        restore_backup(Settings(data=tmp_path / "data"), file)
    server = serve()
    assert_site_is_intact(server)
    assert_keys_are_intact(server)


def test_site_archive_is_imported(server):
    server.admin.post(
        f"{SITE}/archive", content=(FIXTURES / "office.surefix.zip").read_bytes()
    ).raise_for_status()
    assert_site_is_intact(server)
    assert server.admin.post(f"{SITE}/models/2/activate").json()["method"] == "knn"
