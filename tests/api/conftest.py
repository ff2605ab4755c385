import shutil

import pytest

from surefix.simulator import Building, readings_of
from tests.servers import start_server


@pytest.fixture(scope="session")
def building():
    return Building(1, size_m=(16, 10))


@pytest.fixture(scope="session")
def survey(building):
    return building.survey(spacing_m=2, scans_each=4)


@pytest.fixture(scope="session")
def scan(building):
    """A locate request from (7, 4)."""
    return {"readings": readings_of(building.scan_at(0, [7, 4]), 0)}


@pytest.fixture(scope="session")
def trained_directory(tmp_path_factory, survey):
    """The data directory of a stopped server whose site `a` has a model. Tests use copies of it."""
    directory = tmp_path_factory.mktemp("trained")
    server = start_server(directory)
    try:
        server.add_site("a", survey)
        job = server.train("a")
        assert job["activated"], job
    finally:
        server.stop()
    return directory


@pytest.fixture(scope="module")
def trained(tmp_path_factory, trained_directory):
    """A server, shared by a module's tests, whose site `a` has a model."""
    server = start_server(shutil.copytree(trained_directory, tmp_path_factory.mktemp("shared") / "data"))
    yield server
    server.stop()


@pytest.fixture
def own_trained(serve, trained_directory, tmp_path):
    """Such a server for one test. After it is stopped, `serve()` restarts it."""
    return serve(shutil.copytree(trained_directory, tmp_path / "data"))
