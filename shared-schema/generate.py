"""Write openapi.json from the code. A test fails until this is run after a change to the API."""

import json
from pathlib import Path

from surefix.api.app import create_api

Path(__file__).with_name("openapi.json").write_text(json.dumps(create_api().openapi(), indent=2) + "\n")
