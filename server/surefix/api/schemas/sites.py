"""Sites and their floors."""

from pydantic import Field

from surefix.api.schemas.common import Name, RequestModel, ResponseModel


class SiteUpdate(RequestModel):
    name: Name | None = None


class FloorUpdate(RequestModel):
    name: Name | None = None


class PlanPublic(ResponseModel):
    """x = origin_x_m + px * m_per_px, and y = origin_y_m + (height_px - py) * m_per_px."""

    width_px: int
    height_px: int
    m_per_px: float
    origin_x_m: float
    origin_y_m: float
    sha256: str
    anchor_px: tuple[float, float] | None = Field(
        None, description="The aligned point, in pixels right and up from the bottom-left corner."
    )


class FloorPublic(ResponseModel):
    floor: int
    name: str
    plan: PlanPublic | None


class SitePublic(ResponseModel):
    id: str
    name: str
    floors: list[FloorPublic]
    active_model: int | None
    history_days: int | None = Field(
        description="How long shared positions are stored; null if they are not."
    )
