"""A driver that operates the console through its visible labels."""

import os
import time
from pathlib import Path

MARKUP = '<img src=x onerror=alert(1)> & <b>"co"</b>'
PHONE = {"width": 360, "height": 740}
TABLET = {"width": 1024, "height": 768}
FIND_LAYOUT_FAULTS = """() => {
    const selectAll = (selector) => [...document.querySelectorAll(selector)];
    const overflowing = selectAll("html, main, dialog, .panel, .card").filter(
        (element) => element.scrollWidth > element.clientWidth + 1,
    );
    // WCAG 2.2, criterion 2.5.8: a target is at least 24 px each way.
    const tooSmall = selectAll("button, select, summary, .toggle, .button").filter((element) => {
        const { width, height } = element.getBoundingClientRect();
        return width > 0 && Math.min(width, height) < 24;
    });
    return [...overflowing, ...tooSmall].map((element) => element.outerHTML.slice(0, 80));
}"""


class Console:
    def __init__(self, page, upload_directory):
        self.page, self._upload_directory, self.errors = page, upload_directory, []
        self.main, self.dialog = page.locator("main"), page.get_by_role("dialog")
        self.toast = page.locator(".toast")
        page.on("pageerror", lambda error: self.errors.append(error.stack))
        page.on("console", self._record_message)
        page.on("request", self._record_request)

    def _record_message(self, message):
        is_api_error = (
            message.text.startswith("Failed to load resource") and "/v1/" in message.location["url"]
        )
        if message.type == "error" and not is_api_error:
            self.errors.append(message.text)

    def _record_request(self, request):
        if not request.url.removeprefix("blob:").startswith(("http://127.0.0.1:", "data:")):
            self.errors.append(request.url)

    def open(self, server, site, title=None):
        self.page.goto(f"{server.url}/#key={server.admin_key}&site={site}")
        if title:
            self.open_page(title)

    def open_page(self, title):
        self.page.get_by_role("navigation").get_by_role("link", name=title).click()
        self.page.get_by_role("heading", name=title, level=1).wait_for()

    def press(self, name):
        """Click a button of the open dialog or, while there is none, of the page."""
        scope = self.page.locator("dialog[open], body:not(:has(dialog[open])) main")
        scope.get_by_role("button", name=name, exact=True).click()

    def fill_field(self, label, text):
        self.page.get_by_label(label).and_(self.page.locator("input")).fill(str(text))

    def choose_file(self, button, name, data):
        with self.page.expect_file_chooser() as chooser:
            self.page.get_by_role("button", name=button).click()
        (self._upload_directory / name).write_bytes(data)
        chooser.value.set_files(self._upload_directory / name)

    def drop_file(self, name, text):
        self.drop_files({name: text})

    def drop_files(self, text_by_name):
        create_transfer = """(textByName) => {
            const transfer = new DataTransfer();
            for (const [name, text] of Object.entries(textByName)) transfer.items.add(new File([text], name));
            return transfer;
        }"""
        transfer = self.page.evaluate_handle(create_transfer, text_by_name)
        self.page.locator(".drop").dispatch_event("drop", {"dataTransfer": transfer})

    def hold_requests(self, url_pattern):
        """Leave matching requests unanswered. Returns the list that collects their routes."""
        routes = []
        self.page.route(url_pattern, lambda route: routes.append(route))
        return routes

    def wait_until(self, condition, timeout_s=20):
        """Playwright delivers events only inside its own calls, so this cannot use time.sleep."""
        deadline = time.monotonic() + timeout_s
        while not condition():
            assert time.monotonic() < deadline, f"The condition was still false after {timeout_s} s."
            self.page.wait_for_timeout(20)

    def download(self, button):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=button).click()
        return download.value.path().read_bytes()

    def get_plan_box(self):
        plan = self.page.locator("img.plan")
        plan.wait_for()
        return plan.bounding_box()

    def click_plan(self, right, up):
        """Click at shares of the plan's width and height, from its bottom left."""
        box = self.get_plan_box()
        self.page.mouse.click(box["x"] + right * box["width"], box["y"] + (1 - up) * box["height"])

    def check_layout(self, name):
        """Assert that no name has become markup and that nothing overflows sideways, at three widths."""
        assert self.page.locator("img[src=x], b").count() == 0
        desktop, output_directory = self.page.viewport_size, os.environ.get("SUREFIX_SCREENSHOTS")
        for label, size in (("phone", PHONE), ("tablet", TABLET), ("desktop", desktop)):
            self.page.set_viewport_size(size)
            self.page.evaluate(
                "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
            )
            for scheme in ("dark", "light") if output_directory else ():
                self.page.emulate_media(color_scheme=scheme)
                path = Path(output_directory, f"{label}-{scheme}-{name}.png")
                self.page.screenshot(path=path, full_page=not self.dialog.count())
            assert self.page.evaluate(FIND_LAYOUT_FAULTS) == [], (name, label)
