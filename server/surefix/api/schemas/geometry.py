"""Placing plans, zones, the georeference, and GeoJSON."""

from itertools import chain
from typing import Annotated, Any, Literal

from pydantic import Field, FiniteFloat, SkipValidation, field_validator

from surefix.api.schemas.common import Label, RequestModel, ResponseModel
from surefix.engine.data.limits import MAX_SITE_EXTENT_M
from surefix.formats.geo.fields import Coordinate, FloorNumber, Latitude, Longitude
from surefix.formats.geo.georeference import MAX_CONTROL_POINTS
from surefix.formats.geo.outlines import MAX_CORNERS
from surefix.service.limits import MAX_ZONES

PlanWidth = Annotated[
    float, Field(ge=0.1, le=4 * MAX_SITE_EXTENT_M, description="Metres across the whole picture.")
]
AnchorPixels = Annotated[
    tuple[FiniteFloat, FiniteFloat],
    Field(description="The aligned point, in pixels right and up from the bottom-left corner. Only stored."),
]


class PlanPlacement(RequestModel):
    """The origin is the position of the picture's bottom-left corner. What is left out stays as it is."""

    width_m: PlanWidth | None = None
    origin_x_m: Coordinate | None = None
    origin_y_m: Coordinate | None = None
    anchor_px: AnchorPixels | None = None


class ZoneOutline(RequestModel):
    name: Label = Field(description="Unique on its floor.")
    floor: FloorNumber = 0
    polygons_m: list[list[list[tuple[Coordinate, Coordinate]]]] = Field(
        description="Polygons, each a list of rings (its outside, then any holes), each a list of [x, y].",
        examples=[[[[[0, 0], [6, 0], [6, 4], [0, 4]]]]],
    )

    @field_validator("polygons_m", mode="before")
    @classmethod
    def _check_size(cls, polygons: Any) -> Any:
        """Bounds the validation that follows, which holds the interpreter lock for a whole zone."""
        items = [polygons]
        for _level in ("polygons", "rings", "corners"):
            lists = [item for item in items if isinstance(item, list)]
            if sum(map(len, lists)) > MAX_CORNERS:
                raise ValueError(f"a zone may have {MAX_CORNERS:,} corners at most; simplify it")
            items = list(chain.from_iterable(lists))
        return polygons


class NewZones(RequestModel):
    # The route validates each zone in a worker thread, so that a large request does not stall fixes.
    zones: list[SkipValidation[ZoneOutline]] = Field(max_length=MAX_ZONES)


class ZonePublic(ResponseModel):
    id: int
    name: str
    floor: int
    polygons_m: list[list[list[Annotated[list[float], Field(min_length=2, max_length=2)]]]]
    area_m2: float


class PinnedPoint(RequestModel):
    x_m: Coordinate
    y_m: Coordinate
    lat_deg: Latitude
    lon_deg: Longitude
    floor: FloorNumber | None = Field(None, description="The floor on whose plan the point was picked.")
    follows_plan: bool = Field(
        True, description="False keeps `x_m` and `y_m` when that plan is moved or rescaled."
    )


class GeoreferenceUpdate(RequestModel):
    points: list[PinnedPoint] = Field(min_length=2, max_length=MAX_CONTROL_POINTS)


class GeoreferencePublic(ResponseModel):
    points: list[PinnedPoint]
    y_bearing_deg: float = Field(description="The compass bearing of the site's y axis.")
    stretch: float = Field(description="Metres on the ground for one metre of the site.")


class Feature(ResponseModel):
    type: Literal["Feature"]
    geometry: dict[str, Any] | None
    properties: dict[str, Any]


class FeatureCollection(ResponseModel):
    type: Literal["FeatureCollection"]
    features: list[Feature]
