from contextlib import ExitStack

import pytest

from surefix.service.runtime.backup import create_backup, restore_backup
from surefix.service.runtime.settings import Settings
from tests.operations.site import SURVEY
from tests.servers import start_server


@pytest.fixture(scope="session")
def backup_file(tmp_path_factory):
    """The backup of a server whose site `a` has the models 1 and 2."""
    directory = tmp_path_factory.mktemp("original")
    server = start_server(directory / "data")
    try:
        server.add_site("a", SURVEY)
        assert [server.train("a")["model"] for _ in range(2)] == [1, 2]
        with (directory / "backup.zip").open("wb") as file:
            create_backup(server.backend.settings, file)
    finally:
        server.stop()
    return directory / "backup.zip"


@pytest.fixture
def restore_site(backup_file):
    """Puts that site in the database that the given settings name."""

    def restore_into(**settings):
        with backup_file.open("rb") as file:
            restore_backup(Settings(**settings), file)

    return restore_into


@pytest.fixture
def enter_context():
    """Keeps a process or a client open until the test ends."""
    with ExitStack() as stack:
        yield stack.enter_context
