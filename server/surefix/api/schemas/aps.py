"""The health of a site's APs, and an admin's overrides."""

from pydantic import Field

from surefix.api.schemas.common import Label, Point, RequestModel, ResponseModel
from surefix.service.serving.ap_states import Health


class ApState(ResponseModel):
    ap: str
    replaces: str | None = Field(description="The AP whose map it uses.")
    position: Point | None = Field(description="Estimated from the survey.")
    health: Health = Field(description="`unknown`: no client has tested it in the last 30 minutes.")
    detail: str | None = Field(description="The reason, unless the health is `ok`.")
    clients: int = Field(description="How many keys report the fault.")
    confirmed: bool = Field(
        description="Several keys report the fault, or the only active key does. It is stored until clients "
        "find the AP sound. One key's report never changes another key's fixes."
    )
    ranges_per_s: float = Field(description="Ranging requests handed out over the last minute.")
    airtime: float = Field(description="The share of the AP's time that those take.")


class ApOverrideUpdate(RequestModel):
    excluded: bool = Field(False, description="Use this AP neither in fixes nor in training.")
    replaces: Label | None = Field(
        None, description="The AP that was at the same position, whose map it takes."
    )


class ApOverridePublic(ResponseModel):
    ap: str
    excluded: bool
    replaces: str | None
