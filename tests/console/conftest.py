"""Headless Chromium against the real server. Set SUREFIX_SCREENSHOTS to a directory to keep pictures."""

import shutil
import uuid

import pytest

from surefix.simulator import Building
from surefix.simulator.picture import floor_plan
from tests.console.driver import MARKUP, Console
from tests.servers import start_server, to_survey_csv

# The headless shell has no browser interface to render, so it needs the least CPU time.
CHROMIUM_NAMES = ["chromium-headless-shell", "chromium", "chromium-browser"]
CHROMIUM_ARGUMENTS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--metrics-recording-only",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)):
        pytest.skip("chromium is not on PATH")
    playwright.expect.set_options(timeout=20_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=CHROMIUM_ARGUMENTS)


@pytest.fixture(scope="module")
def building():
    return Building(3)


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    running = start_server(tmp_path_factory.mktemp("console"))
    yield running
    running.stop()


@pytest.fixture
def console(browser, tmp_path):
    """A new tab. The test fails on any script error, policy violation or request to another host."""
    with browser.new_context(viewport={"width": 1280, "height": 760}, reduced_motion="reduce") as context:
        tab = Console(context.new_page(), tmp_path)
        yield tab
        assert tab.errors == []


@pytest.fixture
def admin(shared_server):
    return shared_server.admin


@pytest.fixture(scope="module")
def plan_image(building):
    return floor_plan(building.layout, 0)


@pytest.fixture
def planned_site(admin, plan_image):
    """The path of a new site with a plan."""
    path = f"/v1/sites/{uuid.uuid4().hex[:8]}"
    admin.put(path, json={"name": MARKUP})
    frame = {"width_m": 30, "origin_x_m": -1, "origin_y_m": -1}
    admin.put(f"{path}/floors/0/plan", params=frame, content=plan_image).raise_for_status()
    return path


@pytest.fixture
def site(admin, planned_site, building):
    """The path of a new site with a plan and a survey."""
    csv = to_survey_csv(building.survey(4, 1))
    admin.post(f"{planned_site}/imports", params={"name": "Monday"}, content=csv).raise_for_status()
    return planned_site


@pytest.fixture
def visit(console, shared_server, site):
    return lambda title: console.open(shared_server, site.rpartition("/")[2], title)
