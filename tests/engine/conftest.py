import pytest

from surefix.engine.training import train
from surefix.simulator import Building
from tests.engine.support import SITE


@pytest.fixture
def building():
    """The same building each time, with its noise starting afresh whatever ran before."""
    return Building(**SITE)


@pytest.fixture(scope="session")
def model():
    return train(Building(**SITE).survey(spacing_m=1.7, scans_each=6))
