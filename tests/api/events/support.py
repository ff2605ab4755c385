"""Shared fixes with chosen zone probabilities, and a client of the event stream."""

import json
import socket
import threading
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import httpx

from surefix.service.events.records import compute_device_id
from surefix.service.sites.sites import get_site
from tests.servers import wait_until

SITE = "/v1/sites/a"
TIMEOUT_S = 30


def share_fix(server, name, zone, *, count=1, floor=0, xy_m=(1.0, 2.0), key_id="key", site="a"):
    """Report `count` fixes that are certain of `zone`, without a model. Return the device's id."""
    fix = SimpleNamespace(
        floor=floor, x_m=xy_m[0], y_m=xy_m[1], radius_m=1.5, zone_probabilities={zone: 1.0} if zone else {}
    )
    message = {
        "status": "ok",
        "confidence": 0.9,
        "point": {"x_m": fix.x_m, "y_m": fix.y_m, "floor": floor},
        "circle": {"radius_m": fix.radius_m},
        "zone": zone,
    }
    site_uid = get_site(server.backend.db, site).uid
    for _ in range(count):
        server.backend.events.record_fix(site, site_uid, key_id, name, fix, message)
    return compute_device_id(site, key_id, name)


def summarize_events(events):
    return [(event["type"], event.get("zone")) for event in events]


class EventStream:
    """Collects the events of an open response in a thread."""

    def __init__(self, response):
        self.response, self.events, self.ids = response, [], []
        self.thread = threading.Thread(target=self._read_lines, daemon=True)
        self.thread.start()

    def _read_lines(self):
        with suppress(httpx.TransportError):
            for line in self.response.iter_lines():
                if line.startswith("id: "):
                    self.ids.append(line.removeprefix("id: "))
                elif line.startswith("data: "):
                    self.events.append(json.loads(line.removeprefix("data: ")))

    def wait_for_events(self, count):
        wait_until(lambda: len(self.events) >= count, TIMEOUT_S)
        return list(self.events)

    def wait_for_end(self):
        wait_until(lambda: not self.thread.is_alive(), TIMEOUT_S)


@contextmanager
def open_stream(client, *, last_event_id=None, site="a", **query):
    headers = {"Last-Event-ID": str(last_event_id)} if last_event_id else {}
    with client.stream("GET", f"/v1/sites/{site}/events", params=query, headers=headers) as response:
        assert response.status_code == 200, response.read()
        stream = EventStream(response)
        try:
            yield stream
        finally:
            with suppress(OSError):
                response.extensions["network_stream"].get_extra_info("socket").shutdown(socket.SHUT_RDWR)
            stream.thread.join()
