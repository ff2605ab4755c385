"""Keys, pairing and enrolment codes, sign-in links and the viewer role."""

from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect


def get_displayed_code(console):
    link = console.page.get_by_role("textbox", name="Pairing link").input_value()
    return parse_qs(urlsplit(link).query)["code"][0]


def redeem_code(server, code, name="Pixel"):
    return server.create_client().post("/v1/pairings/redeem", json={"code": code, "name": name})


def test_the_pairing_dialog_waits_for_its_own_phone(console, visit, shared_server, admin, site):
    visit("Phones and keys")
    console.press("Pair a phone")
    console.press("Show QR code")
    code = get_displayed_code(console)
    other_code = admin.post("/v1/pairings", json={"site": site.rpartition("/")[2]}).json()["code"]
    redeem_code(shared_server, other_code, "Other phone").raise_for_status()
    with console.page.expect_response("**/v1/pairings/*"):
        pass
    expect(console.dialog).to_be_visible()
    redeem_code(shared_server, code).raise_for_status()
    expect(console.toast).to_have_text("Pixel is paired.")


def test_an_enrolment_code_is_listed_and_withdrawn_with_its_keys(console, visit, shared_server):
    visit("Phones and keys")
    console.press("Enrol many phones")
    console.fill_field("Name", "Visitors")
    console.fill_field("Number of phones", 20)
    console.fill_field("Days that each key is valid", 7)
    console.check_layout("enrolment")
    console.press("Create code")
    code = get_displayed_code(console)
    keys = [redeem_code(shared_server, code).json() for _ in range(10)]
    expect(console.dialog).to_contain_text("10 phones enrolled")
    console.press("Close")
    expect(console.main).to_contain_text("10 of 20")
    console.fill_field("Find a key", keys[3]["id"])
    expect(console.page.get_by_role("row").filter(has_text="Pixel")).to_contain_text("Expires")
    console.check_layout("codes")
    console.press("Withdraw: Visitors")
    console.page.get_by_label("Also revoke the 10 keys").check()
    console.press("Withdraw code")
    expect(console.main.get_by_role("heading", name="Codes")).to_have_count(0)
    assert redeem_code(shared_server, code).status_code == 404
    assert shared_server.create_client(keys[0]["key"]).get("/v1/me").status_code == 401


def test_revoking_the_last_admin_key_warns(console, server):
    server.add_site("a")
    console.open(server, "a", "Phones and keys")
    console.page.get_by_role("button", name="Revoke").click()
    expect(console.dialog).to_contain_text("This is the last admin key")
    console.press("Cancel")
    server.create_key("admin")
    console.page.get_by_role("button", name="Revoke").click()
    expect(console.dialog).not_to_contain_text("last admin key")


def test_a_console_link_signs_in_once(console, shared_server, admin, site):
    code = admin.post("/v1/pairings", json={"role": "admin"}).json()["code"]
    link = f"{shared_server.url}/#code={code}&site={site.rpartition('/')[2]}"
    console.page.goto(link)
    expect(console.page.get_by_role("heading", name="Live", level=1)).to_be_visible()
    assert code not in console.page.url
    console.page.get_by_role("button", name="Sign out").click()
    console.page.goto(link)
    expect(console.main).to_contain_text("This link has been used or has expired")


def test_a_viewer_is_offered_nothing_that_it_may_not_do(console, shared_server, site):
    refused_urls = []
    console.page.on("response", lambda response: response.status == 403 and refused_urls.append(response.url))
    console.page.goto(shared_server.url)
    console.fill_field("viewer key", shared_server.create_key("viewer", site.rpartition("/")[2]))
    console.press("Sign in")
    console.page.locator("a.card").click()
    expect(console.page.get_by_role("navigation").get_by_role("link")).to_have_text(
        ["Live", "Floors", "Zones"]
    )
    for title in ("Floors", "Zones"):
        console.open_page(title)
        expect(console.page.locator("img.plan")).to_be_visible()
        expect(console.page.locator(".panel button, .heading button")).to_have_count(0)
    console.check_layout("viewer")
    console.page.goto(f"{shared_server.url}/#{site.removeprefix('/v1')}/keys")
    expect(console.main).to_contain_text("This page needs an admin key")
    assert refused_urls == []
