"""The fixture `db`: a migrated database with the empty site `a`, on SQLite and on PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import text

from surefix.service.sites import sites
from surefix.store.database import Database


@pytest.fixture(scope="module")
def postgres_url(postgres):
    return postgres.create_database()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/surefix.db"
    return request.getfixturevalue("postgres_url")


@pytest.fixture
def db(database_url):
    database = Database(database_url)
    database.migrate()
    sites.put_site(database, "a")
    yield database
    if database_url.startswith("postgresql"):  # quicker than a new database for each test
        with database.write() as session:
            session.execute(text("DROP SCHEMA public CASCADE; CREATE SCHEMA public"))
    database.close()


def run_concurrently(work, count=6):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, range(count)))
