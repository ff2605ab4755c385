import os
import shutil
import subprocess
import sys
import time

import pytest

from surefix.engine.kernel_cache import ENGINE_DIRECTORY, remove_unused_directories

PROGRAM = """
from surefix.engine.estimators.radiomap.signals.range import compute_range_weight as kernel
print(kernel(1.0), sum(kernel.dispatcher.stats.cache_hits.values()))
"""


@pytest.fixture
def run_kernel(tmp_path):
    """Runs one kernel of a copy of the package, and returns its result and its number of cache hits."""
    shutil.copytree(ENGINE_DIRECTORY.parent, tmp_path / "surefix", ignore=shutil.ignore_patterns("console"))

    def run(cache_directory):
        environment = os.environ | {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(cache_directory)}
        output = subprocess.check_output(
            [sys.executable, "-c", PROGRAM], env=environment, cwd=tmp_path, text=True
        )
        return tuple(map(float, output.split()))

    return run


def test_a_change_in_another_file_is_compiled_and_nothing_is_written_to_the_package(run_kernel, tmp_path):
    weight, hit_count = run_kernel(tmp_path / "cache")
    assert (hit_count, run_kernel(tmp_path / "cache")) == (0, (weight, 1))
    source = tmp_path / "surefix/engine/fast_math.py"
    source.write_text(source.read_text().replace("1.442695", "2.885390"))
    assert run_kernel(tmp_path / "cache") == (pytest.approx(weight**2, rel=0.02), 0)
    assert not list((tmp_path / "surefix").rglob("*.pickle"))


def test_kernels_run_with_no_writable_directory(run_kernel, tmp_path):
    (tmp_path / "file").touch()
    assert run_kernel(tmp_path / "file/cache") == (pytest.approx(0.367, abs=0.01), 0)


def test_a_truncated_cache_file_is_compiled_again(run_kernel, tmp_path):
    weight, _ = run_kernel(tmp_path / "cache")
    for path in (tmp_path / "cache").rglob("*.pickle"):
        path.write_bytes(path.read_bytes()[:1000])
    assert run_kernel(tmp_path / "cache") == (weight, 0)


def test_only_kernel_directories_unused_for_a_month_are_removed(tmp_path):
    ages_days = {f"kernels-{'a' * 20}": 31, f"kernels-{'b' * 20}": 29, "kernels-of-the-user": 400}
    for name, age_days in ages_days.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "kernel.pickle").touch()
        os.utime(tmp_path / name, (time.time() - age_days * 86400,) * 2)
    remove_unused_directories(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == list(ages_days)[1:]
