"""Results that are kept on disk between sections and runs. Timings must not use them.

Trained models are kept only if SUREFIX_BENCH_CACHE names a directory, because they are large. The peers'
predictions are also kept without it, in ~/.cache/surefix-bench. Each key is a digest of all inputs and of
the code, so an entry is never stale.
"""

import dataclasses
import os
from pathlib import Path

import joblib  # type: ignore[import-untyped]

from surefix.engine.data.scans import Scans
from surefix.engine.estimators.interface import Estimator
from surefix.engine.kernel_cache import ENGINE_DIRECTORY, compute_source_digest
from surefix.engine.model import Model
from surefix.engine.training import train
from surefix.formats.model_file import load_model, save_model

CACHE_VARIABLE = "SUREFIX_BENCH_CACHE"


def open_cache_directory() -> Path:
    directory = Path(os.environ.get(CACHE_VARIABLE) or Path.home() / ".cache/surefix-bench")
    directory.mkdir(parents=True, exist_ok=True)
    return directory


def train_cached(survey: Scans, estimator: Estimator | None = None) -> Model:
    """`train(survey, estimator)`, from the cache if there is one."""
    if not os.environ.get(CACHE_VARIABLE):
        return train(survey, estimator)
    columns = [getattr(survey, field.name) for field in dataclasses.fields(survey)]
    key = joblib.hash([compute_source_digest(ENGINE_DIRECTORY), estimator, columns])
    path = open_cache_directory() / f"{key}.model"
    if not path.exists():
        save_model(train(survey, estimator), path)
    return load_model(path)
