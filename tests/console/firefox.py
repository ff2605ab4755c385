"""Drives Debian's Firefox over WebDriver BiDi (https://www.w3.org/TR/webdriver-bidi/).

Playwright needs its own build of Firefox or a newer one than the ESR, and Debian packages no geckodriver.
"""

import base64
import itertools
import json
import os
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

from websockets.sync.client import connect

from tests.servers import wait_until

# Remote control already applies Firefox's automation preferences. These stop all other background requests.
PREFERENCES = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "toolkit.telemetry.enabled": False,
    "ui.prefersReducedMotion": 1,
}
COMMAND_TIMEOUT_S = 60
# The point at (right, up), as fractions of the box of the first usable element that matches.
FIND_POINT = """(selector, name, right, up) => {
    if (document.querySelector("main[aria-busy]")) return null;
    const scope = document.querySelector("dialog[open]") ?? document;
    const getName = (element) => element.ariaLabel ?? (element.labels?.[0] ?? element).textContent;
    const element = [...scope.querySelectorAll(selector)].find(
        (each) => !each.disabled && getName(each).startsWith(name),
    );
    element?.scrollIntoView({ block: "nearest" });
    const box = element?.getBoundingClientRect();
    return box?.width ? [box.x + right * box.width, box.bottom - up * box.height] : null;
}"""
DROP_FILE = """(name, base64Data) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.fromBase64(base64Data)], name));
    document.querySelector(".drop").dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""


class FirefoxTab:
    """`errors` collects uncaught exceptions and console errors."""

    def __init__(self, websocket):
        self._websocket, self._command_ids, self.errors = websocket, itertools.count(1), []
        # The server's certificate is self-signed; a user accepts it once.
        self._send_command("session.new", capabilities={"alwaysMatch": {"acceptInsecureCerts": True}})
        self._context = self._send_command("browsingContext.create", type="tab")["context"]
        self._send_command("session.subscribe", events=["log.entryAdded"], contexts=[self._context])
        viewport = {"width": 1280, "height": 760}
        self._send_command("browsingContext.setViewport", context=self._context, viewport=viewport)

    def open_url(self, url):
        self._send_command("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def call_function(self, source, *arguments):
        """Arguments and the result travel as JSON."""
        response = self._send_command(
            "script.evaluate",
            expression=f"JSON.stringify(({source})(...{json.dumps(arguments)}) ?? null)",
            target={"context": self._context},
            awaitPromise=False,
        )
        assert response["type"] == "success", response
        return json.loads(response["result"]["value"])

    def wait_for_text(self, text, timeout_s=30):
        script = "(text) => document.body.textContent.includes(text)"
        wait_until(lambda: self.call_function(script, text), timeout_s)

    def click_element(self, selector, name="", right=0.5, up=0.5):
        x, y = map(round, wait_until(lambda: self.call_function(FIND_POINT, selector, name, right, up), 30))
        press = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform_actions("pointer", [{"type": "pointerMove", "x": x, "y": y}, *press])

    def press_button(self, name):
        self.click_element("button", name)

    def open_page(self, title):
        self.click_element("nav a", title)
        wait_until(lambda: self.call_function("() => document.querySelector('h1').textContent") == title, 30)

    def type_text(self, label, text):
        self.click_element("input", label)
        self.call_function("() => document.activeElement.select()")
        presses = [{"type": kind, "value": key} for key in str(text) for kind in ("keyDown", "keyUp")]
        self._perform_actions("key", presses)

    def drop_file(self, name, data):
        wait_until(lambda: self.call_function(FIND_POINT, ".drop", "", 0, 0), 30)
        self.call_function(DROP_FILE, name, base64.b64encode(data).decode())

    def save_screenshot(self, name):
        if output_directory := os.environ.get("SUREFIX_SCREENSHOTS"):
            data = self._send_command("browsingContext.captureScreenshot", context=self._context)["data"]
            Path(output_directory).mkdir(parents=True, exist_ok=True)
            Path(output_directory, f"firefox-{name}.png").write_bytes(base64.b64decode(data))

    def _perform_actions(self, source_type, actions):
        source = {"type": source_type, "id": source_type, "actions": actions}
        self._send_command("input.performActions", context=self._context, actions=[source])

    def _send_command(self, method, **params):
        command_id = next(self._command_ids)
        self._websocket.send(json.dumps({"id": command_id, "method": method, "params": params}))
        while (message := json.loads(self._websocket.recv(COMMAND_TIMEOUT_S))).get("id") != command_id:
            if message["params"].get("level") == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]


@contextmanager
def open_firefox(executable, profile_directory):
    """A headless Firefox with a new profile, and a tab in it."""
    profile_directory.mkdir()
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in PREFERENCES.items())
    (profile_directory / "user.js").write_text("\n".join(lines))

    def read_port():
        with suppress(FileNotFoundError, json.JSONDecodeError):
            return json.loads((profile_directory / "WebDriverBiDiServer.json").read_text())["ws_port"]

    command = [executable, "--headless", "--profile", profile_directory, "--remote-debugging-port", "0"]
    environment = os.environ | {"HOME": str(profile_directory), "MOZ_CRASHREPORTER_DISABLE": "1"}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        try:
            with connect(
                f"ws://127.0.0.1:{wait_until(read_port)}/session", proxy=None, max_size=None
            ) as websocket:
                yield FirefoxTab(websocket)
        finally:
            process.terminate()
