"""The console's pages in headless Chromium."""

import shutil
from functools import partial

from playwright.sync_api import Page, sync_playwright

from benchmarks import processes
from benchmarks.features.api import LAYOUT_SITE, SITE
from benchmarks.features.workload import Timings, Workload, time_calls
from surefix.errors import InputError

_CHROMIUM_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser")
_TIMEOUT_MS = 120_000
_WAIT_FOR_PAINT = "new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))"


def time_pages(workload: Workload, server: processes.Server) -> Timings:
    if not (chromium := next(filter(None, map(shutil.which, _CHROMIUM_NAMES)), None)):
        raise InputError("this benchmark needs Chromium: apt install chromium")
    pages = {  # each feature's address, and a text that shows only when its data has arrived
        "open the console from an empty cache": (f"key={server.key}", "Sites"),
        "live view": (f"/sites/{SITE}/live", f"{workload.device_count:,} devices sharing"),
        "list the devices": (f"/sites/{SITE}/devices", "Rename"),
        "history: heat map": (f"/sites/{SITE}/history", "Time in each zone"),
        "list the heard APs": (f"/sites/{SITE}/ap-positions", "APs to place"),
        "show the AP positions": (f"/sites/{LAYOUT_SITE}/ap-positions", "APs placed"),
        "list the survey findings": (f"/sites/{SITE}/surveys", "Imported file"),
        "list the models": (f"/sites/{SITE}/models", "90% within"),
        "render its report": (f"/sites/{SITE}/accuracy", "Measured on"),
        "show the APs' health": (f"/sites/{SITE}/aps", "need a look"),
        "show the zones": (f"/sites/{SITE}/zones", "m²"),
        "list the keys": (f"/sites/{SITE}/keys", "Keys that may use this site"),
    }
    with sync_playwright() as driver, driver.chromium.launch(executable_path=chromium) as browser:
        page = browser.new_page()
        page.set_default_timeout(_TIMEOUT_MS)
        yield from time_calls(
            {
                feature: partial(_open_page, page, f"{server.url}/#{address}", text)
                for feature, (address, text) in pages.items()
            }
        )


def _open_page(page: Page, url: str, text: str) -> None:
    """Playwright's locators poll at growing intervals, so this checks on every frame."""
    page.goto(url)
    page.wait_for_function(
        "(text) => document.querySelector('main:not([aria-busy])')?.textContent.includes(text)", arg=text
    )
    page.evaluate(_WAIT_FOR_PAINT)
