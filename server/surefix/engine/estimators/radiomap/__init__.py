"""The default estimator. docs/method.md describes it."""

from surefix.engine.estimators.radiomap.estimator import RadioMap

__all__ = ["RadioMap"]
