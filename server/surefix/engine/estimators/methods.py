"""The estimators, by the names that users give them."""

import inspect
from typing import Any

from surefix.engine.estimators.baselines.forest import Forest
from surefix.engine.estimators.baselines.knn import Knn
from surefix.engine.estimators.interface import Estimator
from surefix.engine.estimators.radiomap import RadioMap
from surefix.errors import InputError

METHODS: dict[str, type[Estimator]] = {"radiomap": RadioMap, "forest": Forest, "knn": Knn}


def create_estimator(method: str, /, **settings: Any) -> Estimator:
    """An unfitted estimator."""
    if method not in METHODS:
        raise InputError(f"there is no method {method!r}; choose from {', '.join(METHODS)}")
    parameters = inspect.signature(METHODS[method]).parameters
    if unknown := sorted(settings.keys() - parameters):
        raise InputError(f"{method} has no setting {unknown[0]!r}; it has {', '.join(parameters)}")
    return METHODS[method](**settings)
