"""MQTT and Home Assistant discovery, against a Mosquitto on loopback."""

import getpass
import json
import re
import shutil
import socket
import subprocess
from contextlib import ExitStack

import jinja2
import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from surefix.service.runtime.certificate import ensure_certificate
from tests.api.events.support import SITE, TIMEOUT_S, share_fix
from tests.daemons import Daemon, find_free_port
from tests.servers import wait_until

PASSWORD = "p@ss/word"
STATUS = "surefix/status"


class Mosquitto(Daemon):
    """It requires a password on `port`, and TLS too on `tls_port`. It persists nothing."""

    def __init__(self, program, directory):
        port, self.tls_port = find_free_port(), find_free_port()
        self.url = f"mqtt://surefix:p%40ss%2Fword@127.0.0.1:{port}"
        self.certificate, key = ensure_certificate(directory, "127.0.0.1")
        subprocess.run(
            ["mosquitto_passwd", "-c", "-b", directory / "passwords", "surefix", PASSWORD], check=True
        )
        (directory / "mosquitto.conf").write_text(
            f"user {getpass.getuser()}\npassword_file {directory / 'passwords'}\nlistener {port} 127.0.0.1\n"
            f"listener {self.tls_port} 127.0.0.1\ncertfile {self.certificate}\nkeyfile {key}\n"
        )
        super().__init__([program, "-c", directory / "mosquitto.conf"], port, self._is_listening)

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.tls_port)) == 0


class Subscriber:
    """`latest` has the last payload of each topic, except for those that were deleted."""

    def __init__(self, port):
        self.messages, self.latest = [], {}
        self.client = Client(CallbackAPIVersion.VERSION2)
        self.client.username_pw_set("surefix", PASSWORD)
        self.client.on_connect = lambda client, *_: client.subscribe("#", qos=1)
        self.client.on_message = self._record_message
        self.client.connect("127.0.0.1", port)
        self.client.loop_start()

    def _record_message(self, _client, _data, message):
        self.messages.append(message)
        self.latest = {
            t: p for t, p in (self.latest | {message.topic: message.payload.decode()}).items() if p
        }

    def wait_for_status(self, status):
        wait_until(lambda: self.latest.get(STATUS) == status, TIMEOUT_S)

    def render_entities(self):
        """Return each discovered entity's state by device name and entity name, as its template gives it."""
        latest = self.latest
        configs = [json.loads(payload) for topic, payload in latest.items() if topic.endswith("/config")]
        return {
            (config["device"]["name"], config["name"]): jinja2.Template(config["value_template"]).render(
                value_json=json.loads(latest[config["state_topic"]])
            )
            for config in configs
            if config["state_topic"] in latest
        }

    def wait_for_device(self, name, zone, floor, presence):
        expected = {(name, "Zone"): zone, (name, "Floor"): floor, (name, "Presence"): presence}
        wait_until(lambda: self.render_entities() == expected, TIMEOUT_S)

    def list_events(self):
        return [(m.topic, json.loads(m.payload)["zone"]) for m in self.messages if "/events/" in m.topic]


