"""`surefix fit --aps`, and the same through the library."""

import polars as pl
import pytest

import surefix as library
from surefix.formats.report.page import render_report
from surefix.formats.scan_file import write_csv
from surefix.formats.scans.table import from_scans
from surefix.simulator import Building
from tests.engine.layout.support import create_layout, remove_positions


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    """With the positions of two APs swapped."""
    directory, building = tmp_path_factory.mktemp("no_survey"), Building(seed=2)
    aps = create_layout(building, building.transmitters.xy_m[[1, 0, 2, 3, 4, 5]]).aps
    pl.DataFrame([ap._asdict() for ap in aps]).write_csv(directory / "aps.csv")
    (directory / "walk.csv").write_bytes(write_csv(from_scans(remove_positions(building.walk(200)))))
    return directory


def test_fit_warns_and_asks_for_check_points(surefix, directory):
    arguments = [
        "--aps",
        "aps.csv",
        "--area=-1,-1,29,17",
        "--unlabelled",
        "walk.csv",
        "--output",
        "site.model",
    ]
    messages = surefix("fit", *arguments, cwd=directory).stderr
    assert "seem to be swapped" in messages
    assert "survey 10 check points" in messages
    fixes = pl.read_csv(surefix("locate", "site.model", "walk.csv", cwd=directory).stdout.encode())
    assert set(fixes["calibration"]) == {"model"}
    assert fixes["radius_m"].median() < 6


def test_the_library_reports_that_nothing_was_measured(directory, caplog):
    model = library.train(aps=directory / "aps.csv", area=(0, 0, 28, 16), unlabelled=[directory / "walk.csv"])
    report = model.report
    assert "seem to be swapped" in caplog.text
    assert (report["basis"], report["calibration"], report["calibration_places"]) == ("model", "model", 0)
    assert report["layout"]["check_points_needed"] == len(report["survey_next"]) == 10
    assert report["verdict"]["grade"] != "good"
    page = render_report(report, "Site")
    assert "carry no guarantee" in page
    assert "circles held the true position" not in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give a SURVEY file"),
        (["--unlabelled", "walk.csv"], "need the APs' positions"),
        (["--aps", "aps.csv", "--area", "large"], "four numbers"),
        (["--aps", "aps.csv", "--area", "0,0,5"], "XMIN < XMAX"),
    ],
)
def test_bad_options_are_explained(surefix, directory, arguments, message):
    done = surefix("fit", *arguments, "--output", "bad.model", cwd=directory, check=False)
    assert done.returncode
    assert message in " ".join(done.stderr.replace("│", " ").split())
    assert not (directory / "bad.model").exists()
