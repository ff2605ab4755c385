"""The settings of events. Only the operator sets them: no API route reads or changes them."""

import re
from base64 import b64decode
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    FilePath,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import NoDecode

from surefix.service.events.records import DEFAULT_EVENT_TYPES, EventType

_MIN_SECRET_BYTES = 16  # 128 bits
_TOPIC_PATTERN = r"^[A-Za-z0-9_.-]+(/[A-Za-z0-9_.-]+)*$"


def _split_on(separator: str) -> BeforeValidator:
    def split_text(value: Any) -> Any:
        return re.split(separator, value.strip()) if isinstance(value, str) else value

    return BeforeValidator(split_text)


def _require_scheme(*schemes: str) -> AfterValidator:
    def validate_url(url: str) -> str:
        try:
            parts = urlsplit(url)
            is_valid = parts.scheme in schemes and parts.hostname and parts.port != 0
        except ValueError:  # its message could quote a part of the password
            is_valid = False
        if not is_valid or re.search(r"\s", url):
            raise ValueError(f"expected a URL such as {' or '.join(f'{s}://host:port' for s in schemes)}")
        return url

    return AfterValidator(validate_url)


def decode_webhook_secret(secret: str) -> bytes:
    """Return the HMAC key: Base64 after the Standard Webhooks prefix `whsec_`, or else the text itself."""
    if secret.startswith("whsec_"):
        return b64decode(secret.removeprefix("whsec_"), validate=True)
    return secret.encode()


_EventTypes = Annotated[frozenset[EventType], NoDecode, _split_on(r"[,\s]+")]
_WebhookUrl = Annotated[str, _require_scheme("https", "http")]


class EventSettings(BaseModel):
    lost_after_s: float = Field(30, gt=0, le=3600)  # a device with no shared fix for this long is lost
    mqtt_url: Annotated[str, _require_scheme("mqtts", "mqtt")] | None = Field(None, repr=False)
    mqtt_username: str | None = None  # default: the one in mqtt_url
    mqtt_password: str | None = Field(None, repr=False)
    mqtt_ca_file: FilePath | None = None  # default: the system's certificate authorities
    mqtt_topic_prefix: str = Field("surefix", pattern=_TOPIC_PATTERN)
    mqtt_discovery: bool = True
    mqtt_discovery_prefix: str = Field("homeassistant", pattern=_TOPIC_PATTERN)
    mqtt_events: _EventTypes = DEFAULT_EVENT_TYPES
    # A comma separates URLs only before a scheme, since a query may contain commas.
    webhook_urls: Annotated[tuple[_WebhookUrl, ...], NoDecode, _split_on(r"[,\s]+(?=\w+://)")] = Field(
        (), repr=False
    )
    webhook_secret: str = Field("", repr=False, validate_default=True)
    webhook_events: _EventTypes = DEFAULT_EVENT_TYPES
    webhook_timeout_s: float = Field(10, gt=0)

    @field_validator("mqtt_ca_file")
    @classmethod
    def _require_tls(cls, ca_file: FilePath | None, info: ValidationInfo) -> FilePath | None:
        if ca_file and urlsplit(info.data.get("mqtt_url") or "").scheme == "mqtt":
            raise ValueError("a CA file needs TLS, so mqtt_url must begin with mqtts://")
        return ca_file

    @field_validator("webhook_secret")
    @classmethod
    def _require_secret(cls, secret: str, info: ValidationInfo) -> str:
        if info.data.get("webhook_urls") and len(decode_webhook_secret(secret)) < _MIN_SECRET_BYTES:
            raise ValueError(f"webhook_urls needs a secret of at least {_MIN_SECRET_BYTES} bytes")
        return secret