@pytest.fixture
def mosquitto(tmp_path):
    if not (program := shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")):
        pytest.skip("Mosquitto is not installed")
    daemon = Mosquitto(program, tmp_path)
    yield daemon
    daemon.stop()


@pytest.fixture
def subscribe(mosquitto):
    with ExitStack() as stack:

        def create_subscriber():
            subscriber = Subscriber(mosquitto.port)
            stack.callback(subscriber.client.loop_stop)
            stack.callback(subscriber.client.disconnect)
            return subscriber

        yield create_subscriber


def test_device_is_discovered_updated_renamed_and_removed(mosquitto, subscribe, serve_site):
    server, subscriber = serve_site(mqtt_url=mosquitto.url), subscribe()
    subscriber.wait_for_status("online")
    name = "../#/+/{{ 7 * 7 }}"
    device_id = share_fix(server, name, "a/#", floor=2)
    subscriber.wait_for_device(name, "a/#", "2", "home")
    share_fix(server, name, None, count=3)
    subscriber.wait_for_device(name, "None", "0", "home")
    server.admin.patch(f"{SITE}/devices/{device_id}", json={"name": "Cart"})
    subscriber.wait_for_device("Cart", "None", "0", "home")
    assert subscriber.list_events() == [("surefix/a/events/enter", "a/#"), ("surefix/a/events/exit", "a/#")]

    late = subscribe()
    late.wait_for_device("Cart", "None", "0", "home")
    for topic in late.latest.keys() - {STATUS, f"surefix/a/devices/{device_id}"}:
        config = json.loads(late.latest[topic])
        assert re.fullmatch(rf"homeassistant/(sensor|device_tracker)/{config['unique_id']}/config", topic)
        assert re.fullmatch(r"[a-zA-Z0-9_-]+", config["unique_id"])
        assert (config["device"]["identifiers"], config["availability_topic"]) == (
            [f"surefix_{device_id}"],
            STATUS,
        )
    server.admin.delete(f"{SITE}/devices/{device_id}")
    wait_until(lambda: late.latest.keys() <= {STATUS, "surefix/a/events/lost"}, TIMEOUT_S)


def test_no_outdated_zone_is_retained_after_a_restart(mosquitto, subscribe, serve_site):
    server, subscriber = serve_site(mqtt_url=mosquitto.url), subscribe()
    share_fix(server, "cart", "Lab")
    subscriber.wait_for_device("cart", "Lab", "0", "home")
    server.stop()
    subscriber.wait_for_status("offline")
    serve_site(mqtt_url=mosquitto.url)
    subscriber.wait_for_status("online")
    assert set(subscriber.render_entities().values()) == {"None", "not_home"}


def test_device_forgotten_during_an_outage_is_removed_afterwards(mosquitto, subscribe, serve_site):
    server, subscriber = serve_site(mqtt_url=mosquitto.url), subscribe()
    device_id = share_fix(server, "cart", None)
    subscriber.wait_for_device("cart", "None", "0", "home")
    server.stop()
    server = serve_site(mqtt_url=mosquitto.url, mqtt_password="incorrect")
    server.admin.delete(f"{SITE}/devices/{device_id}").raise_for_status()
    server.backend.events._mqtt._client.username_pw_set("surefix", PASSWORD)
    wait_until(lambda: subscriber.latest == {STATUS: "online"}, TIMEOUT_S)


def test_last_will_and_reconnection(mosquitto, subscribe, serve_site):
    server, subscriber = serve_site(mqtt_url=mosquitto.url), subscribe()
    subscriber.wait_for_status("online")
    server.backend.events._mqtt._client.socket().shutdown(socket.SHUT_RDWR)
    subscriber.wait_for_status("offline")
    share_fix(server, "cart", "Lab")
    subscriber.wait_for_status("online")
    wait_until(lambda: subscriber.list_events() == [("surefix/a/events/enter", "Lab")], TIMEOUT_S)
    mosquitto.stop()  # it forgets the retained messages
    mosquitto.start()
    subscribe().wait_for_device("cart", "Lab", "0", "home")


def test_tls_with_separate_credentials_and_no_discovery(mosquitto, subscribe, serve_site):
    server = serve_site(
        mqtt_url=f"mqtts://127.0.0.1:{mosquitto.tls_port}",
        mqtt_ca_file=mosquitto.certificate,
        mqtt_username="surefix",
        mqtt_password=PASSWORD,
        mqtt_discovery=False,
        mqtt_topic_prefix="hq/rtls",
    )
    device_id, subscriber = share_fix(server, "cart", None), subscribe()
    expected = {"hq/rtls/status", f"hq/rtls/a/devices/{device_id}"}
    wait_until(lambda: subscriber.latest.keys() == expected, TIMEOUT_S)


@pytest.mark.parametrize(("fault", "reason"), [("password", "Not authorized"), ("certificate", "TLS")])
def test_refused_connection_is_logged(mosquitto, serve_site, caplog, fault, reason):
    if fault == "password":
        server = serve_site(mqtt_url=mosquitto.url, mqtt_password="incorrect")
    else:
        server = serve_site(mqtt_url=f"mqtts://127.0.0.1:{mosquitto.tls_port}")
    (record,) = wait_until(lambda: [r for r in caplog.records if r.message == "mqtt unavailable"], TIMEOUT_S)
    assert reason in record.fields["reason"]
    share_fix(server, "cart", "Lab")
    assert len(server.admin.get(f"{SITE}/live").json()) == 1


def test_successor_takes_over_the_connection(mosquitto, subscribe, serve_site, broker):
    leader, successor = (serve_site(mqtt_url=mosquitto.url, broker_url=broker.url) for _ in range(2))
    subscriber = subscribe()
    subscriber.wait_for_status("online")
    share_fix(successor, "cart", "Lab")
    subscriber.wait_for_device("cart", "Lab", "0", "home")
    leader.stop()
    share_fix(successor, "cart", "Hall", count=3)
    wait_until(lambda: len(subscriber.list_events()) >= 3, TIMEOUT_S)
    subscriber.wait_for_status("online")
    assert [zone for _, zone in subscriber.list_events()] == ["Lab", "Lab", "Hall"]
    subscriber.client.publish(STATUS, "offline", qos=1, retain=True)  # a crashed leader's late last will
    wait_until(lambda: [m.payload for m in subscriber.messages].count(b"offline") == 2, TIMEOUT_S)
    subscriber.wait_for_status("online")
