"""Wrote the files in this directory. It runs only with commit 186d541 on PYTHONPATH."""

import gzip
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from surefix.formats.scan_table import from_scans
from surefix.service.fitting import fit_model

from surefix.engine.locator import Locator
from surefix.formats.model_file import dump_model
from surefix.formats.scan_file import read_scans, write_csv
from surefix.simulator import Building, Phone

DIRECTORY = Path(__file__).parent
SETTINGS = {"radiomap": {}, "forest": {"trees": 5}, "knn": {"clusters": 2}}
REPLAYS = {"all": {}, "two ranges": {"ranged": 2}}


def remove_separators(scans):
    """Release 0.1.0 stored such a BSSID as it was written."""
    return replace(scans, aps=(*scans.aps[:-1], scans.aps[-1].replace(":", "")))


building = Building(4, floors=2, aps=6, size_m=(9.0, 6.0))
survey = remove_separators(building.survey(1.8, 2, phone=Phone("surveyor")))
scans = remove_separators(building.scan_at(*building.random_points(30), phone=Phone("surveyor")))
(DIRECTORY / "scans.csv").write_bytes(write_csv(from_scans(scans)))
scans, expected = read_scans(DIRECTORY / "scans.csv", survey=False), {}
for method, settings in SETTINGS.items():
    model = fit_model(survey, method, settings)
    (DIRECTORY / f"{method}.model.gz").write_bytes(gzip.compress(dump_model(model), mtime=0))
    for name, options in REPLAYS.items():
        fixes = Locator(model).locate_all(scans, 0.8, **options)
        numbers = np.column_stack([fixes.floor, fixes.xy_m, fixes.radius_m, fixes.half_m])
        expected[f"{method}, {name}"] = {
            "status": fixes.status.tolist(),
            "numbers": numbers.round(3).tolist(),
        }
(DIRECTORY / "fixes.json").write_text(json.dumps(expected) + "\n")
