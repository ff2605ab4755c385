"""A simulated building whose AP positions are known."""

import pytest

from surefix.engine.training import train
from surefix.simulator import Building, Phone
from tests.engine.layout.support import create_layout


@pytest.fixture(scope="module")
def building():
    return Building(seed=2, aps=6)


@pytest.fixture(scope="module")
def walks(building):
    return building.walk(150, [Phone("a"), Phone("b")], movement=True)


@pytest.fixture(scope="module")
def test_scans(building, walks):
    return building.scan_at(*building.random_points(400))


@pytest.fixture(scope="module")
def walked_model(building, walks):
    return train(None, layout=create_layout(building), unlabelled=walks)
