"""Copying every row from one database to another, of the same kind or not."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from surefix.store.tables import Base

_ROWS_PER_CHUNK, _BLOB_ROWS_PER_CHUNK = 5000, 4  # a blob has up to hundreds of megabytes


def delete_rows(session: Session) -> None:
    for table in reversed(Base.metadata.sorted_tables):
        session.execute(table.delete())


def copy_rows(source: Session, target: Session) -> None:
    """Fill an empty database from a snapshot of `source`, which must be a new session."""
    if _is_postgresql(source):  # SQLite's transactions are always snapshots
        source.connection(execution_options={"isolation_level": "REPEATABLE READ"})
    for table in Base.metadata.sorted_tables:
        has_blobs = any(column.type.python_type is bytes for column in table.columns)
        chunk_size = _BLOB_ROWS_PER_CHUNK if has_blobs else _ROWS_PER_CHUNK
        if _is_postgresql(source) or _is_postgresql(target):
            for rows in source.execute(select(table).execution_options(yield_per=chunk_size)).partitions():
                target.execute(table.insert(), [row._asdict() for row in rows])
        else:  # between SQLite databases no value needs converting, which takes most of the time
            cursor = source.connection().exec_driver_sql(str(select(table).compile(source.bind)))
            statement = str(table.insert().compile(target.bind))
            while rows := cursor.fetchmany(chunk_size):
                target.connection().exec_driver_sql(statement, list(map(tuple, rows)))
        if _is_postgresql(target) and (serial := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, serial.name)
            target.execute(select(func.setval(sequence, func.max(serial))))


def _is_postgresql(session: Session) -> bool:
    return session.get_bind().dialect.name == "postgresql"
