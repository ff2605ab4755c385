import pytest

from surefix.service.training.fitting import fit_model
from surefix.simulator import Building


@pytest.fixture(scope="package")
def building():
    return Building(7)


@pytest.fixture(scope="package")
def survey(building):
    return building.survey(2, 5)


@pytest.fixture(scope="package")
def model(survey):
    return fit_model(survey)
