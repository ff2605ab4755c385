"""The public names of `import surefix`, and the examples of docs/library.md."""

import json
import re
import subprocess
import sys
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import surefix as library
from surefix.cli.main import app
from surefix.formats.scan_file import write_csv
from surefix.formats.scans.table import from_scans
from surefix.simulator import Building

MANUAL = Path(__file__).parent.parent / "docs/library.md"


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """The variables of the manual's examples, after running them in `directory`."""
    matplotlib.use("agg")
    variables = {"directory": tmp_path_factory.mktemp("library")}
    with chdir(variables["directory"]):
        for code in re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL):
            exec(compile(code, MANUAL, "exec"), variables)
    return SimpleNamespace(**variables)


def test_the_examples_give_the_documented_results(examples):
    assert examples.fix.status == "ok"
    assert examples.tracked["scan_id"].to_list() == [f"s{index}" for index in range(60)]
    assert examples.west_model.report["survey"]["places"] < examples.model.report["survey"]["places"]
    assert (examples.report["basis"], examples.report["verdict"]["need_m"]) == ("test", 2)
    assert examples.report["errors"]["median_m"] < 1
    assert all(ax.lines or ax.collections or ax.patches for ax in examples.axes.flat)
    assert np.isfinite(examples.fixes.radius_m).all()


def test_train_gives_the_same_model_as_the_fit_command(examples):
    path = examples.directory / "command.model"
    CliRunner().invoke(app, ["fit", str(examples.directory / "survey.csv"), "-o", str(path)])
    assert path.read_bytes() == (examples.directory / "site.model").read_bytes()


def test_train_takes_a_list_of_paths_and_pandas_frames(examples):
    sources = [examples.directory / "survey.csv", pd.read_csv(examples.directory / "test.csv")]
    model = library.train(sources, "knn", clusters=2)
    assert model.report["survey"]["scans"] == examples.model.report["survey"]["scans"] + 100
    assert model.estimator.clusters == 2


def test_evaluate_scores_a_trained_model(examples):
    result = library.evaluate(examples.model, examples.directory / "test.csv", need_m=2)
    assert result["report"] == examples.report


def test_invalid_arguments_are_named(examples):
    survey = examples.directory / "survey.csv"
    for call, expected in [
        (lambda: library.train([]), "empty list"),
        (lambda: library.train(survey, "svm"), "no method 'svm'"),
        (lambda: library.train(survey, trees=3), "no setting 'trees'"),
        (lambda: library.train(survey, examples.estimator, trees=3), "trees is a setting"),
        (lambda: library.train(survey, need_m=0), "need_m"),
        (lambda: library.evaluate(examples.model), "needs `test`"),
        (lambda: library.evaluate(examples.model, survey, "knn"), "not a trained model"),
    ]:
        with pytest.raises(library.InputError, match=expected):
            call()


def test_every_public_name_resolves():
    assert all(getattr(library, name).__name__ == name for name in library.__all__)
    assert not hasattr(library, "missing_name")


def test_the_version_option_prints_the_package_version():
    assert re.fullmatch(r"\d+\.\d+\.\d+", library.__version__)
    assert CliRunner().invoke(app, ["--version"]).stdout == f"surefix {library.__version__}\n"


def test_the_import_loads_no_other_package():
    code = "import sys; before = set(sys.modules); import surefix; print(*set(sys.modules) - before)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {name.partition(".")[0] for name in modules.split()} - sys.stdlib_module_names == {"surefix"}


def test_mistapped_points_are_left_out_and_reported_unless_trusted(tmp_path):
    survey = Building(1).survey(2, 3)
    is_mistapped = np.arange(len(survey)) // 3 % 20 == 7
    path = tmp_path / "survey.csv"
    path.write_bytes(write_csv(from_scans(replace(survey, xy_m=survey.xy_m + 8 * is_mistapped[:, None]))))
    report = library.train(path).report
    assert report["survey"]["scans"] < len(survey)
    assert "left out" in report["verdict"]["headline"]
    assert report["verdict"]["advice"][0].startswith(report["left_out"][0])

    arguments = ["evaluate", str(path), "--quick", "--json"]
    result = CliRunner().invoke(app, arguments)
    assert "--trust points" in result.stderr
    assert json.loads(result.stdout)["report"] == report
    trusted = json.loads(CliRunner().invoke(app, [*arguments, "--trust", "points"]).stdout)["report"]
    assert trusted["survey"]["scans"] == len(survey)
    assert "left_out" not in trusted


def test_reading_scans_loads_no_compiler(examples):
    code = "import sys, surefix; surefix.read_scans(sys.argv[1]); print('numba' in sys.modules)"
    command = [sys.executable, "-c", code, examples.directory / "survey.csv"]
    assert subprocess.check_output(command, text=True) == "False\n"
