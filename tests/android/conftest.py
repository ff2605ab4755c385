"""The Kotlin tests that need a server. `android-app/check` runs them; a plain `pytest` does not."""

import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

ANDROID_DIRECTORY = Path(__file__).parents[2] / "android-app"
TEST_TASKS = {"core": "test", "sdk": "testDebugUnitTest", "app": "testDebugUnitTest"}


@pytest.fixture(scope="session")
def run_junit():
    """Runs the Kotlin test class `class_name`, with `variables` as SUREFIX_TEST_* variables."""

    def run_test_class(class_name, **variables):
        module = class_name.split(".")[2]
        task = TEST_TASKS[module]
        environment = os.environ | {
            f"SUREFIX_TEST_{name.upper()}": str(value) for name, value in variables.items()
        }
        command = [
            ANDROID_DIRECTORY / "tools/gradle",
            "--quiet",
            "-Plive",
            f":{module}:{task}",
            "--tests",
            class_name,
        ]
        status = subprocess.run(command, env=environment, timeout=900).returncode
        report = ElementTree.parse(
            ANDROID_DIRECTORY / module / "build/test-results" / task / f"TEST-{class_name}.xml"
        )
        print(report.findtext("system-out"), *(failure.text[:3000] for failure in report.iter("failure")))
        assert status == 0
        assert int(report.getroot().get("tests")) > int(report.getroot().get("skipped")) == 0

    return run_test_class
