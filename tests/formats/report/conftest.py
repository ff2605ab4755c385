import json
from pathlib import Path

import pytest


@pytest.fixture
def report():
    """The report that release 0.1.0 stored for a simulated building with two floors."""
    return json.loads(Path(__file__).with_name("report-0.1.0.json").read_text(encoding="utf-8"))
