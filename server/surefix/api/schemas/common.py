"""Field types and base classes that all messages share."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from surefix.engine.data.limits import MAX_LABEL_LENGTH
from surefix.service.limits import ID_PATTERN, MAX_NAME_LENGTH

_PRINTABLE = r"^[^\x00-\x1f\x7f]*$"


def _reject_blank(name: str) -> str:
    if name.isspace():
        raise ValueError("a name must have a character other than a space")
    return name


Id = Annotated[str, Field(pattern=ID_PATTERN)]
DisplayName = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH, pattern=_PRINTABLE)]
Name = Annotated[DisplayName, AfterValidator(_reject_blank)]
Label = Annotated[str, Field(min_length=1, max_length=MAX_LABEL_LENGTH, pattern=_PRINTABLE)]
Seconds = Annotated[float, Field(ge=-1e11, le=1e11)]


class RequestModel(BaseModel):
    """A misspelt field is refused, since ignoring it would silently drop a measurement."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class ResponseModel(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Point(ResponseModel):
    x_m: float
    y_m: float
    floor: int


class FieldError(ResponseModel):
    field: str = Field(examples=["scans[3].readings[0].rssi_dbm"])
    message: str


class Problem(ResponseModel):
    """RFC 9457 problem details."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    code: str | None = Field(None, description="A stable name, for the errors that have one.")
    errors: list[FieldError] | None = None
