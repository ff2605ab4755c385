"""The public datasets, and the default model of each."""

import os
from functools import cache
from pathlib import Path

from benchmarks.cache import train_cached
from surefix.engine.data.scans import Scans
from surefix.engine.evaluation.metrics import Run
from surefix.engine.evaluation.runs import run_replay
from surefix.engine.model import Model
from surefix.errors import InputError
from surefix.formats.scan_file import read_scans

GRIDS = ("room", "apartment", "theatre", "building", "auditorium")
WALKS = ("canteen", "laboratory", "conference", "mall", "openplan")
WALKS_WITH_STD = ("canteen", "laboratory", "conference", "mall")
RTT_SITES = GRIDS + WALKS

CREDIT = (
    "Data: room, apartment and building from Feng, Nguyen and Luo (doi:10.5281/zenodo.11558192); theatre "
    "from the same authors (doi:10.5281/zenodo.11558792); auditorium from Martin-Escalona and Zola "
    "(doi:10.3390/s23010267); canteen, laboratory, conference and mall from Yu et al.; openplan from Banin, "
    "Bar-Shalom, Dvorecki and Amizur at Intel."
)


def get_path(site: str, part: str) -> Path:
    """A site's file; `part` is "survey", "test" or, for the auditorium, "day2"."""
    directory = Path(__file__).parent.parent / os.environ.get("SUREFIX_DATASETS", "../shared/data")
    if not (directory / site).is_dir():
        raise InputError(f"the {site} dataset is not in {directory.resolve()}; set SUREFIX_DATASETS")
    return directory / site / f"{part}.csv.gz"


@cache
def load_scans(site: str, part: str) -> Scans:
    return read_scans(get_path(site, part), survey=True)


@cache
def train_model(site: str) -> Model:
    """Trained with the defaults on the survey alone."""
    return train_cached(load_scans(site, "survey"))


@cache
def replay_test(site: str) -> Run:
    """The test file through `Locator.locate_all`, with regions at 90% and 95%."""
    return run_replay(train_model(site), load_scans(site, "test"), (0.9, 0.95))
