"""Installs Surefix as users do, and runs the main job outside the checkout."""

import csv
import io
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from surefix.formats.scan_file import write_csv
from surefix.formats.scans.table import from_scans
from surefix.simulator import Building

ROOT = Path(__file__).parent.parent


def run_command(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=400)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def list_dependencies(distribution, extras=()):
    for requirement in map(Requirement, distribution.requires or []):
        if not requirement.marker or any(requirement.marker.evaluate({"extra": e}) for e in ("", *extras)):
            dependency = metadata.distribution(requirement.name)
            yield dependency
            yield from list_dependencies(dependency, requirement.extras)


def install_package(source, directory):
    """A new environment with `source` in it. Just what it declares is linked in, to save downloads."""
    venv.create(directory, symlinks=True)
    python = directory / "bin/python"
    run_command(
        sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", source, cwd=directory
    )
    packages = Path(sysconfig.get_path("purelib", vars={"base": directory}))
    [installed] = metadata.distributions(name="surefix", path=[str(packages)])
    for dependency in {dependency.name: dependency for dependency in list_dependencies(installed)}.values():
        for name in {file.parts[0] for file in dependency.files} - {"..", "__pycache__"}:
            if not (packages / name).exists():
                (packages / name).symlink_to(dependency.locate_file(name))
    return directory / "bin/surefix"


def test_a_wheel_serves_the_demo(tmp_path):
    run_command(sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT, cwd=tmp_path)
    [wheel] = tmp_path.glob("surefix-*.whl")
    output = run_command(install_package(wheel, tmp_path / "env"), "demo", "--seconds", "0", cwd=tmp_path)
    assert "curl" in output
    [package] = (tmp_path / "env").glob("lib/*/site-packages/surefix")
    source = ROOT / "server/surefix"
    files = [path for path in source.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    assert [path for path in files if not (package / path.relative_to(source)).exists()] == []


def test_an_install_from_git_fits_and_locates(tmp_path):
    if not shutil.which("git") or not (ROOT / ".git").exists():
        pytest.skip("needs git and a clone of the repository")
    surefix = install_package(f"git+{ROOT.as_uri()}", tmp_path / "env")
    building = Building(1, size_m=(14, 10))
    (tmp_path / "survey.csv").write_bytes(write_csv(from_scans(building.survey())))
    (tmp_path / "scan.csv").write_bytes(write_csv(from_scans(building.scan_at(0, (6, 4)))))
    run_command(surefix, "fit", "survey.csv", "--output", "site.model", cwd=tmp_path)
    [fix] = csv.DictReader(
        io.StringIO(run_command(surefix, "locate", "site.model", "scan.csv", cwd=tmp_path))
    )
    assert (float(fix["x_m"]), float(fix["y_m"])) == pytest.approx((6, 4), abs=2)
