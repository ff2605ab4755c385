"""Opening the database that the settings name."""

from sqlalchemy.exc import DBAPIError

from surefix.errors import InputError, UnavailableError
from surefix.service.runtime.settings import Settings
from surefix.store.database import Database


def has_database(settings: Settings) -> bool:
    """False if the settings name the default SQLite file and it does not exist."""
    return bool(settings.database_url) or (settings.data / "surefix.db").exists()


def open_database(settings: Settings, *, create: bool = True) -> Database:
    """The database, migrated. A new data directory is accessible to its owner only."""
    if not has_database(settings):
        if not create:
            raise InputError(
                f"There is no server data in {settings.data}; name the server's directory with --data."
            )
        settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
    database = Database(settings.database)
    try:
        database.migrate()
    except (UnavailableError, DBAPIError) as error:
        cause = getattr(error, "orig", None) or getattr(error.__cause__, "orig", error)
        raise InputError(f"The database cannot be opened: {cause}") from None
    return database
