"""The contract in shared-schema, and generated requests against it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from surefix.api.app import create_api
from surefix.api.schemas import common, fixes, keys, sites, surveys, training

SCHEMA_DIRECTORY = Path(__file__).parents[2] / "shared-schema"
SCHEMAS = {
    name: value
    for module in (common, fixes, keys, sites, surveys, training)
    for name, value in vars(module).items()
}
EXAMPLES = os.environ.get("SUREFIX_FUZZ_EXAMPLES", "8")  # for each route; raise it for a longer search


def test_the_document_is_current():
    assert json.loads((SCHEMA_DIRECTORY / "openapi.json").read_text()) == create_api().openapi(), (
        "run `make schema`"
    )


@pytest.mark.parametrize(
    "path", sorted((SCHEMA_DIRECTORY / "examples").iterdir()), ids=lambda path: path.stem
)
def test_example_matches_its_schema(path):
    schema = SCHEMAS[path.name.split(".")[0]]
    message = schema.model_validate_json(path.read_text())
    assert message.model_dump(mode="json", exclude_unset=True) == json.loads(path.read_text())


def test_generated_requests_get_no_server_error(trained, tmp_path):
    # Most requests go to the trained site, so that they get past its 404.
    (tmp_path / "schemathesis.toml").write_text('hooks = "hooks"\n[parameters]\n"path.site" = "a"\n')
    (tmp_path / "hooks.py").write_text(
        'import schemathesis\nschemathesis.serializer.alias("application/zip", "application/octet-stream")\n'
    )
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{trained.url}/openapi.json"]
    command += ["--header", f"Authorization: Bearer {trained.admin_key}", "--checks", checks]
    command += [
        "--phases",
        "fuzzing",
        "--max-examples",
        EXAMPLES,
        "--seed",
        "1",
        "--generation-database",
        "none",
    ]
    command += ["--exclude-operation-id", "stream_events"]  # its response never ends
    command += ["--exclude-operation-id", "delete_site", "--suppress-health-check", "all"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
