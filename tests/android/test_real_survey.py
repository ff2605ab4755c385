from polars.testing import assert_frame_equal

from surefix.formats.scan_file import read_table


def test_the_core_surveys_and_locates_a_real_room(run_junit, serve, datasets, tmp_path):
    server = serve(tls="on")
    server.add_site("theatre")
    link = server.admin.post("/v1/pairings", json={"site": "theatre"}).json()["link"]
    shared = tmp_path / "shared.csv"

    run_junit(
        "org.surefix.core.live.RealSurveyTest",
        link=link,
        admin_key=server.admin_key,
        site=datasets / "theatre",
        csv=shared,
    )

    # What the phone shares as a file is what the server holds: nothing lost, nothing doubled.
    stored = read_table(server.admin.get("/v1/sites/theatre/export").content, survey=True)
    on_phone = read_table(shared, survey=True)
    assert on_phone["device"].unique().to_list() == ['=Pixel, "8"']
    assert_frame_equal(stored.select(on_phone.columns), on_phone, check_row_order=False)
