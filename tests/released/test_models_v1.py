"""Model files of release 0.1.0 give the fixes that they gave then."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest

from surefix.engine.locator import Locator
from surefix.formats.model_file import dump_model, parse_model
from surefix.formats.scan_file import read_scans

FIXTURES = Path(__file__).parent / "models_v1"


def load_fixture(method):
    return parse_model(gzip.decompress((FIXTURES / f"{method}.model.gz").read_bytes()))


@pytest.mark.parametrize("method", ["radiomap", "forest", "knn"])
@pytest.mark.parametrize(("replay", "ranged"), [("all", None), ("two ranges", 2)])
def test_fixes_are_unchanged_also_after_saving_again(method, replay, ranged):
    expected = json.loads((FIXTURES / "fixes.json").read_text())[f"{method}, {replay}"]
    migrated = load_fixture(method)
    for model in (migrated, parse_model(dump_model(migrated))):
        fixes = Locator(model).locate_all(read_scans(FIXTURES / "scans.csv"), 0.8, ranged=ranged)
        assert fixes.status.tolist() == expected["status"]
        numbers = np.column_stack([fixes.floor, fixes.xy_m, fixes.radius_m, fixes.half_m])
        assert numbers == pytest.approx(np.array(expected["numbers"]), abs=0.02)
        assert (model.format_version, model.report["method"]) == (1, method)
