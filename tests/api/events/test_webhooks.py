"""Webhooks, against a receiver on loopback."""

import hmac
import json
import threading
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from surefix.service.events import webhooks
from tests.api.events.support import TIMEOUT_S, share_fix, summarize_events
from tests.servers import wait_until

KEY = bytes(range(32))
SECRET = f"whsec_{b64encode(KEY).decode()}"


class RecordingHandler(BaseHTTPRequestHandler):
    """Answers with the server's `statuses` in turn, and then with 204. None gives no answer."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
        status = self.server.statuses.pop(0) if self.server.statuses else 204
        if status is None:
            self.rfile.read()  # until the sender gives up
            return
        self.send_response(status)
        self.send_header("Location", "/redirected")
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setattr(webhooks, "RETRY_DELAYS_S", (0.01, 0.02, 0.04))
    with ThreadingHTTPServer(("127.0.0.1", 0), RecordingHandler) as server:
        server.requests, server.statuses = [], []
        server.settings = {
            "webhook_urls": f"http://127.0.0.1:{server.server_port}/private-path",
            "webhook_secret": SECRET,
        }
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def wait_for_events(receiver, count):
    wait_until(lambda: len(receiver.requests) >= count, TIMEOUT_S)
    return [json.loads(request.body) for request in receiver.requests]


def test_events_are_signed_and_in_order(receiver, serve_site):
    server = serve_site(**receiver.settings)
    for zone in ("Lab", "Caf\u00e9"):
        share_fix(server, "cart", zone, count=3)
    server.stop()  # delivers what is queued
    events = wait_for_events(receiver, 3)
    assert summarize_events(events) == [("enter", "Lab"), ("exit", "Lab"), ("enter", "Caf\u00e9")]
    for request, event in zip(receiver.requests, events, strict=True):
        headers = request.headers
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + request.body
        assert headers["webhook-signature"] == f"v1,{b64encode(hmac.digest(KEY, signed, 'sha256')).decode()}"
        assert (headers["webhook-id"], headers["content-type"]) == (str(event["id"]), "application/json")


@pytest.mark.parametrize(
    ("statuses", "attempt_count"),
    [([503, 429], 3), ([None], 2), ([500] * 4, 4), ([307], 1), ([404], 1)],
    ids=["recovers", "times out", "gives up", "redirects", "refuses"],
)
def test_only_transient_failures_are_retried(receiver, serve_site, caplog, statuses, attempt_count):
    receiver.statuses = statuses
    server = serve_site(**receiver.settings, webhook_timeout_s=2)
    for name in ("first", "second"):
        share_fix(server, name, "Lab")
    events = wait_for_events(receiver, attempt_count + 1)
    assert [event["device"] for event in events] == ["first"] * attempt_count + ["second"]
    assert {request.path for request in receiver.requests} == {"/private-path"}
    logged = [record.fields for record in caplog.records if record.message.startswith("webhook")]
    assert logged
    assert "private-path" not in str(logged)


def test_full_queue_drops_the_oldest_events(receiver, serve_site, monkeypatch):
    monkeypatch.setattr(webhooks, "MAX_QUEUED_EVENTS", 2)
    receiver.statuses = [None]
    server = serve_site(**receiver.settings, webhook_timeout_s=2)
    share_fix(server, "blocked", "Lab")
    wait_for_events(receiver, 1)
    for name in "wxyz":
        share_fix(server, name, "Lab")
    assert [event["device"] for event in wait_for_events(receiver, 4)] == ["blocked", "blocked", "y", "z"]


def test_cluster_delivers_each_event_once(receiver, serve_site, broker):
    replicas = [serve_site(**receiver.settings, broker_url=broker.url) for _ in range(2)]
    for name, server in zip("xy", replicas, strict=True):
        share_fix(server, name, "Lab")
    wait_for_events(receiver, 2)
    replicas[0].stop()
    share_fix(replicas[1], "z", "Lab")
    assert [event["device"] for event in wait_for_events(receiver, 3)] == ["x", "y", "z"]
