"""One server for each test file, with a trained and georeferenced site named `hq`."""

import uuid

import pytest

from surefix.simulator import Building
from surefix.simulator.picture import floor_plan
from tests.api.sites.control_points import GEOREFERENCE
from tests.servers import start_server


@pytest.fixture(scope="session")
def building():
    return Building(3)


@pytest.fixture(scope="session")
def plan_image(building):
    return floor_plan(building.layout, 0)


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory, building):
    running = start_server(tmp_path_factory.mktemp("maps"))
    try:
        running.add_site("hq", building.survey(2, 3))
        assert running.train("hq")["state"] == "succeeded"
        running.admin.put("/v1/sites/hq/georeference", json=GEOREFERENCE).raise_for_status()
        yield running
    finally:
        running.stop()


@pytest.fixture
def site(shared_server):
    """The path of a new, empty site."""
    name = uuid.uuid4().hex
    shared_server.add_site(name)
    return f"/v1/sites/{name}"
