"""Connections, transactions and migrations, alike on SQLite and PostgreSQL."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from sqlalchemy import Connection, Engine, StaticPool, create_engine, event, exc, inspect, make_url, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from surefix.errors import InputError, UnavailableError
from surefix.store.tables.base import Base

MIGRATIONS = Path(__file__).with_name("migrations")
_LOCK_TIMEOUT_S = 60  # longer than the largest import holds SQLite's one write lock
_CONNECT_TIMEOUT_S = 3  # a database on the same network connects in milliseconds


class Database:
    def __init__(self, url_or_engine: str | Engine) -> None:
        self.engine = _create_engine(url_or_engine) if isinstance(url_or_engine, str) else url_or_engine
        self._writer = self.engine.execution_options(writing=True)

    @contextmanager
    def read(self) -> Iterator[Session]:
        """A session for queries. Rows stay readable after it closes."""
        with _translate_errors(), Session(self.engine) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction, which is on disk when the block ends and undone if it raises."""
        with _translate_errors(), Session(self._writer, expire_on_commit=False) as session, session.begin():
            yield session

    def ping(self) -> None:
        with self.read() as session:
            session.execute(text("SELECT 1"))

    def migrate(self) -> None:
        """Bring the tables up to date. Safe when several processes start together."""
        from alembic import command, config, util

        with self.write() as session:
            lock_server(session)
            settings = config.Config(attributes={"connection": session.connection()})
            settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            try:
                command.upgrade(settings, "head")
            except util.CommandError as error:
                raise InputError(
                    f"A newer Surefix wrote this database; upgrade to open it ({error})."
                ) from error

    def close(self) -> None:
        self.engine.dispose()


@contextmanager
def open_anonymous_database() -> Iterator[tuple[Database, IO[bytes]]]:
    """An empty SQLite database and its file, which has no name, so that not even SIGKILL leaves it behind."""
    with tempfile.NamedTemporaryFile(delete=False) as file:
        engine = create_engine(f"sqlite:///{file.name}", hide_parameters=True, poolclass=StaticPool)
        with engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=MEMORY")  # a journal file would need the name
        Path(file.name).unlink()
        with closing(Database(engine)) as database:
            yield database, file


def upsert_rows(session: Session, table: type[Base], rows: Iterable[Mapping[str, Any]]) -> None:
    """Insert `rows`. Each replaces the stored or earlier row that has the same primary key."""
    mapper, dialect = inspect(table), session.get_bind().dialect.name
    key_names = [column.name for column in mapper.primary_key]
    if unique_rows := {tuple(row[name] for name in key_names): row for row in rows}:
        statement = (sqlite.insert if dialect == "sqlite" else postgresql.insert)(table)
        values = {column.name: column for column in statement.excluded if column.name not in key_names}
        statement = statement.on_conflict_do_update(index_elements=key_names, set_=values)
        session.connection().execute(statement, list(unique_rows.values()))


def lock_server(session: Session, name: str = "surefix") -> None:
    """Take the advisory lock `name` until the transaction ends. SQLite serializes all writers anyway."""
    if session.get_bind().dialect.name == "postgresql":
        session.execute(text("SELECT pg_advisory_xact_lock(hashtext(:name))"), {"name": name})


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
        cause = getattr(error, "orig", error)
        if (
            getattr(cause, "sqlite_errorname", "") == "SQLITE_FULL"
            or getattr(cause, "sqlstate", "") == "53100"
        ):
            raise UnavailableError("The database's disk is full; nothing was stored.") from error
        raise UnavailableError("The database cannot be reached or written to.") from error


def _create_engine(url: str) -> Engine:
    try:
        parsed_url = make_url(url)
    except exc.ArgumentError, ValueError:
        raise InputError("The database URL should look like postgresql://user:password@host/name.") from None
    # Parameters are hidden because errors are logged, and parameters hold positions.
    if parsed_url.get_backend_name() == "sqlite":
        _restrict_permissions(parsed_url.database or ":memory:")
        engine = create_engine(
            parsed_url,
            hide_parameters=True,
            max_overflow=-1,  # no limit, or writers that wait for the lock would leave readers no connection
            connect_args={"timeout": _LOCK_TIMEOUT_S},
        )
        event.listen(engine, "connect", _prepare_sqlite)
        event.listen(engine, "begin", _begin_sqlite)
        return engine
    if parsed_url.get_backend_name() not in ("postgresql", "postgres"):
        raise InputError(f"Surefix stores in SQLite or PostgreSQL, not {parsed_url.get_backend_name()}.")
    try:
        return create_engine(
            parsed_url.set(drivername="postgresql+psycopg"),
            hide_parameters=True,
            pool_pre_ping=True,
            connect_args={"connect_timeout": _CONNECT_TIMEOUT_S, "tcp_user_timeout": 10_000},
        )
    except ImportError:
        raise InputError("PostgreSQL needs its driver: pip install 'surefix[cluster]'.") from None


def _restrict_permissions(database: str) -> None:
    """Make the database's files readable by their owner only. SQLite copies the mode to new WAL files."""
    if database == ":memory:":
        return
    with suppress(OSError):  # it exists already, or connecting will report why it cannot
        Path(database).touch(0o600, exist_ok=False)
    for suffix in ("", "-wal", "-shm"):
        with suppress(OSError):  # absent, or owned by another user
            Path(database + suffix).chmod(0o600)


def _prepare_sqlite(connection: Any, _record: object) -> None:
    connection.isolation_level = None  # transactions begin in _begin_sqlite
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "journal_size_limit=16777216"):
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    # A transaction that reads first and asks for the write lock later fails instead of waiting.
    connection.exec_driver_sql(
        "BEGIN IMMEDIATE" if connection.get_execution_options().get("writing") else "BEGIN"
    )
