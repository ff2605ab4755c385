"""Creating, renaming, deleting and moving sites."""

import io
import zipfile

from playwright.sync_api import expect


def open_site_list(console, server, key=None):
    console.page.goto(f"{server.url}/#key={key or server.admin_key}")
    console.page.get_by_role("heading", name="Sites", level=1).wait_for()


def test_an_id_that_was_just_taken_is_a_conflict(console, shared_server, admin):
    open_site_list(console, shared_server)
    console.press("New site")
    console.fill_field("Name", "Depot")
    admin.put("/v1/sites/depot", json={"name": "Theirs"})
    console.press("Create site")
    expect(console.dialog.get_by_role("alert")).to_contain_text("already")
    assert admin.get("/v1/sites/depot").json()["name"] == "Theirs"


def test_renaming_a_deleted_site_does_not_recreate_it(console, visit, admin, site):
    visit("Settings")
    console.press("Delete this site")
    expect(console.dialog).to_contain_text("Every key of this site is revoked")
    console.press("Cancel")
    admin.delete(site)
    console.fill_field("Site name", "Annex")
    console.main.get_by_role("button", name="Rename").click()
    expect(console.main.get_by_role("alert")).to_contain_text("deleted")
    assert admin.get(site).status_code == 404


def test_a_key_that_is_tied_to_a_site_is_not_offered_new_sites(console, shared_server, site):
    open_site_list(console, shared_server, shared_server.create_key("admin", site.rpartition("/")[2]))
    expect(console.main.get_by_role("button")).to_have_count(0)


def test_an_archive_moves_between_two_servers_under_its_own_id(console, serve, tmp_path, building):
    source, target = serve(tmp_path / "source"), serve(tmp_path / "target")
    source.add_site("HQ_North", building.survey(4, 1))
    console.open(source, "HQ_North", "Settings")
    archive = console.download("Site archive")
    without_comment = io.BytesIO(archive)
    with zipfile.ZipFile(without_comment, "a") as file:
        file.comment = b""  # as 0.1.0 wrote it

    open_site_list(console, target)
    console.choose_file("Import archive", "HQ_North.surefix (1).zip", without_comment.getvalue())
    expect(console.page.get_by_label("Site id")).to_have_value("HQ_North")
    console.press("Cancel")
    console.choose_file("Import archive", "renamed.zip", archive)
    console.dialog.get_by_role("button", name="Import site").click()
    console.page.get_by_role("heading", name="Live", level=1).wait_for()
    for path in ("", "/surveys", "/export"):
        expected, actual = (server.admin.get(f"/v1/sites/HQ_North{path}").text for server in (source, target))
        assert actual == expected
