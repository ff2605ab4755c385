"""Fixtures and rules that hold for every suite."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.servers", "tests.daemons", "tests.databases"]

ROOT = Path(__file__).parent.parent
UNDER_CI = os.environ.get("CI", "").lower() in ("true", "1")

settings.register_profile(
    "surefix",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("surefix")


def _fail_if_skipped(report):
    if UNDER_CI and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"Under CI a skip is a failure. {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped((yield))


@pytest.fixture(scope="session")
def datasets():
    """The folder of real measurements."""
    folder = ROOT / os.environ.get("SUREFIX_DATASETS", "../shared/data")
    if not (folder / "apartment").is_dir():
        pytest.skip(f"the real measurements are not in {folder}; set SUREFIX_DATASETS")
    return folder.resolve()


@pytest.fixture(scope="session")
def surefix():
    """Runs the command line in a new process; unless `check` is false, it must succeed."""

    def run(*args, check=True, **options):
        command = [sys.executable, "-m", "surefix.cli", *map(str, args)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == 0 or not check, done.stderr
        return done

    return run
