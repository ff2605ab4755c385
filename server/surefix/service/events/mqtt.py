"""A client of the operator's MQTT broker. Only the leader is connected.

Topics hold only site ids, device ids and event types, none of which can contain "/", "+" or "#".
"""

import logging
import secrets
import ssl
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

import orjson
from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from surefix.errors import InputError
from surefix.service.events.catalog import StoredDevice
from surefix.service.events.home_assistant import build_discovery_payloads, build_discovery_topics
from surefix.service.events.records import Event, LiveDevice
from surefix.service.events.settings import EventSettings
from surefix.service.runtime.logs import log_event

_KEEP_ALIVE_S = 20  # the broker publishes the last will after 1.5 times this
_MAX_RECONNECT_DELAY_S = 15
_MAX_QUEUED_MESSAGES = 20_000  # while the broker is unreachable
_MAX_INFLIGHT_MESSAGES = 200  # paho's default of 20 would limit the rate to 20 messages per round trip
_DRAIN_TIMEOUT_S = 2  # at shutdown


class _DeviceState(NamedTuple):
    site: str
    device: str
    name: str
    present: bool = False
    zone: str | None = None
    floor: int | None = None


class MqttPublisher:
    """Call it from one thread. Paho's network thread reconnects, and resends unacknowledged messages."""

    def __init__(self, settings: EventSettings) -> None:
        self._settings, self._url = settings, urlsplit(settings.mqtt_url or "")
        self._status_topic = f"{settings.mqtt_topic_prefix}/status"
        self._tls_context = _create_tls_context(settings) if self._url.scheme == "mqtts" else None
        self._client: Client | None = None
        self._published: dict[str, _DeviceState] = {}  # what the broker retains, by device id
        self._stale_ids: set[str] = set()  # devices whose retained messages the broker may have lost
        self._needs_republish = threading.Event()
        self._is_online = self._is_failing = False

    def publish_events(self, events: Iterable[Event]) -> None:
        for event in events:
            if self._client and event.type in self._settings.mqtt_events:
                topic = f"{self._settings.mqtt_topic_prefix}/{event.site_id}/events/{event.type}"
                self._client.publish(topic, event.json, qos=1)

    def publish_devices(self, stored: Mapping[str, StoredDevice], live: Mapping[str, LiveDevice]) -> None:
        """Connect if necessary, and make the retained messages equal to the given devices."""
        client = self._client = self._client or self._connect()
        if not client.is_connected():
            # An earlier run may have published these, so their deletion must reach the broker later.
            self._published = _collect_states(stored, {}) | self._published
            return
        if self._needs_republish.is_set():
            self._needs_republish.clear()
            self._stale_ids, self._is_online = set(self._published), False
        states = _collect_states(stored, live)
        for device_id in self._published.keys() - states.keys():
            if self._publish_retained(client, self._build_messages(device_id, None)):
                del self._published[device_id]
                self._stale_ids.discard(device_id)
        for device_id, state in states.items():
            is_outdated = state != self._published.get(device_id) or device_id in self._stale_ids
            if is_outdated and self._publish_retained(client, self._build_messages(device_id, state)):
                self._published[device_id] = state
                self._stale_ids.discard(device_id)
        if not self._is_online:  # last, so that no subscriber takes an outdated state for available
            self._is_online = self._publish_retained(client, {self._status_topic: b"online"})

    def disconnect(self) -> None:
        client, self._client = self._client, None
        if client is None:
            return
        if client.is_connected():  # a clean disconnect discards the last will
            message: MQTTMessageInfo = client.publish(self._status_topic, b"offline", qos=1, retain=True)
            with suppress(RuntimeError, ValueError):  # the connection broke, or the queue is full
                message.wait_for_publish(_DRAIN_TIMEOUT_S)
        client.disconnect()
        client.loop_stop()

    def _connect(self) -> Client:
        client = Client(CallbackAPIVersion.VERSION2, client_id=f"surefix-{secrets.token_hex(6)}")
        if username := self._settings.mqtt_username or unquote(self._url.username or ""):
            password = self._settings.mqtt_password or unquote(self._url.password or "")
            client.username_pw_set(username, password or None)
        if self._tls_context:
            client.tls_set_context(self._tls_context)
        client.will_set(self._status_topic, b"offline", qos=1, retain=True)
        client.reconnect_delay_set(1, _MAX_RECONNECT_DELAY_S)
        client.max_queued_messages_set(_MAX_QUEUED_MESSAGES)
        client.max_inflight_messages_set(_MAX_INFLIGHT_MESSAGES)
        client.on_connect, client.on_message = self._handle_connect, self._handle_status
        client.on_disconnect = self._handle_disconnect
        client.on_connect_fail = lambda *_: self._log_failure("no connection, or TLS verification failed")
        port = self._url.port or (8883 if self._tls_context else 1883)
        client.connect_async(self._url.hostname or "", port, _KEEP_ALIVE_S)
        client.loop_start()
        return client

    def _handle_connect(self, client: Client, _data: Any, _flags: Any, reason: ReasonCode, _: Any) -> None:
        if reason.is_failure:
            self._log_failure(str(reason))
            return
        log_event("mqtt connected", host=self._url.hostname)
        self._is_failing = False
        self._needs_republish.set()
        client.subscribe(self._status_topic, qos=1)

    def _handle_disconnect(
        self, _client: Client, _data: Any, _flags: Any, reason: ReasonCode, _: Any
    ) -> None:
        if reason.is_failure:
            self._log_failure(f"disconnected: {reason}")

    def _handle_status(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        """The last will of the previous leader can arrive after this one has connected."""
        if message.payload != b"online":
            self._needs_republish.set()

    def _log_failure(self, reason: str) -> None:
        if not self._is_failing:
            log_event("mqtt unavailable", logging.WARNING, host=self._url.hostname, reason=reason)
        self._is_failing = True

    def _build_messages(self, device_id: str, state: _DeviceState | None) -> dict[str, bytes]:
        """Return the payloads by topic that publish `state`, or for None delete the device."""
        previous, settings = self._published.get(device_id), self._settings
        site_id = (state or self._published[device_id]).site
        state_topic = f"{settings.mqtt_topic_prefix}/{site_id}/devices/{device_id}"
        topics = build_discovery_topics(settings.mqtt_discovery_prefix, device_id)
        if state is None:
            return dict.fromkeys([*(topics if settings.mqtt_discovery else ()), state_topic], b"")
        messages = {}
        is_configured = previous and previous.name == state.name and device_id not in self._stale_ids
        if settings.mqtt_discovery and not is_configured:
            payloads = build_discovery_payloads(device_id, state.name, state_topic, self._status_topic)
            messages = dict(zip(topics, payloads, strict=True))
        return messages | {state_topic: orjson.dumps(state._asdict() | {"device_id": device_id})}

    @staticmethod
    def _publish_retained(client: Client, messages: Mapping[str, bytes]) -> bool:
        """Return whether paho has queued all `messages`."""
        results = (client.publish(topic, payload, qos=1, retain=True) for topic, payload in messages.items())
        return all(result.rc != MQTTErrorCode.MQTT_ERR_QUEUE_SIZE for result in results)


def _collect_states(
    stored: Mapping[str, StoredDevice], live: Mapping[str, LiveDevice]
) -> dict[str, _DeviceState]:
    states = {
        device_id: _DeviceState(device.site_id, device.share_as, device.name or device.share_as)
        for device_id, device in stored.items()
    }
    for device_id, device in live.items():
        site_id, share_as = device.observation.site_id, device.observation.share_as
        name = states[device_id].name if device_id in states else share_as
        states[device_id] = _DeviceState(site_id, share_as, name, True, device.zone_filter.zone, device.floor)
    return states


def _create_tls_context(settings: EventSettings) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=settings.mqtt_ca_file)
    except OSError as error:
        raise InputError(
            f"mqtt_ca_file {settings.mqtt_ca_file} is not a PEM certificate ({error})."
        ) from None
