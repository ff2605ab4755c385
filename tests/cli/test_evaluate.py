"""`surefix evaluate` and its page."""

import base64
import json
from xml.etree import ElementTree

import pytest

from surefix.formats.scan_file import write_csv
from surefix.formats.scans.table import from_scans
from surefix.simulator import Building
from tests.formats.report.support import ParsedPage


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory, building = tmp_path_factory.mktemp("evaluate"), Building(7)
    for name, scans in (
        ("survey", building.survey(4, 4)),
        ("test", building.scan_at(*building.random_points(50))),
    ):
        (directory / f"{name}.csv").write_bytes(write_csv(from_scans(scans)))
    return directory


def test_prints_a_summary_and_writes_a_self_contained_page(surefix, directory):
    summary = surefix(
        "evaluate", "survey.csv", "--test", "test.csv", "--report", "r.html", cwd=directory
    ).stdout
    for expected in ("radiomap", "forest", "knn", "RMSE", "separate test scans", "9 fixes in 10", "phones"):
        assert expected in summary
    assert max(map(len, summary.splitlines())) <= 80

    page = ParsedPage((directory / "r.html").read_text(encoding="utf-8"))
    for expected in (
        "What to do",
        "ranges by RSSIs",
        "Estimated AP positions",
        "Clusters",
        "Precision",
        "Trained on",
    ):
        assert expected in page.text
    assert not {"script", "link", "a"} & {tag for tag, _ in page.tags}
    images = [attributes["src"].split(",") for tag, attributes in page.tags if tag == "img"]
    assert len(images) == 5
    for kind, data in images:
        assert kind == "data:image/svg+xml;base64"
        assert ElementTree.fromstring(base64.b64decode(data)).tag.endswith("svg")


def test_json_of_one_method_with_a_strict_split(surefix, directory):
    options = ["--method", "forest", "--signals", "ranges", "--split", "--quick", "--json"]
    evaluation = json.loads(surefix("evaluate", directory / "survey.csv", *options).stdout)
    assert [row["method"] for row in evaluation["methods"]] == ["forest"]
    assert evaluation["report"]["basis"] == "split"
    assert evaluation["report"]["scored_places"] < evaluation["report"]["survey"]["places"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--report", "survey.csv"], "overwrite"),
        (["--report", "nowhere/r.html"], "nowhere"),
        (["--need-m", "nan"], "--need-m"),
    ],
)
def test_an_invalid_option_is_refused_and_overwrites_nothing(surefix, directory, options, expected):
    before = (directory / "survey.csv").read_bytes()
    process = surefix("evaluate", "survey.csv", *options, cwd=directory, check=False)
    assert process.returncode
    assert expected in process.stderr
    assert (directory / "survey.csv").read_bytes() == before
