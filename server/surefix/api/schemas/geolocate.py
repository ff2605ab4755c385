"""The messages of Google's Geolocation API and of Ichnaea. Fields that Surefix has no use for are ignored."""

import json
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from surefix.api.schemas.common import ResponseModel
from surefix.engine.data.limits import MAX_READINGS_PER_SCAN


class _CamelCaseModel(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, allow_inf_nan=False)


class WifiAccessPoint(_CamelCaseModel):
    mac_address: str | None = Field(None, description="With colons, hyphens or neither, in either case.")
    signal_strength: float | None = Field(None, description="In dBm. An entry without it is not used.")
    age: float | None = Field(None, le=1e12, description="Milliseconds since it was heard.")
    ssid: str | None = Field(None, description="A network whose name ends in `_nomap` is not used.")


class GeolocateRequest(_CamelCaseModel):
    wifi_access_points: list[WifiAccessPoint] | None = Field(
        None, max_length=MAX_READINGS_PER_SCAN, fail_fast=True
    )

    @model_validator(mode="before")
    @classmethod
    def _parse_any_content_type(cls, body: Any) -> Any:
        return json.loads(body) if isinstance(body, bytes) else body


class LatLng(ResponseModel):
    lat: float
    lng: float


class Geolocation(ResponseModel):
    location: LatLng
    accuracy: float = Field(description="The radius in metres of the 95% circle.")


class GeolocateReason(ResponseModel):
    domain: str
    reason: str
    message: str


class GeolocateError(ResponseModel):
    errors: list[GeolocateReason]
    code: int
    message: str


class GeolocateFailure(ResponseModel):
    error: GeolocateError
