import io
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from surefix.cli.main import app
from surefix.errors import InputError
from surefix.formats.scan_file import write_csv
from surefix.formats.scans.table import from_scans
from surefix.simulator import Building

HEADER = "scan_id,status,floor,x_m,y_m,radius_m,x_min_m,x_max_m,y_min_m,y_max_m,ranged,floors,calibration"


def invoke(*args):
    """In this process, which is quicker than the `surefix` fixture."""
    result = CliRunner().invoke(app, [str(arg) for arg in args], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def run_locate(*args):
    printed = invoke("locate", *args).stdout
    assert printed.startswith(HEADER + "\n")
    return pl.read_csv(io.StringIO(printed))


def save_scans(path, scans):
    path.write_bytes(write_csv(from_scans(scans)))
    return path


def compute_errors(fixes, scans):
    return np.hypot(*(fixes.select("x_m", "y_m").to_numpy() - scans.xy_m).T)


@pytest.fixture
def building():
    return Building(1, size_m=(16, 12))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Fitted on two files that use the same scan ids, one for each half of the building."""
    directory = tmp_path_factory.mktemp("fit")
    survey = Building(1, size_m=(16, 12)).survey(1.5)
    west = survey.xy_m[:, 0] < 8
    halves = (
        save_scans(directory / "west.csv", survey.take(west)),
        save_scans(directory / "east.csv", survey.take(~west)),
    )
    assert f"{len(survey)} scans" in invoke("fit", *halves, "--output", directory / "site.model").stderr
    return directory / "site.model"


def test_fixes_come_in_file_order_with_regions(model, building, tmp_path):
    scans = building.scan_at(*building.random_points(200))
    fixes = run_locate(model, save_scans(tmp_path / "scans.csv", scans))
    assert fixes["scan_id"].to_list() == [f"s{i}" for i in range(200)]
    assert np.nanmedian(compute_errors(fixes, scans)) < 1
    assert np.mean(compute_errors(fixes, scans) <= fixes["radius_m"].to_numpy()) > 0.75
    x, y = pl.Series(scans.xy_m[:, 0]), pl.Series(scans.xy_m[:, 1])
    inside = x.is_between(fixes["x_min_m"], fixes["x_max_m"]) & y.is_between(
        fixes["y_min_m"], fixes["y_max_m"]
    )
    assert inside.mean() > 0.75
    assert fixes["ranged"].is_null().all()
    assert (
        run_locate(model, tmp_path / "scans.csv", "--confidence", 0.5)["radius_m"].mean()
        < fixes["radius_m"].mean()
    )


def test_ranged_lists_the_aps_asked(model, building, tmp_path):
    path = save_scans(tmp_path / "scans.csv", building.scan_at(*building.random_points(20)))
    for asked in run_locate(model, path, "--ranged", 2)["ranged"].str.split(" "):
        assert len(asked) == 2
        assert set(asked) <= set(building.aps)
    assert run_locate(model, path, "--ranged", 0)["ranged"].is_null().all()


def test_tracking_beats_single_scans(model, building, tmp_path):
    walk = building.walk(60, rate_hz=2)
    path = save_scans(tmp_path / "walk.csv", walk)
    single, tracked = (
        compute_errors(run_locate(model, path, "--ranged", 1, *more), walk) for more in ([], ["--track"])
    )
    assert np.nanmean(tracked) < np.nanmean(single)


def test_no_fix_leaves_the_numbers_empty_and_ids_stay_text(model, tmp_path):
    (tmp_path / "scans.csv").write_text("scan_id,ap,rssi_dbm\n=1+1,stranger,-50\n")
    assert (
        invoke("locate", model, tmp_path / "scans.csv").stdout
        == f"{HEADER}\n'=1+1,no_known_ap,,,,,,,,,,,survey\n"
    )


def test_a_confidence_above_the_maximum_gives_points_and_a_warning(model, building, tmp_path):
    result = invoke(
        "locate",
        model,
        save_scans(tmp_path / "scans.csv", building.scan_at(0, (5, 5))),
        "--confidence",
        0.999,
    )
    assert "a confidence of at most 0.9" in result.stderr
    assert result.stdout.splitlines()[1].startswith("s0,ok,0,")
    assert result.stdout.endswith(",,,,,,,0,survey\n")


@pytest.mark.parametrize(
    "options",
    [
        ["--method", "forest", "--signals", "ranges", "--trees", 10, "--split"],
        ["--method", "knn", "--clusters", 2, "--ranges", 3, "--no-std", "--strategy", "range"],
    ],
)
def test_the_published_methods(options, building, tmp_path):
    invoke("fit", save_scans(tmp_path / "survey.csv", building.survey()), "-o", tmp_path / "m", *options)
    scans = building.scan_at(*building.random_points(30))
    assert (
        np.median(
            compute_errors(run_locate(tmp_path / "m", save_scans(tmp_path / "scans.csv", scans)), scans)
        )
        < 3
    )


def test_fit_says_when_the_survey_is_too_small_for_regions(building, tmp_path):
    survey = save_scans(tmp_path / "survey.csv", building.scan_at(*building.random_points(4), scans_each=5))
    assert "it supports is 80%" in invoke("fit", survey, "-o", tmp_path / "m").stderr


def test_a_failed_fit_overwrites_nothing(building, tmp_path):
    survey, old = save_scans(tmp_path / "survey.csv", building.survey()), tmp_path / "old.model"
    old.write_text("old")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for options, message in [
        (["-o", survey], "overwrite the scan file"),
        (["-o", tmp_path / "first-survey.TSV.gz"], "overwrite the scan file"),
        (["-o", old, "--trees", 5], "trees"),
        (["-o", tmp_path / "missing/m"], "cannot write"),
    ]:
        with pytest.raises(InputError, match=message):
            invoke("fit", survey, *options)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_errors_are_one_line(surefix, model, tmp_path):
    (tmp_path / "bad.csv").write_text("scan_id,ap,rtt_m\ns,A,far\n")
    for args, message in [
        ([model, tmp_path / "bad.csv"], "bad.csv: row 2, rtt_m"),
        ([tmp_path / "missing", tmp_path / "bad.csv"], "missing: No such file"),
        ([tmp_path / "bad.csv", model.with_name("west.csv")], "bad.csv: "),
        ([model, tmp_path / "bad.csv", "--confidence", 90], "between 0 and 1"),
    ]:
        process = surefix("locate", *args, check=False)
        assert (process.returncode, process.stdout) == (1, "")
        assert process.stderr.splitlines()[-1].startswith("Error: ")
        assert message in process.stderr.splitlines()[-1]


def test_the_column_option_answers_the_readers_question(surefix, building, tmp_path):
    path, model_path = save_scans(tmp_path / "survey.csv", building.survey(3, 2)), tmp_path / "m"
    path.write_text(path.read_text().replace("x_m", "along", 1))
    assert "--column" in surefix("fit", path, "-o", model_path, check=False).stderr
    assert "along" in invoke("fit", path, "-o", model_path, "--column", "x_m=along").stderr
    assert (run_locate(model_path, path, "--column", "along=ignore")["status"] == "ok").all()


def test_start_up_imports_no_heavy_library():
    code = "import sys, surefix.cli.main; print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"numpy", "polars", "pydantic", "sqlalchemy", "httpx", "rich"} & set(modules)


def test_a_model_in_place_of_the_scan_file_is_named_as_such(model):
    with pytest.raises(InputError, match="such as a model file"):
        invoke("locate", model, model)
