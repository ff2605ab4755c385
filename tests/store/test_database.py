"""Migrations and connections, on SQLite and on PostgreSQL."""

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from surefix.errors import InputError, UnavailableError
from surefix.store.database import Database
from surefix.store.tables import Base


def test_migrations_make_the_tables_that_the_code_declares(db):
    with db.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_newer_database_is_refused(db):
    with db.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="newer Surefix"):
        db.migrate()


def test_a_database_that_cannot_be_opened_is_unavailable(tmp_path):
    with pytest.raises(UnavailableError):
        Database(f"sqlite:///{tmp_path}/missing/surefix.db").ping()


def test_existing_sqlite_files_become_private(tmp_path):
    (tmp_path / "surefix.db").touch(0o644)
    database = Database(f"sqlite:///{tmp_path}/surefix.db")
    database.migrate()
    assert [file.stat().st_mode & 0o777 for file in tmp_path.iterdir()] == [0o600] * 3
    database.close()
