from datetime import UTC, datetime

from surefix.engine.evaluation.schema import wrap_report
from surefix.formats.report.page import render_report
from surefix.formats.report.text import render_summary
from tests.formats.report.support import ParsedPage

MARKUP = "<b onclick='x'>$\\a$ & \"名前\""


def test_a_report_of_release_0_1_renders_with_its_date_and_floor_names(report):
    created_at = datetime(2027, 1, 2, 10, 30, tzinfo=UTC)
    page = ParsedPage(render_report(report, "HQ", created_at=created_at, floor_names={0: "Lobby"}))
    for expected in ("2027-01-02 at 10:30 UTC", "Lobby, x =", "Floor 1, x =", "named the right floor"):
        assert expected in page.text
    assert "Floor 0" not in page.text
    assert [tag for tag, _ in page.tags].count("img") == 7


def test_user_text_is_escaped(report):
    report["aps"][0]["ap"] = report["ranging"]["clusters"][0]["aps"][0] = MARKUP
    report["ranging"]["share"][MARKUP] = 0.1
    page = ParsedPage(render_report(report, MARKUP, floor_names={0: MARKUP}))
    assert page.text.count(MARKUP) >= 7
    assert not any("onclick" in attributes for _, attributes in page.tags)


def test_a_share_below_one_is_never_shown_as_100_percent(report):
    ranges_rows = report["ranging"]["by_ranges"]
    for coverage in [*report["coverage"], *(row["coverage"] for row in ranges_rows if row["coverage"])]:
        coverage["circle"] = coverage["rectangle"] = 0.995
    report["errors"]["right_floor"] = 0.9996
    body = render_report(report, "HQ").partition("<body>")[2]
    for text in (ParsedPage(body).text, render_summary(wrap_report(report))):
        assert "99.5%" in text
        assert "100%" not in text
        assert "100.0%" not in text


def test_a_report_without_regions_renders(report):
    report |= {"coverage": [], "calibration_places": 6, "ranging": None}
    assert "Too few places" in render_report(report, "HQ")


def test_a_report_without_fixes_renders(report):
    report |= {"errors": None, "coverage": [], "error_map": [], "error_percentiles_m": [], "basis": "test"}
    assert "name the same APs" in render_report(report, "HQ")
